"""Start-up: the one place where the parts are opened and put together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from tercet_bot.jobs.app import App
from tercet_bot.jobs.copies import clear_copies
from tercet_bot.jobs.ledger import Ledger
from tercet_bot.jobs.rules import ServerSettings
from tercet_bot.jobs.store import JobStore
from tercet_bot.settings import Settings
from tercet_bot.state_files import keep_to_owner
from tercet_roles.job import Tools
from tercet_roles.library import load_library
from tercet_tools.errors import InputError
from tercet_tools.memory.memory import Memory
from tercet_tools.models.catalog import Models
from tercet_tools.redaction import Redactor
from tercet_tools.sandbox.opening import open_sandbox
from tercet_tools.store.database import Database, open_database
from tercet_tools.toolbox.box import Toolbox
from tercet_tools.web.tools import web_tools


@asynccontextmanager
async def open_app(settings: Settings) -> AsyncIterator[App]:
    library = await asyncio.to_thread(load_library, settings.home, grants=settings.grants)
    async with (
        open_store(settings) as database,
        open_memory(settings, database) as memory,
        Models(settings.default_model, settings.models, settings.cache) as models,
        Toolbox(settings.grants, settings.home, more=web_tools(settings.web)) as toolbox,
    ):
        sandbox = await open_sandbox(
            settings.limits,
            settings.cache,
            backends=settings.sandbox_backends,
            packages=settings.sandbox_packages,
            max_running=settings.sandbox_max_running,
        )
        tools = Tools(library, models, sandbox, memory, settings.question_timeout_s, toolbox=toolbox)
        jobs = JobStore(database)
        async with jobs.bell.linked(database):
            yield App(settings, database, jobs, Ledger(database, settings), ServerSettings(database), tools)


def open_store(settings: Settings) -> AbstractAsyncContextManager[Database]:
    make_home(settings)
    keep_to_owner(settings.home, with_database=not settings.database_url)
    return open_database(settings.database, Redactor(settings.secrets))


def open_memory(settings: Settings, database: Database) -> Memory:
    return Memory(
        database,
        cache=settings.cache,
        embedder=settings.embedder,
        qdrant_url=settings.qdrant_url,
        qdrant_key=settings.qdrant_api_key.get_secret_value() if settings.qdrant_api_key else None,
        clear_copies=partial(clear_copies, database),
    )


def make_home(settings: Settings) -> None:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The folder {settings.home} could not be made: {error.strerror}. Set TERCET_HOME to a writable one."
        ) from error
