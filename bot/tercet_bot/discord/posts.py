"""What the bot may say, as plain values. Only `send` turns them into requests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

ID_PREFIX = "tercet"


class Action(NamedTuple):
    """What a press means. It is all in the component's id, so that it still works after a restart."""

    name: str
    job: str = ""
    argument: str = ""

    @property
    def custom_id(self) -> str:
        return ":".join((ID_PREFIX, *self))

    @classmethod
    def parse(cls, custom_id: str) -> Self | None:
        prefix, *parts = custom_id.split(":", 3)
        return cls(*parts) if prefix == ID_PREFIX and len(parts) == 3 else None


@dataclass(frozen=True)
class Button:
    label: str
    action: Action
    style: Literal["primary", "secondary", "danger"] = "secondary"


@dataclass(frozen=True)
class Menu:
    placeholder: str
    action: Action
    options: Mapping[str, str]  # From value to label.


@dataclass(frozen=True)
class Post:
    text: str
    files: Mapping[str, bytes] = field(default_factory=dict)  # Sent byte for byte.
    documents: Mapping[str, str] = field(default_factory=dict)  # Text as files, masked as the message is.
    rows: Sequence[Sequence[Button | Menu]] = ()
    ping: int | None = None  # The one member who may be notified.
    silent: bool = True
    gist: str = ""  # Tercet's own few words, which stand in if AutoMod refuses the text.


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str = ""
    value: str = ""
    required: bool = True
    long: bool = True


@dataclass(frozen=True)
class Form:
    title: str
    action: Action
    field: Field
    more: Sequence[Field] = ()
    is_masked: bool = True  # Not if it saves what it shows: a manager would then save the masks.
