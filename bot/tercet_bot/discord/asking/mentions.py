"""Messages: each one starts a job, adds to one, follows one up, or is left alone."""

import asyncio
from datetime import timedelta
from weakref import WeakValueDictionary

import discord

from tercet_bot.discord.asking import intake, phrases
from tercet_bot.discord.asking.addressing import (
    is_addressed,
    is_alone_with_us,
    is_for_others,
    is_named,
    is_ours,
    job_meant,
    newest_on,
)
from tercet_bot.discord.asking.approvals import approve
from tercet_bot.discord.asking.bursts import Burst, Bursts
from tercet_bot.discord.asking.first_sign import FirstSigns, small_talk_reply
from tercet_bot.discord.asking.material import Material
from tercet_bot.discord.asking.offers import offer
from tercet_bot.discord.asking.reading import NO_INTENT, is_blank, read_quoted, read_request, words_of
from tercet_bot.discord.asking.recent import with_recent
from tercet_bot.discord.asking.refusals import Refusals, mark
from tercet_bot.discord.asking.surroundings import is_reply, replied_to, with_post, with_target
from tercet_bot.discord.deliveries import Anchor
from tercet_bot.discord.front import Front, explain
from tercet_bot.discord.gate import Pass, Unserved
from tercet_bot.discord.places import Channel, find_channel, is_own_thread, origin_of
from tercet_bot.discord.teaching import teach_by_message, to_remember
from tercet_bot.jobs.store import JobRecord
from tercet_roles.small_talk import is_thanks
from tercet_tools.errors import InputError

HOLD_S = 2.0  # How long a request that looks unfinished waits for the rest.
MAX_EDIT_AGE = timedelta(hours=1)
WELCOME, APPROVED = "❤️", "👍"


class Mentions:
    def __init__(self, front: Front) -> None:
        self._front = front
        self._bursts, self._refusals, self._first_signs = Bursts(), Refusals(front), FirstSigns(front)
        self._in_turn: WeakValueDictionary[tuple[int, int], asyncio.Lock] = WeakValueDictionary()

    def overhear(self, message: discord.Message) -> bool:
        """Notes that a member spoke, which ends another's burst. False if it is no member's."""
        if message.author.bot or message.webhook_id or message.is_system():
            return False
        self._bursts.overhear(message)
        return True

    async def on_message(self, message: discord.Message) -> None:
        if not self.overhear(message):
            return
        key = (message.channel.id, message.author.id)
        if is_addressed(self._front, message) or self._may_be_for_us(message, is_busy=key in self._in_turn):
            # One at a time for each member and channel, so that the parts of a request keep their order.
            async with self._in_turn.setdefault(key, asyncio.Lock()):
                await self._first_signs.hurry(message)
                await self._hear(message)
        elif _opens_post(message):
            await offer(self._front, message)

    async def on_edit(self, message: discord.Message) -> None:
        """Link previews arrive as edits too, but leave `edited_at` unset."""
        is_fresh = message.edited_at and message.edited_at - message.created_at <= MAX_EDIT_AGE
        if is_fresh and is_named(self._front, message):
            await self.on_message(message)

    def _may_be_for_us(self, message: discord.Message, *, is_busy: bool) -> bool:
        if is_blank(message) or is_for_others(message) or self._front.gate.floods.is_over(message.author.id):
            return False
        return is_busy or is_own_thread(message.channel) or bool(self._bursts.continued_by(message, named=False))

    async def _is_for_us(self, message: discord.Message) -> bool:
        if is_addressed(self._front, message) or await self._burst_of(message):
            return True
        return await is_alone_with_us(self._front, message)

    async def _hear(self, message: discord.Message) -> None:
        front, channel = self._front, message.channel
        # A thread that was archived when the bot connected may be missing from the cache.
        found = channel if isinstance(channel, Channel) else await find_channel(front.client, channel.id)
        async with front.opening(channel.id):
            if not found or not await self._is_for_us(message):
                return
        try:
            admitted = await front.gate.admit(message.author, found)
            if not await front.app.jobs.seen(origin_of(message.id)):
                await self._answer(message, admitted)
        except Unserved:
            return
        except Exception as error:
            await self._refusals.tell(message, found, explain(error))

    async def _answer(self, message: discord.Message, admitted: Pass) -> None:
        if message.stickers and is_blank(message):
            return
        if is_blank(message):
            fix = "Reply with the ping on" if is_reply(message) else "Mention me by name rather than by role"
            raise InputError(f"I could not read that: {NO_INTENT}. {fix}, or use `/team`.")
        if await approve(self._front, admitted, message):
            await mark(message, admitted.channel, APPROVED)
        elif _only_thanks(message):
            await mark(message, admitted.channel, WELCOME)
        elif (reply := small_talk_reply(message)) and await self._is_idle_talk(message, admitted):
            await self._refusals.tell(message, admitted.channel, reply)
        elif (
            (fact := to_remember(words_of(message)))
            and is_addressed(self._front, message)
            and not await self._is_working(admitted)
        ):
            if noted := await teach_by_message(self._front, admitted, message, fact):
                await self._refusals.tell(message, admitted.channel, noted)
        else:
            await self._take(message, admitted)

    async def _is_idle_talk(self, message: discord.Message, admitted: Pass) -> bool:
        """In a reply to another member, "morning" brings their message. To a team at work, it may be an answer."""
        target = message.reference.resolved if message.reference and is_reply(message) else None
        is_to_us = not is_reply(message) or (isinstance(target, discord.Message) and is_ours(self._front, target))
        return is_to_us and not await self._is_working(admitted)

    async def _is_working(self, admitted: Pass) -> bool:
        """To a team at work, "remember that the list may be empty" is a steer."""
        return bool(
            await self._front.app.jobs.latest(
                1, thread=str(admitted.channel.id), author=str(admitted.member.id), active=True
            )
        )

    async def _take(self, message: discord.Message, admitted: Pass) -> None:
        front, target = self._front, await replied_to(message, admitted.channel)
        merged = None if target else await self._job_of_burst(message)
        job = merged or await job_meant(front, admitted, words_of(message), target)
        if job:
            admitted.check_steering(job)
        if not job or job.result:
            await intake.check_room(front, admitted)
        self._first_signs.give(message, admitted.channel)
        material = await _gather(front, admitted, message, target, in_job=job is not None)
        if material.is_empty and not job:
            self._bursts.open(message)
        material.check_workable()
        await self._hand_over(message, admitted, material, job, merged=merged is not None)

    async def _hand_over(
        self, message: discord.Message, admitted: Pass, material: Material, job: JobRecord | None, *, merged: bool
    ) -> None:
        front = self._front
        origin, anchor = origin_of(message.id), Anchor(channel=message.channel.id, message=message.id)
        if job:
            hold_s = HOLD_S if merged else 0
            await intake.steer(front, admitted, job, material, origin=origin, anchor=anchor, hold_s=hold_s)
            if merged:
                self._bursts.open(message, job.request.text, job.id)
        else:
            hold_s = 0 if _looks_finished(material) else HOLD_S
            started, _ = await intake.start(front, admitted, material, origin=origin, anchor=anchor, hold_s=hold_s)
            self._bursts.open(message, material.text, started)

    async def _burst_of(self, message: discord.Message) -> Burst | None:
        named = is_named(self._front, message)
        burst = self._bursts.continued_by(message, named=named)
        if burst and burst.job and (await newest_on(self._front, burst.job)).result:
            return self._bursts.continued_by(message, named=named, ended=True)
        return burst

    async def _job_of_burst(self, message: discord.Message) -> JobRecord | None:
        burst = await self._burst_of(message)
        return await newest_on(self._front, burst.job) if burst and burst.job else None


async def _gather(
    front: Front, admitted: Pass, message: discord.Message, target: discord.Message | None, *, in_job: bool
) -> Material:
    if message.message_snapshots:
        material = Material().quoting(await read_quoted(front, admitted, message, "the forwarded message"))
    else:
        text = words_of(message)
        material = await read_request(front, admitted, "" if phrases.is_greeting(text) else text, message.attachments)
    if not is_reply(message):
        material = await with_recent(front, admitted, material, message, in_job=in_job)
    elif not (target and _is_known(front, target, in_job=in_job)):
        material = await with_target(front, admitted, material, target)
    return material if in_job else await with_post(front, admitted, material, message.id)


def _is_known(front: Front, target: discord.Message, *, in_job: bool) -> bool:
    """A job's team needs no copy of what it said or was asked, and no team needs the bot's notices."""
    if is_ours(front, target):
        return in_job or target.flags.silent
    return in_job and target.flags.has_thread


def _opens_post(message: discord.Message) -> bool:
    return message.id == message.channel.id


def _only_thanks(message: discord.Message) -> bool:
    text = words_of(message)
    brings_more = message.attachments or message.message_snapshots or _opens_post(message)
    return is_thanks(text) and not brings_more and not phrases.is_arrow(text)


def _looks_finished(material: Material) -> bool:
    return bool(material.text) and (material.has_subject or phrases.looks_finished(material.text))
