"""The one way to call a tool. Grants, presses and the journal all apply here, whoever asks."""

import asyncio
import hashlib
import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from tercet_tools.errors import InputError, ServiceError
from tercet_tools.excerpts import excerpt
from tercet_tools.journal import Journal
from tercet_tools.store.faults import StoreError
from tercet_tools.toolbox import schemas
from tercet_tools.toolbox.tool import Tool, Used
from tercet_tools.values import Value

MAX_KEPT_CHARS = 200_000
MAX_SHOWN_UNITS = 1200  # A question has to fit one of Discord's messages, with nothing cut.
DECLINED = "Not done: the person has not allowed this call. Go on without it, and say so."
UNKNOWN = "Error: Tercet was interrupted during this call, so it may or may not have been done. Say so."
REPEATED = "That very call was already made, and is not made again. It gave: "

# Backticks could end the fence, and the others are drawn as nothing.
_UNSEEN = re.compile("[`\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]")


@dataclass(frozen=True)
class Guard:
    """With none, no call that leaves Tercet or changes something is made."""

    private: Callable[[str], Awaitable[str]]  # Why a job may not freely send to this receiver, as a sentence, if so.
    press: Callable[[Journal, str], Awaitable[bool]]  # Puts a question to the person. Only their yes gives True.


class _Outcome(Value):
    text: str
    worked: bool = False


class Dispatch:
    def __init__(
        self, tools: Sequence[Tool[Any]], watch: Callable[[Used], Awaitable[None]], guard: Guard | None = None
    ) -> None:
        self.tools = tools  # The only ones that a call can reach, whatever the model names.
        self.used: list[Used] = []
        self._watch, self._guard = watch, guard
        self._heard_no = False  # One no holds for the turn, so that a model cannot wear the person down.

    def has(self, name: str) -> bool:
        return any(tool.name == name for tool in self.tools)

    def find(self, name: str) -> Tool[Any] | None:
        """Models drop a service's name, and change the case."""
        exact = [tool for tool in self.tools if name in (tool.name, tool.function)]
        spelt = name.lower().removeprefix("functions.")
        near = [
            tool for tool in self.tools if spelt in map(str.lower, (tool.name, tool.function, tool.name.split(".")[-1]))
        ]
        return exact[0] if exact else near[0] if len(near) == 1 else None

    async def call(self, journal: Journal, step: str, name: str, given: Mapping[str, Any] | str) -> Used:
        """`given` is the arguments, or their JSON. What goes wrong is in the result, for the model to read."""
        tool = self.find(name)
        try:
            if tool is None:
                raise InputError(f"You have no such tool. Yours are: {', '.join(each.name for each in self.tools)}.")
            arguments = await asyncio.to_thread(_read, tool, given if isinstance(given, str) else json.dumps(given))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the arguments"
            used = Used(step, tool, None, f"Error in {where}: {first['msg']}.")
        except InputError as error:
            used = Used(step, tool, None, f"Error: {error}")
        else:
            used = await self._guarded(journal, step, tool, arguments)
        self.used.append(used)
        await self._watch(used)
        return used

    async def _guarded(self, journal: Journal, step: str, tool: Tool[Any], arguments: BaseModel) -> Used:
        shown = _shown(arguments) if tool.sends_to or tool.changes else ""
        made = (each for each in self.used if each.tool is tool and each.arguments == arguments and not each.declined)
        if tool.changes and (before := next(made, None)):
            return Used(step, tool, arguments, REPEATED + before.result)
        # Recorded, since a replay knows of what the job read only later.
        if shown and (why := await journal.step(f"{step}.held", str, lambda: self._why_held(tool))):
            if len(shown.encode("utf-16-le")) // 2 > MAX_SHOWN_UNITS:
                problem = f"a person must read this call first, so keep it under {MAX_SHOWN_UNITS:,} characters"
                return Used(step, tool, arguments, f"Not done: {problem}.", declined=True)
            question = f"Allow this call of `{tool.name}`? {why}\n```json\n{shown}\n```"
            # The question's key names the call, so that an answer can stand for no other.
            digest = hashlib.sha256(f"{tool.name}\n{shown}".encode()).hexdigest()
            if self._heard_no or not (
                self._guard and await self._guard.press(journal.at(f"{step}.{digest}"), question)
            ):
                self._heard_no = True
                return Used(step, tool, arguments, DECLINED, declined=True)
        outcome = await _run(journal, step, tool, arguments)
        return Used(step, tool, arguments, outcome.text, worked=outcome.worked)

    async def _why_held(self, tool: Tool[Any]) -> str:
        guard = self._guard
        private = await guard.private(tool.sends_to) if guard else "Nothing is known of what this job has read."
        reasons = ["It may change something."] * tool.changes
        reasons += [f"{private} This goes to {tool.sends_to}."] if private and tool.sends_to else []
        return " ".join(reasons)


async def _run(journal: Journal, step: str, tool: Tool[Any], arguments: BaseModel) -> _Outcome:
    may_run = not tool.changes

    async def begin() -> bool:
        nonlocal may_run
        may_run = True
        return True

    async def attempt() -> _Outcome:
        if not may_run:
            return _Outcome(text=UNKNOWN)
        try:
            text, worked = await tool.run(arguments), True
        except StoreError:
            raise
        except (InputError, ServiceError) as error:
            text, worked = f"Error: {error.public}", False
        # No database takes half a surrogate pair.
        return _Outcome(text=excerpt(text, MAX_KEPT_CHARS).encode(errors="replace").decode(), worked=worked)

    if tool.changes:  # Only the run that writes this record makes the call.
        await journal.step(f"{step}.begun", bool, begin)
    is_journalled = tool.has_effect or tool.sends_to or tool.changes
    return await (journal.step(step, _Outcome, attempt) if is_journalled else attempt())


def _read(tool: Tool[Any], text: str) -> BaseModel:
    arguments: BaseModel = tool.arguments.model_validate_json(text.strip() or "{}")
    if tool.schema is not None:
        try:
            schemas.check(arguments.model_dump(mode="json"), tool.schema)
        except ValueError as error:
            raise InputError("The arguments are nested too deeply.") from error
    return arguments


def _shown(arguments: BaseModel) -> str:
    """JSON that reads as exactly what would be sent."""
    text = json.dumps(arguments.model_dump(mode="json"), ensure_ascii=False)
    return "".join(
        char if char.isprintable() and not _UNSEEN.match(char) else "\\u0060" if char == "`" else json.dumps(char)[1:-1]
        for char in text
    )
