"""Jobs run in this process, unless there is a Temporal server to hand them to."""

from tercet_bot.jobs.app import App
from tercet_bot.jobs.scheduler import Scheduler


def scheduler_for(app: App) -> Scheduler:
    if not app.settings.temporal_address:
        return Scheduler(app)
    from tercet_bot.machines.dispatcher import Dispatcher

    return Dispatcher(app)
