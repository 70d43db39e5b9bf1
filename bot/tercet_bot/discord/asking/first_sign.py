"""The reaction that tells a member that they were heard."""

import asyncio
from collections import deque

import discord

from tercet_bot.discord.asking import phrases
from tercet_bot.discord.asking.addressing import is_named
from tercet_bot.discord.asking.reading import is_blank, words_of
from tercet_bot.discord.asking.refusals import mark
from tercet_bot.discord.drawing.anchors import SEEN
from tercet_bot.discord.front import Front
from tercet_bot.discord.places import Channel, lacking_to_speak
from tercet_bot.discord.teaching import to_remember
from tercet_roles.small_talk import is_thanks, reply_to_small_talk

MAX_REMEMBERED_MESSAGES = 1000
HEAD_START_S = 0.002  # For the request to leave, before the work on the message fills the event loop.


def small_talk_reply(message: discord.Message) -> str | None:
    """A bare "hi" may point at what came just before it, and is left to the usual path."""
    text = words_of(message)
    brings_more = message.attachments or message.message_snapshots or message.id == message.channel.id
    return None if brings_more or phrases.is_greeting(text) else reply_to_small_talk(text)


class FirstSigns:
    def __init__(self, front: Front) -> None:
        self._front = front
        self._given: deque[int] = deque(maxlen=MAX_REMEMBERED_MESSAGES)

    def give(self, message: discord.Message, channel: Channel) -> None:
        if message.id not in self._given:
            self._given.append(message.id)
            self._front.spawn(mark(message, channel, SEEN))

    async def hurry(self, message: discord.Message) -> None:
        """Gives it before any SQL is read, to a plain request that the gate is known to let in."""
        channel, front = message.channel, self._front
        if message.edited_at or not (isinstance(channel, discord.TextChannel) and is_named(front, message)):
            return
        text = words_of(message)
        is_request = not (is_blank(message) or is_thanks(text) or phrases.approves(text) or to_remember(text))
        if (
            is_request
            and not small_talk_reply(message)
            and front.gate.would_admit(message.author, channel)
            and not lacking_to_speak(channel)
        ):
            self.give(message, channel)
            await asyncio.sleep(HEAD_START_S)
