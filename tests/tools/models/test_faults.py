import asyncio
import socket
import traceback
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tercet_tools.models import retries
from tercet_tools.models.faults import ModelError
from tests.rigs.model import Fail

KEY = "sk-very-secret-0123456789"
JSON = {"content-type": "application/json"}


def error(status, message, **fields):
    return Fail(status, {"error": {"message": message, **fields}})


@pytest.fixture
def waits(monkeypatch):
    waits, retrying = [], retries.AsyncRetrying

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(retries, "AsyncRetrying", lambda **policy: retrying(**policy, sleep=sleep))
    return waits


@pytest.mark.parametrize(
    ("answer", "kind", "fix", "attempts"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "key", "TERCET_API_KEY", 1),
        (Fail(400, [{"error": {"code": 400, "message": "API key not valid."}}]), "key", "TERCET_API_KEY", 1),
        (Fail(404, "404 page not found"), "url", "TERCET_BASE_URL", 1),
        (error(404, "The model `gpt-9` does not exist", code="model_not_found"), "model", "TERCET_MODEL", 1),
        (error(400, "x/y is not a valid model ID"), "model", "TERCET_MODEL", 1),
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "credit", "Add credit", 1),
        (error(402, "This request requires more credits"), "credit", "Add credit", 1),
        (error(400, "This model's maximum context length is 8192 tokens."), "context", "TERCET_CONTEXT_TOKENS", 1),
        (error(404, "This model is only supported in v1/responses."), "model", "TERCET_MODEL", 1),
        (error(403, 'x/y requires moderation. Your input was flagged for "z"'), "request", "flagged", 1),
        (error(400, "Provider returned error", metadata={"raw": "prompt is too long"}), "context", "too long", 1),
        (Fail(402, headers={"Retry-After": "0"}), "rate", "max_calls", 6),
        (error(400, "Something odd"), "request", "Something odd", 1),
        (error(429, "Slow down"), "rate", "max_calls", 6),
        (error(500, "NullPointerException at node-17"), "outage", "later", 5),
        (Fail(200, {"error": {"code": 502, "message": "Upstream failed"}}), "outage", "Upstream failed", 5),
        (Fail(200, "<html>Sign in</html>"), "reply", "web page", 3),
        (Fail(200, '{"choices": [', JSON), "reply", "broken JSON", 3),
        (Fail(200, {"choices": []}), "reply", "no completion", 3),
    ],
)
async def test_each_fault_names_its_fix_and_keeps_secrets(server, connect, meter, answer, kind, fix, attempts):
    gateway = await connect(server.when("", answer), api_key=KEY)
    with pytest.raises(ModelError, match=fix) as raised:
        await gateway.ask("", "hi", max_tokens=5)
    fault = raised.value
    assert (fault.kind, len(server.requests), len(meter.settled)) == (kind, attempts, attempts)
    assert KEY not in "".join(traceback.format_exception(fault))
    assert "127.0.0.1" not in fault.public
    assert fault.said not in fault.public


async def test_a_passing_outage_is_waited_out_for_longer_each_time(server, connect, meter, waits):
    gateway = await connect(server.replies(Fail(503), Fail(529), "back"))
    assert (await gateway.ask("", "hi", max_tokens=5)).text == "back"
    assert 0 < waits[0] < waits[1]
    assert [spent is None for spent in meter.settled.values()] == [True, True, False]


async def test_retry_after_is_honoured_in_words_in_seconds_and_as_a_date(server, connect, waits):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=59), usegmt=True)
    server.replies(Fail(429, [{"error": {"message": "You exceeded your current quota. Please retry in 34.5s."}}]))
    server.replies(Fail(429, headers={"Retry-After": "7"}), Fail(429, headers={"Retry-After": date}), "ok")
    await (await connect(server)).ask("", "hi", max_tokens=5)
    assert waits[:2] == [34.5, 7]
    assert 7 < waits[2] <= 59


async def test_a_very_long_retry_after_is_reported_and_not_waited_for(server, connect, waits):
    gateway = await connect(server.replies(Fail(429, headers={"Retry-After": "3600"})))
    with pytest.raises(ModelError, match="3600 s"):
        await gateway.ask("", "hi", max_tokens=5)
    assert waits == []


async def test_a_server_that_refuses_connections_gets_few_attempts(open_model, waits):
    with socket.socket() as unopened:
        unopened.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="Start it") as raised:
            await open_model(name="m", base_url=f"http://127.0.0.1:{unopened.getsockname()[1]}/v1")
    assert (raised.value.kind, len(waits)) == ("outage", 2)


async def test_a_server_that_hangs_up_is_an_outage(open_model):
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0) as rude:
        with pytest.raises(ModelError, match="hung up") as raised:
            await open_model(name="m", base_url=f"http://127.0.0.1:{rude.sockets[0].getsockname()[1]}")
    assert raised.value.kind == "outage"
