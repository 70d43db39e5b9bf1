"""Serves /health and /metrics, and sends traces, for as long as `serve` or a worker runs."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tercet_bot.jobs import metrics
from tercet_bot.jobs.app import App
from tercet_tools.errors import InputError, TercetError
from tercet_tools.extras import require

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
PORTS = range(9464, 9496)
CHECK_TIMEOUT_S = 4.0

Check = Callable[[], Awaitable[object]]  # It raises if all is not well.


@asynccontextmanager
async def monitoring(app: App, command: str, **checks: Check) -> AsyncIterator[None]:
    settings = app.settings
    async with AsyncExitStack() as stack:
        if settings.otlp_url:
            require("traces", "opentelemetry.exporter.otlp.proto.http", "TERCET_OTLP_URL")
            from tercet_bot.monitoring.exporting import exporting

            await stack.enter_async_context(exporting(settings.otlp_url, command))
        if settings.monitor_address != "off":
            listener = stack.enter_context(await asyncio.to_thread(_listen, settings.monitor_address))
            runner = _runner(command, {"database": lambda: metrics.count_open(app.database), **checks})
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await (site := web.SockSite(runner, listener)).start()
            stack.callback(asyncio.create_task(metrics.sample_lag()).cancel)
            log.info("Health and metrics are at %s/health and /metrics", site.name)
        yield


def _listen(address: str | None) -> socket.socket:
    if address is None:
        for free in PORTS:  # Several processes may share a machine.
            with suppress(OSError):
                return socket.create_server((LOOPBACK, free))
    host, _, port = (address or f"{LOOPBACK}:0").rpartition(":")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host.strip("[]"), int(port)), family=family)
    except OSError as error:
        raise InputError(
            f"Health and metrics cannot be served at {host}:{port}: {error.strerror}. "
            "Give each process its own TERCET_MONITOR_ADDRESS, or set that to `off`."
        ) from error


def _runner(command: str, checks: Mapping[str, Check]) -> web.AppRunner:
    async def check_all() -> dict[str, str]:
        return dict(zip(checks, await asyncio.gather(*map(_outcome, checks, checks.values())), strict=True))

    async def health(_: web.Request) -> web.Response:
        outcomes = await check_all()
        well = set(outcomes.values()) == {"ok"}
        return web.json_response({"ok": well, "command": command, "checks": outcomes}, status=200 if well else 503)

    async def scrape(_: web.Request) -> web.Response:
        await check_all()
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    application = web.Application()
    application.add_routes([web.get("/health", health), web.get("/metrics", scrape)])
    return web.AppRunner(application, access_log=None, shutdown_timeout=0.1)


async def _outcome(name: str, check: Check) -> str:
    """Anyone who can reach the port may read it, so it holds no address or path."""
    outcome = "ok"
    try:
        async with asyncio.timeout(CHECK_TIMEOUT_S):
            await check()
    except TimeoutError:
        outcome = f"No answer within {CHECK_TIMEOUT_S:g} s."
    except TercetError as error:
        outcome = error.public
    metrics.HEALTHY.labels(name).set(outcome == "ok")
    return outcome
