"""Notes as JSON Lines, for export and import."""

import json
from collections.abc import Iterable
from datetime import datetime
from difflib import get_close_matches

from pydantic import ValidationError

from tercet_tools.errors import InputError
from tercet_tools.memory.notes import LINKS, Note, check_note

EXAMPLE = '{"text": "We indent with tabs"}'
MIN_LIKENESS = 0.8


def write_notes(notes: Iterable[Note]) -> str:
    return "".join(f"{note.model_dump_json()}\n" for note in notes)


def read_notes(text: str) -> list[Note]:
    notes: list[Note] = []
    line_of: dict[str, int] = {}
    # Not `splitlines`: it also splits at separators that JSON allows inside a string.
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), start=1):
        if not line.strip():
            continue
        try:
            note = _read_note(line)
        except InputError as error:
            raise InputError(f"Cannot import line {number}. {error}") from error
        if (first := line_of.setdefault(note.id, number)) != number:
            raise InputError(f"Cannot import line {number}. Line {first} has the id {note.id!r} too. Change one.")
        notes.append(note)
    return notes


def _read_note(line: str) -> Note:
    fields = _read_fields(line)
    for name in fields.keys() - Note.model_fields.keys():
        # Other fields are ignored, but without one of these a private note would reach everyone.
        if meant := get_close_matches(name.lower(), ("audience", "member"), 1, MIN_LIKENESS):
            raise InputError(f"There is no field {name!r}. Write `{meant[0]}`, or leave it out.")
    for name in ("id", "author", "audience", "source", "member"):
        if type(fields.get(name)) in (int, float):
            fields[name] = str(fields[name])
    for name in LINKS:
        if isinstance(ids := fields.get(name), list):
            fields[name] = [str(id) if type(id) is int else id for id in ids]
    if "created" in fields:
        fields["created"] = _read_time(fields["created"])
    try:
        note = Note.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"`{problem['loc'][0]}`: {problem['msg']}. A line looks like {EXAMPLE}.") from error
    check_note(note)
    return note


def _read_fields(line: str) -> dict[str, object]:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not valid JSON. A line looks like {EXAMPLE}.") from error
    if not isinstance(fields, dict):
        raise InputError(f"It is not a JSON object. A line looks like {EXAMPLE}.")
    return {name: value for name, value in fields.items() if value is not None}


def _read_time(value: object) -> datetime:
    try:
        return datetime.fromisoformat(str(value))
    except ValueError as error:
        raise InputError("`created` is not ISO 8601. Write it like 2026-05-08 or 2026-05-08T14:30:00Z.") from error
