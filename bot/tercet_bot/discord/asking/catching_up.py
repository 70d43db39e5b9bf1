"""A new gateway session replays nothing, so what was asked while the bot was away is read from history."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import TypeVar

import discord

from tercet_bot.discord.asking.addressing import is_addressed
from tercet_bot.discord.asking.bursts import MORE_WITHIN_S
from tercet_bot.discord.asking.mentions import Mentions
from tercet_bot.discord.drawing.anchors import SEEN
from tercet_bot.discord.front import Front
from tercet_bot.discord.places import Room, is_own_thread, lacking, origin_of
from tercet_bot.discord.send import FAILURES, is_passing, patiently
from tercet_tools.store.faults import StoreError, until_stored
from tercet_tools.values import Value

T = TypeVar("T")

log = logging.getLogger(__name__)

MAX_MESSAGES_FOR_CHANNEL = 500
MAX_SERVERS_AT_ONCE = 4  # Leaves most of Discord's rate limit to live requests.
MAX_REMEMBERED_MESSAGES = 1000
SAVE_GAP_S = 30.0
RETRY_S = 30.0
_EVERYTHING = 0  # In place of a message's id, while a server is being caught up.


class Heard(Value):
    """Every message of the server up to this one has been dealt with. Ids rise with time."""

    message: int = 0


class Listener:
    """Hands each message to `mentions`, be it live or from history, and keeps each server's place."""

    def __init__(self, front: Front, mentions: Mentions) -> None:
        self._front, self._hear, self._overhear = front, mentions.on_message, mentions.overhear
        self._unsaved: dict[int, int] = {}  # The newest message that has been dealt with, by server.
        self._open: defaultdict[int, list[int]] = defaultdict(list)  # Those that are still being dealt with.
        self._recent: deque[int] = deque(maxlen=MAX_REMEMBERED_MESSAGES)
        self._turns = asyncio.Semaphore(MAX_SERVERS_AT_ONCE)

    async def on_message(self, message: discord.Message) -> None:
        if not message.guild:
            await self._hear(message)
            return
        server = message.guild.id
        self._recent.append(message.id)
        with self._holding(server, message.id):
            await self._hear(message)
        self._unsaved[server] = max(self._unsaved.get(server, 0), message.id)
        # A job is known by its message. A refusal or a note is not, so those must not be heard again.
        if not message.author.bot and is_addressed(self._front, message):
            with suppress(StoreError):
                await self._save(server)

    async def catch_up(self, guild: discord.Guild) -> None:
        with self._holding(guild.id, _EVERYTHING):
            while not await self._caught_up(guild):  # noqa: ASYNC110
                await asyncio.sleep(RETRY_S)
        await until_stored(partial(self._save, guild.id))

    async def keep_saved(self) -> None:
        """Runs until cancelled. It spares the next start the chatter that has been heard."""
        while True:
            await asyncio.sleep(SAVE_GAP_S)
            for server in list(self._unsaved):
                await until_stored(partial(self._save, server))

    async def _caught_up(self, guild: discord.Guild) -> bool:
        app = self._front.app
        oldest = discord.utils.time_snowflake(discord.utils.utcnow() - timedelta(seconds=app.settings.catch_up_s))
        # Taken now, since whatever comes later is heard live.
        rooms = (each for each in (*guild.channels, *guild.threads) if isinstance(each, Room | discord.Thread))
        newest = {room: last for room in rooms if (last := room.last_message_id or 0) > oldest}
        if not (newest and app.settings.catch_up_s):
            return True
        try:
            async with self._turns:
                after = max(oldest, (await app.servers.get(str(guild.id), Heard)).message)
                if await self._front.gate.serves(guild):
                    for room, last in newest.items():
                        if last > after and not lacking(room, view_channel=True, read_message_history=True):
                            await self._read(room, after, last)
        except (*FAILURES, StoreError) as error:
            log.warning("Server %s is caught up later: %s", guild.id, error)
            return False
        self._unsaved[guild.id] = max(self._unsaved.get(guild.id, 0), *newest.values())
        return True

    async def _read(self, room: Room | discord.Thread, after: int, last: int) -> None:
        spoke: dict[int, float] = {}  # When each member last said something that was for the bot.
        for message in await _unless_gone(partial(_history, room, after, last)) or ():
            author, when = message.author.id, message.created_at.timestamp()
            self._overhear(message)
            if message.author.bot or message.id in self._recent or _is_answered(message):
                continue
            goes_on = when - spoke.get(author, 0) <= MORE_WITHIN_S
            if not (goes_on or is_own_thread(room) or is_addressed(self._front, message)):
                continue
            if await self._front.app.jobs.seen(origin_of(message.id)):
                continue
            # History names only the user, and the gate needs their roles as they are now.
            if member := await _unless_gone(partial(room.guild.fetch_member, author)):
                message.author, spoke[author] = member, when
                self._recent.append(message.id)
                await self._hear(message)

    async def _save(self, server: int) -> None:
        if not (newest := self._unsaved.get(server)):
            return
        heard = min([newest, *(message - 1 for message in self._open.get(server, ()))])
        await self._front.app.servers.change(str(server), Heard, lambda old: Heard(message=max(old.message, heard)))
        if self._unsaved.get(server) == heard:
            del self._unsaved[server]

    @contextmanager
    def _holding(self, server: int, message: int) -> Iterator[None]:
        """Keeps the server's place before this message. Work that a shutdown cuts short keeps it there."""
        self._open[server].append(message)
        is_cut_short = False
        try:
            yield
        except asyncio.CancelledError:
            is_cut_short = True
            raise
        finally:
            if not is_cut_short:
                self._open[server].remove(message)


async def _history(room: Room | discord.Thread, after: int, last: int) -> list[discord.Message]:
    """Oldest first. Of too many, the newest are kept."""
    messages = []
    async for message in room.history(limit=MAX_MESSAGES_FOR_CHANNEL, before=discord.Object(last + 1)):
        if message.id <= after:
            break
        messages.append(message)
    return messages[::-1]


async def _unless_gone(fetch: Callable[[], Awaitable[T]]) -> T | None:
    try:
        return await patiently(fetch)
    except discord.HTTPException as error:
        if is_passing(error):
            raise
        return None


def _is_answered(message: discord.Message) -> bool:
    """The bot's mark outlives its database, which may have been restored or replaced."""
    return any(reaction.me and reaction.emoji != SEEN for reaction in message.reactions)
