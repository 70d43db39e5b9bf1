"""`tercet jobs`."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

import click

from tercet_bot.cli.output import say
from tercet_bot.jobs.store import JobStore
from tercet_bot.jobs.transcript import transcript
from tercet_bot.settings import Settings
from tercet_bot.startup import open_store
from tercet_roles.wording import one_line

REQUEST_CHARS = 60


def list_jobs(settings: Settings, limit: int) -> None:
    async def show(store: JobStore) -> None:
        jobs = await store.latest(limit)
        for job in jobs:
            when = datetime.fromtimestamp(job.created, UTC).astimezone()
            asked = one_line(job.request.text or job.request.quoted, REQUEST_CHARS)
            say(f"{job.id}  {when:%Y-%m-%d %H:%M}  {job.result.verdict if job.result else job.state:<11}  {asked}")
        if not jobs:
            say("There are no jobs yet.", err=True)

    _with_store(settings, show)


def show_job(settings: Settings, job: str) -> None:
    async def show(store: JobStore) -> None:
        record = await store.get(job)
        say(transcript(record, await store.events(job)))
        if record.result and record.result.fault:
            say(record.result.fault)

    _with_store(settings, show)


def export_job(settings: Settings, job: str) -> None:
    async def show(store: JobStore) -> None:
        record = await store.get(job)
        whole = {"request": await store.request(record), "result": await store.result(job) if record.result else None}
        exported = record.model_copy(update=whole).model_dump(mode="json")
        events = [event.model_dump(mode="json") for event in await store.events(job)]
        click.echo(json.dumps({**exported, "events": events, "ratings": await store.ratings(job)}, indent=2))

    _with_store(settings, show)


def _with_store(settings: Settings, work: Callable[[JobStore], Awaitable[None]]) -> None:
    async def run() -> None:
        async with open_store(settings) as database:
            await work(JobStore(database))

    asyncio.run(run())
