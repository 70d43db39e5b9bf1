"""The gateway connection. It imports little, so that Discord's handshake can go on while the rest is loaded."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import discord

from tercet_bot.discord.portal import Application
from tercet_bot.discord.sessions import back_off
from tercet_bot.discord.shards import ShardedClient
from tercet_bot.settings import Settings

GUILD_READY_TIMEOUT_S = 0.5
MAX_HEAD_START_S = 1.0  # Jobs that are to be resumed do not wait for a slow Discord.
COMMANDS = (discord.InteractionType.application_command, discord.InteractionType.autocomplete)


class Connection(ShardedClient):
    """Events are held until there is someone to hand them to."""

    def __init__(self, token: str, application: Application) -> None:
        self._held: list[tuple[str, tuple[Any, ...]]] | None = []
        # Asking for Message Content with the portal's switch off would close the gateway.
        intents = discord.Intents(guilds=True, messages=True, message_content=application.message_content)
        super().__init__(
            intents=intents,
            allowed_mentions=discord.AllowedMentions.none(),
            guild_ready_timeout=GUILD_READY_TIMEOUT_S,
            max_messages=None,
        )
        _survive_cancelled_requests(self.http)
        self.logged_in, self._identified, self._wanted = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.running = asyncio.create_task(self._run(token))

    async def get_a_head_start(self) -> None:
        self._wanted.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._identified.wait(), MAX_HEAD_START_S)

    def hand_to(self, listener: object, tree: discord.app_commands.CommandTree) -> None:
        """The listener's methods have the names of discord.py's events."""
        for name in dir(listener):
            if name.startswith("on_"):
                self.event(getattr(listener, name))
        held, self._held = self._held or [], None
        for event, arguments in held:
            if event == "interaction" and arguments[0].type in COMMANDS:
                tree._from_interaction(arguments[0])  # discord.py passes these only to a tree that exists by then.
            self.dispatch(event, *arguments)
        self._wanted.set()

    def dispatch(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        if self._held is None:
            super().dispatch(event, *args, **kwargs)
        else:
            self._held.append((event, args))

    async def launch_shard(self, *args: Any, **kwargs: Any) -> None:
        await super().launch_shard(*args, **kwargs)
        self._identified.set()

    async def hang_up(self) -> None:
        self.running.cancel()
        await asyncio.gather(self.running, return_exceptions=True)

    async def _run(self, token: str) -> None:
        await self._wanted.wait()
        await self.login(token)
        self.logged_in.set()
        await back_off(self)
        await self.connect()


def _survive_cancelled_requests(http: discord.http.HTTPClient) -> None:
    """A request that meets the global rate limit holds all others while it waits. Cancelled, it would for ever."""
    request = http.request

    async def releasing(*args: Any, **kwargs: Any) -> Any:
        try:
            return await request(*args, **kwargs)
        except asyncio.CancelledError:
            if http._global_over:  # It is made at login.
                http._global_over.set()  # If the limit still stands, the next request is told so.
            raise

    http.request = releasing  # type: ignore[method-assign]


@asynccontextmanager
async def connection(settings: Settings, application: Application) -> AsyncIterator[Connection]:
    token = settings.discord_token.get_secret_value().strip() if settings.discord_token else ""
    async with Connection(token, application) as client:
        try:
            yield client
        finally:
            await client.hang_up()
