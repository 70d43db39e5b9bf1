"""The one function that runs a job, from wherever it stands to its end or its next wait for a person."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from tercet_bot.jobs.app import App
from tercet_bot.jobs.confining import confine
from tercet_bot.jobs.copies import clear_copies
from tercet_bot.jobs.custom import with_jobs_library
from tercet_bot.jobs.floor import Seat
from tercet_bot.jobs.keeping import keep
from tercet_bot.jobs.lease import Lease, Superseded
from tercet_bot.jobs.outages import fall_back, is_outage, next_hold
from tercet_bot.jobs.routing import as_routed, routed
from tercet_bot.jobs.store import stop_topic
from tercet_roles.artifacts import Pool
from tercet_roles.events import Published
from tercet_roles.job import Halted, Job, Waiting
from tercet_roles.notes.writing import Ended
from tercet_roles.person import all_said
from tercet_roles.request import Request
from tercet_roles.result import Result
from tercet_roles.verdict import conclude, conclude_early
from tercet_tools.errors import BudgetError, ServiceError, TercetError
from tercet_tools.imports import load
from tercet_tools.journal import Journal
from tercet_tools.models.faults import ModelError
from tercet_tools.store.faults import StoreError

log = logging.getLogger(__name__)

OUR_FAULT = "Tercet met a fault of its own. The log has the details."
SET_ASIDE = "This job kept crashing the bot, so it is set aside. Ask in other words, or with fewer files."
SHARED_TRIES = 1  # After a crash, all jobs resume side by side. Those that record no new step then run alone.
LONE_TRIES = 3


async def run_job(app: App, job_id: str, *, epoch: int | None = None) -> bool:
    """False if another worker has the job. Cancelling this, or a StoreError, leaves the job to be resumed."""
    with suppress(Superseded):
        lease = await Lease.claim(app.jobs, job_id, epoch)
        try:
            await _run(app, lease)
        except (asyncio.CancelledError, StoreError):
            with suppress(Superseded, StoreError):
                await lease.forgive()
            raise
        return True
    return False


async def load_engine() -> None:
    """AutoGen is large, and a front that only submits and draws has no need of it."""
    await load("tercet_roles.engine")


async def _run(app: App, lease: Lease) -> None:
    if lease.tries >= SHARED_TRIES + LONE_TRIES:
        await _set_aside(app, lease)
        return
    with app.floor.seat(alone=lease.tries >= SHARED_TRIES) as seat:
        request = await app.jobs.request(lease.job)
        fault: Exception | None = None
        try:
            await _until_stopped(app, lease, partial(_work, app, lease, request, seat))
        except Waiting as waiting:
            await lease.wait(waiting.until)
            return
        except (Superseded, StoreError):
            raise
        except Exception as error:
            fault = error
        if is_outage(fault) and (held := await next_hold(app, lease, fault)):
            log.warning("Job %s is held. %s", lease.job.id, fault)
            await lease.hold(held)
            return
        if isinstance(fault, Halted):  # It may have had no try yet, and its ending could crash too.
            await lease.count_try()
        await _finish(app, lease, as_routed(request, lease), fault)


async def _work(app: App, lease: Lease, request: Request, seat: Seat) -> None:
    await load_engine()  # First, since a kill during this is not the job's doing.
    from tercet_roles.engine import run_team

    await seat.taken.wait()
    await lease.count_try()
    lease.after_step = partial(app.floor.give_way, seat)
    app = await with_jobs_library(app, lease)
    app, request = await confine(app, lease.job.server, request)
    job = Job(request, Journal(lease), lease, app.ledger.meter(lease), app.tools)
    try:
        await run_team(await routed(app, lease, job))
    except ModelError as fault:
        if not (is_outage(fault) and app.settings.fallback_model):
            raise
        log.warning("Job %s moves to the fallback model. %s", lease.job.id, fault)
        await lease.reread()
        try:
            await run_team(await routed(app, lease, replace(job, tools=await fall_back(app, lease))))
        except ModelError as second:
            log.warning("The fallback model failed too. %s", second)
            raise fault from second


async def _until_stopped(app: App, lease: Lease, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
    async def stop_asked() -> None:
        async for _ in app.jobs.bell.changes(stop_topic(lease.job.id)):
            if await lease.is_stopping():
                raise Halted("Stopped on request.")

    if await lease.is_stopping():
        raise Halted("Stopped on request.")
    team, watcher = asyncio.create_task(work()), asyncio.create_task(stop_asked())
    try:
        await asyncio.wait((team, watcher), return_when=asyncio.FIRST_COMPLETED)
        (team if team.done() else watcher).result()
    finally:
        team.cancel()
        watcher.cancel()
        await asyncio.gather(team, watcher, return_exceptions=True)


async def _set_aside(app: App, lease: Lease) -> None:
    """What exists is delivered, unless putting that together crashes too."""
    job = lease.job.id
    fault = ServiceError(
        f"Job {job} is set aside: the process died {LONE_TRIES} times while it ran alone and made no progress. "
        f"`tercet jobs show {job}` has its last step.",
        public=SET_ASIDE,
    )
    log.warning("%s", fault)
    await lease.count_try()
    if lease.tries == SHARED_TRIES + LONE_TRIES + 1:
        await _finish(app, lease, await app.jobs.request(lease.job), fault)
    else:
        result = Result(verdict="error", headline=SET_ASIDE, fault=str(fault), fault_kind="service")
        await _end(app, lease, lease.job.request, result, Pool())


async def _finish(app: App, lease: Lease, request: Request, fault: Exception | None) -> None:
    job = lease.job.id
    published = [event.artifact for event in await app.jobs.events(job) if isinstance(event, Published)]
    entries = await app.jobs.entries(job)
    if fault and any(entry.type == "stop" and not entry.delivers for entry in entries):
        published = []
    try:
        # A job that ends early may not have heard all, and the person's checks count even so.
        unheard = await asyncio.to_thread(all_said, request, entries) if fault else []
        pool = Pool([*published, *unheard])
        result = await asyncio.to_thread(_result, request, pool, fault)
    except Exception as error:  # Or else the job would be taken up, and fail, for ever.
        result = _result(request, pool := Pool(), error)
    await _end(app, lease, request, result, pool)


async def _end(app: App, lease: Lease, request: Request, result: Result, pool: Pool) -> None:
    job = lease.job.id
    usage, models = await app.ledger.usage(job)
    await lease.write(lambda _: None)  # Notes are written outside the lease, and a superseded worker must leave none.
    await keep(app, Ended(job, request, result, pool, await app.jobs.sources(job)))
    await lease.finish(result.model_copy(update={"usage": usage, "models": tuple(models)}))
    await clear_copies(app.database, request.place.server)


def _result(request: Request, pool: Pool, fault: Exception | None) -> Result:
    if fault is None:
        return conclude(request, pool)
    if isinstance(fault, Halted | BudgetError):
        return conclude_early(request, pool, "stopped", str(fault))
    if isinstance(fault, TercetError):
        details = {"fault": str(fault), "fault_kind": fault.kind if isinstance(fault, ModelError) else "service"}
        return conclude_early(request, pool, "error", fault.public).model_copy(update=details)
    log.error("A job met a fault in Tercet itself.", exc_info=fault)
    return conclude_early(request, pool, "error", OUR_FAULT)
