"""What a tool is, and on whose behalf it is called."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, RootModel

from tercet_tools.memory.memory import Memory
from tercet_tools.memory.notes import Note
from tercet_tools.place import Place
from tercet_tools.sandbox.sandbox import Sandbox

MAX_NAME_CHARS = 64

_UNSAID = ("title", "default", "maxLength")  # A server that builds a grammar would spell a length out.

A = TypeVar("A", bound=BaseModel)
Free = RootModel[dict[str, Any]]  # The arguments of a tool that has a `schema` of its own.


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    run: Callable[[A], Awaitable[str]]  # Raises InputError or ServiceError, whose public words go back to the model.
    # Its result is journalled. Any other tool is run again in a replay, so that what it changes in memory comes back.
    has_effect: bool = False
    sends_to: str = ""  # Where its arguments go, if they leave Tercet: `the web`, or a service's name.
    changes: bool = False  # It may change something out there. So it needs a press, and is never tried twice.
    is_private: bool = False  # What it gives may go nowhere else without a press.
    schema: dict[str, Any] | None = None

    @property
    def function(self) -> str:
        """Its name as providers allow it."""
        return re.sub(r"[^A-Za-z0-9_-]", "_", self.name)[:MAX_NAME_CHARS]

    @property
    def parameters(self) -> dict[str, Any]:
        """As a JSON Schema, without what would only fill the prompt."""
        if self.schema is not None:
            return self.schema
        schema = self.arguments.model_json_schema()
        fields = {
            name: {key: value for key, value in field.items() if key not in _UNSAID}
            for name, field in schema.get("properties", {}).items()
        }
        return {"type": "object", "properties": fields, "required": schema.get("required", [])}


@dataclass(frozen=True)
class Caller:
    """Code fills this in from the request. No argument of a model's can change it."""

    place: Place
    member: str
    files: Mapping[str, bytes]
    sandbox: Sandbox
    memory: Memory
    show: Callable[[Sequence[Note]], Awaitable[None]]  # Tells the person which notes were read.


@dataclass(frozen=True)
class Used:
    """One call of a tool, for those who watch."""

    step: str
    tool: Tool[Any] | None  # None: the role has no such tool.
    arguments: BaseModel | None  # None: they could not be read.
    result: str
    worked: bool = False
    declined: bool = False  # It needed a press, and got none.

    @property
    def name(self) -> str:
        return self.tool.name if self.tool else "an unknown tool"

    @property
    def given(self) -> dict[str, Any]:
        return self.arguments.model_dump(mode="json", exclude_unset=True) if self.arguments else {}


Maker = Callable[[Caller], Tool[Any]]
