"""Takes jobs and errands from Temporal. Needs the extra `machines`."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any

from sqlalchemy import select
from temporalio import activity
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from tercet_bot.jobs.app import App
from tercet_bot.jobs.work import work
from tercet_bot.logs import about
from tercet_bot.machines import errands
from tercet_bot.machines.temporal import ERRAND, JOB, Temporal
from tercet_bot.machines.workflow import Stretch
from tercet_tools.errors import ServiceError, TercetError
from tercet_tools.store.schema import jobs

log = logging.getLogger(__name__)

HEARTBEAT_S = 1.0
MAX_ERRANDS = 4
RETRY_S = 5.0


async def take_jobs(app: App, temporal: Temporal) -> None:
    """Runs until cancelled. The jobs that it was running then go to other workers at once."""
    client = await _wait_for(temporal)

    async def run(job: str) -> None:
        # A worker can freeze with a task in hand, and wake when another has been given it. So: note the epoch, ask
        # Temporal whether the task is still ours, and claim the job only if nobody has since.
        rows = await app.database.read(select(jobs.c.epoch).where(jobs.c.id == job, jobs.c.state != "ended"))
        if rows:
            async with temporal.client():
                await client.get_async_activity_handle(task_token=activity.info().task_token).heartbeat()
            await work(app, job, epoch=rows[0].epoch)

    def worker(name: str, do: Callable[[str], Awaitable[None]], slots: int, **options: Any) -> Worker:
        return Worker(
            client,
            task_queue=temporal.queue(name),
            activities=[_attended(name, do)],
            max_concurrent_activities=slots,
            max_heartbeat_throttle_interval=timedelta(seconds=HEARTBEAT_S),
            # Each open poll of a frozen worker would swallow a task until its heartbeat is missed.
            activity_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
            workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
            max_cached_workflows=0,  # A cached one waits for the worker that has it, dead or not.
            disable_eager_activity_execution=True,  # It would jump the fair queue.
            **options,
        )

    slots = app.settings.max_running_jobs
    log.info("Taking up to %d jobs at once from the queue %s.", slots, temporal.queue(JOB))
    # The inner one ends first, so that jobs are given back without waiting for errands.
    async with temporal.client(), worker(ERRAND, lambda id: errands.do(app, id), MAX_ERRANDS):  # noqa: SIM117
        async with worker(JOB, run, slots, workflows=[Stretch]):
            await asyncio.Future()


def _attended(name: str, do: Callable[[str], Awaitable[None]]) -> Callable[[str], Awaitable[None]]:
    async def beat() -> None:
        while True:
            activity.heartbeat()
            await asyncio.sleep(HEARTBEAT_S)

    @activity.defn(name=name)
    async def attend(id: str) -> None:
        beating = asyncio.create_task(beat())
        try:
            await do(id)
        except Exception as error:
            with about(id):
                log.warning("The %s is given back: %s", name, error, exc_info=not isinstance(error, TercetError))
            # Temporal keeps an error's words, and they might quote the request.
            raise ApplicationError("The worker's log has the cause.", non_retryable=name == ERRAND) from None
        finally:
            beating.cancel()

    return attend


async def _wait_for(temporal: Temporal) -> Client:
    while True:
        try:
            await temporal.workers()
            async with temporal.client() as client:
                return client
        except ServiceError as error:
            log.warning("%s Trying again in %g s.", error, RETRY_S)
            await asyncio.sleep(RETRY_S)
