"""The ReAct loop: a model calls tools and reads what they give, until it answers or reaches a limit."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, cast

from autogen_core import FunctionCall
from autogen_core.models import (
    AssistantMessage,
    FunctionExecutionResult,
    FunctionExecutionResultMessage,
    LLMMessage,
    UserMessage,
)
from autogen_core.tools import ParametersSchema, ToolSchema

from tercet_tools.excerpts import excerpt
from tercet_tools.models.calls import Call, exchange
from tercet_tools.models.gateway import Gateway, Reply
from tercet_tools.models.tokens import estimate_tokens
from tercet_tools.toolbox import text_form
from tercet_tools.toolbox.dispatch import Dispatch, Guard
from tercet_tools.toolbox.tool import Tool, Used

__all__ = ["Loop", "Tool", "Used", "tokens_of"]

MIN_FUNCTION_CONTEXT_TOKENS = 8000  # A chat template's own words about functions would crowd a smaller one.
MAX_CALLS_PER_STEP = 8
MAX_REPEATS = 2  # Steps in a row that ask for just what the one before did.
MAX_RESULT_CHARS = 12_000
DROPPED = "(Dropped to make room. Call again if you need it.)"
LAST_STEP = "\n\n(Your next reply is the last one. Finish with it.)"


class Loop(Dispatch):
    def __init__(
        self,
        tools: Sequence[Tool[Any]],
        max_steps: int,
        max_tokens: int,
        watch: Callable[[Used], Awaitable[None]],
        *,
        guard: Guard | None = None,
        reads_text: bool = False,
        reserved_tokens: int = 0,
    ) -> None:
        """Without `reads_text`, a model that has no function calling just replies, and the act reads that."""
        super().__init__(tools, watch, guard)
        self.reserved_tokens = reserved_tokens  # What the first prompt must leave free.
        self._max_steps, self._max_tokens, self._reads_text = max_steps, max_tokens, reads_text and bool(tools)

    async def run(
        self, gateway: Gateway, system: str, user: str, pictures: Sequence[bytes], max_tokens: int, **options: Any
    ) -> Reply:
        """The model's last words, with the tokens of all steps. `max_tokens` and `options` are for each call."""
        like = Call([], max_tokens, {name: value for name, value in options.items() if value is not None})
        if not await self._needs_text(gateway, "form"):
            messages = await asyncio.to_thread(exchange, system, user, pictures)
            reply = await self._converse(gateway, messages, replace(like, tools=list(map(_schema, self.tools))))
            # A server's first refusal of functions shows only now, and the model was then asked with no tools at all.
            if self.used or not await self._needs_text(gateway, "form.again"):
                return reply
        if gateway.model.context_tokens < MIN_FUNCTION_CONTEXT_TOKENS:  # Left to itself, a small model guesses.
            like = replace(like, prefill=text_form.MARK)
        system = f"{system}\n\n{text_form.instructions(self.tools)}"
        return await self._converse(gateway, await asyncio.to_thread(exchange, system, user, pictures), like)

    async def _needs_text(self, gateway: Gateway, step: str) -> bool:
        async def decide() -> bool:
            return not gateway.model.calls_functions or gateway.model.context_tokens < MIN_FUNCTION_CONTEXT_TOKENS

        return self._reads_text and await gateway.journal.step(step, bool, decide)

    async def _converse(self, gateway: Gateway, messages: list[LLMMessage], like: Call) -> Reply:
        room = gateway.model.context_tokens - like.max_tokens
        # A token is some three characters. A step's results may take a third of the room, or half of the reserve.
        results_chars = min(room, 3 * self.reserved_tokens // 2 or room)
        asked: list[object] = []
        is_last = False
        for step in range(1, self._max_steps + 1):
            if not await asyncio.to_thread(_make_room, messages, like, room):
                break
            result = await gateway.converse(replace(like, messages=list(messages), prefill=like.prefill * (step == 1)))
            if not isinstance(result.content, str):
                calls = result.content[:MAX_CALLS_PER_STEP]
            elif not (calls := await asyncio.to_thread(self._written, result.content, like)):
                return _reply(gateway, result.content, cut_off=result.finish_reason in ("length", "content_filter"))
            most = min(MAX_RESULT_CHARS, results_chars // max(len(calls), 1))
            texts = []
            for at, call in enumerate(calls):
                used = await self.call(gateway.journal, f"tool.{step}.{at}", call.name, call.arguments)
                texts.append(excerpt(used.result, most) or "(Nothing.)")
            asked.append([(call.name, call.arguments) for call in calls])
            if is_last or not calls or asked[-MAX_REPEATS - 1 :].count(asked[-1]) > MAX_REPEATS:
                return _reply(gateway, "" if self._reads_text else result.thought or "")
            spent = _reply(gateway, "")
            ahead = spent.prompt_tokens + spent.completion_tokens + 2 * result.usage.prompt_tokens
            is_last = step + 1 == self._max_steps or ahead >= self._max_tokens
            texts[-1] += LAST_STEP * is_last
            if isinstance(result.content, str):
                said = text_form.written(calls[0].name, calls[0].arguments)
                messages.append(AssistantMessage(content=said, source="assistant"))
                messages.append(UserMessage(content=text_form.result(calls[0].name, texts[0]), source="tool"))
                continue
            answers = [
                FunctionExecutionResult(content=text, name=call.name, call_id=call.id)
                for call, text in zip(calls, texts, strict=True)
            ]
            messages.append(result.turn(calls))
            messages.append(FunctionExecutionResultMessage(content=answers))
        return _reply(gateway, "")

    def _written(self, reply: str, like: Call) -> list[FunctionCall]:
        """Also a model with function calling may write its call as text, when its server fails to parse it."""
        call = text_form.read_call(reply, self.find) if self._reads_text else None
        if self._reads_text and not (call or like.tools or self.used) and self.has("python"):
            call = text_form.bare_python(reply)
        return [FunctionCall(id="", name=call[0], arguments=call[1])] if call else []


def tokens_of(tool: Tool[Any]) -> int:
    return estimate_tokens(json.dumps(_schema(tool)))


def _schema(tool: Tool[Any]) -> ToolSchema:
    parameters = cast(ParametersSchema, tool.parameters)
    return ToolSchema(name=tool.function, description=tool.description, parameters=parameters)


def _make_room(messages: list[LLMMessage], like: Call, room_tokens: int) -> bool:
    """Drops the oldest results until the conversation fits, and says whether it does."""
    for at, old in enumerate(messages[:-1]):
        if replace(like, messages=messages).prompt_tokens() <= room_tokens:
            return True
        if isinstance(old, FunctionExecutionResultMessage):
            dropped = [each.model_copy(update={"content": DROPPED}) for each in old.content]
            messages[at] = FunctionExecutionResultMessage(content=dropped)
        elif isinstance(old, UserMessage) and old.source == "tool":
            messages[at] = UserMessage(content=DROPPED, source="tool")
    return len(messages) <= 2 or replace(like, messages=messages).prompt_tokens() <= room_tokens


def _reply(gateway: Gateway, text: str, *, cut_off: bool = False) -> Reply:
    usage = gateway.total_usage()
    return Reply(
        text=text, cut_off=cut_off, prompt_tokens=usage.prompt_tokens, completion_tokens=usage.completion_tokens
    )
