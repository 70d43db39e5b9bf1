"""The one way to a model: every call is journalled, and passes the budget."""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from autogen_core import CancellationToken
from autogen_core.models import ChatCompletionClient, CreateResult, LLMMessage, ModelInfo, RequestUsage
from autogen_core.tools import Tool, ToolSchema
from pydantic import BaseModel

from tercet_tools.journal import Journal
from tercet_tools.models.calls import DEFAULT_REPLY_TOKENS, Call, Completion, ToolChoice, exchange
from tercet_tools.models.clients import ABLE
from tercet_tools.models.meter import Meter
from tercet_tools.models.model import Model
from tercet_tools.models.quirks import REASONING_TOKENS
from tercet_tools.values import Value


class Reply(Value):
    text: str
    cut_off: bool
    prompt_tokens: int
    completion_tokens: int


class Gateway(ChatCompletionClient):
    """Steps are named by their count, so make one gateway for each sequential line of work."""

    def __init__(self, model: Model, journal: Journal, meter: Meter) -> None:
        self.model = model
        self.journal = journal
        self._meter = meter
        self._calls = 0
        self._usage = RequestUsage(prompt_tokens=0, completion_tokens=0)

    async def ask(
        self,
        system: str,
        user: str,
        *,
        max_tokens: int,
        temperature: float | None = None,
        seed: int | None = None,
        prefill: str = "",
        stop: Sequence[str] = (),
        pictures: Sequence[bytes] = (),
    ) -> Reply:
        if pictures and not self.model.vision:
            user, pictures = f"{user}\n\n(The request has pictures, which you cannot see.)", ()
        messages = await asyncio.to_thread(exchange, system, user, pictures) if pictures else exchange(system, user)
        options = {"temperature": temperature, "seed": seed, "stop": list(stop) or None}
        call = Call(
            messages, max_tokens, {name: value for name, value in options.items() if value is not None}, prefill
        )
        results = [await self._step(call)]
        if _needs_room(results[0]):
            # A stop sequence may be what ended the reasoning.
            unstopped = {name: value for name, value in call.options.items() if name != "stop"}
            results.append(await self._step(_with_room(replace(call, options=unstopped))))
        last = results[-1]
        return Reply(
            text=last.content if isinstance(last.content, str) else "",
            cut_off=last.finish_reason in ("length", "content_filter"),
            prompt_tokens=sum(result.usage.prompt_tokens for result in results),
            completion_tokens=sum(result.usage.completion_tokens for result in results),
        )

    async def converse(self, call: Call) -> Completion:
        """One step of a conversation in which the model may call tools."""
        result = await self._step(call)
        return await self._step(_with_room(call)) if _needs_room(result) else result

    async def create(
        self,
        messages: Sequence[LLMMessage],
        *,
        tools: Sequence[Tool | ToolSchema] = (),
        tool_choice: ToolChoice = "auto",
        json_output: bool | type[BaseModel] | None = None,
        extra_create_args: Mapping[str, Any] = {},
        cancellation_token: CancellationToken | None = None,
    ) -> CreateResult:
        options = dict(extra_create_args)
        max_tokens = options.pop("max_tokens", DEFAULT_REPLY_TOKENS)
        call = Call(messages, max_tokens, options, tools=tools, tool_choice=tool_choice, json_output=json_output)
        step = asyncio.ensure_future(self._step(call))
        if cancellation_token:
            cancellation_token.link_future(step)
        return await step

    async def create_stream(
        self, messages: Sequence[LLMMessage], **arguments: Any
    ) -> AsyncGenerator[str | CreateResult, None]:
        """Yields the reply in one piece, since only a whole one can be journalled."""
        result = await self.create(messages, **arguments)
        if isinstance(result.content, str):
            yield result.content
        yield result

    async def _step(self, call: Call) -> Completion:
        self._calls += 1
        result = await self.journal.step(
            f"call.{self._calls}", Completion, lambda: self.model.complete(call, self._meter)
        )
        self._usage = RequestUsage(
            prompt_tokens=self._usage.prompt_tokens + result.usage.prompt_tokens,
            completion_tokens=self._usage.completion_tokens + result.usage.completion_tokens,
        )
        return result

    async def close(self) -> None:
        """Leaves the model open: it belongs to the catalog."""

    def actual_usage(self) -> RequestUsage:
        return self._usage

    def total_usage(self) -> RequestUsage:
        return self._usage

    def count_tokens(self, messages: Sequence[LLMMessage], *, tools: Sequence[Tool | ToolSchema] = ()) -> int:
        return Call(messages, tools=tools).prompt_tokens()

    def remaining_tokens(self, messages: Sequence[LLMMessage], *, tools: Sequence[Tool | ToolSchema] = ()) -> int:
        return self.model.context_tokens - self.count_tokens(messages, tools=tools)

    @property
    def model_info(self) -> ModelInfo:
        return {**ABLE, "vision": self.model.vision}

    @property
    def capabilities(self) -> Any:
        return self.model_info


def _with_room(call: Call) -> Call:
    return replace(call, max_tokens=2 * call.max_tokens + REASONING_TOKENS)


def _needs_room(result: Completion) -> bool:
    """Whether reasoning, which may be hidden, or one tool call took the whole allowance."""
    unanswered = isinstance(result.content, str) and not result.content.strip()
    return unanswered and (result.finish_reason == "length" or bool(result.thought))
