"""Anthropic's own API, through AutoGen's client."""

from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

import anthropic
from anthropic.types import Message
from autogen_ext.models.anthropic import BaseAnthropicChatCompletionClient

from tercet_tools.models.calls import Call, Completion, Echo
from tercet_tools.models.clients import ABLE
from tercet_tools.models.clients.sdk import Json, SdkClient, count
from tercet_tools.models.faults import Endpoint
from tercet_tools.models.spec import ANTHROPIC_HOST

MAX_TEMPERATURE = 1.0
THINKING = ("thinking", "redacted_thinking")
READ = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
# AutoGen would report the last two as "unknown", and the reply would pass for whole.
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "refusal")


class ApiClient(SdkClient):
    def __init__(self, endpoint: Endpoint, name: str) -> None:
        super().__init__(anthropic, anthropic.AsyncAnthropic, endpoint, endpoint.url.removesuffix("/v1"))
        self._name = name
        self._create = self._sdk.messages.with_raw_response.create  # Imported now, off the event loop.

    async def send(self, call: Call) -> Completion:
        blocks: list[Json] = []

        async def create(**request: Any) -> Message:
            body = await self._body_of(self._create(**self._mended(request, call)))
            if not (isinstance(body, dict) and isinstance(body.get("content"), list)):
                raise self.endpoint.unreadable(body)
            blocks.extend(block for block in body["content"] if isinstance(block, dict))
            return _message(blocks, body)

        # AutoGen's client is a light thing, and one for each call can be given a stand-in for the SDK.
        sdk = SimpleNamespace(messages=SimpleNamespace(create=create))
        result = await BaseAnthropicChatCompletionClient(sdk, create_args={}, model_info=ABLE).create(
            call.conversation,
            tools=call.tools,
            tool_choice=call.tool_choice,
            json_output=call.json_output,
            extra_create_args={"model": self._name, **call.options},
        )
        reasoned = any(block.get("type") in THINKING for block in blocks)
        echo = Echo(model=self._name, parts={"blocks": blocks}) if reasoned else None
        return Completion.of(result, reasoned=reasoned, echo=echo)

    def _mended(self, request: Json, call: Call) -> Json:
        del request["temperature"]  # AutoGen sends one of its own, which newer models refuse.
        if "temperature" in call.options:
            request["temperature"] = min(call.options["temperature"], MAX_TEMPERATURE)
        if stops := [stop for stop in call.options.get("stop", ()) if stop.strip()]:
            request["stop_sequences"] = stops
        for tool, schema in zip(request.get("tools", ()), call.schemas, strict=True):
            tool["input_schema"] = {"type": "object", **schema.get("parameters", {})}  # AutoGen drops `$defs`.
        # Anthropic caches only when asked, and each step of a tool loop repeats all before it.
        if call.tools and urlsplit(self.endpoint.url).hostname == ANTHROPIC_HOST:
            request["cache_control"] = {"type": "ephemeral"}
        _put_back(call.echoes(self._name), request["messages"])
        return request


def _message(blocks: list[Json], body: Json) -> Message:
    reason, usage = body.get("stop_reason"), body.get("usage")
    if reason in _CUT_OFF:
        reason = "max_tokens"
        if blocks and blocks[-1].get("type") == "tool_use":  # It is unfinished, and what led up to it is no answer.
            blocks = [block for block in blocks[:-1] if block.get("type") != "text"]
    if any(block.get("type") == "tool_use" for block in blocks):
        # AutoGen would take the thinking for what the model said, and send it back as that.
        blocks = [block for block in blocks if block.get("type") not in THINKING]
    spent = {"input_tokens": count(usage, *READ), "output_tokens": count(usage, "output_tokens")}
    return Message.construct(content=blocks, stop_reason=reason, usage=spent)


def _put_back(echoes: list[Json | None], messages: list[Json]) -> None:
    turns = [each for each in messages if each["role"] == "assistant" and isinstance(each["content"], list)]
    for echo, message in zip(echoes, turns, strict=True):
        if echo:
            made = {block.id for block in message["content"] if block.type == "tool_use"}
            message["content"] = [block for block in echo["blocks"] if _is_due(block, made)]


def _is_due(block: Json, made: set[str]) -> bool:
    """A tool call with no result is refused, and so is a blank text."""
    if block.get("type") == "tool_use":
        return block.get("id") in made
    return block.get("type") != "text" or bool(block.get("text", "").strip())
