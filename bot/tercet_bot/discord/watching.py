"""What surrounds a running bot: its claim on the database, and its health endpoint."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tercet_bot.discord.shards import ShardedClient
from tercet_bot.jobs.app import App
from tercet_bot.machines.needs import open_temporal, sole_front
from tercet_bot.monitoring.endpoint import Check, monitoring


@asynccontextmanager
async def on_duty(app: App, client: ShardedClient) -> AsyncIterator[None]:
    checks: dict[str, Check] = {"discord": client.check_shards}
    if app.settings.temporal_address:
        checks["temporal"] = open_temporal(app.settings).workers
    async with sole_front(app.database), monitoring(app, "serve", **checks):
        yield
