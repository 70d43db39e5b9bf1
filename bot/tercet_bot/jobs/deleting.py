"""Deletes jobs, a member's data or a server's, with all that was derived. What was spent stays spent."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sqlalchemy import ColumnElement, Connection, select

from tercet_bot.jobs import audit
from tercet_bot.jobs.app import App
from tercet_bot.jobs.copies import strip_words
from tercet_bot.jobs.keeping import notes_left_by
from tercet_bot.jobs.members import Choices, member_name, overheard_name
from tercet_bot.jobs.store import JobRecord
from tercet_roles.request import Stop
from tercet_roles.wording import counted
from tercet_tools.errors import InputError
from tercet_tools.memory.writing import pages
from tercet_tools.store import schema
from tercet_tools.store.schema import blobs, files, inbox, jobs, note_links, notes, ratings, recalls
from tercet_tools.units import MIB

MAX_STOPPING_S = 15
MAX_REWRITTEN_BYTES = 64 * MIB  # Writes wait while the database is rewritten, so a larger one is once a day.
SERVERS_OWN = ("rule", "document")  # A manager who opts out of memory leaves these.

Notes = dict[str, set[str]]  # Ids by server.


@dataclass(frozen=True)
class Holdings:
    """What holds a member's words, in every server."""

    jobs: list[JobRecord]
    notes: Notes
    overhearing: list[JobRecord]  # Other members' jobs, which ended with some of their talk as background.

    def __str__(self) -> str:
        return f"{counted(len(self.jobs), 'job')} and {counted(sum(map(len, self.notes.values())), 'note')}"


async def holdings_of(app: App, member: str) -> Holdings:
    """The jobs that they asked for, steered or are quoted in, and the follow-ups, which inherit all that."""
    named = f'{member}"'  # Ends their id, and each name made from it, in JSON.
    steered = select(inbox.c.job).where(inbox.c.body.contains(named, autoescape=True))
    likely = await _find(app, jobs.c.request.contains(named, autoescape=True) | jobs.c.id.in_(steered))
    theirs, overhearing = list[JobRecord](), list[JobRecord]()
    for job in likely:
        names = (await app.jobs.sources(job.id)).messages
        if member in (job.request.author, *job.request.partners) or member_name(member) in names:
            theirs.append(job)
        elif overheard_name(member) in names:
            (overhearing if job.result else theirs).append(job)
    return Holdings(await with_follow_ups(app, theirs), await _notes_of(app, member), overhearing)


async def delete_member(app: App, member: str, *, actor: str) -> Holdings:
    """What others' teams made of the member's notes goes first, so that asking again after a crash misses nothing."""
    held = await holdings_of(app, member)
    await _stop(app, held.jobs)
    for server, ids in _merged(await _notes_of(app, member), _left_by(held.jobs)).items():
        await _delete_derived(app, server, await app.tools.memory.family(server, ids))
        await app.tools.memory.forget_all(server, ids)
    for job in held.overhearing:
        await strip_words(app.database, job.id)
    await delete_jobs(app, held.jobs)
    await app.database.write(lambda connection: connection.execute(ratings.delete().where(ratings.c.member == member)))
    whose = "their own data" if actor == member else f"the data of <@{member}>"
    for server in filter(str.isdigit, {*held.notes, *(job.server for job in held.jobs)}):
        await audit.record(app.database, server, actor, "deletion", f"deleted {whose}")
    return held


async def set_remembered(app: App, member: str, *, remembered: bool) -> int:
    """Opting out also forgets what there is. Returns how many notes that was."""
    await app.servers.change(member_name(member), Choices, lambda _: Choices(remembered=remembered))
    theirs = {} if remembered else await _notes_of(app, member, sparing=SERVERS_OWN)
    return sum([len(await app.tools.memory.forget_all(server, ids)) for server, ids in theirs.items()])


async def delete_server(app: App, server: str) -> int:
    """Returns how many jobs there were."""
    deleted = 0
    while some := await app.jobs.latest(100, server=server):
        await delete_jobs(app, some)
        deleted += len(some)
    await app.tools.memory.forget_all(server, [note.id for note in await app.tools.memory.notes(server)])

    def delete(connection: Connection) -> None:
        for table in (schema.audit, schema.settings):
            connection.execute(table.delete().where(table.c.server == server))

    await app.database.write(delete)
    return deleted


async def delete_jobs(app: App, doomed: Sequence[JobRecord]) -> None:
    """Each goes with its follow-ups, its files and its notes. Earlier jobs on its workspace stay."""
    await _stop(app, doomed)
    for server, ids in _left_by(doomed).items():
        await app.tools.memory.forget_all(server, ids)
    for workspace, since in _earliest(doomed).items():
        await app.database.write(partial(_delete_rows, workspace=workspace, since=since))


async def _stop(app: App, doomed: Iterable[JobRecord]) -> None:
    """Waits for each to end, as it could still leave a note. One that no worker has must not hold up the deletion."""
    running = [job.id for job in doomed if not job.result]
    for job in running:
        await app.jobs.post(job, Stop(author=""))
    with suppress(TimeoutError):
        async with asyncio.timeout(MAX_STOPPING_S):
            for job in running:
                with suppress(InputError):  # Another deletion was quicker.
                    await app.jobs.result(job)


def _delete_rows(connection: Connection, workspace: str, since: float) -> None:
    connection.execute(jobs.delete().where(jobs.c.workspace == workspace, jobs.c.created >= since))
    used = select(files.c.digest).join(jobs, jobs.c.id == files.c.job).where(jobs.c.workspace == workspace)
    connection.execute(blobs.delete().where(blobs.c.workspace == workspace, blobs.c.digest.not_in(used)))


async def _delete_derived(app: App, server: str, ids: Collection[str]) -> None:
    """In jobs whose prompts held one of these notes. One that delivered such a skill is a copy of it."""
    for page in pages(ids):
        shown = select(recalls.c.job).where(recalls.c.server == server, recalls.c.note.in_(page), recalls.c.shown)
        found = await _find(app, jobs.c.id.in_(shown))
        for job in await with_follow_ups(app, found):
            await strip_words(app.database, job.id)
        copies = [job for job in found if job.result and job.result.reused in ids]
        await delete_jobs(app, await with_follow_ups(app, copies))


async def _notes_of(app: App, member: str, *, sparing: Collection[str] = ()) -> Notes:
    written = select(notes.c.server, notes.c.id).where(notes.c.author == member, notes.c.kind.not_in(sparing))
    links, names = note_links.c, (member_name(member), overheard_name(member))
    quoting = select(links.server, links.note).where(links.relation == "messages", links.target.in_(names))
    return _merged(*({row.server: {row.id}} for row in await app.database.read(written.union(quoting))))


def _left_by(doomed: Iterable[JobRecord]) -> Notes:
    return _merged(*({job.request.place.server: notes_left_by(job)} for job in doomed))


def _merged(*parts: Notes) -> Notes:
    whole: Notes = defaultdict(set)
    for server, ids in (item for part in parts for item in part.items()):
        whole[server] |= ids
    return whole


def _earliest(found: Iterable[JobRecord]) -> dict[str, float]:
    return {job.workspace: job.created for job in sorted(found, key=lambda job: -job.created)}


async def with_follow_ups(app: App, found: Iterable[JobRecord]) -> list[JobRecord]:
    return [
        job
        for workspace, since in _earliest(found).items()
        for job in await app.jobs.on_workspace(workspace)
        if job.created >= since
    ]


async def _find(app: App, condition: ColumnElement[bool]) -> list[JobRecord]:
    return [await app.jobs.get(row.id) for row in await app.database.read(select(jobs.c.id).where(condition))]
