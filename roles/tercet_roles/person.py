"""The person's part in a team: their request, the notes that it calls up, and what they add later."""

import asyncio
from collections.abc import Callable, Sequence

from tercet_roles.artifacts import PERSON, Artifact, Pool, Recalled, Words
from tercet_roles.events import Published
from tercet_roles.job import Job
from tercet_roles.messages.words import read_request, read_words
from tercet_roles.notes.recalling import citation, recall
from tercet_roles.request import Entry, Request, Retract, Steer
from tercet_tools.memory.notes import Note


class Person:
    def __init__(self, job: Job, pool: Pool) -> None:
        self._job, self._pool = job, pool
        self._turns = 0
        self.heard = 0  # Inbox entries read so far.

    async def speak(self, idle: Callable[[], bool]) -> None:
        if self._turns == 0:
            await self._open()
        self._turns += 1

        async def read() -> list[Entry]:
            return list(await self._job.mailbox.read(self.heard, closing=idle()))

        entries = await self._job.journal.step(f"inbox.{self._turns}", list[Entry], read)
        for entry in entries:
            self.heard += 1
            await self._publish(await asyncio.to_thread(_added, self._job.request, entry, self.heard))
        if entries and idle():
            await self.speak(idle)  # Nobody woke, so the inbox has still to be closed.

    async def _open(self) -> None:
        await self._publish(await asyncio.to_thread(_asked, self._job.request))
        memory, request = self._job.tools.memory, self._job.request
        notes = await self._job.journal.step("recall", list[Note], lambda: recall(memory, request))
        for note in notes:  # The person hears of one only when a role uses it.
            self._pool.add(
                _artifact(f"note.{note.id}", "note", note.text, Recalled(note=note, citation=citation(note, notes)))
            )

    async def _publish(self, artifacts: Sequence[Artifact]) -> None:
        for artifact in artifacts:
            self._pool.add(artifact)
            await self._job.mailbox.emit(artifact.key, Published(artifact=artifact))


def all_said(request: Request, entries: Sequence[Entry]) -> list[Artifact]:
    """What the person has said, under the keys that it has once a team has heard it."""
    added = (each for number, entry in enumerate(entries, 1) for each in _added(request, entry, number))
    return [*_asked(request), *added]


def _asked(request: Request) -> list[Artifact]:
    words = read_request(request)
    words = Words(language=words.language, tables=words.tables) if request.carry_on else words
    return [_artifact("request", "request", request.text, words), *_notices("request", request.unread)]


def _added(request: Request, entry: Entry, number: int) -> list[Artifact]:
    name = f"inbox.entry.{number}"
    if isinstance(entry, Steer):
        words = read_words(entry.text, entry.files, request).model_copy(update={"files": entry.files})
        return [_artifact(name, "steer", entry.text, words), *_notices(name, entry.unread)]
    if isinstance(entry, Retract):
        return [_artifact(name, "retraction", entry.check, Words(retracted=(entry.check,)))]
    return []


def _notices(name: str, sentences: Sequence[str]) -> list[Artifact]:
    return [_artifact(f"{name}.unread.{index}", "notice", sentence) for index, sentence in enumerate(sentences)]


def _artifact(name: str, kind: str, text: str, body: Words | Recalled | None = None) -> Artifact:
    return Artifact(key=f"/{name}", kind=kind, role=PERSON if isinstance(body, Words) else "", text=text, body=body)
