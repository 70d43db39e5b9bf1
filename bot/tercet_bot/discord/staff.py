"""Tells a server's staff channel, once each, of what only they or the operator can mend."""

import logging
import secrets
from collections.abc import Callable
from datetime import UTC, datetime

import discord

from tercet_bot.discord.markdown import plain
from tercet_bot.discord.places import find_channel
from tercet_bot.discord.posts import Post
from tercet_bot.discord.send import FAILURES, Sender
from tercet_bot.jobs.app import App
from tercet_bot.jobs.budgets import TITLES
from tercet_bot.jobs.rules import Rules
from tercet_roles.result import Result
from tercet_tools.values import Value

log = logging.getLogger(__name__)

WARNING_SHARE = 0.8
MAX_REMEMBERED_NOTICES = 100
FAULT = "fault:"


class Noticed(Value):
    keys: tuple[str, ...] = ()


class Staff:
    def __init__(self, app: App, client: discord.Client, sender: Sender) -> None:
        self._app, self._client, self._sender = app, client, sender

    async def after_job(self, server: str, result: Result) -> None:
        await self._watch_services(server, result)
        await self._watch_sandbox(server)
        await self._watch_budgets(server)

    async def tell(self, server: str, key: str, text: str) -> None:
        rules = await self._app.servers.get(server, Rules)
        if not rules.staff_channel or not (channel := await find_channel(self._client, rules.staff_channel)):
            return

        def add(noticed: Noticed) -> Noticed:
            return Noticed(keys=tuple(dict.fromkeys((*noticed.keys, key)))[-MAX_REMEMBERED_NOTICES:])

        before, _ = await self._app.servers.change(server, Noticed, add)
        if key not in before.keys:
            try:
                await self._sender.send(channel, Post(f"⚠️ {text}", silent=False), nonce=secrets.token_hex(8))
            except FAILURES as error:
                log.warning("The staff channel of server %s could not be told: %s", server, error)
                await self._forget(server, lambda each: each == key)

    async def _watch_services(self, server: str, result: Result) -> None:
        if result.fault:
            log.warning("A job ended with an error. %s", result.fault)
            await self.tell(server, f"{FAULT}{result.fault_kind}", f"Jobs are failing. {plain(result.fault)}")
        elif result.usage.calls and result.verdict != "stopped":  # A call that was hung up on proves nothing.
            await self._forget(server, lambda key: key.startswith(FAULT))

    async def _watch_sandbox(self, server: str) -> None:
        # With workers, `serve` has no sandbox, and a worker without one refuses to start.
        if (fix := self._app.tools.sandbox.fix) and not self._app.settings.temporal_address:
            await self.tell(server, "sandbox", f"There is no working sandbox, so all code is untested. {plain(fix)}")
        else:
            await self._forget(server, lambda key: key == "sandbox")

    async def _watch_budgets(self, server: str) -> None:
        for budget, used in (await self._app.ledger.used(server, author="")).items():
            if budget.scope != "member_day" and used >= WARNING_SHARE * budget.limit:
                start, end = budget.period(datetime.now(UTC))
                spent = f"{budget.amount(used)} of {budget.amount(budget.limit)}"
                text = f"Over {WARNING_SHARE:.0%} of {TITLES[budget.scope]} is used: {spent}."
                key = f"{budget.name}:{budget.limit}:{start.date()}"
                await self.tell(server, key, f"{text} It resets <t:{int(end.timestamp())}:R>.")

    async def _forget(self, server: str, mended: Callable[[str], bool]) -> None:
        """A fault that was mended is news again when it comes back."""
        if any(map(mended, (await self._app.servers.get(server, Noticed)).keys)):
            await self._app.servers.change(
                server, Noticed, lambda noticed: Noticed(keys=tuple(key for key in noticed.keys if not mended(key)))
            )
