import asyncio
import subprocess
import sys

import pytest
from aiohttp import web
from pydantic import ValidationError

from tercet_tools.models.catalog import Models
from tercet_tools.models.faults import ModelError
from tercet_tools.models.spec import ModelSpec
from tercet_tools.models.traits import DEFAULT_CONTEXT_TOKENS
from tests.rigs.model import Fail, ScriptedModel


@pytest.fixture
def serve(stack):
    """A scripted model that also answers at other paths, with JSON or with what a function of the request gives."""

    async def serve(answers):
        @web.middleware
        async def answer(request, handler):
            if (found := answers.get(request.path)) is None:
                return await handler(request)
            found = found(request) if callable(found) else found
            return web.json_response({}, status=found) if isinstance(found, int) else web.json_response(found)

        server = ScriptedModel().when("", "ok")
        server.app.middlewares.append(answer)
        return await stack.enter_async_context(server)

    return serve


def listing(*entries):
    return {"/v1/models": {"data": list(entries)}}


@pytest.mark.parametrize(
    ("spec", "api"),
    [
        ({}, "embedded"),
        ({"name": "~/models/coder.gguf", "api_key": "k"}, "embedded"),
        ({"name": "HuggingFaceTB/SmolLM2-360M-Instruct", "base_url": ""}, "embedded"),
        ({"name": "claude-sonnet-4-5", "api_key": "k"}, "anthropic"),
        ({"name": "gpt-5", "api_key": "k"}, "openai"),
        ({"name": "claude-sonnet-4-5", "base_url": "https://proxy.example/v1"}, "openai"),
        ({"name": "x", "base_url": "https://api.anthropic.com"}, "anthropic"),
        ({"name": "x", "base_url": "https://proxy.example", "provider": "anthropic"}, "anthropic"),
    ],
)
def test_the_settings_pick_the_api(spec, api):
    assert ModelSpec(**spec).api == api


@pytest.mark.parametrize(
    "spec",
    [{"base_url": "localhost:1/secret"}, {"base_url": "http://me:secret@x"}, {"api_key": "secret\nx"}, {"nme": ""}],
)
def test_a_bad_setting_is_refused_without_being_quoted(spec):
    with pytest.raises(ValidationError) as raised:
        ModelSpec(**spec)
    assert "secret" not in str(raised.value)


def test_importing_loads_no_sdk():
    script = """
import sys, tercet_tools.models.spec
assert "autogen_core" not in sys.modules
import tercet_tools.models.catalog, tercet_tools.models.gateway
assert not {"openai", "anthropic", "xllamacpp", "huggingface_hub"} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
async def test_a_base_url_may_end_in_any_usual_way(server, open_model, ending):
    await (await open_model(base_url=server.replies("OK").url.removesuffix("/v1") + ending)).check()
    assert server.requests[0].body["model"] == "scripted"


async def test_a_url_that_cannot_be_mended_gets_a_suggestion(server, open_model):
    url = server.url.replace("/v1", "/api")
    with pytest.raises(ModelError, match=f"Try {url}/v1"):
        await (await open_model(name="m", base_url=url)).check()


async def test_with_no_name_and_many_models_they_are_listed(serve, open_model):
    with pytest.raises(ModelError, match="big, small"):
        await open_model(base_url=(await serve(listing({"id": "small"}, {"id": "big"}))).url)


async def test_a_name_with_no_key_and_no_server_says_what_to_set(open_model):
    with pytest.raises(ModelError, match=r"TERCET_API_KEY.*TERCET_BASE_URL"):
        await open_model(name="qwen2.5-coder:7b")


@pytest.mark.parametrize("status", [403, 404, 500])
async def test_a_server_that_gives_no_list_still_works(serve, connect, status):
    gateway = await connect(await serve({"/v1/models": status}), name="m")
    assert (await gateway.ask("", "hi", max_tokens=5)).text == "ok"


async def test_a_model_is_opened_once_and_a_failed_open_is_tried_again(serve, tmp_path):
    answers = [401, {"data": [{"id": "m"}]}]
    server = await serve({"/v1/models": lambda _: answers.pop(0)})
    async with Models(ModelSpec(base_url=server.url), {}, tmp_path) as models:
        with pytest.raises(ModelError, match="key"):
            await models.get()
        stopped, first, second = (asyncio.create_task(models.get()) for _ in range(3))
        await asyncio.sleep(0)
        stopped.cancel()
        assert await first is await second is await models.get()


async def test_a_role_gets_its_table_or_else_that_name_on_the_defaults_server(server, serve, tmp_path):
    other = await serve({})
    default = ModelSpec(name="small", base_url=server.replies("OK").url, api_key="first", context_tokens=999)
    async with Models(default, {"strong": ModelSpec(name="big", base_url=other.url)}, tmp_path) as models:
        await (await models.get("strong")).check()
        await (claude := await models.get("claude-x")).check()
    sent = [(request.body["model"], request.headers["Authorization"]) for request in other.requests + server.requests]
    assert sent == [("big", "Bearer none"), ("claude-x", "Bearer first")]
    assert claude.context_tokens == 200_000


async def test_check_reports_a_wrong_key(server, open_model):
    with pytest.raises(ModelError, match="TERCET_API_KEY"):
        await (await open_model(base_url=server.replies(Fail(401)).url)).check()


async def test_the_setting_outranks_vllms_context_which_outranks_the_default(server, serve, open_model):
    vllm = await serve(listing({"id": "m", "max_model_len": 32768}))
    assert (await open_model(base_url=vllm.url, context_tokens=1000)).context_tokens == 1000
    assert (await open_model(base_url=vllm.url)).context_tokens == 32768
    assert (await open_model(base_url=server.url)).context_tokens == DEFAULT_CONTEXT_TOKENS


async def test_openrouter_tells_context_vision_and_price(serve, connect, meter):
    entry = {
        "id": "a/b",
        "context_length": 200_000,
        "top_provider": {"context_length": 64_000},
        "architecture": {"input_modalities": ["text", "image"]},
        "pricing": {"prompt": "0.5", "completion": "2"},
    }
    gateway = await connect(await serve(listing({"id": "other"}, entry)), name="a/b")
    await gateway.ask("", "hi", max_tokens=5)
    assert (gateway.model.context_tokens, gateway.model.vision, gateway.model.continues) == (64_000, True, False)
    assert meter.settled[0].cost_usd == 2.5


async def test_llama_cpp_tells_a_slots_context_and_continues(serve, open_model):
    props = {"default_generation_settings": {"n_ctx": 2048}, "total_slots": 3}
    entry = {"id": "m.gguf", "owned_by": "llamacpp", "meta": {"n_ctx_train": 131072}}
    model = await open_model(name="any", base_url=(await serve(listing(entry) | {"/props": props})).url)
    assert (model.context_tokens, model.max_calls, model.continues) == (2048, 3, True)


@pytest.mark.parametrize(
    ("reported", "parameters", "context_tokens"), [(32768, "", 32768), (None, "num_ctx  6000", 6000), (None, "", 4096)]
)
async def test_ollama_tells_the_loaded_context_not_the_trained(serve, open_model, reported, parameters, context_tokens):
    loaded = []
    shown = {"parameters": parameters, "capabilities": ["vision"], "model_info": {"llama.context_length": 131072}}
    ollama = {
        "/api/version": {"version": "0.13.0"},
        "/api/show": shown,
        "/api/generate": lambda _: loaded.append({"name": "m:latest", "context_length": reported}) or {"done": True},
        "/api/ps": {"models": loaded},
    }
    model = await open_model(name="m", base_url=(await serve(listing({"id": "m:latest"}) | ollama)).url)
    assert (model.context_tokens, model.vision, model.continues) == (context_tokens, True, False)


async def test_no_setting_makes_ollama_cut_a_prompt(serve, open_model, caplog):
    loaded = {"models": [{"name": "Qwen3:latest", "context_length": 4096}]}
    server = await serve({"/api/version": {"version": "0.24.0"}, "/api/show": {}, "/api/ps": loaded})
    assert (await open_model(name="qwen3", base_url=server.url, context_tokens=32768)).context_tokens == 4096
    assert "OLLAMA_CONTEXT_LENGTH" in caplog.text


async def test_lm_studio_tells_the_size_at_which_the_first_call_loads_the_model(serve, open_model):
    def models(_):
        state = {"state": "loaded", "loaded_context_length": 6000} if server.requests else {"state": "not-loaded"}
        return {"data": [{"id": "q/m", "type": "vlm", "max_context_length": 131072} | state]}

    server = await serve(listing({"id": "q/m", "owned_by": "organization_owner"}) | {"/api/v0/models": models})
    model = await open_model(base_url=server.url)
    assert (model.context_tokens, model.vision) == (6000, True)


async def test_a_bare_list_of_models_is_read_and_openais_newest_names_are_known(serve, open_model):
    server = await serve({"/v1/models": [{"id": "m", "context_length": 32768}, {"id": "gpt-6-sol"}]})
    sizes = [(await open_model(name=name, base_url=server.url)).context_tokens for name in ("m", "gpt-6-sol")]
    assert sizes == [32768, 128_000]


async def test_a_model_that_ollama_lacks_gets_the_command_to_pull_it(serve, open_model):
    server = await serve({"/v1/models": {"data": None}, "/api/version": {"version": "0.13.0"}, "/api/show": 404})
    with pytest.raises(ModelError, match="ollama pull qwen3"):
        await open_model(name="qwen3", base_url=server.url)
