"""Deletes what has outlived its time: old jobs, and the servers that have removed the bot."""

import logging
import time
from collections.abc import Collection

from sqlalchemy import Connection, func, select, union

from tercet_bot.jobs.app import App
from tercet_bot.jobs.deleting import MAX_REWRITTEN_BYTES, delete_jobs, delete_server
from tercet_tools.store.schema import audit, errands, jobs, notes, settings, spend
from tercet_tools.values import Value

log = logging.getLogger(__name__)

DAY_S = 86_400
SPEND_DAYS = 62  # The longest budget is a month's.
STRAY_ERRAND_S = 3600  # One takes minutes, so an older row was left by a crash.


class Removal(Value):
    """When the bot first found itself removed from a server."""

    since: float | None = None


async def prune(app: App) -> int:
    """A workspace goes as a whole, once its last job is old. Returns how many jobs that was."""
    now, days, pruned = time.time(), app.settings.retention_days, 0
    cutoff = now - days * DAY_S if days else 0
    old = (
        select(jobs.c.workspace).group_by(jobs.c.workspace).having(func.max(func.coalesce(jobs.c.ended, now)) < cutoff)
    )
    for row in await app.database.read(old):
        found = await app.jobs.on_workspace(row.workspace)
        if all(job.ended and job.ended < cutoff for job in found):  # It may have been followed up meanwhile.
            await delete_jobs(app, found)
            pruned += len(found)

    def expire(connection: Connection) -> None:
        connection.execute(audit.delete().where(audit.c.created < cutoff))
        connection.execute(errands.delete().where(errands.c.created < now - STRAY_ERRAND_S))
        connection.execute(spend.delete().where(spend.c.created < now - SPEND_DAYS * DAY_S))
        # Only a member's budget for the day needs to know who spent.
        connection.execute(spend.update().where(spend.c.created < now - DAY_S, spend.c.author != "").values(author=""))

    await app.database.write(expire)
    return pruned


async def removed_servers(app: App, present: Collection[str]) -> set[str]:
    """The Discord servers of which something is stored, and which the bot is not in."""
    known = union(
        select(jobs.c.server),
        select(settings.c.server),
        select(audit.c.server),
        select(notes.c.server).where(~notes.c.forgotten),
    )
    return {row.server for row in await app.database.read(known) if row.server.isdigit()} - set(present)


async def mark_present(app: App, present: Collection[str]) -> None:
    """A server that has invited the bot again keeps its data."""
    marked = select(settings.c.server).where(settings.c.name == Removal.__name__)
    if back := [row.server for row in await app.database.read(marked) if row.server in present]:
        unmark = settings.delete().where(settings.c.name == Removal.__name__, settings.c.server.in_(back))
        await app.database.write(lambda connection: connection.execute(unmark))


async def mark_removed(app: App, server: str) -> None:
    """Starts the grace period, or deletes the server's data if that is over."""
    now, days = time.time(), app.settings.removal_grace_days
    before, _ = await app.servers.change(server, Removal, lambda old: Removal(since=old.since or now))
    if before.since is None:
        log.warning("The bot is not in server %s. Its data is deleted in %g days, unless it comes back.", server, days)
    elif now - before.since >= days * DAY_S:
        await delete_server(app, server)
        await app.database.scrub(MAX_REWRITTEN_BYTES)
        log.info("The data of server %s is deleted.", server)
