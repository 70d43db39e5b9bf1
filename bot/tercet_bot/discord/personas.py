"""Lets each role speak under its own name and avatar, through one webhook for each channel."""

import asyncio
import logging
import re
import zlib
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

import discord

from tercet_bot.discord import codes
from tercet_bot.discord.markdown import plain
from tercet_bot.discord.places import Channel, Parent, lacking, parent_of
from tercet_bot.discord.posts import Post
from tercet_bot.discord.send import FAILURES, Sender, in_open_thread, is_passing, label, patiently, thread_of
from tercet_bot.jobs.transcript import title
from tercet_roles.library import BUILT_IN

log = logging.getLogger(__name__)

AVATARS = Path(__file__).with_name("avatars")
STOCK_AVATARS = 6
MAX_REMEMBERED_MESSAGES = 10_000
SPEAKING_TIMEOUT_S = 10  # The result waits behind a remark.
WEBHOOK_NAME = "Tercet"
MAX_NAME_UNITS = 60

_BUILT_IN_ROLES = {path.stem for path in BUILT_IN.glob("profiles/*.toml")}


def _name(role: str) -> str:
    """Any other role could be called as a member is, so its name says what it is."""
    name = label(re.sub("(?i)discord|clyde", "", title(role)), MAX_NAME_UNITS)  # Discord refuses these words.
    return name if role in _BUILT_IN_ROLES else f"{name} (AI role)"


@dataclass
class _Floor:
    """One persona speaks at a time in a channel, so an echo that is not its message can only be a double."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    echoes: list[int] = field(default_factory=list)


class Personas:
    def __init__(self, client: discord.Client, sender: Sender) -> None:
        self._client, self._sender = client, sender
        self._avatars: dict[str, str] = {}
        self._webhooks: dict[int, discord.Webhook] = {}
        self._making: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._speaking: WeakValueDictionary[int, _Floor] = WeakValueDictionary()
        self._sent: deque[int] = deque(maxlen=MAX_REMEMBERED_MESSAGES)  # An echo can arrive late.

    async def upload_avatars(self) -> None:
        """An avatar must be a public URL. As an emoji of the application it gets one, with nothing to host."""
        images = await asyncio.to_thread(
            lambda: {path.stem: path.read_bytes() for path in sorted(AVATARS.glob("*.png"))}
        )
        try:
            uploaded = {emoji.name: emoji for emoji in await patiently(self._client.fetch_application_emojis)}
            for role, image in images.items():
                name = f"tercet_{role}"
                emoji = uploaded.get(name) or await self._client.create_application_emoji(name=name, image=image)
                self._avatars[role] = emoji.url
        except FAILURES as error:
            log.warning("The roles get Discord's stock avatars, as their own could not be uploaded: %s", error)

    async def speak(self, channel: Channel, role: str, post: Post, *, nonce: str) -> int | None:
        """The message's id, or None if it was lost. Where no webhook can be used, the bot speaks for the role."""
        try:
            with suppress(discord.HTTPException):
                if (parent := parent_of(channel)) and not lacking(channel, manage_webhooks=True):
                    return await self._through_webhook(parent, channel, role, post)
            named = replace(post, text=f"**{plain(_name(role))}**\n{post.text}")
            return (await self._sender.send(channel, named, nonce=nonce)).id
        except FAILURES:
            return None  # If the channel itself is closed, the card's next edit finds that out.

    def is_ours(self, message: discord.Message) -> bool:
        if message.webhook_id is None or message.author == self._client.user:  # The latter answers an interaction.
            return False
        known = any(webhook.id == message.webhook_id for webhook in self._webhooks.values())
        return known or message.application_id == self._client.application_id

    def overhear(self, message: discord.Message) -> None:
        if self.is_ours(message) and (floor := self._speaking.get(message.channel.id)):
            floor.echoes.append(message.id)

    async def delete(self, channel: Channel, message: int) -> bool:
        """Without Manage Messages, only the webhook that sent a message can delete it. False if none could."""
        if not (parent := parent_of(channel)):
            return False
        with suppress(*FAILURES):
            for webhook in [self._webhooks[parent.id]] if parent.id in self._webhooks else await self._own(parent):
                with suppress(discord.NotFound):
                    await in_open_thread(channel, partial(webhook.delete_message, message, thread=thread_of(channel)))
                    return True
        return False

    async def _through_webhook(self, parent: Parent, channel: Channel, role: str, post: Post) -> int | None:
        try:
            return await self._say_once(await self._webhook(parent), channel, role, post)
        except discord.NotFound as error:
            if error.code != codes.UNKNOWN_WEBHOOK:
                raise
        self._webhooks.pop(parent.id, None)
        return await self._say_once(await self._webhook(parent), channel, role, post)

    async def _say_once(self, webhook: discord.Webhook, channel: Channel, role: str, post: Post) -> int | None:
        """discord.py sends again after a 5xx, also when Discord had stored the message. The copies are deleted."""
        floor = self._speaking.setdefault(channel.id, _Floor())
        async with floor.lock:
            floor.echoes.clear()
            sent = await self._say(webhook, channel, role, post)
            heard = [echo for echo in floor.echoes if echo not in self._sent]
            if kept := sent or max(heard, default=None):
                self._sent.append(kept)
        for copy in heard:
            if kept and copy < kept:
                await self.delete(channel, copy)
        return kept

    async def _say(self, webhook: discord.Webhook, channel: Channel, role: str, post: Post) -> int | None:
        """None if there is no telling whether it was posted."""
        stock = f"{discord.Asset.BASE}/embed/avatars/{zlib.crc32(role.encode()) % STOCK_AVATARS}.png"
        try:
            async with asyncio.timeout(SPEAKING_TIMEOUT_S):
                avatar = self._avatars.get(role, stock)
                return await self._sender.as_persona(webhook, channel, post, name=_name(role), avatar_url=avatar)
        except FAILURES as error:
            if not is_passing(error):
                raise
            return None

    async def _webhook(self, parent: Parent) -> discord.Webhook:
        async with asyncio.timeout(SPEAKING_TIMEOUT_S), self._making[parent.id]:
            if parent.id not in self._webhooks:
                own = await self._own(parent) or [await parent.create_webhook(name=WEBHOOK_NAME)]
                self._webhooks[parent.id] = own[0]
            return self._webhooks[parent.id]

    async def _own(self, parent: Parent) -> list[discord.Webhook]:
        return [each for each in await patiently(parent.webhooks) if each.token and each.user == self._client.user]
