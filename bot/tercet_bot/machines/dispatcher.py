"""The scheduler of a `serve` that has workers: it hands each job that is due to Temporal.

SQL is the queue of record. A job that Temporal has not got, for whatever reason, is still open there, and is handed
over again.
"""

import asyncio
import logging
import time
from collections.abc import Sequence

from tercet_bot.jobs.app import App
from tercet_bot.jobs.scheduler import MAX_OPEN, Open, Scheduler, fair_order
from tercet_bot.machines.needs import open_temporal
from tercet_tools.errors import ServiceError

log = logging.getLogger(__name__)

RETRY_S = 2.0
REVIEW_S = 1.0
STOP_GRACE_S = 10.0  # For a job's worker to end it, before that worker is taken for dead.


class Dispatcher(Scheduler):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        self.temporal = open_temporal(app.settings)
        self._max_running = MAX_OPEN  # The workers' slots are the limit.
        self._called_back: dict[str, asyncio.Event] = {}
        self._next_warning = 0.0

    def _has_room(self, job: Open) -> bool:
        return job.state == "running" or super()._has_room(job)

    def _review(self, open_: Sequence[Open], kept_back: Sequence[Open]) -> None:
        handed = [job for job in open_ if job.id in self._running]
        for job in handed:
            unattended = job.state != "running" or time.time() - job.due > STOP_GRACE_S
            if job.stopping and unattended and job.id in self._called_back:
                self._called_back[job.id].set()
        running = [job for job in handed if job.state == "running"]
        queued = fair_order([job for job in handed if job.state != "running" and job.due <= time.time()], running)
        super()._review(open_, [*queued, *kept_back])
        if queued or any(job.stopping for job in handed):
            self._look_again(REVIEW_S)

    async def _carry_out(self, job: Open) -> None:
        """A job that is stopped needs no team, so it is ended here if no worker is at it."""
        if not job.stopping or job.state == "running":
            called_back = self._called_back[job.id] = asyncio.Event()
            tasks = asyncio.create_task(self._hand_over(job)), asyncio.create_task(called_back.wait())
            try:
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                if tasks[0].done():
                    return tasks[0].result()
            finally:
                del self._called_back[job.id]
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)
        return await super()._carry_out(job)

    async def _hand_over(self, job: Open) -> None:
        try:
            await self.temporal.carry_out("job", job.id, share=job.server)
        except ServiceError as error:
            if time.monotonic() >= self._next_warning:  # Once a minute, and not once for each job.
                self._next_warning = time.monotonic() + 60
                log.warning("%s Jobs wait, and go on by themselves.", error)
            await asyncio.sleep(RETRY_S)
