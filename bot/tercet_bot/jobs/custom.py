"""A server's own roles and teams. They are one of its settings, and each job has a copy from when it was asked for."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from tercet_bot.jobs.app import App
from tercet_bot.jobs.store import CUSTOM_STEP
from tercet_roles.library import Library, Team
from tercet_roles.library.custom import Custom, Frame
from tercet_tools.errors import InputError
from tercet_tools.journal import Records


def frame_of(app: App) -> Frame:
    return Frame(app.tools.library, app.settings.grants, app.settings.custom_models)


async def custom_of(app: App, server: str) -> Custom:
    return await app.servers.get(server, Custom)


async def change_custom(app: App, server: str, change: Callable[[Frame, Custom], Custom]) -> Custom:
    """Returns them as they were before."""
    return (await app.servers.change(server, Custom, lambda custom: change(frame_of(app), custom)))[0]


async def library_of(app: App, server: str) -> Library:
    """What a request in this server can choose from now."""
    return await _library(app, await custom_of(app, server))


async def with_jobs_library(app: App, job: Records) -> App:
    custom = Custom.model_validate_json(job.get(CUSTOM_STEP) or "{}")
    return replace(app, tools=replace(app.tools, library=await _library(app, custom)))


async def remarks_allowed(app: App, server: str, team: str) -> int:
    """A job goes on after its team is deleted, and so do its remarks."""
    library = app.tools.library if team in app.tools.library.teams else await library_of(app, server)
    try:
        return library.team(team).remarks
    except InputError:
        return int(Team.model_fields["remarks"].default)


async def _library(app: App, custom: Custom) -> Library:
    return await asyncio.to_thread(frame_of(app).library, custom) if custom.names else app.tools.library
