"""Does in a real channel what a job does there, reads it back, and removes it.

Its findings are fit for a bug report: they hold no token, no id, and no name of a server, a channel or a member.
"""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import aiohttp
import discord

from tercet_bot.discord.masks import Mask, Masks
from tercet_bot.discord.personas import AVATARS, Personas
from tercet_bot.discord.portal import NEEDED_PERMISSIONS, look_up, permission_names
from tercet_bot.discord.posts import Action, Button, Post
from tercet_bot.discord.send import FAILURES, Sender, patiently
from tercet_bot.health import Finding, State
from tercet_bot.jobs.transcript import title
from tercet_bot.settings import Settings
from tercet_tools.errors import InputError, ServiceError

STEP_TIMEOUT_S = 60.0
NAME = "Tercet live check"
ROLE = "coder"
FILE = {"live_check.py": 'print("Grüße, 世界")\r\n'.encode()}
HOW_TO_NAME_IT = "Right-click a text channel, press Copy Link, and give that to --live."

_CHANNEL = re.compile(r"(?:<#|https://[\w.]+/channels/\d+/)?(\d{1,20})>?/?", re.ASCII)
_WEBHOOK_TOKEN, _ID = re.compile(r"(?<=/webhooks/\{id\}/)[^/]+"), re.compile(r"\d{6,}")

Step = Callable[[], Awaitable[str]]


class _Doubt(ServiceError):
    """The step did not go as a job would like, but the job would get by."""


class _Unmasked(Masks):
    """The check's words are its own, so it needs no database."""

    def __init__(self) -> None:
        pass

    async def of(self, guild: discord.Guild | None) -> Mask:
        return str


async def check_live(settings: Settings, channel: str, report: Callable[[Finding], None]) -> None:
    if not (named := _CHANNEL.fullmatch(channel.strip())):
        raise InputError(f"{channel!r} is no channel's id or link. {HOW_TO_NAME_IT}")
    application = await look_up(settings)
    assert settings.discord_token
    check = _LiveCheck(int(named[1]), report, message_content=application.message_content)
    await check.run(settings.discord_token.get_secret_value().strip())


class _LiveCheck:
    _channel: discord.TextChannel

    def __init__(self, channel: int, report: Callable[[Finding], None], *, message_content: bool) -> None:
        self._channel_id, self._report = channel, report
        trace = aiohttp.TraceConfig()
        trace.on_request_end.append(self._note_refusal)
        intents = discord.Intents(guilds=True, messages=True, message_content=message_content)
        self._client = discord.Client(intents=intents, http_trace=trace, guild_ready_timeout=0.1)
        self._sender = Sender(_Unmasked())
        self._personas = Personas(self._client, self._sender)
        self._refusals: list[str] = []
        self._connecting: asyncio.Task[None] | None = None
        self._posted: dict[int, discord.PartialMessage] = {}
        self._thread: discord.Thread | None = None
        self._webhooks_before: set[int] | None = None
        self._through_webhook: int | None = None

    async def run(self, token: str) -> None:
        needed: dict[str, Step] = {
            "gateway": partial(self._connect, token),
            "channel": self._look_at_channel,
            "message": self._post,
            "thread": self._open_thread,
        }
        inside = {"avatars": self._avatars, "persona": self._persona, "card": self._card, "file": self._file}
        async with self._client:
            try:
                steps = {**needed, **inside}
                for number, (name, step) in enumerate(steps.items(), 1):
                    if await self._take(name, step) == "fault" and name in needed:
                        self._report(Finding(name="not tried", state="warning", text=", ".join(list(steps)[number:])))
                        break
            finally:  # Also after Ctrl-C.
                if self._posted:
                    await self._take("clean-up", self._clean_up)
        if self._connecting:
            self._connecting.cancel()
            await asyncio.gather(self._connecting, return_exceptions=True)

    async def _take(self, name: str, step: Step) -> State:
        state: State = "fault"
        try:
            async with asyncio.timeout(STEP_TIMEOUT_S):
                state, text = "ok", await step()
        except _Doubt as doubt:
            state, text = "warning", str(doubt)
        except ServiceError as error:
            text = str(error)
        except discord.HTTPException:
            text = "Discord refused it."
        except TimeoutError:
            text = f"It did not end within {STEP_TIMEOUT_S:g} s."
        except Exception as error:  # Its own words may hold an address with a webhook's token.
            text = f"It broke with {type(error).__name__}."
        self._report(Finding(name=name, state=state, text="\n".join([text, *dict.fromkeys(self._refusals)])))
        self._refusals.clear()
        return state

    async def _note_refusal(self, _session: object, _context: object, sent: aiohttp.TraceRequestEndParams) -> None:
        """Also those that a retry or a fallback hides."""
        if sent.response.status >= 400:
            route, why = _WEBHOOK_TOKEN.sub("{token}", _ID.sub("{id}", sent.url.path)), ""
            with suppress(aiohttp.ClientError, ValueError, KeyError, TypeError):
                body = await sent.response.json()
                why = f", code {body['code']}: {_ID.sub('{id}', body['message'])}"
            self._refusals.append(f"{sent.method} {route}: HTTP {sent.response.status}{why}")

    async def _connect(self, token: str) -> str:
        """One session, on the channel's shard. It answers nobody, so a running `serve` is not disturbed."""
        client = self._client
        await client.login(token)
        try:
            found = await patiently(partial(client.fetch_channel, self._channel_id))
        except (discord.NotFound, discord.Forbidden) as error:
            fix = f"Invite it to that server, and give it View Channels there. {HOW_TO_NAME_IT}"
            raise ServiceError(f"The bot cannot see such a channel. {fix}") from error
        if not isinstance(found, discord.TextChannel):
            raise ServiceError(f"That is no text channel. {HOW_TO_NAME_IT}")
        shards, _, limit = await client.http.get_bot_gateway()
        client.shard_count, client.shard_id = shards, (found.guild.id >> 22) % shards
        self._connecting = asyncio.create_task(client.connect(reconnect=False))
        ready = asyncio.create_task(client.wait_until_ready())
        try:
            await asyncio.wait([self._connecting, ready], return_when=asyncio.FIRST_COMPLETED)
        finally:
            ready.cancel()
        if not client.is_ready():
            ending = self._connecting.exception()
            raise ServiceError(f"The connection ended ({type(ending).__name__}, code {getattr(ending, 'code', None)}).")
        content = "on" if client.intents.message_content else "off"
        return f"Connected, with Message Content {content}. {limit['remaining']} sessions were left for today."

    async def _look_at_channel(self) -> str:
        # The gateway may announce a server late, in one of two events.
        while not isinstance(channel := self._client.get_channel(self._channel_id), discord.TextChannel):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        self._channel = channel
        if lacking := permission_names(NEEDED_PERMISSIONS & ~channel.permissions_for(channel.guild.me)):
            raise _Doubt(f"The bot lacks {', '.join(lacking)} here. Give them under Edit Channel, Permissions.")
        return "The bot has all the permissions that it needs here."

    async def _post(self) -> str:
        post, nonce = Post(f"**{NAME}.** These messages will be deleted."), secrets.token_hex(8)
        first, second = [await self._send(self._channel, post, nonce) for _ in range(2)]
        if first.id != second.id:
            raise _Doubt("Discord kept a message that was sent twice with one nonce, so a restart may double one.")
        return "Posted. Sent again with the same nonce, it was not doubled."

    async def _open_thread(self) -> str:
        anchor = next(iter(self._posted.values()))
        self._thread = await patiently(partial(anchor.create_thread, name=NAME))
        return "Opened on that message."

    async def _avatars(self) -> str:
        await self._personas.upload_avatars()
        uploaded = {emoji.name for emoji in await patiently(self._client.fetch_application_emojis)}
        if not uploaded >= {f"tercet_{path.stem}" for path in await asyncio.to_thread(list, AVATARS.glob("*.png"))}:
            raise _Doubt("They could not be uploaded as the application's emojis, so roles get Discord's stock ones.")
        return "They are among the application's emojis, where they stay."

    async def _persona(self) -> str:
        assert self._thread
        with suppress(discord.Forbidden):
            self._webhooks_before = {webhook.id for webhook in await patiently(self._channel.webhooks)}
        sent = await self._personas.speak(self._thread, ROLE, Post("A role speaks."), nonce=secrets.token_hex(8))
        if sent is None:
            raise ServiceError("The message was lost.")
        self._posted[sent] = self._thread.get_partial_message(sent)
        seen = await patiently(self._posted[sent].fetch)
        if seen.webhook_id is None:
            raise _Doubt("No webhook could be used, so the bot itself speaks for the roles. It needs Manage Webhooks.")
        self._through_webhook = sent
        if seen.author.name != title(ROLE) or not self._personas.is_ours(seen):
            raise ServiceError("The message came back under another name, or not as the bot's own.")
        return f"Posted in the thread as {title(ROLE)}, through a webhook."

    async def _card(self) -> str:
        assert self._thread
        stop, transcript = (
            Button("Stop", Action("stop", "live"), "danger"),
            Button("Transcript", Action("transcript", "live")),
        )
        card = await self._send(self._thread, Post("⏳ **Working**…", rows=[[stop, transcript]]))
        await self._sender.edit(self._thread, card.id, ended := Post("✅ **Edited**", rows=[[transcript]]))
        seen = await patiently(card.fetch)
        rows = [row.children for row in seen.components if isinstance(row, discord.ActionRow)]
        if (seen.content, [item.custom_id for row in rows for item in row]) != (
            ended.text,
            [transcript.action.custom_id],
        ):
            raise ServiceError("After the edit, its text or its buttons are not those that were sent.")
        return "Posted with buttons, edited, and read back."

    async def _file(self) -> str:
        assert self._thread
        sent = await self._send(self._thread, Post("A file is delivered.", files=FILE))
        if {each.filename: await patiently(each.read) for each in sent.attachments} != FILE:
            raise ServiceError("The download differs from the upload.")
        return "Uploaded, and downloaded byte for byte."

    async def _clean_up(self) -> str:
        """One refusal does not keep the rest from being removed."""
        kept = self._thread and not self._channel.permissions_for(self._channel.guild.me).manage_threads
        anchor, *others = self._posted.values()
        tasks: list[Callable[[], Awaitable[object]]] = [partial(self._delete, message) for message in others]
        if self._thread:
            tasks.append(partial(self._thread.edit, archived=True) if kept else self._thread.delete)
        failures = 0
        for task in (*tasks, anchor.delete, self._delete_new_webhook):
            try:
                with suppress(discord.NotFound):
                    await patiently(task)
            except FAILURES:
                failures += 1
        if failures:
            raise ServiceError(f"Something could not be removed. Look for “{NAME}” in the channel, and delete it.")
        if kept:
            return "The messages are deleted. The empty thread is archived, as deleting one takes Manage Threads."
        return "All that was posted is deleted."

    async def _delete(self, message: discord.PartialMessage) -> None:
        if not (
            self._thread
            and message.id == self._through_webhook
            and await self._personas.delete(self._thread, message.id)
        ):
            await message.delete()

    async def _delete_new_webhook(self) -> None:
        if self._webhooks_before is not None:
            for webhook in await self._channel.webhooks():
                if webhook.id not in self._webhooks_before and webhook.user == self._client.user:
                    await webhook.delete()

    async def _send(
        self, channel: discord.TextChannel | discord.Thread, post: Post, nonce: str = ""
    ) -> discord.Message:
        sent = await self._sender.send(channel, post, nonce=nonce or secrets.token_hex(8))
        self._posted[sent.id] = sent
        return sent
