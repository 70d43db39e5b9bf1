"""One long-term memory, with its audience and a link to where it came from."""

import re
import secrets
from datetime import UTC, datetime

from pydantic import Field, field_validator

from tercet_tools.errors import InputError
from tercet_tools.place import WHOLE_SERVER, Place
from tercet_tools.values import Value

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
MAX_NOTE_CHARS = 8_000
MAX_DATA_CHARS = 200_000
MAX_LABEL_CHARS = 500  # Each of LABELS, and each entry of LINKS.
MAX_LINKS = 1_000  # In each of LINKS.
LABELS = ("id", "kind", "author", "audience", "source", "member", "title")
LINKS = ("parents", "messages", "inherited")
USUAL_IMPORTANCE = 0.5
ID_BYTES = 6


class Note(Value):
    id: str = Field(default_factory=lambda: secrets.token_hex(ID_BYTES))
    text: str
    kind: str = "fact"
    author: str = ""
    audience: str = WHOLE_SERVER
    source: str = ""  # A link, or a job's id.
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    parents: tuple[str, ...] = ()  # The ids of the notes that it was derived from.
    messages: tuple[str, ...] = ()  # The ids of the platform's messages that it came from.
    inherited: tuple[str, ...] = ()  # The audiences of its ancestors. Memory fills this in.
    member: str = ""  # On a preference, and what was made under one: the only member whose jobs get it.
    importance: float = Field(default=USUAL_IMPORTANCE, ge=0, le=1)
    title: str = ""  # A document's name and part, for citations.
    data: str = ""  # JSON that is kept but not searched, such as a skill's files and checks.

    @property
    def audiences(self) -> frozenset[str]:
        """A reader must be in every one. All are in the whole server."""
        return frozenset({WHOLE_SERVER, self.audience, *self.inherited})

    @property
    def searched_text(self) -> str:
        return f"{self.title}\n{self.text}" if self.title else self.text

    @field_validator("created")
    @classmethod
    def _in_utc(cls, created: datetime) -> datetime:
        try:
            return created.astimezone(UTC) if created.tzinfo else created.replace(tzinfo=UTC)
        except OverflowError as error:
            raise ValueError("the time is out of range") from error


class Found(Value):
    note: Note
    score: float  # Orders the results of one search, and means nothing beyond it.


def is_readable(note: Note, place: Place) -> bool:
    """Whether a note of `place`'s server may be repeated there."""
    return note.audiences <= place.readable


def check_note(note: Note) -> None:
    """Raises InputError for a note that cannot be kept."""
    if not note.text.strip():
        raise InputError("The note has no text. Write what should be remembered.")
    if len(note.text) > MAX_NOTE_CHARS:
        raise InputError(
            f"The note has {len(note.text):,} characters, and the limit is {MAX_NOTE_CHARS:,}. Split it into several."
        )
    if len(note.data) > MAX_DATA_CHARS:
        raise InputError(f"The note's data has {len(note.data):,} characters, and the limit is {MAX_DATA_CHARS:,}.")
    if re.search("[\0\ud800-\udfff]", note.data):
        raise InputError("The note's data holds a NUL or half of a surrogate pair, which cannot be stored. Remove it.")
    for name in ("id", "kind", "audience"):
        if not getattr(note, name):
            raise InputError(f"The note's {name} is empty. Fill it in, or leave it out to get the default.")
    for name in LABELS:
        _check_label(f"The note's {name}", getattr(note, name))
    for name in LINKS:
        if len(getattr(note, name)) > MAX_LINKS:
            raise InputError(f"The note's `{name}` has over {MAX_LINKS:,} entries. Leave some out.")
        for label in getattr(note, name):
            _check_label(f"Each entry of the note's `{name}`", label)


def _check_label(what: str, label: str) -> None:
    if len(label) > MAX_LABEL_CHARS or not label.isprintable():
        raise InputError(f"{what} must be one line of at most {MAX_LABEL_CHARS} printable characters.")
