"""Whether a message is for the bot, and which job it is about."""

import time

import discord

from tercet_bot.discord.asking import phrases
from tercet_bot.discord.asking.history import messages_before
from tercet_bot.discord.asking.surroundings import is_reply
from tercet_bot.discord.asking.switching import origin_of_switch
from tercet_bot.discord.drawing.outbox import actions_on
from tercet_bot.discord.front import Front
from tercet_bot.discord.gate import Pass
from tercet_bot.discord.places import is_own_thread, is_post
from tercet_bot.jobs.store import JobRecord

MAX_JOBS_SEARCHED = 20
MAX_MESSAGES_SEARCHED = 30  # For a second person in the thread.
FOLLOW_UP_WITHIN_S = 3600  # Outside a thread, an older job is continued only by a reply to it.


def is_named(front: Front, message: discord.Message) -> bool:
    """The mention picker often inserts the bot's role in place of its user."""
    role = message.guild and message.guild.self_role
    return front.client.user in message.mentions or role in message.role_mentions


def is_ours(front: Front, message: discord.Message) -> bool:
    return message.author == front.client.user or front.personas.is_ours(message)


def is_addressed(front: Front, message: discord.Message) -> bool:
    target = message.reference.resolved if message.reference and is_reply(message) else None
    answers_us = isinstance(target, discord.Message) and is_ours(front, target)
    return message.guild is None or answers_us or is_named(front, message)


def is_for_others(message: discord.Message) -> bool:
    return bool(message.mentions or message.role_mentions or message.mention_everyone or is_reply(message))


async def is_alone_with_us(front: Front, message: discord.Message) -> bool:
    """In the thread of a member's own job, and with nobody else talking there, they can mean only the bot."""
    thread = message.channel
    if not (isinstance(thread, discord.Thread) and is_own_thread(thread)):
        return False
    if not await front.app.jobs.latest(1, thread=str(thread.id), author=str(message.author.id)):
        return False
    earlier = await messages_before(thread, message, MAX_MESSAGES_SEARCHED)
    return bool(earlier) and all(each.author.bot or each.author == message.author for each in earlier)


async def job_meant(front: Front, admitted: Pass, text: str, target: discord.Message | None) -> JobRecord | None:
    """None if the message asks for a new job. `target` is the message that it replies to."""
    if target and (job := await _job_of(front, admitted, target)):
        return job
    channel = admitted.channel
    jobs = await front.app.jobs.latest(MAX_JOBS_SEARCHED, thread=str(channel.id))
    own = next(filter(admitted.owns, jobs), None)
    if not isinstance(channel, discord.Thread):
        talks_on = own and (front.personas.is_ours(target) if target else _talks_on(admitted, text, own))
        return own if talks_on else None
    if own or not jobs:
        return own
    # A member's ordinary thread has many subjects. Ours and a forum's post have one.
    return jobs[0] if is_own_thread(channel) or (is_post(channel) and admitted.may_steer(jobs[0])) else None


async def newest_on(front: Front, job: str) -> JobRecord:
    """The job, or its latest follow-up, also where that went to another team."""
    newest = (await front.app.jobs.on_workspace((await front.app.jobs.get(job)).workspace))[0]
    switched = await front.app.jobs.seen(origin_of_switch(newest.id))
    return await newest_on(front, switched) if switched else newest


async def _job_of(front: Front, admitted: Pass, message: discord.Message) -> JobRecord | None:
    """The job whose buttons the message carries, or the member's own in the thread that hangs from it."""
    if message.author == front.client.user and (named := [each.job for each in actions_on(message) if each.job]):
        return await newest_on(front, named[0])
    return next(filter(admitted.owns, await front.app.jobs.latest(MAX_JOBS_SEARCHED, thread=str(message.id))), None)


def _talks_on(admitted: Pass, text: str, job: JobRecord) -> bool:
    """Where jobs have no threads to keep them apart, the wording decides."""
    if job.ended and time.time() - job.ended > FOLLOW_UP_WITHIN_S:
        return False
    if admitted.channel.guild is None and not job.result:
        return not phrases.opens_request(text)
    return bool(text) and (phrases.goes_on(text, job.request.text) or phrases.only_points(text))
