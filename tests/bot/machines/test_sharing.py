"""Two processes on one database, SQLite or PostgreSQL: each sees the other's changes, and neither undoes them."""

import asyncio

import asyncpg
import pytest

from tercet_bot.jobs import bell
from tercet_bot.jobs.lease import Lease, Superseded
from tercet_bot.jobs.rules import Rules
from tercet_bot.settings import load_settings
from tercet_bot.startup import open_app
from tercet_roles.events import Working
from tercet_roles.request import Steer
from tercet_roles.result import Result
from tercet_tools.errors import BudgetError
from tercet_tools.memory.notes import Note
from tercet_tools.models.meter import Spend
from tercet_tools.store import postgres
from tercet_tools.store.schema import notes
from tests.rigs.jobs import a_request, submit


@pytest.fixture
async def apps(environment, any_database_url, monkeypatch):
    monkeypatch.setenv("TERCET_DATABASE_URL", any_database_url)
    monkeypatch.setattr(bell, "LINKED_POLL_S", 3600)
    settings = load_settings().model_copy(update={"sandbox_backends": (), "server_day_tokens": 500})
    async with open_app(settings) as one, open_app(settings) as other:
        yield one, other


async def test_writes_at_the_same_moment_lose_nothing_and_double_nothing(apps):
    one, each = apps[0], list(enumerate(apps * 4))
    submitted = await asyncio.gather(*(app.jobs.submit(a_request(), origin="m1") for _, app in each))
    [job] = filter(None, submitted)

    await asyncio.gather(*(app.jobs.post(job, Steer(author="a", text=str(n)), origin=f"s{n // 2}") for n, app in each))
    assert len(await one.jobs.entries(job)) == 4

    await asyncio.gather(*(app.jobs.rate(job, "ann", good=True) for _, app in each))
    assert await one.jobs.ratings(job) == {"ann": True}

    def allow(channel):
        return lambda rules: rules.model_copy(update={"channels": (*rules.channels, channel)})

    await asyncio.gather(*(app.servers.change("1", Rules, allow(n)) for n, app in each))
    assert sorted((await one.servers.get("1", Rules)).channels) == list(range(8))

    await asyncio.gather(*(app.tools.memory.add("1", [Note(text=f"Fact {n}.")]) for n, app in each))
    assert sorted(row.revision for row in await one.database.read(notes.select())) == list(range(1, 9))


async def test_jobs_in_two_processes_cannot_overshoot_a_budget(apps):
    meters = [app.ledger.meter(await Lease.claim(app.jobs, await submit(app))) for app in apps * 4]
    most = Spend(prompt_tokens=50, completion_tokens=50)
    outcomes = await asyncio.gather(*(meter.reserve("m", most) for meter in meters), return_exceptions=True)
    assert sorted(type(outcome).__name__ for outcome in outcomes) == [BudgetError.__name__] * 3 + ["int"] * 5


async def test_a_worker_that_froze_within_a_statement_cannot_block_its_takeover(environment, postgres_url, monkeypatch):
    monkeypatch.setenv("TERCET_DATABASE_URL", postgres_url)
    monkeypatch.setattr(postgres, "FROZEN_S", 0.5, raising=False)
    async with open_app(load_settings().model_copy(update={"sandbox_backends": ()})) as app:
        job = await submit(app)
        frozen = await asyncpg.connect(postgres_url, server_settings=postgres.SESSION)
        other = await asyncpg.connect(postgres_url)  # Another program's transaction is left alone.
        await other.execute("BEGIN")
        await frozen.execute("BEGIN; SELECT id FROM jobs FOR UPDATE")
        await frozen.prepare("SELECT 1")  # Until this is run, PostgreSQL does not count the transaction as idle.
        await Lease.claim(app.jobs, job)
        assert ((await app.jobs.get(job)).state, await other.fetchval("SELECT 1")) == ("running", 1)
        frozen.terminate()
        await other.close()


async def test_only_the_last_claim_writes_and_its_result_wakes_the_other_process(apps):
    one, other = apps
    job = await submit(one, "Why\0?", files={"B.py": "", "a.py": "\0"})
    old = await Lease.claim(one.jobs, job)
    new = await Lease.claim(other.jobs, job)
    waiting = asyncio.create_task(one.jobs.result(job))
    result = Result(verdict="answered", headline="", text="So\0.")
    for write in (old.put("k", "1"), old.emit("e", Working(role="r", doing="d")), old.finish(result), old.wait(0)):
        with pytest.raises(Superseded):
            await write
    await new.finish(result)
    assert (await waiting).text == "So\0."
    request = await other.jobs.request(new.job)
    assert (request.text, list(request.files.items())) == ("Why\0?", [("B.py", ""), ("a.py", "\0")])
