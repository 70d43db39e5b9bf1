import asyncio
import logging
import secrets
from contextlib import asynccontextmanager

import pytest

from tercet_bot.cli.worker import work_until_cancelled
from tercet_bot.jobs import bell
from tercet_bot.machines import dispatcher
from tercet_bot.machines.choosing import scheduler_for
from tercet_bot.settings import load_settings
from tercet_bot.startup import open_app


@asynccontextmanager
async def running(work):
    """Leaving the block cancels the work. If the work fails, so does the test, at once."""
    async with asyncio.TaskGroup() as group:
        task = group.create_task(work)
        yield
        task.cancel()


@pytest.fixture
def machines(environment, postgres_url, temporal, monkeypatch, caplog):
    """The settings of a bot with workers. No change is found by polling, and a slow worker is not taken for dead."""
    caplog.set_level(logging.INFO, "tercet_bot")
    monkeypatch.setattr(bell, "LINKED_POLL_S", 3600)
    monkeypatch.setattr(dispatcher, "STOP_GRACE_S", 3600)
    values = {
        "TERCET_DATABASE_URL": postgres_url,
        "TERCET_TEMPORAL_ADDRESS": temporal,
        "TERCET_TEMPORAL_QUEUE": secrets.token_hex(6),
        # Within a test's time limit: a loaded Temporal can mark a task as started and never deliver it.
        "TERCET_TAKEOVER_S": "90",
    }
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    return environment | values


@pytest.fixture
def front(machines):
    """`async with front() as (app, scheduler)`: what `serve` does, without Discord."""

    @asynccontextmanager
    async def start(**settings):
        async with open_app(load_settings().model_copy(update={"sandbox_backends": (), **settings})) as app:
            scheduler = scheduler_for(app)
            async with running(scheduler.run()):
                yield app, scheduler

    return start


@pytest.fixture
def worker(machines, tmp_path):
    """`async with worker()`: one in this process, which shares only the servers with the front."""

    def start(**settings):
        own = {"home": tmp_path / secrets.token_hex(4), "discord_token": None}
        return running(work_until_cancelled(load_settings().model_copy(update=own | settings)))

    return start
