"""Lets one job have the process to itself, so that a crash can be laid at its door and no other."""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass(eq=False)
class Seat:
    alone: bool
    taken: asyncio.Event = field(default_factory=asyncio.Event)


class Floor:
    """Jobs are let on in the order of their asking."""

    def __init__(self) -> None:
        self._waiting: deque[Seat] = deque()
        self._seated: set[Seat] = set()

    @property
    def is_empty(self) -> bool:
        return not self._seated

    @contextmanager
    def seat(self, *, alone: bool) -> Iterator[Seat]:
        self._waiting.append(seat := Seat(alone))
        self._let_on()
        try:
            yield seat
        finally:
            (self._seated if seat.taken.is_set() else self._waiting).remove(seat)
            self._let_on()

    async def give_way(self, seat: Seat) -> None:
        """Called after each new step. The job need no longer be alone, and it pauses for any that must be."""
        if seat in self._seated:
            seat.alone = False
            if self._waiting:
                self._seated.remove(seat)
                seat.taken.clear()
                self._waiting.append(seat)
            self._let_on()
        await seat.taken.wait()

    def _let_on(self) -> None:
        while self._waiting and not any(self._waiting[0].alone or other.alone for other in self._seated):
            self._seated.add(seat := self._waiting.popleft())
            seat.taken.set()
