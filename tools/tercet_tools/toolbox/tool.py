"""What a tool is, and on whose behalf it is called."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from tercet_tools.memory.memory import Memory
from tercet_tools.memory.notes import Note
from tercet_tools.place import Place
from tercet_tools.sandbox.sandbox import Sandbox

A = TypeVar("A", bound=BaseModel)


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

    @property
    def parameters(self) -> dict[str, Any]:
        """As a JSON Schema, without what would only fill the prompt."""
        schema = self.arguments.model_json_schema()
        fields = {
            name: {key: value for key, value in field.items() if key not in ("title", "default")}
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


Maker = Callable[[Caller], Tool[Any]]
