"""A worker's hold on a job. Every write carries the lease's epoch, so a worker that was superseded cannot write."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Self, TypeVar

from sqlalchemy import Connection, bindparam, func, select
from sqlalchemy.exc import IntegrityError

from tercet_bot.jobs.store import CUSTOM_STEP, ENTRY, EVENT, QUEUE, JobRecord, JobStore
from tercet_roles.events import Event, Finished, Held, Started
from tercet_roles.request import Entry
from tercet_roles.result import Result
from tercet_tools.place import TERMINAL
from tercet_tools.store.faults import StoreError, until_stored
from tercet_tools.store.schema import events, inbox, jobs, journal, spend
from tercet_tools.workspace import save_files

T = TypeVar("T")

# A job runs these dozens of times, and building a statement takes longer than running it.
_THIS = jobs.c.id == bindparam("job")
_HELD = select(jobs.c.id).where(_THIS, jobs.c.epoch == bindparam("epoch"), jobs.c.state == "running").with_for_update()
_STOPPING = select(jobs.c.id).where(_THIS, jobs.c.stopping)
_NEXT_NUMBER = select(func.coalesce(func.max(events.c.number), 0) + 1).where(events.c.job == bindparam("of"))
_NEW_EVENT, _NEW_STEP = events.insert().values(number=_NEXT_NUMBER.scalar_subquery()).inline(), journal.insert()
_NEW_ENTRIES = select(inbox.c.body).where(inbox.c.job == bindparam("job"), inbox.c.number > bindparam("after"))
_NEW_ENTRIES = _NEW_ENTRIES.order_by(inbox.c.number)


class Superseded(Exception):
    """Another worker has the job now, or it has ended."""


class Lease:
    """It is the job's journal records and its mailbox."""

    def __init__(self, store: JobStore, job: JobRecord, epoch: int, steps: dict[str, str], emitted: set[str]) -> None:
        self.job = job
        self._store, self._epoch, self._steps, self._emitted = store, epoch, steps, emitted
        self._entries_read = 0
        self.is_resumed = False
        self.tries = 0  # How often the job has been resumed since its last new step.
        self.has_advanced = False  # By a new step, under this lease.
        self.after_step: Callable[[], Awaitable[None]] | None = None

    @classmethod
    async def claim(cls, store: JobStore, job: str, epoch: int | None = None) -> Self:
        """With `epoch`, only if nobody has claimed the job since it had that one."""

        def take(connection: Connection) -> tuple[int, bool, int]:
            standing = select(jobs.c.epoch, jobs.c.state, jobs.c.tries).where(jobs.c.id == job)
            row = connection.execute(standing.with_for_update()).first()
            if row is None or row.state == "ended" or epoch not in (None, row.epoch):
                raise Superseded
            connection.execute(jobs.update().where(jobs.c.id == job).values(state="running", epoch=row.epoch + 1))
            # Calls that an earlier worker left in flight are charged for their prompts, like any that was hung up.
            in_flight = spend.update().where(spend.c.job == job, ~spend.c.settled)
            connection.execute(in_flight.values(settled=True, completion_tokens=0, cost_usd=spend.c.prompt_usd))
            return row.epoch + 1, row.state == "running", row.tries

        claimed, interrupted, tries = await store.database.write(take)
        steps = await store.database.read(journal.select().where(journal.c.job == job))
        emitted = await store.database.read(select(events.c.key).where(events.c.job == job))
        lease = cls(store, await store.get(job), claimed, {r.key: r.result for r in steps}, {r.key for r in emitted})
        lease.is_resumed, lease.tries = interrupted, tries
        await lease.emit(f"started.{claimed}", Started(resumed=interrupted))
        return lease

    async def count_try(self) -> None:
        """Counted beforehand, since a crash leaves no time to."""
        if self.is_resumed:
            self.tries += 1
            await self.write(lambda connection: self._set(connection, tries=self.tries))

    async def forgive(self) -> None:
        """This try did not crash the process. It does not wait for a database that is failing."""
        if self.tries:
            await self._write_once(lambda connection: self._set(connection, tries=0))

    def get(self, key: str) -> str | None:
        return self._steps.get(key)

    async def put(self, key: str, result: str) -> str:
        row = {"job": self.job.id, "key": key, "result": self._store.database.redact(result)}

        def record(connection: Connection) -> None:
            connection.execute(_NEW_STEP, row)
            if self.tries:
                self._set(connection, tries=0)

        await self.write(record)
        self._steps[key], self.tries, self.has_advanced = row["result"], 0, True
        if self.after_step:
            await self.after_step()
        return row["result"]

    @property
    def emitted(self) -> set[str]:
        return self._emitted

    async def emit(self, key: str, event: Event) -> None:
        if key not in self._emitted:
            self._emitted.add(key)
            await self.write(lambda connection: self._append(connection, key, event))
            self._store.bell.ring(self.job.id)

    async def read(self, after: int, *, closing: bool = False) -> Sequence[Entry]:
        def fetch(connection: Connection) -> Sequence[str]:
            bodies = connection.scalars(_NEW_ENTRIES, {"job": self.job.id, "after": after}).all()
            if closing and not bodies:
                self._set(connection, listening=False)
            return bodies

        entries = [ENTRY.validate_json(body) for body in await self.write(fetch)]
        self._entries_read = after + len(entries)
        return entries

    async def wait(self, until: float) -> None:
        """Gives the job up until a person answers, or the time comes."""

        def park(connection: Connection) -> None:
            entries = connection.scalar(select(func.count()).where(inbox.c.job == self.job.id)) or 0
            self._set(connection, state="waiting", tries=0, due=time.time() if entries > self._entries_read else until)

        await self.write(park)
        self._store.bell.ring(QUEUE)

    async def hold(self, held: Held) -> None:
        """Puts the job back in the queue until the time comes, or a person adds to it or stops it."""

        def park(connection: Connection) -> None:
            self._append(connection, f"held.{self._epoch}", held)
            stopping = connection.scalar(select(jobs.c.stopping).where(jobs.c.id == self.job.id))
            self._set(connection, state="queued", tries=0, due=time.time() if stopping else held.until)

        await self.write(park)
        self._store.bell.ring(self.job.id)
        self._store.bell.ring(QUEUE)

    async def reread(self) -> None:
        """Before a replay under this lease: a step that was cancelled may have been stored even so."""
        recorded = journal.select().where(journal.c.job == self.job.id)
        self._steps = await self.write(lambda connection: {r.key: r.result for r in connection.execute(recorded)})

    async def finish(self, result: Result) -> None:
        stored = self._store.database.redact(result.model_dump_json(exclude={"files", "made"}))
        delivered = {name: text.encode() for name, text in result.files.items()}

        def end(connection: Connection) -> None:
            save_files(connection, self.job.workspace, self.job.id, "delivered", delivered)
            save_files(connection, self.job.workspace, self.job.id, "made", result.made)
            connection.execute(journal.delete().filter_by(job=self.job.id, key=CUSTOM_STEP))
            self._append(connection, "finished", Finished(verdict=result.verdict))
            self._set(connection, state="ended", listening=False, ended=time.time(), result=stored)

        await self.write(end)
        self._store.bell.ring(self.job.id)
        self._store.bell.ring(QUEUE)

    async def is_stopping(self) -> bool:
        return bool(await self.patiently(lambda: self._store.database.read(_STOPPING, job=self.job.id)))

    async def write(self, change: Callable[[Connection], T]) -> T:
        attempts = 0

        async def attempt() -> T:
            nonlocal attempts
            attempts += 1
            try:
                return await self._write_once(change)
            except IntegrityError:
                if attempts > 1:  # The commit went through, and only its answer was lost. A new claim will find it.
                    raise Superseded from None
                raise

        return await self.patiently(attempt)

    async def patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Waits out a failing database with what is in hand. In a terminal, a person would rather hear at once."""
        try:
            return await attempt()
        except StoreError:
            if self.job.server == TERMINAL.server:
                raise
        return await until_stored(attempt)

    async def _write_once(self, change: Callable[[Connection], T]) -> T:
        def fenced(connection: Connection) -> T:
            if connection.scalar(_HELD, {"job": self.job.id, "epoch": self._epoch}) is None:
                raise Superseded
            return change(connection)

        return await self._store.database.write(fenced)

    def _set(self, connection: Connection, **values: object) -> None:
        connection.execute(jobs.update().where(jobs.c.id == self.job.id).values(**values))

    def _append(self, connection: Connection, key: str, event: Event) -> None:
        body = self._store.database.redact(EVENT.dump_json(event).decode())
        row = {"job": self.job.id, "of": self.job.id, "key": key, "created": time.time(), "body": body}
        connection.execute(_NEW_EVENT, row)
