"""What the toolbox needs of an operator's service, whichever kind it is."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, Protocol

from tercet_tools.values import Value


class Listed(Value):
    """One of a service's tools, as it describes it."""

    service: str
    own_name: str
    description: str
    parameters: dict[str, Any]
    method: str = ""  # An HTTP API's.

    @property
    def name(self) -> str:
        return f"{self.service}.{self.own_name}"

    def is_marked(self, mark: str) -> bool:
        """By an entry of its service's `read_only`."""
        return fnmatchcase(self.own_name, mark) or (bool(self.method) and mark == self.method)


class Link(Protocol):
    """Each method raises ServiceError if the service cannot be used, and `call` InputError if it refuses."""

    async def listing(self) -> list[Listed]: ...

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> str: ...

    async def close(self) -> None: ...
