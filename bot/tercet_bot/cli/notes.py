"""`tercet memory`."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable
from typing import BinaryIO, TypeVar

import click

from tercet_bot.cli.output import say
from tercet_bot.settings import Settings
from tercet_bot.startup import open_memory, open_store
from tercet_roles.wording import counted
from tercet_tools.errors import InputError
from tercet_tools.keys import Masker
from tercet_tools.memory.exchange import read_notes, write_notes
from tercet_tools.memory.facts import kept_as, remember
from tercet_tools.memory.memory import Memory
from tercet_tools.memory.notes import Found, Note
from tercet_tools.place import TERMINAL, Place
from tercet_tools.uploads import decode

T = TypeVar("T")

MAX_IMPORT_MIB = 100


class Notes:
    def __init__(self, settings: Settings, server: int | None) -> None:
        self._settings = settings
        self._server = str(server) if server else TERMINAL.server

    def add(self, text: str) -> None:
        note = Note(text=_masked(decode(os.fsencode(text))), author="operator")

        async def keep(memory: Memory) -> None:
            place = await self._everywhere(memory)
            for old in await remember(memory, place, note, any_author=True):
                say(f"This replaces {old.id}: {' '.join(old.text.split())}", err=True)
            say((await kept_as(memory, place, note) or note).id)

        self._run(keep)

    def search(self, text: str, limit: int, *, as_json: bool) -> None:
        async def find(memory: Memory) -> list[Found]:
            place = await self._everywhere(memory)
            if place.wider:
                await memory.warm()
            return await memory.search(place, text, limit=limit)

        found = self._run(find)
        if as_json:
            click.echo(
                json.dumps([{"id": each.note.id, "text": each.note.text, "score": each.score} for each in found])
            )
        else:
            _show([each.note for each in found])

    def list(self) -> None:
        _show(self._run(lambda memory: memory.notes(self._server)))

    def forget(self, note: str) -> None:
        if not self._run(lambda memory: memory.forget(self._server, note)):
            raise InputError(f"There is no note {note!r}. `tercet memory list` shows the ids.")

    def export(self) -> None:
        click.echo(write_notes(self._run(lambda memory: memory.notes(self._server))).encode(), nl=False)

    def import_(self, file: BinaryIO) -> None:
        content = file.read((MAX_IMPORT_MIB << 20) + 1)
        if len(content) > MAX_IMPORT_MIB << 20:
            raise InputError(f"{file.name} is over {MAX_IMPORT_MIB} MiB. Import it in parts.")
        notes = read_notes(decode(content))
        _masked("\n".join(note.text for note in notes))  # For its warning: memory masks each note itself.
        self._run(lambda memory: memory.restore(self._server, notes))
        say(f"Imported {counted(len(notes), 'note')}.", err=True)

    def reindex(self) -> None:
        say(f"Indexed {counted(self._run(lambda memory: memory.reindex(self._server)), 'note')}.", err=True)

    async def _everywhere(self, memory: Memory) -> Place:
        """The operator can list every note, and so stands in every audience."""
        audiences = {audience for note in await memory.notes(self._server) for audience in note.audiences}
        return Place(server=self._server, wider=tuple(audiences))

    def _run(self, work: Callable[[Memory], Awaitable[T]]) -> T:
        async def run() -> T:
            async with open_store(self._settings) as database, open_memory(self._settings, database) as memory:
                return await work(memory)

        return asyncio.run(run())


def _masked(text: str) -> str:
    text = (masker := Masker()).text(text)
    for warning in masker.warnings:
        say(warning, err=True)
    return text


def _show(notes: list[Note]) -> None:
    for note in notes:
        say(f"{note.id}  {note.created:%Y-%m-%d}  {note.kind:<8}  {' '.join(note.text.split())}")
    if not notes:
        say("No notes.", err=True)
