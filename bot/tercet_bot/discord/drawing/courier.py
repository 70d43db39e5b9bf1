"""Follows a job's stored events, and has each drawn in its thread. It waits out any failure that may pass."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

import discord

from tercet_bot.discord.drawing import remarks
from tercet_bot.discord.drawing.anchors import mark_anchors
from tercet_bot.discord.drawing.card import pool_of
from tercet_bot.discord.drawing.ending import RESULT, post_result
from tercet_bot.discord.drawing.live_card import CARD, LiveCard
from tercet_bot.discord.drawing.outbox import Gone, Outbox
from tercet_bot.discord.front import Front
from tercet_bot.discord.markdown import plain
from tercet_bot.discord.places import find_channel, lacking, lacking_to_speak
from tercet_bot.discord.posts import Post
from tercet_bot.discord.send import FAILURES, is_passing
from tercet_bot.discord.staff import FAULT
from tercet_bot.jobs.custom import remarks_allowed
from tercet_bot.jobs.store import NoSuchJob
from tercet_bot.logs import about
from tercet_roles.artifacts import Artifact
from tercet_roles.events import Asked, Event, Finished, Held, Published, Settled
from tercet_roles.request import Stop
from tercet_tools.store.faults import StoreError

log = logging.getLogger(__name__)

FIRST_RETRY_S, MAX_RETRY_S = 1.0, 60.0
THREAD_GONE = "This job's thread is gone, so the job has ended. `/jobs` with the id `{job}` has what it made."


def dispatch(front: Front, job: str, *, resumed: bool = False) -> None:
    if job not in front.couriers:
        with about(job):
            front.couriers[job] = front.spawn(_deliver(front, job, resumed))
        front.couriers[job].add_done_callback(lambda _: front.couriers.pop(job))


async def _deliver(front: Front, job: str, resumed: bool) -> None:
    wait_s = FIRST_RETRY_S
    while True:
        try:
            return await _deliver_once(front, job, resumed)
        except NoSuchJob:
            return None
        except Exception as error:
            if not is_passing(error):
                raise
            failing = "The database" if isinstance(error, StoreError) else "Discord"
            log.warning("%s is failing, so job %s is delivered later: %s", failing, job, error)
        await asyncio.sleep(wait_s)
        wait_s, resumed = min(2 * wait_s, MAX_RETRY_S), True


async def _deliver_once(front: Front, job: str, resumed: bool) -> None:
    if delivery := await front.deliveries.get(job):
        outbox = Outbox(front, await front.app.jobs.get(job), delivery, resumed=resumed)
        try:
            await _Courier(outbox).run()
        except Exception as error:
            if is_passing(error):
                raise
            await front.app.jobs.get(job)  # Whatever went wrong, nothing is owed to a job that has been deleted.
            await _give_up(outbox, error)
        await front.deliveries.close(job)


async def _give_up(outbox: Outbox, error: Exception) -> None:
    """Nothing more is spent on a job that nobody could see."""
    jobs, job = outbox.front.app.jobs, outbox.job.id
    if isinstance(error, Gone | discord.HTTPException):
        log.warning("Job %s is stopped, as its channel cannot be used: %s", job, error)
    else:
        log.error("Job %s is stopped, as drawing it met a fault in Tercet itself.", job, exc_info=error)
    await jobs.post(job, Stop(author=""))
    await mark_anchors(outbox, await jobs.result(job), delivered=False)
    with suppress(*FAILURES):
        await _say_where_it_is(outbox)


async def _say_where_it_is(outbox: Outbox) -> None:
    """A job whose thread is gone is accounted for under the message that asked for it."""
    front, delivery, job = outbox.front, outbox.delivery, outbox.job.id
    anchor = delivery.anchor
    if not anchor or delivery.pointer or await find_channel(front.client, delivery.channel):
        return
    channel = await find_channel(front.client, anchor.channel)
    if channel and RESULT not in delivery.messages and not lacking_to_speak(channel):
        asked = None if lacking(channel, read_message_history=True) else channel.get_partial_message(anchor.message)
        said = await front.sender.send(channel, Post(THREAD_GONE.format(job=job)), nonce=f"{job}.gone", reply_to=asked)
        await outbox.save(pointer=said.id)


class _Courier:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox, self._front, self._job = outbox, outbox.front, outbox.job
        self._events: list[Event] = []
        self._card = LiveCard(outbox, self._events)

    async def run(self) -> None:
        self._events += await self._front.app.jobs.events(self._job.id)
        has_card = CARD in self._outbox.delivery.messages
        await self._card.post()
        if has_card and not self._events:  # A crash came between posting the card and letting the job start.
            await self._front.app.jobs.hold(self._job.id, self._outbox.delivery.hold_s)
        tasks = asyncio.create_task(self._follow()), asyncio.create_task(self._card.keep_current())
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        await self._finish()

    async def _follow(self) -> None:
        """Returns when the job has ended, and all before that is drawn."""
        jobs, drawn = self._front.app.jobs, self._outbox.delivery.cursor
        async for _ in jobs.bell.changes(self._job.id):
            self._events += await jobs.events(self._job.id, len(self._events))
            if drawn >= len(self._events):
                await jobs.get(self._job.id)  # If it has been deleted, its last event never comes.
            for number, event in enumerate(self._events[drawn:], drawn + 1):
                with self._outbox.best_effort("a message"):
                    await self._draw(number, event)
            drawn = len(self._events)
            if self._has_ended:
                return

    async def _draw(self, number: int, event: Event) -> None:
        match event:
            case Published(artifact=artifact):
                await self._remark(number, artifact)
            case Asked():
                await self._ask(number, event)
            case Settled(question=question):
                await self._close(question)
            case Held(fault=fault, fault_kind=kind) if event is self._events[-1]:
                with suppress(discord.HTTPException):
                    await self._front.staff.tell(self._job.server, FAULT + kind, f"Jobs are on hold. {plain(fault)}")

    async def _finish(self) -> None:
        result = await self._front.app.jobs.result(self._job.id)
        with self._front.pace.result():
            await post_result(self._outbox, result)
        for question in self._questions().keys() - self._settled().keys():
            with self._outbox.best_effort("a question"):
                await self._close(question)
        # The staff's channel is no reason to hold up the member's.
        with self._outbox.best_effort("the staff's notice"), suppress(discord.HTTPException):
            await self._front.staff.after_job(self._job.server, result)
        with self._outbox.best_effort("the mark"):
            await mark_anchors(self._outbox, result, delivered=True)
        await self._card.finish()

    async def _remark(self, number: int, artifact: Artifact) -> None:
        if self._job.request.open:  # Routing may have settled its team since.
            self._job = await self._front.app.jobs.get(self._job.id)
        said = self._outbox.delivery.remarks
        allowed = await remarks_allowed(self._front.app, self._job.server, self._job.request.team)
        if len(said) + sum(asked < number for asked, _ in self._questions().values()) >= allowed:
            return
        before = pool_of(self._events[: number - 1])
        if text := await asyncio.to_thread(remarks.remark, artifact, before, self._job.request):
            # Counted first: a webhook's message has no nonce, and a lost remark is better than a doubled one.
            await self._outbox.save(cursor=number, remarks=(*said, text))
            await self._outbox.speak(f"r{number}", artifact.role, text)

    async def _ask(self, number: int, asked: Asked) -> None:
        settled = self._settled().get(asked.question)
        if settled or self._has_ended:  # As after an outage. Nobody is called to a question that is closed.
            await self._outbox.send(f"q{number}", remarks.closed_question(asked, settled))
            return
        post = remarks.question(self._job.id, number, asked)
        for form in (post, replace(post, text=remarks.REFUSED_QUESTION)):
            with self._outbox.best_effort("a question"):
                await self._outbox.send(f"q{number}", form, ping=True)
                return

    async def _close(self, question: str) -> None:
        number, asked = self._questions()[question]
        await self._outbox.edit(f"q{number}", remarks.closed_question(asked, self._settled().get(question)))

    def _questions(self) -> dict[str, tuple[int, Asked]]:
        numbered = enumerate(self._events, 1)
        return {event.question: (number, event) for number, event in numbered if isinstance(event, Asked)}

    def _settled(self) -> dict[str, Settled]:
        return {event.question: event for event in self._events if isinstance(event, Settled)}

    @property
    def _has_ended(self) -> bool:
        return any(isinstance(event, Finished) for event in self._events)
