"""A bot with workers, with several shards, and as its operator watches it."""

import asyncio
import re
import secrets
import socket

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tercet_bot.cli.serve import serve_until_cancelled
from tercet_bot.cli.worker import work_until_cancelled
from tercet_bot.discord.shards import ShardedClient
from tercet_bot.monitoring import endpoint
from tercet_bot.settings import load_settings
from tercet_tools.errors import InputError, ServiceError
from tercet_tools.store.database import open_database
from tercet_tools.store.schema import errands
from tests.bot.discord.asking import said
from tests.bot.discord.stories import finished, tried
from tests.rigs.discord import until
from tests.rigs.jobs import app_with, running
from tests.rigs.script import ASK, SLUG

LONG_S = 200


def monitors(log):
    return re.findall(r"metrics are at (\S+)/health", log.text)


async def health(url):
    async with aiohttp.request("GET", f"{url}/health") as response:
        return response.status, (await response.json())["checks"]


async def metrics(url):
    async with aiohttp.request("GET", f"{url}/metrics") as response:
        families = text_string_to_metric_families(await response.text())
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


async def test_serve_only_talks_to_discord_and_a_worker_with_no_token_does_the_rest(
    stage, postgres_url, temporal, team_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(endpoint, "CHECK_TIMEOUT_S", LONG_S)
    scene, shared = await stage(), {"database_url": postgres_url, "temporal_address": temporal, "takeover_s": 600}
    own = {"home": tmp_path / "worker", "discord_token": None, "base_url": team_model.url}
    await scene.start(**shared, temporal_queue=secrets.token_hex(6), base_url=f"{team_model.url}/not-for-serve")
    thread = await scene.ask()
    assert "No worker is running" in await said(scene.manager, scene.general, "doctor")
    assert await health(monitors(scene.log)[0]) == (200, {"database": "ok", "discord": "ok", "temporal": "ok"})
    assert (await metrics(monitors(scene.log)[0]))["tercet_jobs_open", "queued"] == 1

    async with running(work_until_cancelled(load_settings().model_copy(update=own))):
        await until(lambda: thread.find(button="Revise"), LONG_S)
        result = await scene.result(thread)
        assert result.files == {"slug.py": SLUG.encode()}
        assert "'c-d'" in await tried(scene.bob, result, "C d")
        team_model.when("", "OK")
        report = await said(scene.manager, scene.general, "doctor")
        assert ("✅ **Model**" in report, "✅ **Sandbox**" in report) == (True, True)
        assert await health(monitors(scene.log)[1]) == (200, {"database": "ok", "temporal": "ok"})
    async with open_database(postgres_url) as database:
        assert await database.read(errands.select()) == []

    with pytest.raises(InputError, match="already uses the database"):
        await serve_until_cancelled(load_settings().model_copy(update={"home": tmp_path / "second"}))
    assert scene.rig.connections == ["IDENTIFY"]


async def test_a_serve_that_is_not_told_the_workers_model_does_not_call_it_local(stage, postgres_url, temporal):
    shared = {"database_url": postgres_url, "temporal_address": temporal, "temporal_queue": secrets.token_hex(6)}
    scene = await (await stage()).start(**shared, model="", base_url="", api_key="")
    assert "I was not told their model" in await said(scene.alice, scene.general, "privacy")


async def test_the_gateway_has_as_many_shards_as_discord_advises(stage, monkeypatch):
    monkeypatch.setattr(ShardedClient, "before_identify_hook", lambda *_, **__: asyncio.sleep(0))
    scene = await stage()
    scene.rig.backend.shards = 2
    far = await until(lambda: ((new := scene.rig.server()).id ^ scene.server.id) >> 22 & 1 and new)
    channel, member = far.channel("general"), far.member("far")
    await scene.start()
    assert sorted(session.shard for session in scene.rig.gateway.sessions.values()) == [[0, 2], [1, 2]]
    for thread in (await scene.ask(), await scene.ask(member=member, channel=channel)):
        assert (await scene.result(thread)).files == {"slug.py": SLUG.encode()}


async def test_health_metrics_and_traces_tell_of_a_job_and_hold_none_of_its_words(stage, monkeypatch):
    monkeypatch.setattr(endpoint, "CHECK_TIMEOUT_S", LONG_S)
    monkeypatch.setattr("tercet_bot.monitoring.exporting.EXPORT_TIMEOUT_S", LONG_S)
    bodies, collector = [], web.Application()

    async def collect(request):
        bodies.append(await request.read())
        return web.Response()

    collector.router.add_post("/v1/traces", collect)
    async with TestServer(collector) as server:
        scene = await (await stage()).start(otlp_url=server.make_url(""))
        [url] = monitors(scene.log)
        assert await health(url) == (200, {"database": "ok", "discord": "ok"})
        before = await metrics(url)
        await finished(scene, ASK)
        await until(lambda: "A job has ended" in scene.log.text)
        after = await metrics(url)
        for sample, more in {("tercet_jobs_ended_total", "passed"): 1, ("tercet_model_calls_total",): 3}.items():
            assert after[sample] - before.get(sample, 0) == more

        scene.rig.gateway.open.clear()
        await scene.rig.gateway.drop()
        while (await health(url))[0] == 200:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        assert (await metrics(url))["tercet_healthy", "discord"] == 0
        await scene.stop()  # In the middle of reconnecting.
        scene.rig.gateway.open.set()

    sent = [each for body in bodies for each in ExportTraceServiceRequest.FromString(body).resource_spans]
    spans = [span for each in sent for scope in each.scope_spans for span in scope.spans]
    [root] = [span for span in spans if not span.parent_span_id]
    assert (root.name, {span.trace_id for span in spans}) == ("job", {root.trace_id})
    assert [span.name for span in spans].count("call") == 3
    assert (b"passed" in b"".join(bodies), b"slug" in b"".join(bodies)) == (True, False)


async def test_processes_on_one_machine_each_get_a_port_on_loopback_unless_told_which(environment, caplog, monkeypatch):
    async def failing():
        raise ServiceError("At /a/path.", public="It is down.")

    caplog.set_level("INFO", "tercet_bot")
    monkeypatch.setattr(endpoint, "CHECK_TIMEOUT_S", LONG_S)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(endpoint, "PORTS", [port])
        async with app_with(monitor_address=None, sandbox_backends=()) as app:  # noqa: SIM117
            async with endpoint.monitoring(app, "serve"), endpoint.monitoring(app, "worker", part=failing):
                first, second = monitors(caplog)
                assert first.startswith("http://127.0.0.1:")
                assert await health(first) == (200, {"database": "ok"})
                assert await health(second) == (503, {"database": "ok", "part": "It is down."})
        async with app_with(monitor_address=f"127.0.0.1:{port}", sandbox_backends=()) as app:
            with pytest.raises(InputError, match="its own TERCET_MONITOR_ADDRESS"):
                await endpoint.monitoring(app, "serve").__aenter__()
