"""Jobs as a front sees them: submit one, add to its inbox, read its events and its result."""

import asyncio
import secrets
import time
from collections.abc import Callable
from functools import reduce
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Row, Table, bindparam, func, literal, select

from tercet_bot.jobs.bell import Bell
from tercet_bot.jobs.masking import without_keys
from tercet_roles.events import Event
from tercet_roles.library.custom import Custom
from tercet_roles.request import Answer, Entry, Request, Sources, Steer, Stop
from tercet_roles.result import Result
from tercet_tools.errors import InputError
from tercet_tools.store.database import Database
from tercet_tools.store.schema import events, inbox, jobs, journal, ratings, settings
from tercet_tools.units import MIB
from tercet_tools.values import Value
from tercet_tools.workspace import load_files, save_files

State = Literal["queued", "running", "waiting", "ended"]
Posted = Literal["posted", "seen_before", "too_late"]

QUEUE = "queue"  # The bell's topic for any change of state. A job's own topic is its id.
CUSTOM_STEP = "/custom"  # In a job's journal: its server's own roles and teams, as they were when it was submitted.
MAX_REQUEST_CHARS = 200_000
MAX_WORKSPACE_BYTES = 40 * MIB
MAX_INBOX_ENTRIES = 20

EVENT: TypeAdapter[Event] = TypeAdapter(Event)
ENTRY: TypeAdapter[Entry] = TypeAdapter(Entry)

_JOB = jobs.select().where(jobs.c.id == bindparam("job"))
_EVENTS = select(events.c.body).where(events.c.job == bindparam("job"), events.c.number > bindparam("after"))
_EVENTS = _EVENTS.order_by(events.c.number)


class NoSuchJob(InputError):
    """It never was, or it has been deleted."""


class JobRecord(Value):
    """The request and the result are without their files, which `JobStore.request` and `.result` add."""

    id: str
    workspace: str
    server: str
    state: State
    created: float
    ended: float | None
    request: Request
    result: Result | None


class JobStore:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.bell = Bell()

    async def submit(
        self,
        request: Request,
        *,
        server: str | None = None,
        origin: str | None = None,
        hold_s: float = 0,
        alongside: Callable[[Connection, str], object] | None = None,
    ) -> str | None:
        """The new job's id, or None if `origin` has been seen. `alongside` stores a front's own record with it."""
        check_size(request)
        job, now, redact = secrets.token_hex(5), time.time(), self.database.redact
        request = await asyncio.to_thread(without_keys, request, redact)
        workspace = request.earlier.jobs[0] if request.earlier else job
        row = {
            "id": job,
            "origin": origin,
            "workspace": workspace,
            "server": server or request.place.server,
            "thread": request.place.thread or request.place.channel,
            "author": request.author,
            "audience": request.place.audience,
            "request": redact(request.model_dump_json(exclude={"files", "originals", "pictures"})),
            "state": "queued",
            "epoch": 0,
            "created": now,
            "due": now + hold_s,
            "listening": True,
            "stopping": False,
        }

        def insert(connection: Connection) -> str | None:
            if _seen(connection, origin):
                return None
            connection.execute(jobs.insert().values(row))
            custom = select(literal(job), literal(CUSTOM_STEP), settings.c.value)
            custom = custom.where(settings.c.server == row["server"], settings.c.name == Custom.__name__)
            connection.execute(journal.insert().from_select(["job", "key", "result"], custom))
            given = {name: redact(text).encode() for name, text in request.files.items()}
            save_files(connection, workspace, job, "given", given)
            save_files(connection, workspace, job, "original", request.originals)
            save_files(connection, workspace, job, "picture", request.pictures)
            if alongside:
                alongside(connection, job)
            return job

        submitted = await self.database.write(insert)
        self.bell.ring(QUEUE)
        return submitted

    async def post(self, job: str, entry: Entry, *, origin: str | None = None, hold_s: float = 0) -> Posted:
        """Adds to a job's inbox, and wakes the job if it waits."""
        if isinstance(entry, Steer):
            entry = await asyncio.to_thread(without_keys, entry, self.database.redact)
        body = self.database.redact(ENTRY.dump_json(entry).decode())

        def insert(connection: Connection) -> Posted:
            if _seen(connection, origin):
                return "seen_before"
            if not connection.scalar(select(jobs.c.listening).where(jobs.c.id == job).with_for_update()):
                return "too_late"
            number = next_number(connection, inbox, job)
            if number > MAX_INBOX_ENTRIES and not isinstance(entry, Stop | Answer):
                raise InputError(f"A job takes {MAX_INBOX_ENTRIES} additions. Wait for its result, then follow up.")
            now = time.time()
            connection.execute(inbox.insert().values(job=job, number=number, origin=origin, created=now, body=body))
            stopping = {"stopping": True} if isinstance(entry, Stop) else {}
            connection.execute(jobs.update().where(jobs.c.id == job).values(due=now + hold_s, **stopping))
            return "posted"

        posted = await self.database.write(insert)
        if isinstance(entry, Stop):
            self.bell.ring(stop_topic(job))
        self.bell.ring(job)
        self.bell.ring(QUEUE)
        return posted

    async def hold(self, job: str, hold_s: float) -> None:
        """Sets how long a job that has not started must still wait."""
        change = jobs.update().where(jobs.c.id == job, jobs.c.state == "queued").values(due=time.time() + hold_s)
        await self.database.write(lambda connection: connection.execute(change))
        self.bell.ring(QUEUE)

    async def seen(self, origin: str) -> str | None:
        """The job that this origin started or added to."""
        return next((str(row.id) for row in await self.database.read(_with_origin(origin))), None)

    async def sources(self, job: str) -> Sources:
        """All that the job was made from, with what was added to it."""
        query = select(jobs.c.origin).where(jobs.c.id == job).union(select(inbox.c.origin).where(inbox.c.job == job))
        origins = Sources(messages=frozenset(row.origin for row in await self.database.read(query) if row.origin))
        steers = [entry.sources for entry in await self.entries(job) if isinstance(entry, Steer)]
        return reduce(Sources.__or__, steers, (await self.get(job)).request.sources | origins)

    async def get(self, job: str) -> JobRecord:
        if found := await self.database.read(_JOB, job=job):
            return _record(found[0])
        raise NoSuchJob(f"There is no job {job!r}. `tercet jobs list` shows the ids.", public="That job is gone.")

    async def latest(
        self,
        limit: int,
        *,
        server: str | None = None,
        thread: str | None = None,
        author: str | None = None,
        active: bool = False,
    ) -> list[JobRecord]:
        """Newest first."""
        wanted = {jobs.c.server: server, jobs.c.thread: thread, jobs.c.author: author}
        conditions = [column == value for column, value in wanted.items() if value is not None]
        return await self._find(*conditions, *([jobs.c.state != "ended"] if active else []), limit=limit)

    async def on_workspace(self, workspace: str) -> list[JobRecord]:
        return await self._find(jobs.c.workspace == workspace)

    async def request(self, job: JobRecord) -> Request:
        given = await load_files(self.database, job.workspace, job.id, "given")
        pictures = await load_files(self.database, job.workspace, job.id, "picture")
        originals = await load_files(self.database, job.workspace, job.id, "original")
        return job.request.model_copy(update={"files": _as_text(given), "originals": originals, "pictures": pictures})

    async def result(self, job: str) -> Result:
        """Waits for the job to end."""
        async for _ in self.bell.changes(job):
            record = await self.get(job)
            if record.result:
                delivered = await load_files(self.database, record.workspace, job, "delivered")
                made = await load_files(self.database, record.workspace, job, "made")
                return record.result.model_copy(update={"files": _as_text(delivered), "made": made})
        raise AssertionError("a bell never stops")

    async def events(self, job: str, after: int = 0) -> list[Event]:
        """Events are numbered from 1 without gaps, so a count of those seen is a cursor."""
        return [EVENT.validate_json(row.body) for row in await self.database.read(_EVENTS, job=job, after=after)]

    async def entries(self, job: str) -> list[Entry]:
        rows = await self.database.read(select(inbox.c.body).where(inbox.c.job == job).order_by(inbox.c.number))
        return [ENTRY.validate_json(row.body) for row in rows]

    async def rate(self, job: str, member: str, *, good: bool) -> None:
        def replace(connection: Connection) -> None:
            connection.execute(ratings.delete().where(ratings.c.job == job, ratings.c.member == member))
            connection.execute(ratings.insert().values(job=job, member=member, good=good))

        await self.database.write(replace)

    async def ratings(self, job: str) -> dict[str, bool]:
        return {row.member: row.good for row in await self.database.read(ratings.select().where(ratings.c.job == job))}

    async def _find(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[JobRecord]:
        rows = await self.database.read(jobs.select().where(*conditions).order_by(jobs.c.created.desc()).limit(limit))
        return [_record(row) for row in rows]


def stop_topic(job: str) -> str:
    """The job's own topic rings at each of its events, which is too often for the worker that awaits a Stop."""
    return f"{job}.stop"


def check_size(request: Request) -> None:
    if len(request.text) > MAX_REQUEST_CHARS:
        raise InputError(f"The request has over {MAX_REQUEST_CHARS:,} characters. Send the long part as a file.")
    contents = {**request.files, **request.originals, **request.pictures}
    if sum(map(len, contents.values())) > MAX_WORKSPACE_BYTES:
        raise InputError(f"The files hold over {MAX_WORKSPACE_BYTES >> 20} MiB in all. Send only those that matter.")


def next_number(connection: Connection, table: Table, job: str) -> int:
    last: int | None = connection.scalar(select(func.max(table.c.number)).where(table.c.job == job))
    return (last or 0) + 1


def _with_origin(origin: str) -> Any:
    return select(jobs.c.id).where(jobs.c.origin == origin).union(select(inbox.c.job).where(inbox.c.origin == origin))


def _seen(connection: Connection, origin: str | None) -> bool:
    return origin is not None and connection.execute(_with_origin(origin)).first() is not None


def _as_text(contents: dict[str, bytes]) -> dict[str, str]:
    return {name: content.decode() for name, content in contents.items()}


def _record(row: Row[Any]) -> JobRecord:
    result = Result.model_validate_json(row.result) if row.result else None
    return JobRecord(**{**row._asdict(), "request": Request.model_validate_json(row.request), "result": result})
