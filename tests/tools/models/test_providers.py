"""Where real providers differ from OpenAI's reference. The shapes and the words are from their docs and bug reports."""

import asyncio
from dataclasses import replace

import pytest
from autogen_core.models import FunctionExecutionResult, FunctionExecutionResultMessage

from tercet_tools.journal import Journal
from tercet_tools.models.calls import Call, exchange
from tercet_tools.models.faults import ModelError
from tercet_tools.models.gateway import Gateway
from tercet_tools.models.quirks import REASONING_TOKENS
from tests.rigs.model import Fail, Hold
from tests.rigs.model_rules import refusal
from tests.rigs.records import MemoryRecords

FIRST = Call(exchange("Be brief.", "Look."), 50, tools=[{"name": "look", "parameters": {"type": "object"}}])


def use(arguments="{}", **more):
    return {"id": "1", "type": "function", "function": {"name": "look", "arguments": arguments}} | more


def answer(reason, usage=None, **message):
    return Fail(
        200, {"choices": [{"finish_reason": reason} | ({"message": message} if message else {})], "usage": usage}
    )


def refused(message, status=400, **more):
    return Fail(status, {"error": {"message": message, **more}})


def after(result):
    """The second step of a tool loop."""
    seen = [FunctionExecutionResult(content="Seen.", name=call.name, call_id=call.id) for call in result.content]
    return replace(
        FIRST, messages=[*FIRST.messages, result.turn(result.content), FunctionExecutionResultMessage(content=seen)]
    )


@pytest.mark.parametrize(
    "said",
    [
        {"tool_calls": [use(extra_content={"google": {"thought_signature": "c2ln"}})]},
        {"tool_calls": [use()], "reasoning_content": "Hm."},
        {"tool_calls": [use()], "reasoning_details": [{"type": "reasoning.encrypted", "data": "c2ln"}]},
    ],
    ids=["Gemini", "DeepSeek", "OpenRouter"],
)
async def test_a_models_reasoning_goes_back_with_its_tool_calls_even_after_a_restart(server, open_model, meter, said):
    records = MemoryRecords()
    server.replies(said, "Done.", "Done.")
    await Gateway(await open_model(base_url=server.url), Journal(records), meter).converse(FIRST)
    for name in ("scripted", "fallback"):
        gateway = Gateway(await open_model(name=name, base_url=server.url), Journal(MemoryRecords(records)), meter)
        await gateway.converse(after(await gateway.converse(FIRST)))
    own, other = (request.body["messages"][2] for request in server.requests[1:])
    assert own == {"role": "assistant", "content": None} | said
    assert other == {"role": "assistant", "content": None, "tool_calls": [use()]}


async def test_reasoning_that_is_refused_is_left_out_of_that_call_only(server, connect):
    said = {"tool_calls": [use()], "reasoning": "Hm."}
    gateway = await connect(server.replies(said, refused("Invalid `signature` in `thinking` block"), "Done.", "Done."))
    second = after(await gateway.converse(FIRST))
    assert [(await gateway.converse(second)).content for _ in "ab"] == ["Done."] * 2
    assert ["reasoning" in request.body["messages"][2] for request in server.requests[1:]] == [True, False, True]


@pytest.mark.parametrize(
    ("call", "arguments"),
    [(use('{"a": "b'), '{"a": "b'), (use({"a": 1}, id=None), '{"a": 1}'), (use(None, id=""), "{}")],
)
async def test_an_odd_tool_call_does_not_spoil_the_conversation(server, connect, call, arguments):
    gateway = await connect(server.replies(answer("stop", tool_calls=[call]), lambda it: refusal(it.body) or "Done."))
    result = await gateway.converse(FIRST)
    assert [(bool(each.id), each.arguments) for each in result.content] == [(True, arguments)]
    assert (await gateway.converse(after(result))).content == "Done."


async def test_a_tool_call_that_was_cut_off_is_never_made(server, connect):
    cut = use('{"text": "half a fi"}', id="2")  # Some servers close what is open.
    server.replies(
        answer("length", content="I will write.", tool_calls=[cut]), answer("length", tool_calls=[use(), cut])
    )
    result = await (await connect(server)).converse(FIRST)
    assert [call.id for call in result.content] == ["1"]
    assert server.requests[1].body["max_tokens"] > server.requests[0].body["max_tokens"]


async def test_every_word_for_an_unfinished_reply_counts_as_cut_off(server, connect):
    reasons = ["model_length", "abort", "error", "insufficient_system_resource", "content_filter: OTHER", "eos", None]
    gateway = await connect(server.replies(*(answer(reason, content="def f(") for reason in reasons)))
    assert [(await gateway.ask("", "hi", max_tokens=9)).cut_off for _ in reasons] == [True] * 5 + [False] * 2


@pytest.mark.parametrize(
    "spent",
    [
        refused("Could not finish the message because max_tokens or model output limit was reached."),
        answer("length", {"prompt_tokens": 5, "completion_tokens": None, "total_tokens": 21}),
    ],
    ids=["OpenAI", "Gemini"],
)
async def test_hidden_reasoning_is_charged_and_gets_room_from_then_on(server, connect, meter, spent):
    gateway = await connect(server.replies(spent, spent, "42"), context_tokens=100_000)
    assert (await gateway.ask("", "hi", max_tokens=16)).cut_off
    assert (await gateway.ask("", "hi", max_tokens=16, temperature=0)).text == "42"
    assert "temperature" not in server.requests[-1].body
    assert (meter.settled[0].completion_tokens, server.requests[-1].body["max_tokens"]) == (16, 16 + REASONING_TOKENS)


async def test_a_refusal_in_its_own_field_is_the_reply(server, connect):
    gateway = await connect(server.replies({"content": None, "refusal": "I cannot help with that."}))
    assert (await gateway.ask("", "hi", max_tokens=9)).text == "I cannot help with that."


async def test_a_model_with_no_system_role_gets_it_in_the_users_message(server, connect):
    raw = '{"error": {"code": 400, "message": "Developer instruction is not enabled for models/gemma-3-27b-it"}}'
    gateway = await connect(server.replies(refused("Provider returned error", metadata={"raw": raw}), "ok", "ok"))
    assert [(await gateway.ask("Be brief.", "hi", max_tokens=9)).text for _ in "ab"] == ["ok", "ok"]
    assert server.requests[2].body["messages"] == [{"role": "user", "content": "Be brief.\n\nhi"}]


async def test_one_tools_bad_schema_does_not_take_tools_from_every_job(server, connect):
    gateway = await connect(server.replies(refused("Unknown name \"$id\" at 'tools[0].function_declarations'"), "ok"))
    with pytest.raises(ModelError, match="Unknown name"):
        await gateway.converse(FIRST)
    await gateway.converse(FIRST)
    assert "tools" in server.requests[1].body


async def test_slots_that_share_one_context_are_used_one_at_a_time(server, open_model, gateway_to, meter):
    server.replies(refused("Context size has been exceeded.", 500), first := Hold("one"), "two")
    model = await open_model(base_url=server.url, max_calls=2)
    calls = [asyncio.create_task(gateway_to(model).ask("", "hi", max_tokens=9))]
    await first.arrived.wait()
    calls.append(asyncio.create_task(gateway_to(model).ask("", "hi", max_tokens=9)))
    while not model._slots.locked():  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    assert len(meter.reserved) == 2
    first.release()
    assert [reply.text for reply in await asyncio.gather(*calls)] == ["one", "two"]
