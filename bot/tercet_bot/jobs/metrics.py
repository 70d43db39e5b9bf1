"""The Prometheus metrics. No label names a server, a member or a job, so their number is bounded."""

import asyncio
import time

from prometheus_client import Counter, Gauge, Histogram
from sqlalchemy import case, func, select

from tercet_bot.jobs.store import JobRecord
from tercet_tools.store.database import Database
from tercet_tools.store.schema import jobs

LAG_SAMPLE_S = 0.25
OPEN_STATES = ("queued", "running", "waiting")

RUNNING = Gauge("tercet_jobs_running", "Jobs that this process is running.")
ENDED = Counter("tercet_jobs_ended", "Jobs that this process has ended.", ["verdict"])
JOB_SECONDS = Histogram(
    "tercet_job_seconds", "From a request to its result.", buckets=(1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800)
)
CALLS = Counter("tercet_model_calls", "Model calls of the jobs that this process has ended.")
TOKENS = Counter("tercet_model_tokens", "Their tokens.", ["kind"])
COST = Counter("tercet_model_cost_usd", "Their cost, where the model's price is known.")
OPEN = Gauge("tercet_jobs_open", "Open jobs in the database.", ["state"])
QUEUE_SECONDS = Gauge("tercet_queue_wait_seconds", "How long the oldest job that wants a worker has wanted one.")
HEALTHY = Gauge("tercet_healthy", "1 if this check of /health passes.", ["check"])
LOOP_LAG = Histogram(
    "tercet_loop_lag_seconds", "How late the event loop runs a timer.", buckets=(0.005, 0.025, 0.1, 0.25, 1, 5)
)


def count_end(job: JobRecord) -> None:
    if job.result and job.ended:
        usage = job.result.usage
        ENDED.labels(job.result.verdict).inc()
        JOB_SECONDS.observe(job.ended - job.created)
        CALLS.inc(usage.calls)
        TOKENS.labels("prompt").inc(usage.prompt_tokens)
        TOKENS.labels("completion").inc(usage.completion_tokens)
        COST.inc(usage.cost_usd or 0)


async def count_open(database: Database) -> None:
    now = time.time()
    since = func.min(case((jobs.c.state != "running", jobs.c.due), else_=now))
    query = select(jobs.c.state, func.count().label("jobs"), since.label("since")).group_by(jobs.c.state)
    rows = await database.read(query.where(jobs.c.state.in_(OPEN_STATES)))
    for state in OPEN_STATES:
        OPEN.labels(state).set(sum(row.jobs for row in rows if row.state == state))
    QUEUE_SECONDS.set(now - min([now, *(row.since for row in rows)]))


async def sample_lag() -> None:
    while True:
        before = time.monotonic()
        await asyncio.sleep(LAG_SAMPLE_S)
        LOOP_LAG.observe(max(0, time.monotonic() - before - LAG_SAMPLE_S))
