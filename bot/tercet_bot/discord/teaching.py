"""What members teach the team, and what is forgotten when its message goes."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Literal

import discord

from tercet_bot.discord.front import Front
from tercet_bot.discord.gate import Pass
from tercet_bot.discord.markdown import inline_code, plain
from tercet_bot.discord.places import audience_of, names_of, origin_of, place_of
from tercet_bot.jobs import audit
from tercet_bot.jobs.members import are_remembered, member_name
from tercet_bot.jobs.scheduler import MAX_OPEN
from tercet_roles.notes.recalling import MAX_PINNED
from tercet_roles.wording import one_line
from tercet_tools.errors import InputError
from tercet_tools.keys import Masker
from tercet_tools.memory.facts import kept_as, remember
from tercet_tools.memory.notes import Note
from tercet_tools.place import WHOLE_SERVER

Taught = Literal["fact", "preference", "rule"]

# Rules and preferences go into every prompt, so they are few and short.
MAX_NOTES = {"fact": 200, "preference": MAX_PINNED, "rule": MAX_PINNED}  # For each member; rules for all together.
MAX_CHARS = {"fact": 4000, "preference": 300, "rule": 300}
MAX_SHOWN_CHARS = 150

_REMEMBER = re.compile(
    r"(?:please |pls )?remember(?: that|[:,])?\s+(?!(?:to|when|how|what|why|me|this|that)\b)(?P<text>[^?\n]+)",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"(?:i (?:\w+ )?(?:prefer|like|want|use|hate|dislike|write)|call me)\b", re.IGNORECASE)
_WHEN = {
    "fact": "The team recalls it when a request is about it",
    "preference": "It goes into each of your jobs",
    "rule": "It goes into every job",
}


def to_remember(text: str) -> str | None:
    """What a message such as "remember that we use tabs" asks to have kept."""
    match = _REMEMBER.fullmatch(text.strip())
    return match["text"].strip() if match and "==" not in text else None


async def teach(
    front: Front,
    admitted: Pass,
    text: str,
    *,
    kind: Taught | None = None,
    source: str = "",
    message: int | None = None,
    everywhere: bool = False,
    quoting: int | None = None,
) -> str:
    """Keeps a note, and returns what to tell the member. `quoting` is another member, whose words it is."""
    memory, member = front.app.tools.memory, str(admitted.member.id)
    place = place_of(admitted.channel, admitted.member)
    kind = kind or ("preference" if _PERSONAL.match(text) else "fact")
    if kind == "rule" and not admitted.is_manager:
        raise InputError("Only managers can pin a rule. Leave `kind` out to add it as a fact.")
    if kind != "rule" and not await are_remembered(front.app.servers, [member]):
        raise InputError("You have opted out of memory. `/privacy` turns it on again.")
    if quoting and not await are_remembered(front.app.servers, [quoting]):
        raise InputError("That message's author has opted out of memory, so I keep no note of their words.")
    text = (masker := Masker()).text(text)
    if len(text) > MAX_CHARS[kind]:
        raise InputError(f"A {kind} holds {MAX_CHARS[kind]:,} characters at most. Shorten it.")
    if len(await memory.readable(place, kinds=[kind], author=None if kind == "rule" else member)) >= MAX_NOTES[kind]:
        raise InputError(f"The limit is {MAX_NOTES[kind]} {kind}s. Drop one with `/memory forget` first.")
    note = Note(
        text=text,
        kind=kind,
        author=member,
        member=member if kind == "preference" else "",
        audience=reach_of(admitted, everywhere=everywhere),
        source=source or admitted.channel.jump_url,
        messages=(*bound_to(admitted, message, everywhere=everywhere), *([member_name(quoting)] if quoting else ())),
    )
    replaced = await remember(memory, place, note, any_author=admitted.is_manager)
    kept = await kept_as(memory, place, note) or note
    lines = [f"Noted: {shown(kept)}", *(f"It replaces: {shown(old)}" for old in replaced)]
    lines += [f"⚠️ {plain(warning)}" for warning in masker.warnings]
    if kind == "rule":
        await audit.record(front.app.database, admitted.server, member, "setting", f"pinned the rule `{kept.id}`")
    for old in (old for old in replaced if old.author != member):
        await record_forgetting(front, admitted, old)
    return "\n".join([*lines, f"-# {_WHEN[kind]}{_where(kept)}. `/memory forget {kept.id}` undoes this."])


async def record_forgetting(front: Front, admitted: Pass, note: Note) -> None:
    if admitted.channel.guild:  # A DM's notes are no server's.
        whose = f" of <@{note.author}>" if note.author.isdigit() else ""
        text = f"had the {plain(note.kind)} {inline_code(note.id)}{whose} forgotten"
        await audit.record(front.app.database, admitted.server, str(admitted.member.id), "deletion", text)


def bound_to(admitted: Pass, message: int | None, *, everywhere: bool) -> set[str]:
    return {*(() if everywhere else names_of(admitted.channel)), *([origin_of(message)] if message else ())}


def reach_of(admitted: Pass, *, everywhere: bool) -> str:
    if everywhere and not admitted.is_manager:
        raise InputError("Only managers can make a note reach the whole server. Leave `everywhere` out.")
    return WHOLE_SERVER if everywhere else audience_of(admitted.channel)


def shown(note: Note) -> str:
    return plain(one_line(note.title or note.text, MAX_SHOWN_CHARS))


def _where(note: Note) -> str:
    return "" if note.audience == WHOLE_SERVER else ", wherever every reader can also read here"


async def teach_by_message(front: Front, admitted: Pass, message: discord.Message, text: str) -> str | None:
    """An edit replaces the message's note. It does not bring back one that was forgotten."""
    server = place_of(admitted.channel, admitted.member).server
    if message.edited_at and not await front.app.tools.memory.forget_messages(server, [origin_of(message.id)]):
        return None
    return await teach(front, admitted, text, source=message.jump_url, message=message.id)


async def forget_deleted(front: Front, guild: int | None, channel: int, deleted: Collection[str]) -> None:
    server = str(guild) if guild else await _server_of_dm(front, channel)
    memory, jobs = front.app.tools.memory, front.app.jobs
    under_way = await jobs.latest(MAX_OPEN, server=str(guild) if guild else None, active=True)
    await memory.forget_messages(server, deleted)
    for job in under_way:  # These have yet to write their notes.
        if not (await jobs.sources(job.id)).messages.isdisjoint(deleted):
            with suppress(InputError):  # It was deleted meanwhile.
                await jobs.result(job.id)
            await memory.forget_messages(server, deleted)


async def _server_of_dm(front: Front, channel: int) -> str:
    """The event does not say whose DM it is."""
    found = await front.client.fetch_channel(channel)
    return place_of(found, found.recipient).server if isinstance(found, discord.DMChannel) and found.recipient else ""
