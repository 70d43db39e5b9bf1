"""Runs a team file as an AutoGen team in which code picks the speaker."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import cast

from autogen_agentchat.agents import BaseChatAgent
from autogen_agentchat.base import Response
from autogen_agentchat.conditions import FunctionalTermination
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_agentchat.teams import SelectorGroupChat
from autogen_core import CancellationToken
from autogen_core.models import ChatCompletionClient

from tercet_roles.acts import ACTS
from tercet_roles.artifacts import PERSON, Pool
from tercet_roles.job import Job
from tercet_roles.library import Role, Team
from tercet_roles.library.shapes import MAX_TEAM_DEPTH
from tercet_roles.person import Person
from tercet_roles.prompts import Section
from tercet_roles.scope import team_of
from tercet_roles.turn import Turn
from tercet_tools.errors import InputError


async def run_team(job: Job) -> None:
    """Works on the request until no role is due. All that the team made is in the job's events."""
    name = team_of(job.request)
    library = job.tools.library.for_job(name)
    await _Meeting(replace(job, tools=replace(job.tools, library=library)), library.team(name), Pool()).hold()


@dataclass
class _Seat:
    name: str
    role: Role
    turns: int = 0
    seen: int = 0

    def due(self, pool: Pool) -> bool:
        kinds = [artifact.kind for artifact in pool]
        return (
            self.turns < self.role.turns
            and not set(self.role.wakes).isdisjoint(kinds[self.seen :])
            and set(self.role.needs) <= set(kinds)
        )


class _Meeting:
    """The person speaks first, and is heard again at the end of each role's turn, so that steering gets in at once."""

    def __init__(
        self, job: Job, team: Team, pool: Pool, depth: int = 0, assignment: Sequence[Section] = (), heard: int = 0
    ) -> None:
        self._job, self._pool, self._depth, self._assignment = job, pool, depth, assignment
        # AutoGen wants identifiers for names, and a team file's names are free text.
        self._seats = {f"role_{index}": _Seat(*entry) for index, entry in enumerate(team.roles.items())}
        self._person = Person(job, pool)
        self._person.heard = heard  # Or a nested team would take an old message for the answer to its question.
        self._persons_turn = True
        self._fault: BaseException | None = None
        self._handover = AsyncExitStack()  # Held while AutoGen, and no member, has the floor.

    async def hold(self) -> None:
        async with self._handover:
            await self._hand_over()
            await self._chat()

    async def _hand_over(self) -> None:
        await self._handover.enter_async_context(self._job.tools.handovers)

    async def _chat(self) -> None:
        chat = SelectorGroupChat(
            [_Member(name, self._speak) for name in (PERSON, *self._seats)],
            model_client=cast(ChatCompletionClient, None),  # It would only be asked if the selector named nobody.
            selector_func=lambda _: self._speaker(),
            termination_condition=FunctionalTermination(lambda _: self._speaker() is None),
        )
        token = CancellationToken()
        running = asyncio.create_task(chat.run(cancellation_token=token))
        try:
            await asyncio.shield(running)
        except asyncio.CancelledError as cancelled:
            self._fault = cancelled
            token.cancel()  # Cancelling the task alone would leave the team running.
            await asyncio.gather(running, return_exceptions=True)
            raise
        if self._fault:
            raise self._fault

    def _speaker(self) -> str | None:
        if self._fault:
            return None
        return PERSON if self._persons_turn else self._due()

    def _due(self) -> str | None:
        return next((name for name, seat in self._seats.items() if seat.due(self._pool)), None)

    async def _speak(self, name: str, token: CancellationToken) -> None:
        work = asyncio.create_task(self._take_turn(name))
        token.link_future(work)
        try:
            await work
        except (Exception, asyncio.CancelledError) as fault:
            # AutoGen would flatten an error into text, and hang on a cancellation. `hold` raises it instead.
            self._fault = self._fault or fault
        self._persons_turn = False

    async def _take_turn(self, name: str) -> None:
        await self._handover.aclose()
        if name != PERSON:
            await self._act(self._seats[name])
        if self._depth == 0:
            await self._person.speak(idle=lambda: self._due() is None)
        await self._hand_over()

    async def _act(self, seat: _Seat) -> None:
        seat.turns, seat.seen = seat.turns + 1, len(self._pool)
        job = replace(self._job, journal=self._job.journal.at(f"{seat.name}.{seat.turns}"))

        async def convene(part: Job, team: Team, pool: Pool, assignment: Sequence[Section]) -> None:
            if self._depth >= MAX_TEAM_DEPTH:
                raise InputError(f"Teams are nested more than {MAX_TEAM_DEPTH} deep. Correct the role {seat.name!r}.")
            handed_down = [*self._assignment, *assignment]
            await _Meeting(part, team, pool, self._depth + 1, handed_down, self._person.heard).hold()

        turn = Turn(job, self._pool, seat.name, seat.role, self._person.heard, self._depth, self._assignment, convene)
        await ACTS[seat.role.act](turn)


class _Member(BaseChatAgent):
    def __init__(self, name: str, speak: Callable[[str, CancellationToken], Awaitable[None]]) -> None:
        super().__init__(name, description=name)
        self._speak = speak

    @property
    def produced_message_types(self) -> Sequence[type[BaseChatMessage]]:
        return (TextMessage,)

    async def on_messages(self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken) -> Response:
        await self._speak(self.name, cancellation_token)
        return Response(chat_message=TextMessage(source=self.name, content="published to the pool"))

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        """A member holds no state: the pool does."""
