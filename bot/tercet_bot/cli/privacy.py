"""`tercet privacy`: for a request that reaches the operator, as from someone who has left every server."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from tercet_bot.cli.output import say
from tercet_bot.jobs import audit, deleting, retention
from tercet_bot.jobs.app import App
from tercet_bot.jobs.exporting import export_member
from tercet_bot.settings import Settings
from tercet_bot.startup import open_app
from tercet_bot.state_files import OWNER_ONLY
from tercet_roles.wording import counted
from tercet_tools.errors import InputError


def export(settings: Settings, member: str, file: Path) -> None:
    async def pack() -> bytes:
        async with open_app(settings) as app:
            return (await export_member(app, member))[0]

    packed = asyncio.run(pack())
    try:
        file.touch(OWNER_ONLY)
        file.write_bytes(packed)
    except OSError as error:
        raise InputError(f"{file} could not be written: {error.strerror}. Give another path.") from error
    say(f"Wrote {file}", err=True)


def delete_member(settings: Settings, member: str) -> None:
    async def work(app: App) -> str:
        return str(await deleting.delete_member(app, member, actor=audit.OPERATOR))

    _deleting(settings, work)


def delete_server(settings: Settings, server: str) -> None:
    async def work(app: App) -> str:
        return f"{counted(await deleting.delete_server(app, server), 'job')}, and the server's notes and settings"

    _deleting(settings, work)


def prune(settings: Settings) -> None:
    async def work(app: App) -> str:
        return counted(await retention.prune(app), "old job")

    _deleting(settings, work)


def _deleting(settings: Settings, work: Callable[[App], Awaitable[str]]) -> None:
    async def run() -> None:
        async with open_app(settings) as app:
            deleted = await work(app)
            await app.database.scrub()
            say(f"Deleted {deleted}.", err=True)

    asyncio.run(run())
