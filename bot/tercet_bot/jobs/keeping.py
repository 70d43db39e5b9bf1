"""Keeps in memory what a job has taught, and starts a reflection when enough has gathered."""

import asyncio
import logging

from sqlalchemy import func, select

from tercet_bot.jobs.app import App
from tercet_bot.jobs.copies import list_copies
from tercet_bot.jobs.members import are_remembered, members_in
from tercet_bot.jobs.rules import Rules
from tercet_bot.jobs.store import JobRecord
from tercet_roles.notes.writing import Ended, notes_of, rated, skill_id
from tercet_roles.request import Request
from tercet_tools.errors import TercetError
from tercet_tools.store.schema import jobs

log = logging.getLogger(__name__)

JOBS_FOR_REFLECTION = 10
REFLECTING_TEAM = "reflect"
NOBODY = ""


async def keep(app: App, ended: Ended) -> None:
    """No fault of the memory's may keep the result from its person."""
    server = ended.request.place.server
    try:
        shown = await list_copies(app.database, ended.job, server, {note.id for note in ended.result.recalled})
        if await are_remembered(app.servers, members_in(ended.request, ended.sources)):
            earlier = [await app.tools.memory.get(server, note) for note in ended.sources.notes]
            personal = any(note and note.member for note in (*ended.result.recalled, *earlier))
            await app.tools.memory.add(server, await asyncio.to_thread(notes_of, ended, shown, personal=personal))
        if ended.request.earlier and ended.result.verdict == "failed":
            await _forget_skill(app, await app.jobs.get(ended.request.earlier.jobs[0]))
    except Exception as error:
        log.warning("Job %s left no note. %s", ended.job, error, exc_info=not isinstance(error, TercetError))


async def rate(app: App, job: JobRecord, member: str, *, good: bool) -> None:
    """The thumbs go into the job's episode. Code that its own requester turns down is no skill."""
    await app.jobs.rate(job.id, member, good=good)
    memory, server = app.tools.memory, job.request.place.server
    if episode := await memory.get(server, job.id):
        thumbs = list((await app.jobs.ratings(job.id)).values())
        await memory.add(server, [rated(episode, thumbs.count(True), thumbs.count(False))])
    if not good and member == job.request.author:
        await _forget_skill(app, job)


def notes_left_by(job: JobRecord) -> set[str]:
    """The ids that its episode, lesson, calls and skill have, if it left them."""
    left = {job.id, f"{job.id}.lesson", f"{job.id}.call"}
    is_an_earlier_jobs = job.request.earlier and job.result and job.result.verdict != "passed"
    return left if is_an_earlier_jobs else {*left, skill_id(job.id, job.request)}


async def reflect_if_due(app: App, job: JobRecord) -> None:
    """It is an ordinary job that no front draws, so the server's budgets and the queue apply to it."""
    place = job.request.place
    here = (jobs.c.server == job.server, jobs.c.audience == place.audience)
    # Counted from the last reflection, since old jobs are pruned.
    last = select(func.coalesce(func.max(jobs.c.created), 0)).where(*here, jobs.c.author == NOBODY)
    [(since,)] = await app.database.read(last)
    [(ended,)] = await app.database.read(
        select(func.count()).where(*here, jobs.c.author != NOBODY, jobs.c.ended > since)
    )
    if ended >= JOBS_FOR_REFLECTION and not (await app.servers.get(job.server, Rules)).paused:
        nowhere = place.model_copy(update={"thread": ""})  # Its channel says whether it is kept to the local model.
        request = Request(text="Reflect on recent jobs.", author=NOBODY, place=nowhere, team=REFLECTING_TEAM)
        await app.jobs.submit(request, server=job.server, origin=f"reflect-{job.server}-{place.audience}-{since}")


async def _forget_skill(app: App, job: JobRecord) -> None:
    """The one that the job left, or the one that it delivered."""
    reused = job.result.reused if job.result else None
    await app.tools.memory.forget(job.request.place.server, reused or skill_id(job.id, job.request))
