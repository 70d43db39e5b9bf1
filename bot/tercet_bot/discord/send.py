"""The one send path. All text passes through here, and nothing that does can ping, unfurl or break a limit."""

import asyncio
import io
from collections.abc import Awaitable, Callable, Container
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import aiohttp
import discord
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_exponential

from tercet_bot.discord import codes
from tercet_bot.discord.markdown import clip, length, to_discord, without_reasoning
from tercet_bot.discord.masks import Mask, Masks
from tercet_bot.discord.places import Channel, lacking
from tercet_bot.discord.posts import Button, Form, Menu, Post
from tercet_tools.store.faults import StoreError

T = TypeVar("T")

MAX_MESSAGE_UNITS = 2000
MAX_FORMATTED_CHARS = 8_000  # What lies beyond could not be shown anyway.
MAX_DOCUMENT_CHARS = 1_000_000
MAX_LABEL_UNITS = 80
MAX_TITLE_UNITS = 45
MAX_FIELD_CHARS = 4000
MAX_ATTEMPTS = 4
WHOLE_TEXT = "message.md"
CUT = "\n\n[The rest was too long to send.]"
BLOCKED = "This server's AutoMod blocked the text of this message."

FAILURES = (discord.HTTPException, aiohttp.ClientError, OSError)  # All that a request may raise.

_THINKING = "thinking"  # In an interaction's extras once it is acknowledged: whether a placeholder is showing.


class Sender:
    def __init__(self, masks: Masks) -> None:
        self.masks = masks

    async def send(
        self, channel: Channel, post: Post, *, nonce: str, reply_to: discord.PartialMessage | None = None
    ) -> discord.Message:
        """Discord drops a second message with the same nonce, so trying again cannot double one."""
        reference: dict[str, Any] = {"reference": reply_to.to_reference(fail_if_not_exists=False)} if reply_to else {}

        async def attempt(post: Post) -> discord.Message:
            fields = await self._fields(post, channel.guild, may_attach=not lacking(channel, attach_files=True))
            silent = post.silent and not post.ping
            return await channel.send(**fields, **reference, nonce=nonce, silent=silent, suppress_embeds=True)

        return await _past_automod(attempt, post)

    async def edit(self, channel: Channel, message: int, post: Post) -> None:
        async def attempt(post: Post) -> None:
            fields = await self._fields(replace(post, ping=None), channel.guild, may_attach=False)
            await channel.get_partial_message(message).edit(
                content=fields["content"], view=fields.get("view"), allowed_mentions=fields["allowed_mentions"]
            )

        await in_open_thread(channel, lambda: _past_automod(attempt, post))

    async def as_persona(
        self, webhook: discord.Webhook, channel: Channel, post: Post, *, name: str, avatar_url: str
    ) -> int:
        """Not tried again here: a webhook's message has no nonce."""
        thread, fields = thread_of(channel), await self._fields(post, channel.guild)
        sent: discord.WebhookMessage = await webhook.send(
            **fields, username=name, avatar_url=avatar_url, thread=thread, silent=True, suppress_embeds=True, wait=True
        )
        return sent.id

    async def respond(self, interaction: discord.Interaction, post: Post) -> None:
        """Answers an interaction for its member's eyes alone, or fills the placeholder that is already showing."""
        if interaction.extras.get(_THINKING):
            await self.fill(interaction, post)
            return
        fields = await self._fields(post, interaction.guild)
        send = interaction.followup.send if _is_answered(interaction) else interaction.response.send_message
        await _once(send(**fields, ephemeral=True, suppress_embeds=True))

    async def fill(self, interaction: discord.Interaction, post: Post) -> discord.InteractionMessage:
        """Replaces the "thinking" placeholder."""
        interaction.extras[_THINKING] = False

        async def attempt(post: Post) -> discord.InteractionMessage:
            fields = await self._fields(post, interaction.guild)
            return await interaction.edit_original_response(attachments=fields.pop("files", []), **fields)

        return await _past_automod(attempt, post)

    async def show_form(self, interaction: discord.Interaction, form: Form) -> None:
        mask = await self.masks.of(interaction.guild)
        modal = discord.ui.Modal(title=label(form.title, MAX_TITLE_UNITS), custom_id=form.action.custom_id)
        for field in (form.field, *form.more):
            value = mask(field.value) if form.is_masked else field.value
            text: discord.ui.TextInput[Any] = discord.ui.TextInput(
                custom_id=field.name,
                style=discord.TextStyle.paragraph if field.long else discord.TextStyle.short,
                default=(value if length(value) <= MAX_FIELD_CHARS else value[: MAX_FIELD_CHARS // 2]) or None,
                max_length=MAX_FIELD_CHARS,
                required=field.required,
            )
            modal.add_item(discord.ui.Label(text=field.label, description=field.hint or None, component=text))
        modal.stop()  # Or the library would hold it in memory. Its id says all that the submission needs.
        await _once(interaction.response.send_modal(modal))

    async def _fields(self, post: Post, guild: discord.Guild | None, *, may_attach: bool = True) -> dict[str, Any]:
        mask = await self.masks.of(guild)
        content, files = await asyncio.to_thread(_formatted, post, mask, may_attach)
        users = [discord.Object(post.ping)] if post.ping else []
        fields: dict[str, Any] = {
            "content": content,
            "allowed_mentions": discord.AllowedMentions(everyone=False, users=users, roles=False, replied_user=False),
        }
        if files:
            fields["files"] = [discord.File(io.BytesIO(data), name) for name, data in files.items()]
        if post.rows:
            fields["view"] = _view(post, mask)
        return fields


async def acknowledge(interaction: discord.Interaction, *, thinking: bool = False, private: bool = True) -> None:
    """Discord allows 3 s for this, so it comes before any slow work."""
    if not _is_answered(interaction):
        await _once(interaction.response.defer(thinking=thinking, ephemeral=private))
        interaction.extras[_THINKING] = thinking


def _is_answered(interaction: discord.Interaction) -> bool:
    return interaction.response.is_done() or _THINKING in interaction.extras


async def _once(first_response: Awaitable[object]) -> None:
    try:
        await first_response
    except discord.HTTPException as error:
        if error.code != codes.ALREADY_ACKNOWLEDGED:  # discord.py tries again after a 5xx that Discord had stored.
            raise


def is_passing(error: BaseException) -> bool:
    """Whether trying again may help."""
    if isinstance(error, discord.HTTPException):  # A download's 5xx is no DiscordServerError.
        return error.status == 429 or error.status >= 500
    return isinstance(error, aiohttp.ClientError | OSError | StoreError)


async def patiently(attempt: Callable[[], Awaitable[T]]) -> T:
    """discord.py gives up at once on a 503 or a dropped connection."""
    retrying = AsyncRetrying(
        retry=retry_if_exception(is_passing),
        stop=stop_after_attempt(MAX_ATTEMPTS),
        wait=wait_exponential(0.25),
        reraise=True,
    )

    async def call() -> T:
        return await attempt()

    return await retrying(call)


async def in_open_thread(channel: Channel, attempt: Callable[[], Awaitable[T]]) -> T:
    """Sending reopens an archived thread by itself. Editing and deleting do not."""
    try:
        return await attempt()
    except discord.HTTPException as error:
        if error.code != codes.THREAD_ARCHIVED or not isinstance(channel, discord.Thread) or channel.locked:
            raise
        await patiently(lambda: channel.edit(archived=False))
        return await attempt()


def thread_of(channel: Channel) -> discord.Thread:
    """What a webhook's call takes as its `thread`."""
    return channel if isinstance(channel, discord.Thread) else discord.utils.MISSING


async def react(message: discord.PartialMessage, emoji: str) -> None:
    """A reaction is a courtesy, so a refusal is no fault."""
    with suppress(*FAILURES):
        await message.add_reaction(emoji)


async def _past_automod(attempt: Callable[[Post], Awaitable[T]], post: Post) -> T:
    try:
        return await patiently(lambda: attempt(post))
    except discord.HTTPException as error:
        if error.code not in codes.BLOCKED_TEXT:
            raise
        return await patiently(lambda: attempt(replace(post, text=f"{post.gist} {BLOCKED}", documents={})))


def _formatted(post: Post, mask: Mask, may_attach: bool) -> tuple[str, dict[str, bytes]]:
    """The message's content and its files."""
    ping, whole = f"<@{post.ping}> " if post.ping else "", without_reasoning(post.text)
    text, files = mask(to_discord(whole[:MAX_FORMATTED_CHARS])), dict(post.files)
    for name, document in post.documents.items():
        files[_free_name(name, files)] = _document(document, mask)
    room = MAX_MESSAGE_UNITS - length(ping)
    if may_attach and (length(text) > room or len(whole) > MAX_FORMATTED_CHARS):
        name = _free_name(WHOLE_TEXT, files)
        files[name], note = _document(whole, mask), f"\n-# The whole text is in {name}."
        text = clip(text, room - length(note)) + note
    return ping + (clip(text, room) or "…"), files


def _free_name(name: str, files: Container[str]) -> str:
    """A delivered file keeps its name, and ours gives way."""
    return _free_name(f"tercet-{name}", files) if name in files else name


def _document(text: str, mask: Mask) -> bytes:
    return (mask(text[:MAX_DOCUMENT_CHARS]) + CUT * (len(text) > MAX_DOCUMENT_CHARS)).encode(errors="replace")


def _view(post: Post, mask: Mask) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for row, items in enumerate(filter(None, post.rows)):
        for item in items:
            view.add_item(_component(item, row, mask))
    view.stop()  # Or the library would hold it in memory. Presses are dispatched by their ids.
    return view


def _component(item: Button | Menu, row: int, mask: Mask) -> discord.ui.Item[Any]:
    if isinstance(item, Button):
        style = discord.ButtonStyle[item.style]
        return discord.ui.Button(label=label(mask(item.label)), custom_id=item.action.custom_id, style=style, row=row)
    options = [discord.SelectOption(label=label(mask(text)), value=value) for value, text in item.options.items()]
    return discord.ui.Select(placeholder=item.placeholder, custom_id=item.action.custom_id, options=options, row=row)


def label(text: str, max_units: int = MAX_LABEL_UNITS) -> str:
    """One line of plain text within a limit, for a button or a title."""
    text = " ".join(text.split()) or "…"
    if length(text) <= max_units:
        return text
    return text.encode("utf-16-le")[: 2 * (max_units - 1)].decode("utf-16-le", "ignore") + "…"
