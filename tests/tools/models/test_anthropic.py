from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from autogen_core.models import FunctionExecutionResult, FunctionExecutionResultMessage

from tercet_tools.models.calls import Call, exchange
from tercet_tools.models.clients import anthropic_api
from tercet_tools.models.faults import ModelError


@pytest.fixture
async def anthropic(stack):
    mock = SimpleNamespace(answers=[], bodies=[], keys=[])

    async def messages(request):
        mock.bodies.append(await request.json())
        mock.keys.append(request.headers["x-api-key"])
        return mock.answers.pop(0)

    async def models(request):
        listed = [*({"id": f"claude-{n}"} for n in range(20)), {"id": "claude-x", "max_input_tokens": 1_000_000}]
        return web.json_response({"data": listed[: int(request.query.get("limit", 20))]})

    app = web.Application()
    app.add_routes([web.post("/v1/messages", messages), web.get("/v1/models", models)])
    mock.url = str((await stack.enter_async_context(TestServer(app))).make_url(""))
    return mock


@pytest.fixture
async def claude(anthropic, connect):
    return await connect(anthropic, name="claude-x", provider="anthropic", api_key="sk-ant-test")


def message(text, stop_reason="end_turn"):
    content = [{"type": "thinking", "thinking": "Hm.", "signature": ""}, {"type": "text", "text": text}]
    return reply_of(content, stop_reason)


def reply_of(content, stop_reason):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 10, "cache_creation_input_tokens": None, "output_tokens": 3}
    return web.json_response({"type": "message", "content": content, "stop_reason": stop_reason, "usage": usage})


def error(status, text):
    return web.json_response({"type": "error", "error": {"type": "an_error", "message": text}}, status=status)


@pytest.mark.parametrize("stop_reason", ["max_tokens", "model_context_window_exceeded"])
async def test_a_call_goes_in_anthropics_own_form(anthropic, claude, stop_reason):
    anthropic.answers.append(message("Hello", stop_reason))
    reply = await claude.ask("Be brief.", "hi", max_tokens=50_000, seed=1, stop=["END", "\n\n"], prefill="He")
    assert (reply.text, reply.cut_off, reply.prompt_tokens, reply.completion_tokens) == ("Hello", True, 11, 3)
    asked = {"model": "claude-x", "system": "Be brief.", "messages": [{"role": "user", "content": "hi"}]}
    assert anthropic.bodies == [asked | {"max_tokens": 50_000, "stop_sequences": ["END"]}]
    assert (anthropic.keys, claude.model.context_tokens, claude.model.vision) == (["sk-ant-test"], 1_000_000, True)


async def test_a_tool_loop_gets_whole_schemas_and_its_thinking_back_and_is_cached(anthropic, claude, monkeypatch):
    monkeypatch.setattr(anthropic_api, "ANTHROPIC_HOST", "127.0.0.1")
    schema = {"type": "object", "properties": {"at": {"$ref": "#/$defs/Spot"}}, "$defs": {"Spot": {"type": "string"}}}
    call = Call(exchange("", "Look."), 50, tools=[{"name": "look", "parameters": schema}])
    thinking = {"type": "thinking", "thinking": "", "signature": "c2ln"}
    whole, cut = ({"type": "tool_use", "id": id, "name": "look", "input": {}} for id in "12")
    anthropic.answers += [reply_of([thinking, whole, cut], "max_tokens"), message("Done.")]

    result = await claude.converse(call)
    seen = [FunctionExecutionResult(content="Seen.", name="look", call_id=each.id) for each in result.content]
    call.messages.extend([result.turn(result.content), FunctionExecutionResultMessage(content=seen)])
    assert (await claude.converse(call)).content == "Done."
    sent = anthropic.bodies[1]
    assert sent["messages"][1] == {"role": "assistant", "content": [thinking, whole]}
    assert (sent["tools"][0]["input_schema"], sent["cache_control"]) == (schema, {"type": "ephemeral"})


async def test_overload_is_retried_and_a_refused_temperature_dropped(anthropic, claude):
    anthropic.answers += [error(529, "Overloaded"), error(400, "`temperature` is deprecated."), message("ok")]
    assert (await claude.ask("", "hi", max_tokens=5, temperature=1.2)).text == "ok"
    assert [body.get("temperature") for body in anthropic.bodies] == [1, 1, None]


@pytest.mark.parametrize(
    ("status", "text", "kind"),
    [
        (401, "invalid x-api-key", "key"),
        (400, "Your credit balance is too low to access the Anthropic API.", "credit"),
        (400, "You have reached your specified API usage limits.", "credit"),
        (404, "model: claude-x", "model"),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", "context"),
        (200, "No message at all", "reply"),
    ],
)
async def test_anthropics_faults_are_told_apart(anthropic, claude, status, text, kind):
    anthropic.answers += [error(status, text) for _ in range(3)]
    with pytest.raises(ModelError, match=text) as raised:
        await claude.model.check()
    assert raised.value.kind == kind
