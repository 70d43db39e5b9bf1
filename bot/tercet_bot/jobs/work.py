"""Runs a job where an operator can watch: in `serve` on one machine, and in a worker on many."""

import asyncio
import logging

from tercet_bot.jobs import metrics
from tercet_bot.jobs.app import App
from tercet_bot.jobs.runner import run_job
from tercet_bot.logs import about
from tercet_tools import heap
from tercet_tools.errors import InputError
from tercet_tools.traces import annotate, span

log = logging.getLogger(__name__)


async def work(app: App, job: str, *, epoch: int | None = None) -> None:
    with about(job), span("job", job=job), metrics.RUNNING.track_inprogress():
        log.info("A job is taken up.")
        try:
            claimed = await run_job(app, job, epoch=epoch)
        except asyncio.CancelledError:
            log.info("A job is let go, for this process is ending or another has taken over.")
            raise
        try:
            record = await app.jobs.get(job)
        except InputError:  # It was deleted meanwhile.
            return
        if not claimed:
            log.info("A job is let go, for another process has it or has ended it.")
        elif record.result:
            usage = record.result.usage.model_dump(exclude_none=True)
            metrics.count_end(record)
            annotate(verdict=record.result.verdict, **usage)
            log.info("A job has ended.", extra={"fields": {"verdict": record.result.verdict, **usage}})
        else:
            log.info("A job is put down until it is due.", extra={"fields": {"state": record.state}})
    if app.floor.is_empty:
        await asyncio.to_thread(heap.trim)
