"""`/memory` and "Remember this". A member sees only the notes that could be recalled where they are."""

import asyncio
from typing import Literal, get_args

import discord
from discord import app_commands

from tercet_bot.discord import teaching
from tercet_bot.discord.asking.files import read_own
from tercet_bot.discord.asking.reading import words_of
from tercet_bot.discord.commands.names import name_of
from tercet_bot.discord.commands.tree import admission
from tercet_bot.discord.markdown import plain
from tercet_bot.discord.places import place_of
from tercet_bot.discord.posts import Post
from tercet_bot.discord.send import acknowledge
from tercet_bot.discord.teaching import Taught, shown
from tercet_bot.jobs import audit
from tercet_roles.drafts.fences import render_files
from tercet_roles.notes.skills import skill_in
from tercet_roles.wording import counted, one_line
from tercet_tools.errors import InputError
from tercet_tools.keys import Masker
from tercet_tools.memory.documents import add_document
from tercet_tools.memory.notes import Note, is_readable
from tercet_tools.place import Place

MAX_LISTED = 8
MAX_READ_TO_LIST = 2000  # Of each kind.
MAX_DOCUMENTS_AT_ONCE = 20
MAX_CHOICES = 25
MAX_CHOICE_CHARS = 45  # Each may count twice towards Discord's 100.

Kind = Literal["fact", "preference", "rule", "document", "episode", "lesson", "skill", "insight", "call"]
EVERYWHERE = "Managers: let it reach the whole server, even from a private channel"

memory = app_commands.Group(name="memory", description="See and change what the team knows")


async def _choices(interaction: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
    front, _ = admission(interaction)
    mask = await front.sender.masks.of(interaction.guild)
    notes = [note for note in await _visible(interaction) if typed.casefold() in f"{note.id} {note.text}".casefold()]
    return [
        app_commands.Choice(
            name=f"{note.kind[:10]}: {mask(one_line(note.title or note.text, MAX_CHOICE_CHARS - 6))}", value=note.id
        )
        for note in notes[:MAX_CHOICES]
        if len(note.id) <= MAX_CHOICE_CHARS
    ]


@memory.command(description="Teach the team a fact, a preference of yours, or (for managers) a rule")
@app_commands.describe(
    kind="A preference goes into each of your jobs, and a rule into everyone's", everywhere=EVERYWHERE
)
async def add(
    interaction: discord.Interaction, text: str, kind: Taught | None = None, everywhere: bool = False
) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    await _tell(interaction, await teaching.teach(front, admitted, text.strip(), kind=kind, everywhere=everywhere))


@memory.command(description="Managers: add a text, Markdown, PDF or source file for answers to cite")
@app_commands.describe(everywhere=EVERYWHERE)
async def document(interaction: discord.Interaction, file: discord.Attachment, everywhere: bool = False) -> None:
    front, admitted = admission(interaction)
    if not admitted.is_manager:
        raise InputError("Only managers can add a document. `/memory add` keeps a fact.")
    await acknowledge(interaction, thinking=True)
    upload = await read_own([file])
    if not 0 < len(upload.files) <= MAX_DOCUMENTS_AT_ONCE:
        raise InputError(f"Give a file that holds text, or a zip of up to {MAX_DOCUMENTS_AT_ONCE}.")
    lines, masker = [plain(sentence) for sentence in upload.omitted], Masker()
    for name, text in upload.files.items():
        try:
            note, parts = await add_document(
                front.app.tools.memory,
                _place(interaction).server,
                name,
                await asyncio.to_thread(masker.text, text),
                author=str(admitted.member.id),
                audience=teaching.reach_of(admitted, everywhere=everywhere),
                source=admitted.channel.jump_url,
                messages=sorted(teaching.bound_to(admitted, None, everywhere=everywhere)),
            )
            lines.append(f"Added {plain(name)} in {counted(parts, 'part')}. `/memory forget {note}` removes it.")
            added = f"added the document `{note}`"
            await audit.record(front.app.database, admitted.server, str(admitted.member.id), "setting", added)
        except InputError as error:
            lines.append(plain(str(error)))
    await _tell(interaction, "\n".join([*lines, *(f"⚠️ {plain(warning)}" for warning in masker.warnings)]))


@memory.command(name="list", description="List what the team knows here, newest first")
async def list_(
    interaction: discord.Interaction, kind: Kind | None = None, page: app_commands.Range[int, 1] = 1
) -> None:
    await acknowledge(interaction, thinking=True)
    notes = await _visible(interaction, kind)
    start = (page - 1) * MAX_LISTED
    more = f"\n-# There is more on page {page + 1}." if len(notes) > start + MAX_LISTED else ""
    await _tell(interaction, _listed(notes[start : start + MAX_LISTED]) + more)


@memory.command(description="Search what the team knows here")
async def search(interaction: discord.Interaction, text: str) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    found = await front.app.tools.memory.search(
        _place(interaction), text, limit=MAX_LISTED, member=str(admitted.member.id)
    )
    await _tell(interaction, _listed([each.note for each in found]))


@memory.command(description="Show a note whole, with where it came from")
@app_commands.autocomplete(note=_choices)
async def show(interaction: discord.Interaction, note: str) -> None:
    front, _ = admission(interaction)
    await acknowledge(interaction, thinking=True)
    found = await _find(interaction, note)
    author = await name_of(front.client, found.author)
    origin = [f"by {plain(author)}"] * bool(author) + [f"from {plain(found.source)}"] * bool(found.source)
    derived = f"\n-# Derived from {', '.join(f'`{each}`' for each in found.parents)}" if found.parents else ""
    code = f"\n{render_files(skill.files)}" if (skill := skill_in(found)) else ""
    head = " · ".join(
        [f"**{plain(found.title or found.kind.capitalize())}**", f"<t:{int(found.created.timestamp())}:D>", *origin]
    )
    await _tell(interaction, f"{head}{derived}\n{plain(found.text)}{code}")


@memory.command(description="Forget a note of yours, and all that was derived from it. Managers: any note")
@app_commands.autocomplete(note=_choices)
async def forget(interaction: discord.Interaction, note: str) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    found = await _find(interaction, note)
    if not admitted.is_manager and (found.author != str(admitted.member.id) or found.kind in ("rule", "document")):
        raise InputError("Only its author or a manager can have that note forgotten.")
    others = await front.app.tools.memory.forget(_place(interaction).server, found.id) - 1
    await teaching.record_forgetting(front, admitted, found)
    derived = f", with {counted(others, 'note')} that came from it" if others > 0 else ""
    await _tell(interaction, f"Forgotten{derived}.")


@app_commands.context_menu(name="Remember this")
async def remember_this(interaction: discord.Interaction, message: discord.Message) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    if not (text := words_of(message)):
        raise InputError("That message has no text. A manager can add a file with `/memory document`.")
    if quoting := None if message.author.id == admitted.member.id else message.author.id:
        text = f"{message.author.display_name} said: {text}"
    noted = await teaching.teach(front, admitted, text, source=message.jump_url, message=message.id, quoting=quoting)
    await _tell(interaction, noted)


def _place(interaction: discord.Interaction) -> Place:
    _, admitted = admission(interaction)
    return place_of(admitted.channel, admitted.member)


def _may_see(interaction: discord.Interaction, note: Note) -> bool:
    _, admitted = admission(interaction)
    return is_readable(note, _place(interaction)) and (
        admitted.is_manager or note.member in ("", str(admitted.member.id))
    )


async def _visible(interaction: discord.Interaction, kind: str | None = None) -> list[Note]:
    """A document counts once: its first part stands for the rest."""
    front, admitted = admission(interaction)
    place, notes = _place(interaction), []
    for each in [kind] if kind else get_args(Kind):  # By kind, so that many of one cannot hide the others.
        notes += await front.app.tools.memory.readable(place, kinds=[each], limit=MAX_READ_TO_LIST)
    notes.sort(key=lambda note: note.created, reverse=True)
    theirs = (note for note in notes if admitted.is_manager or note.member in ("", str(admitted.member.id)))
    return [note for note in theirs if not (note.kind == "document" and note.parents)]


async def _find(interaction: discord.Interaction, note: str) -> Note:
    front, _ = admission(interaction)
    found = await front.app.tools.memory.get(_place(interaction).server, note.strip(" `"))
    if not found or not _may_see(interaction, found):
        raise InputError("There is no such note here. `/memory list` shows the ids.")
    return found


def _listed(notes: list[Note]) -> str:
    lines = (f"- **{plain(note.kind)}** {shown(note)} · `{note.id}`" for note in notes)
    return "\n".join(lines) or "There is nothing here. Teach me with `/memory add`, or say “remember that …”."


async def _tell(interaction: discord.Interaction, text: str) -> None:
    await admission(interaction)[0].sender.respond(interaction, Post(text))
