"""All that a team may touch while it works on one request."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tercet_roles.events import Event
from tercet_roles.library import Library
from tercet_roles.request import Entry, Request
from tercet_tools.journal import Journal
from tercet_tools.memory.memory import Memory
from tercet_tools.models.catalog import Models
from tercet_tools.models.meter import Meter
from tercet_tools.sandbox.sandbox import Sandbox
from tercet_tools.toolbox.box import Toolbox

MAX_HANDOVERS = 3


class Waiting(Exception):
    """The job needs a person. This is never recorded, so the replay after their answer goes past it."""

    def __init__(self, until: float) -> None:
        self.until = until


class Halted(Exception):
    """A person ended the job. The message says how."""


class Mailbox(Protocol):
    """Events go out here, and what people add comes in."""

    @property
    def emitted(self) -> Collection[str]:
        """The keys of all the job's events, also of those from before a restart."""

    async def emit(self, key: str, event: Event) -> None:
        """Stores an event, unless one with this key is already stored."""

    async def read(self, after: int, *, closing: bool = False) -> Sequence[Entry]:
        """The inbox from its entry number `after` on. With `closing`, an inbox with nothing new takes no more."""


@dataclass(frozen=True)
class Tools:
    """What all jobs of a process share."""

    library: Library
    models: Models
    sandbox: Sandbox
    memory: Memory
    question_timeout_s: float
    toolbox: Toolbox = field(default_factory=Toolbox, kw_only=True)
    kept_local: bool = field(default=False, kw_only=True)  # Then no tool sends anything out without a press.
    # Between turns AutoGen wakes every member. Many teams doing so at once would hold up the event loop.
    handovers: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MAX_HANDOVERS), kw_only=True)


@dataclass(frozen=True)
class Job:
    request: Request
    journal: Journal
    mailbox: Mailbox
    meter: Meter
    tools: Tools
