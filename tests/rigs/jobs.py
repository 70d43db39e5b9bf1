"""Drives jobs as a front does: submit, run, read."""

import asyncio
from contextlib import asynccontextmanager

from tercet_bot.jobs.follow_ups import follow_up
from tercet_bot.jobs.runner import run_job
from tercet_bot.settings import load_settings
from tercet_bot.startup import open_app
from tercet_roles.events import Asked, Published
from tercet_roles.request import Request
from tercet_tools.place import Place
from tests.rigs.script import ASK

HERE = Place(server="1", channel="10", audience="10")


def a_request(text=ASK, **fields):
    return Request(**{"text": text, "author": "ann", "place": HERE, **fields})


def app_with(**settings):
    return open_app(load_settings().model_copy(update=settings))


async def submit(app, text=ASK, *, after=None, retract=(), **fields):
    request = a_request(text, **fields)
    return await app.jobs.submit(await follow_up(app.jobs, after, request, retract=retract) if after else request)


async def finish(app, job):
    await run_job(app, job)
    assert (await app.jobs.get(job)).state == "ended"
    return await app.jobs.result(job)


async def solve(app, text=ASK, **fields):
    return await finish(app, await submit(app, text, **fields))


async def solved(app, text=ASK, **fields):
    """The id of a job that has ended, to follow up on."""
    job = await submit(app, text, **fields)
    await finish(app, job)
    return job


@asynccontextmanager
async def running(work):
    """Leaving the block cancels the work, as a shutdown does."""
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def artifacts(app, job, kind):
    events = await app.jobs.events(job)
    return [event.artifact for event in events if isinstance(event, Published) and event.artifact.kind == kind]


async def until_published(app, job, kind, count=1):
    async for _ in app.jobs.bell.changes(job):
        if len(await artifacts(app, job, kind)) >= count:
            return


async def question_of(app, job):
    """Runs the job until it waits for a person."""
    await run_job(app, job)
    assert (await app.jobs.get(job)).state == "waiting"
    return [event for event in await app.jobs.events(job) if isinstance(event, Asked)][-1]


def critic(checks="", review="It is wrong."):
    """The critic's two tasks share a profile."""
    return lambda request: checks if "lines of the form" in request.user else review


def prompts(model, role):
    return [request.user for request in model.requests if role in request.system]


def callers(model):
    roles = ("planner", "programmer", "critic")
    return [next((role for role in roles if role in request.system), request.system) for request in model.requests]


def outcomes(result, source="person"):
    return {check.name: check.passed for check in result.checks if check.source == source}


def watch_sandbox(app, monkeypatch):
    """A list that fills with all that enters the sandbox, one text for each run."""
    seen, run = [], app.tools.sandbox.run

    async def watched(files, argv, stdin=None, **options):
        seen.append(f"{files} {argv} {stdin}")
        return await run(files, argv, stdin, **options)

    monkeypatch.setattr(app.tools.sandbox, "run", watched)
    return seen
