"""Deletes jobs, and what the bot posted for them. Members' own messages stay."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import discord

from tercet_bot.discord.deliveries import Delivery
from tercet_bot.discord.front import Front
from tercet_bot.discord.places import Channel, find_channel
from tercet_bot.discord.send import FAILURES, in_open_thread, patiently
from tercet_bot.jobs import audit
from tercet_bot.jobs.deleting import (
    MAX_REWRITTEN_BYTES,
    Holdings,
    delete_jobs,
    delete_member,
    holdings_of,
    with_follow_ups,
)
from tercet_bot.jobs.store import JobRecord
from tercet_roles.request import Stop

MAX_WINDING_DOWN_S = 15


async def erase(front: Front, job: JobRecord, member: str = "") -> int:
    """Covers its follow-ups too. Returns how many messages could not be deleted."""
    app = front.app
    async with _no_follow_ups(front, [job]):
        doomed = await with_follow_ups(app, [job])
        await _silence(front, doomed)
        left = await _take_down(front, doomed)
        await delete_jobs(app, doomed)
    await audit.record(
        app.database, job.server, member, "deletion", f"deleted job `{job.id}` of <@{job.request.author}>"
    )
    await app.database.scrub(MAX_REWRITTEN_BYTES)
    return left


async def erase_member(front: Front, member: str, *, with_messages: bool) -> tuple[Holdings, int]:
    """What was deleted, and how many messages could not be. Only the messages of their own jobs are tried."""
    app = front.app
    doomed = (await holdings_of(app, member)).jobs
    async with _no_follow_ups(front, doomed):
        await _silence(front, doomed)
        left = await _take_down(front, [job for job in doomed if with_messages and job.request.author == member])
        deleted = await delete_member(app, member, actor=member)
    if deleted.jobs or deleted.notes:
        await app.database.scrub(MAX_REWRITTEN_BYTES)
    return deleted, left


@asynccontextmanager
async def _no_follow_ups(front: Front, jobs: Sequence[JobRecord]) -> AsyncIterator[None]:
    async with AsyncExitStack() as turns:
        for workspace in sorted({job.workspace for job in jobs}):
            await turns.enter_async_context(front.turn_on(workspace))
        yield


async def _silence(front: Front, jobs: Sequence[JobRecord]) -> None:
    for job in (job for job in jobs if not job.result):
        await front.app.jobs.post(job.id, Stop(author=""))
    if couriers := [front.couriers[job.id] for job in jobs if job.id in front.couriers]:
        # Cancelled in mid-send, one would leave a message whose id nobody knows.
        await asyncio.wait(couriers, timeout=MAX_WINDING_DOWN_S)
        for courier in couriers:
            courier.cancel()
        await asyncio.wait(couriers)


async def _take_down(front: Front, jobs: Sequence[JobRecord]) -> int:
    left = 0
    for job in jobs:
        await front.deliveries.close(job.id)
        if delivery := await front.deliveries.get(job.id):
            for channel_id, message in _posted(delivery):
                if channel := await find_channel(front.client, channel_id):
                    left += not await _delete(front, channel, message)
    return left


def _posted(delivery: Delivery) -> list[tuple[int, int]]:
    """Channel and message, newest first, so that the card keeps its button if Discord fails half-way."""
    posted = [(delivery.channel, message) for message in sorted(delivery.messages.values(), reverse=True)]
    if (anchor := delivery.anchor) and delivery.pointer:
        posted.append((anchor.channel, delivery.pointer))
    if anchor and anchor.heading:
        posted.append((anchor.channel, anchor.message))
    return posted


async def _delete(front: Front, channel: Channel, message: int) -> bool:
    try:
        await in_open_thread(channel, partial(patiently, channel.get_partial_message(message).delete))
    except discord.NotFound:
        return True
    except discord.Forbidden:
        return await front.personas.delete(channel, message)
    except FAILURES:
        return False
    return True
