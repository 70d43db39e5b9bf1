"""Loads the engine, the model and the memory beside the work of a process that runs jobs."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tercet_bot.jobs.app import App
from tercet_bot.jobs.runner import load_engine
from tercet_tools.errors import TercetError

log = logging.getLogger(__name__)


@asynccontextmanager
async def warming(app: App) -> AsyncIterator[asyncio.Task[None]]:
    """So that the first member does not wait for a download, and the operator hears of a fault at once."""

    async def warm() -> None:
        for part in (load_engine, app.tools.models.get, app.tools.memory.warm):
            try:
                await part()
            except TercetError as error:
                log.warning("%s", error)
        log.info("Start-up has ended.")

    if app.tools.sandbox.backend is None:
        log.warning("%s", app.tools.sandbox.fix)
    task = asyncio.create_task(warm())
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task])
