import asyncio
import base64
from io import BytesIO

import PIL.Image
import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_core import CancellationToken
from autogen_core.models import UserMessage

from tercet_tools.errors import BudgetError, InputError
from tercet_tools.journal import Journal
from tercet_tools.models.calls import MAX_PICTURE_SIDE_PX
from tercet_tools.models.faults import ModelError
from tercet_tools.models.gateway import Gateway
from tercet_tools.models.tokens import estimate_tokens
from tests.rigs.model import CutOff, Fail, Hold, ScriptedModel
from tests.rigs.records import MemoryRecords


def ask(gateway, user="hi", **options):
    return asyncio.ensure_future(gateway.ask("", user, **{"max_tokens": 50} | options))


def refusal(message):
    return Fail(400, {"error": {"message": message}})


async def test_a_reply_comes_with_its_usage_and_cost(server, connect, meter):
    gateway = await connect(server.replies("Hello there"), input_usd_per_mtok=1e6, output_usd_per_mtok=2e6)
    reply = await gateway.ask("Be brief.", "Greet me.", max_tokens=20, temperature=0, seed=7, stop=["END"])
    assert (reply.text, reply.cut_off, reply.prompt_tokens, reply.completion_tokens) == ("Hello there", False, 5, 3)
    assert server.requests[0].body == {
        "model": "scripted",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Greet me."}],
        "max_tokens": 20,
        "temperature": 0,
        "seed": 7,
        "stop": ["END"],
        "stream": False,
    }
    assert meter.reserved[0].completion_tokens == 20
    assert (meter.settled[0].cost_usd, meter.settled[0].prompt_usd) == (11, 5)


async def test_an_empty_system_and_unset_options_are_not_sent(server, connect):
    await ask(await connect(server.replies("ok")))
    assert server.requests[0].body["messages"] == [{"role": "user", "content": "hi"}]
    assert not {"temperature", "seed", "stop"} & server.requests[0].body.keys()


async def test_a_replay_repeats_no_call_and_spends_nothing(server, open_model, meter):
    model, records = await open_model(base_url=server.replies("one", CutOff("two")).url), MemoryRecords()

    async def run():
        gateway = Gateway(model, Journal(records).at("coder"), meter)
        return [await ask(gateway), await ask(gateway)]

    assert await run() == await run()
    assert list(records) == ["/coder/call.1", "/coder/call.2"]
    assert len(server.requests) == len(meter.reserved) == 2


async def test_autogens_tool_loop_runs_and_replays(server, open_model, meter):
    def add(a: int, b: int) -> int:
        """Adds."""
        return a + b

    use = {"id": "1", "type": "function", "function": {"name": "add", "arguments": '{"a": 2, "b": 3}'}}
    server.replies({"tool_calls": [use]}, lambda request: f"It is {request.body['messages'][-1]['content']}")
    model, records = await open_model(base_url=server.url), MemoryRecords()
    for streamed in (False, True):
        gateway = Gateway(model, Journal(records), meter)
        agent = AssistantAgent("coder", gateway, tools=[add], max_tool_iterations=2, model_client_stream=streamed)
        assert (await agent.run(task="2 + 3?")).messages[-1].content == "It is 5"
    assert len(server.requests) == 2


async def test_missing_usage_is_estimated(server, connect, meter):
    reply = await ask(await connect(server.replies(Fail(200, {"choices": [{"message": {"content": "a b c"}}]}))))
    assert (reply.prompt_tokens, reply.completion_tokens) == (meter.reserved[0].prompt_tokens, 3)
    assert meter.settled[0].cost_usd is None


async def test_the_reply_shrinks_to_what_the_context_holds(server, connect):
    await ask(await connect(server.replies("ok"), context_tokens=500), "word " * 300, max_tokens=400)
    assert 0 < server.requests[0].body["max_tokens"] <= 500 - estimate_tokens("word " * 300)


async def test_a_prompt_that_does_not_fit_is_never_sent(server, connect, meter):
    with pytest.raises(ModelError, match="TERCET_CONTEXT_TOKENS") as raised:
        await ask(await connect(server, context_tokens=500), "word " * 500)
    assert (raised.value.kind, server.requests, meter.reserved) == ("context", [], [])


async def test_a_spent_budget_passes_through_unretried(server, connect, meter):
    async def refuse(model, most):
        meter.reserved.append(most)
        raise BudgetError("No room.")

    meter.reserve = refuse
    with pytest.raises(BudgetError):
        await ask(await connect(server))
    assert (meter.settled, server.requests) == ({}, [])
    assert len({most.completion_tokens for most in meter.reserved}) == len(meter.reserved)


async def test_a_queued_call_reserves_nothing_and_is_not_timed(server, open_model, gateway_to, meter):
    model = await open_model(base_url=server.replies("one", "two").url, max_calls=1, timeout_s=2)
    gate, settle = Hold(), meter.settle

    async def settle_slowly(*arguments):
        await gate.wait()
        await settle(*arguments)

    meter.settle = settle_slowly
    calls = [ask(gateway_to(model)), ask(gateway_to(model))]
    await gate.arrived.wait()
    await asyncio.sleep(2.1)
    assert len(meter.reserved) == len(server.requests) == 1
    gate.release()
    assert {reply.text for reply in await asyncio.gather(*calls)} == {"one", "two"}
    assert len(meter.reserved) == 2


@pytest.mark.parametrize("by_token", [False, True])
async def test_cancelling_hangs_up_and_charges_the_prompt(server, connect, meter, by_token):
    hold, token = Hold("late"), CancellationToken()
    gateway = await connect(server.replies(hold, "next"), max_calls=1)
    call = asyncio.create_task(gateway.create([UserMessage(content="hi", source="user")], cancellation_token=token))
    await hold.arrived.wait()
    (token if by_token else call).cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await hold.hung_up.wait()
    assert (meter.settled[0].prompt_tokens, meter.settled[0].completion_tokens) == (meter.reserved[0].prompt_tokens, 0)
    assert (await ask(gateway)).text == "next"


async def test_cancelling_while_reserving_releases_the_reservation(server, connect, meter):
    gate, reserve = Hold(), meter.reserve

    async def reserve_slowly(*arguments):
        await gate.wait()
        return await reserve(*arguments)

    meter.reserve = reserve_slowly
    call = ask(await connect(server))
    await gate.arrived.wait()
    call.cancel()
    gate.release()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert (meter.settled, server.requests) == ({0: None}, [])


async def test_a_silent_server_times_out_and_is_charged(server, connect, meter):
    with pytest.raises(ModelError, match="timeout_s") as raised:
        await ask(await connect(server.when("", Hold()), timeout_s=0.1))
    assert raised.value.kind == "timeout"
    assert [spent.prompt_tokens for spent in meter.settled.values()] == [meter.reserved[0].prompt_tokens] * 2


@pytest.mark.parametrize("said", ["    return '</think>'\n</think>", "def f():\n    return '</think>'\n</think>"])
async def test_the_prefill_is_in_the_text_once(stack, connect, said):
    server = await stack.enter_async_context(ScriptedModel(continues=True).replies(said))
    reply = await ask(await connect(server), prefill="def f():\n")
    assert server.requests[0].body["messages"][-1] == {"role": "assistant", "content": "def f():\n"}
    assert reply.text == "def f():\n    return '</think>'\n</think>"


async def test_a_model_not_known_to_continue_gets_no_prefill(server, connect):
    assert (await ask(await connect(server.replies("whole")), prefill="def")).text == "whole"
    assert server.requests[0].text == "hi"


async def test_a_refused_prefill_is_dropped(stack, connect):
    server = await stack.enter_async_context(ScriptedModel(continues=True))
    gateway = await connect(server.replies(refusal("Assistant response prefill is incompatible with..."), "whole"))
    assert (await ask(gateway, prefill="def")).text == "whole"
    assert not gateway.model.continues


@pytest.mark.parametrize("spent", [CutOff("<think>Let me see"), CutOff(""), {"content": None, "reasoning": "Hm"}])
async def test_reasoning_that_leaves_no_answer_gets_more_room(server, connect, meter, spent):
    reply = await ask(await connect(server.replies(spent, "<think>Ah.</think>42")))
    assert (reply.text, reply.cut_off) == ("42", False)
    assert server.requests[1].body["max_tokens"] > 1000
    assert reply.completion_tokens == sum(spent.completion_tokens for spent in meter.settled.values())


async def test_more_room_is_given_only_once(server, connect):
    reply = await ask(await connect(server.when("", CutOff("<think>Hm"))))
    assert (reply.text, reply.cut_off, len(server.requests)) == ("", True, 2)


async def test_refused_options_are_adapted_to_and_remembered(server, open_model, gateway_to):
    def strict(request):
        if "max_tokens" in request.body:
            return refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if (most := request.body["max_completion_tokens"]) > 4096:
            return refusal(f"max_tokens is too large: {most}. This model supports at most 4096 completion tokens.")
        names = [name for name in ("temperature", "seed", "stop") if name in request.body]
        return refusal(f"Unsupported parameter: '{names[0]}' is not supported with this model.") if names else "ok"

    model = await open_model(base_url=server.when("", strict).url)
    options = {"max_tokens": 5000, "temperature": 0.2, "seed": 1, "stop": ["x"]}
    assert [reply.text for reply in await asyncio.gather(*(ask(gateway_to(model), **options) for _ in "ab"))] == [
        "ok"
    ] * 2
    server.requests.clear()
    await ask(gateway_to(model), **options)
    assert len(server.requests) == 1


async def test_a_picture_is_scaled_for_a_model_that_sees_and_mentioned_to_one_that_does_not(server, connect):
    PIL.Image.new("RGB", (3000, 1500)).save(picture := BytesIO(), "JPEG")
    server.when("", "ok")
    for vision in (True, False):
        await ask(await connect(server, vision=vision), pictures=[picture.getvalue()])
    url = server.requests[0].body["messages"][0]["content"][1]["image_url"]["url"]
    assert PIL.Image.open(BytesIO(base64.b64decode(url.partition(",")[2]))).width == MAX_PICTURE_SIDE_PX
    assert "cannot see" in server.requests[1].body["messages"][0]["content"]


async def test_a_broken_picture_is_the_inputs_fault(server, connect):
    with pytest.raises(InputError, match="PNG"):
        await ask(await connect(server, vision=True), pictures=[b"not a picture"])
