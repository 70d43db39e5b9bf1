"""What must not appear in a server: the operator's secrets, invite links, and the words that the server blocks."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import aiohttp
import discord

from tercet_bot.discord.markdown import mask, plain, to_discord
from tercet_bot.jobs.app import App
from tercet_bot.jobs.rules import Rules
from tercet_tools.redaction import Redactor

AUTOMOD_REFRESH_S = 600
AUTOMOD_RETRY_S = 10
AUTOMOD_TIMEOUT_S = 2  # An interaction's first response may be waiting.

Mask = Callable[[str], str]


@dataclass
class _AutoMod:
    words: list[str] = field(default_factory=list)
    until: float = 0
    fetching: asyncio.Lock = field(default_factory=asyncio.Lock)


class Masks:
    def __init__(self, app: App) -> None:
        self._app = app
        # Escaping for Markdown changes a secret's bytes, but not how it reads.
        self._redact = Redactor(form(secret) for secret in app.settings.secrets for form in (str, plain, to_discord))
        self._automod: defaultdict[int, _AutoMod] = defaultdict(_AutoMod)

    async def of(self, guild: discord.Guild | None) -> Mask:
        blocked: list[str] = []
        if guild:
            blocked += (await self._app.servers.get(str(guild.id), Rules)).blocked_words
            blocked += await self._automod_words(guild)
        return lambda text: mask(self._redact(text), blocked)

    async def _automod_words(self, guild: discord.Guild) -> list[str]:
        """Discord shows AutoMod's rules only to a bot with Manage Server, which the invite link does not ask for."""
        if not (guild.me and guild.me.guild_permissions.manage_guild):
            return []
        known = self._automod[guild.id]
        async with known.fetching:
            if time.monotonic() >= known.until:
                await _refresh(known, guild)
        return known.words


async def _refresh(known: _AutoMod, guild: discord.Guild) -> None:
    try:
        rules = await asyncio.wait_for(guild.fetch_automod_rules(), AUTOMOD_TIMEOUT_S)
    except (discord.HTTPException, aiohttp.ClientError, OSError):
        known.until = time.monotonic() + AUTOMOD_RETRY_S
    else:
        known.words = [word for rule in rules if rule.enabled for word in rule.trigger.keyword_filter]
        known.until = time.monotonic() + AUTOMOD_REFRESH_S
