"""Finds the notes that bear on a request, and words them for a prompt."""

import logging
from collections.abc import Collection, Sequence

from tercet_roles.drafts.fences import render_files
from tercet_roles.notes.skills import skill_in
from tercet_roles.prompts import Section
from tercet_roles.request import Request
from tercet_tools.errors import ServiceError
from tercet_tools.memory.memory import Memory
from tercet_tools.memory.notes import Note
from tercet_tools.models.tokens import estimate_tokens

log = logging.getLogger(__name__)

MAX_PINNED = 10  # Rules, and a member's preferences, that can be read where one more is added.
MAX_PINNED_IN_JOB = 3 * MAX_PINNED  # A private channel also gets those that were added later, in wider ones.
MAX_RELATED = {
    "fact": 4,
    "document": 4,
    "skill": 2,
    "lesson": 2,
    "insight": 2,
    "episode": 2,
}  # In order of claim to room.
MAX_MEMORY_TOKENS = 3000
CONTEXT_SHARE = 6  # Related notes get this fraction of a model's context at most.

_HEADINGS = {
    "rule": "Rules of this server, set by its managers",
    "preference": "What the requester prefers",
    "fact": "What members have said, as background (the newer counts)",
    "document": "From this server's documents. If you draw on one, cite its number, as in [1]",
    "skill": "Code that passed an earlier request's checks, to build on if it helps",
    "lesson": "Lessons from earlier jobs",
    "insight": "Noticed over earlier jobs",
    "episode": "Earlier jobs, as background",
}


async def recall(memory: Memory, request: Request) -> list[Note]:
    """The rules and the requester's preferences, whatever is asked; then what is related, best first."""
    place = request.place
    notes = await memory.readable(place, kinds=["rule"], limit=MAX_PINNED_IN_JOB)
    preferences = await memory.readable(place, kinds=["preference"], author=request.author, limit=MAX_PINNED_IN_JOB)
    notes += [note for note in preferences if note.member in ("", request.author)]
    own = request.earlier.jobs if request.earlier else ()  # A follow-up has the thread itself.
    limits = {kind: limit + len(own[-limit:]) for kind, limit in MAX_RELATED.items()}
    try:
        related = await memory.recall_kinds(place, f"{request.text}\n{request.quoted}", limits, member=request.author)
    except ServiceError as error:
        log.warning("The job goes on without related notes. %s", error)
        return notes
    for kind, limit in MAX_RELATED.items():
        notes += [note for note in related if note.kind == kind and note.id.partition(".")[0] not in own][:limit]
    return notes


def choose(notes: Sequence[Note], kinds: Collection[str], context_tokens: int) -> list[Note]:
    """What one prompt holds: rules and preferences always, and of `kinds` the whole notes that fit."""
    room = min(context_tokens // CONTEXT_SHARE, MAX_MEMORY_TOKENS)
    chosen = []
    for note in notes:
        size = estimate_tokens(_worded(note, notes))
        if note.kind not in MAX_RELATED:
            chosen.append(note)
        elif note.kind in kinds and size <= room:
            chosen.append(note)
            room -= size
    return chosen


def as_sections(chosen: Sequence[Note], notes: Sequence[Note]) -> list[Section]:
    return [
        Section(heading, "\n".join(_worded(note, notes) for note in chosen if note.kind == kind))
        for kind, heading in _HEADINGS.items()
    ]


def citation(note: Note, notes: Sequence[Note]) -> int | None:
    """A document's number, which is the same for every role of a job."""
    documents = [each.id for each in notes if each.kind == "document"]
    return documents.index(note.id) + 1 if note.id in documents else None


def _worded(note: Note, notes: Sequence[Note]) -> str:
    if number := citation(note, notes):
        return f"[{number}] {note.title}\n{note.text}"
    if skill := skill_in(note):
        return render_files(skill.files)
    # On one line, so that a note cannot pose as the heading of the managers' rules.
    text = " ".join(note.text.split())
    return f"- ({note.created:%Y-%m-%d}) {text}" if note.kind == "fact" else f"- {text}"
