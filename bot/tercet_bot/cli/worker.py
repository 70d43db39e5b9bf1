"""`tercet worker`."""

from tercet_bot.cli.ending import run_until_terminated
from tercet_bot.machines.needs import open_temporal
from tercet_bot.monitoring.endpoint import monitoring
from tercet_bot.settings import Settings
from tercet_bot.startup import open_app
from tercet_bot.warming import warming
from tercet_tools.errors import ServiceError


def worker(settings: Settings) -> None:
    run_until_terminated(work_until_cancelled(settings))


async def work_until_cancelled(settings: Settings) -> None:
    temporal = open_temporal(settings)
    from tercet_bot.machines.worker import take_jobs

    async with open_app(settings) as app, monitoring(app, "worker", temporal=temporal.workers):
        if settings.sandbox_backends and app.tools.sandbox.backend is None:
            raise ServiceError(f"This worker would deliver its share of the jobs untested. {app.tools.sandbox.fix}")
        async with warming(app) as warm:
            await warm  # Until then, a job is better off with another worker.
            await take_jobs(app, temporal)
