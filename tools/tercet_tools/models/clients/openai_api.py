"""Any OpenAI-compatible server, through AutoGen's client."""

import json
import re
import secrets
from types import SimpleNamespace
from typing import Any

import openai
from autogen_ext.models.openai import BaseOpenAIChatCompletionClient
from openai.types.chat import ChatCompletion

from tercet_tools.models.calls import Call, Completion, Echo
from tercet_tools.models.clients import ABLE
from tercet_tools.models.clients.sdk import Json, SdkClient, count
from tercet_tools.models.faults import Endpoint, ModelError

# Where DeepSeek, Ollama and vLLM, and OpenRouter put a message's reasoning.
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
SIGNATURE_FIELD = "extra_content"  # Of a tool call, at Gemini.
# AutoGen would report most of these as "unknown", and the reply would pass for whole.
_CUT_OFF = re.compile(r"length|max_tokens|abort|error|insufficient|content_filter", re.I)
_OUT_OF_TOKENS = "max_tokens or model output limit was reached"


class ApiClient(SdkClient):
    def __init__(self, endpoint: Endpoint, name: str) -> None:
        super().__init__(openai, openai.AsyncOpenAI, endpoint, endpoint.url)
        self._name = name
        self._create = self._sdk.chat.completions.with_raw_response.create  # Imported now, off the event loop.

    async def send(self, call: Call) -> Completion:
        kept: Json = {}

        async def create(**request: Any) -> ChatCompletion:
            _put_back(call.echoes(self._name), request["messages"])
            choice, usage = await self._answer(request, call.max_tokens)
            kept.update(_echoed(choice["message"]))
            kept["reasoned"] = _reasoned(choice["message"], usage)
            return _completion(choice, usage)

        # AutoGen's client is a light thing, and one for each call can be given a stand-in for the SDK.
        sdk: Any = SimpleNamespace(chat=SimpleNamespace(completions=SimpleNamespace(create=create)))
        client = BaseOpenAIChatCompletionClient(sdk, create_args={}, model_info=ABLE, include_name_in_message=False)
        result = await client.create(
            call.conversation,
            tools=call.tools,
            tool_choice=call.tool_choice,
            json_output=call.json_output,
            extra_create_args={"model": self._name, **call.options},
        )
        reasoned = kept.pop("reasoned")
        return Completion.of(result, reasoned=reasoned, echo=Echo(model=self._name, parts=kept) if kept else None)

    async def _answer(self, request: Json, max_tokens: int) -> tuple[Json, Json]:
        """The first choice, which has a message, and the usage."""
        try:
            body = await self._body_of(self._create(**request))
        except ModelError as fault:
            if _OUT_OF_TOKENS not in fault.said:
                raise
            # OpenAI's reasoning models give a 400 in place of a reply that is cut off.
            spent = {"completion_tokens": max_tokens, "completion_tokens_details": {"reasoning_tokens": max_tokens}}
            body = {"choices": [{"finish_reason": "length"}], "usage": spent}
        match body:
            case {"choices": [{"error": {}} as choice, *_]}:
                raise self.endpoint.unreadable(choice)
            case {"choices": [{"message": dict()} as choice, *_]}:
                pass
            case {"choices": [{"finish_reason": str()} as choice, *_]}:  # Gemini, with nothing to show.
                choice["message"] = {}
            case _:
                raise self.endpoint.unreadable(body)
        choice["message"]["tool_calls"] = [_tool_call(each) for each in choice["message"].get("tool_calls") or ()]
        return choice, body["usage"] if isinstance(body.get("usage"), dict) else {}


def _completion(choice: Json, usage: Json) -> ChatCompletion:
    message, reason = choice["message"], str(choice.get("finish_reason"))
    text, calls = _text(message.get("content")) or _text(message.get("refusal")), message["tool_calls"]
    if _CUT_OFF.search(reason):
        reason = "content_filter" if "filter" in reason else "length"
        if calls:  # The last is unfinished, and what led up to it is no answer.
            text, calls = "", calls[:-1]
    thought = _text(message.get("reasoning_content")) or _text(message.get("reasoning"))
    mended = {"role": "assistant", "content": text, "tool_calls": calls, "reasoning_content": thought or None}
    written = count(usage, "completion_tokens") + _uncounted_tokens(usage)
    return ChatCompletion.construct(
        choices=[{"index": 0, "message": mended, "finish_reason": "tool_calls" if calls else reason}],
        usage={"prompt_tokens": count(usage, "prompt_tokens"), "completion_tokens": written},
    )


def _tool_call(call: Json) -> Json:
    """Some servers give no id, and some give the arguments as an object."""
    function = call.get("function") or {}
    arguments = function.get("arguments") or "{}"
    function = {
        "name": _text(function.get("name")) or "unnamed",
        "arguments": _text(arguments) or json.dumps(arguments),
    }
    # Mistral's templates take only an id of nine letters and digits.
    return call | {"id": _text(call.get("id")) or secrets.token_hex(5)[:9], "type": "function", "function": function}


def _uncounted_tokens(usage: Json) -> int:
    """Gemini charges for reasoning, and counts it only in the total."""
    if not count(usage, "prompt_tokens"):
        return 0
    return max(count(usage, "total_tokens") - count(usage, "prompt_tokens", "completion_tokens"), 0)


def _reasoned(message: Json, usage: Json) -> bool:
    hidden = count(usage.get("completion_tokens_details"), "reasoning_tokens") or _uncounted_tokens(usage)
    return bool(hidden) or any(map(message.get, REASONING_FIELDS))


def _echoed(message: Json) -> Json:
    fields = {name: message[name] for name in REASONING_FIELDS if message.get(name) is not None}
    signed = {each["id"]: each[SIGNATURE_FIELD] for each in message["tool_calls"] if each.get(SIGNATURE_FIELD)}
    return {"fields": fields, "signatures": signed} if fields or signed else {}


def _put_back(echoes: list[Json | None], messages: list[Json]) -> None:
    for echo, message in zip(echoes, filter(lambda message: message.get("tool_calls"), messages), strict=True):
        if echo:
            message |= echo["fields"]
            for each in message["tool_calls"]:
                if signature := echo["signatures"].get(each["id"]):
                    each[SIGNATURE_FIELD] = signature


def _text(content: object) -> str:
    """Mistral's reasoning models send a list of parts."""
    if isinstance(content, list):
        return "".join(_text(part.get("text")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""
