"""Rules first, then likeness to each team's examples, and a model only when that leaves it open."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tercet_roles.effort import EFFORTS, EffortName
from tercet_roles.library import BUILT_IN, Team
from tercet_roles.request import DEFAULT_TEAM, Request
from tercet_roles.routing.wording import REVIEW, Wording
from tercet_roles.wording import one_line
from tercet_tools.imports import load
from tercet_tools.memory.embedder import Embedder

By = Literal["default", "wording", "examples", "model"]

MAX_CANDIDATES = 3
MAX_TERSE_WORDS = 4
TERSE_LEAST = 0.45  # So few words resemble some example by chance.
MAX_DESCRIPTION_CHARS = 120
MAX_SHOWN_CHARS = 300
MAX_REPLY_TOKENS = 16
INSTRUCTION = "You pick the team that should handle a request. Reply with the team's name only."

BUILT_IN_TEAMS = frozenset(path.stem for path in (BUILT_IN / "teams").glob("*.toml"))


@dataclass(frozen=True)
class Bars:
    """For a team to take a request from the default one."""

    least: float  # Its likeness.
    lead: float  # Over the next team. With less, the model is asked.


BY_MEANING, BY_WORDS = Bars(0.28, 0.08), Bars(0.3, 0.08)


@dataclass(frozen=True)
class Route:
    team: str
    effort: EffortName
    by: By  # What chose the team.


@dataclass(frozen=True)
class Router:
    teams: Mapping[str, Team]
    embedder: Callable[[], Awaitable[Embedder | None]]  # Not awaited when rules decide, since it may have to load.
    ask: Callable[[str, str], Awaitable[str]]  # A model's reply to an instruction and a prompt.
    max_tokens: float  # A job's budget.

    async def route(self, request: Request) -> Route:
        """Changes only what the request leaves `open`."""
        wording = Wording(request)
        asked = await asyncio.to_thread(wording.effort) if "effort" in request.open else None
        effort = self._within_budget(asked, request.effort) if asked else request.effort
        if "team" not in request.open:
            return Route(request.team, effort, "default")
        team, by = await self._team(wording)
        return Route(team, effort, by)

    def _within_budget(self, asked: EffortName, given: EffortName) -> EffortName:
        most = min(EFFORTS[asked].max_tokens, max(self.max_tokens, EFFORTS[given].max_tokens))
        return [name for name, effort in EFFORTS.items() if effort.max_tokens <= most][-1]

    async def _team(self, wording: Wording) -> tuple[str, By]:
        request = wording.request
        if named := await asyncio.to_thread(wording.named, self.teams):
            return named, "wording"
        taking = {name: team for name, team in self.teams.items() if team.examples}
        if wording.is_follow_up:
            moved = await asyncio.to_thread(wording.moved, taking)
            return (moved, "wording") if moved else (request.team, "default")
        cued = await asyncio.to_thread(wording.cued, {DEFAULT_TEAM, *taking})
        # Cues know only the built-in teams, and a server's own may be made for just such requests.
        own = taking.keys() - BUILT_IN_TEAMS
        if cued and (not own or wording.has_checks):
            return cued, "wording"
        candidates = await self._candidates(wording, taking)
        if cued and (not candidates or len(candidates) > 1 or candidates[0] not in own):
            return cued, "wording"
        if len(candidates) > 1:
            return await self._ask_model(wording, candidates)
        return (candidates[0], "examples") if candidates else (DEFAULT_TEAM, "default")

    async def _candidates(self, wording: Wording, teams: Mapping[str, Team]) -> list[str]:
        """The likeliest first. None, if the request is like no team's."""
        if not (wording.topic and teams):
            return []
        await load("tercet_roles.routing.likeness")
        from tercet_roles.routing.likeness import likeness

        examples = tuple((name, example) for name, team in teams.items() for example in team.examples)
        embedder = await self.embedder()
        scores, bars = await likeness(wording.topic, examples, embedder), BY_MEANING if embedder else BY_WORDS
        possible = (name for name in scores if name != REVIEW or wording.has_code)
        ranked = sorted(possible, key=lambda name: -scores[name])[:MAX_CANDIDATES]
        is_terse = len(wording.topic.split()) <= MAX_TERSE_WORDS and REVIEW not in ranked[:1]  # Its code says the rest.
        if not ranked or scores[ranked[0]] < (TERSE_LEAST if is_terse else bars.least):
            return []
        return [name for name in ranked if scores[ranked[0]] - scores[name] < bars.lead]

    async def _ask_model(self, wording: Wording, candidates: Sequence[str]) -> tuple[str, By]:
        """It can choose only among the candidates. A reply that names none of them leaves the likeliest."""
        about = {name: self.teams[name].description or f"For: {self.teams[name].examples[0]}" for name in candidates}
        lines = [f"{name}: {one_line(text, MAX_DESCRIPTION_CHARS)}" for name, text in about.items()]
        request = f"Request: {one_line(wording.prose, MAX_SHOWN_CHARS)}"
        reply = await self.ask(INSTRUCTION, "\n".join([*lines, "", request, f"Which team: {' or '.join(candidates)}?"]))
        names = {name.casefold(): name for name in sorted(candidates, key=len, reverse=True)}
        found = re.search(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", reply.casefold())
        return (names[found[0]], "model") if found else (candidates[0], "examples")
