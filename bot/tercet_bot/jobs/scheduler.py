"""Runs queued jobs side by side, fairly between servers and between members."""

import asyncio
import logging
import time
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import select

from tercet_bot.jobs.app import App
from tercet_bot.jobs.keeping import reflect_if_due
from tercet_bot.jobs.store import QUEUE
from tercet_bot.jobs.work import work
from tercet_bot.logs import about
from tercet_tools.errors import InputError, TercetError
from tercet_tools.place import TERMINAL
from tercet_tools.store.faults import until_stored
from tercet_tools.store.schema import jobs

log = logging.getLogger(__name__)

MAX_RUNNING_FOR_MEMBER = 2
MAX_OPEN_FOR_MEMBER = 20
MAX_OPEN_FOR_SERVER = 100
MAX_OPEN = 1000
RETRY_S = 5  # After the store itself has failed a job.


class Open(NamedTuple):
    id: str
    server: str
    author: str
    due: float
    stopping: bool
    state: str


_OPEN = (
    select(*(jobs.c[name] for name in Open._fields))
    .where(jobs.c.state.in_(("queued", "running", "waiting")), jobs.c.server != TERMINAL.server)  # It runs its own.
    .order_by(jobs.c.created)
)


def fair_order(ready: Sequence[Open], running: Sequence[Open], started: Sequence[Open] = ()) -> list[Open]:
    """Servers take turns, and within a server members do. What is already running counts as turns taken.

    Of two that have had as many turns, the one whose last job `started` longer ago goes first.
    """
    last_of_member = {job.author: index for index, job in enumerate(started)}
    last_of_server = {job.server: index for index, job in enumerate(started)}
    members, servers = Counter(job.author for job in running), Counter(job.server for job in running)
    by_server: defaultdict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for age, job in enumerate(ready):
        by_server[job.server].append((members[job.author], last_of_member.get(job.author, -1), age))
        members[job.author] += 1
    ranked = [
        (servers[server] + turn, last_of_server.get(server, -1), age)
        for server, queue in by_server.items()
        for turn, (_, _, age) in enumerate(sorted(queue))
    ]
    return [ready[age] for _, _, age in sorted(ranked)]


class Scheduler:
    def __init__(self, app: App) -> None:
        self._app = app
        self._running: dict[str, Open] = {}
        self._members: Counter[str] = Counter()  # How many of those each has.
        self._max_running = app.settings.max_running_jobs
        self._alarm: asyncio.TimerHandle | None = None
        self._started: deque[Open] = deque(maxlen=MAX_OPEN)
        self.places: dict[str, int] = {}  # Each queued job's place, from 1.

    async def admit(self, server: str, author: str) -> None:
        """Refuses a request for which the queue has no room."""
        open_ = await self._open()
        if sum(job.author == author for job in open_) >= MAX_OPEN_FOR_MEMBER:
            raise InputError(f"You have {MAX_OPEN_FOR_MEMBER} jobs open. Ask again when one has ended, or /stop one.")
        if sum(job.server == server for job in open_) >= MAX_OPEN_FOR_SERVER or len(open_) >= MAX_OPEN:
            raise InputError("The queue is full. Ask again when some jobs have ended.")

    async def run(self) -> None:
        """Runs until cancelled. A job that the store calls running, and that is not running here, is resumed."""
        async with asyncio.TaskGroup() as workers:
            async for _ in self._app.jobs.bell.changes(QUEUE):
                busy = set(self._running)  # Taken before the read, which a job that ends meanwhile would outdate.
                open_, now = await until_stored(self._open), time.time()
                idle = [job for job in open_ if job.id not in busy]
                ready, kept_back = [job for job in idle if job.due <= now or job.stopping], []
                for job in fair_order(ready, list(self._running.values()), self._started):
                    if job.stopping or self._has_room(job):
                        self._running[job.id] = job
                        self._members[job.author] += 1
                        self._started.append(job)
                        workers.create_task(self._work(job))
                    else:
                        kept_back.append(job)
                if later := [job.due - now for job in idle if job.due > now]:
                    self._look_again(min(later))
                self._review(open_, kept_back)

    def _has_room(self, job: Open) -> bool:
        return self._members[job.author] < MAX_RUNNING_FOR_MEMBER and len(self._running) < self._max_running

    def _review(self, open_: Sequence[Open], kept_back: Sequence[Open]) -> None:
        self.places = {job.id: place for place, job in enumerate(kept_back, 1)}

    def _look_again(self, within_s: float) -> None:
        loop = asyncio.get_running_loop()
        if self._alarm and loop.time() < self._alarm.when() <= loop.time() + within_s:
            return
        if self._alarm:
            self._alarm.cancel()
        self._alarm = loop.call_later(within_s, self._app.jobs.bell.ring_here, QUEUE)

    async def _carry_out(self, job: Open) -> None:
        await work(self._app, job.id)

    async def _work(self, job: Open) -> None:
        with about(job.id):
            try:
                await self._carry_out(job)
                with suppress(InputError):  # The job was deleted meanwhile.
                    if (record := await self._app.jobs.get(job.id)).result:
                        await reflect_if_due(self._app, record)
            except Exception as error:
                if isinstance(error, TercetError):
                    log.warning("%s The job is tried again in %d s.", error, RETRY_S)
                else:
                    log.exception("The job could not be stored. It is tried again in %d s.", RETRY_S)
                await asyncio.sleep(RETRY_S)
            finally:
                del self._running[job.id]
                self._members -= Counter([job.author])
                self._app.jobs.bell.ring_here(QUEUE)

    async def _open(self) -> list[Open]:
        return [Open._make(row) for row in await self._app.database.read(_OPEN)]
