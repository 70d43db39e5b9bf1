"""AutoGen's model clients, one module for each SDK, since either takes a second to import."""

import asyncio
import ipaddress
from typing import Any, Protocol
from urllib.parse import urlsplit

from autogen_core.models import ModelInfo

from tercet_tools.imports import import_for_good
from tercet_tools.models.calls import Call, Completion
from tercet_tools.models.faults import Endpoint

CONNECT_TIMEOUT_S = 4.0

# The server is the judge of what its model can do, so AutoGen is told to refuse nothing.
ABLE = ModelInfo(
    vision=True,
    function_calling=True,
    json_output=True,
    structured_output=False,  # AutoGen asks for it through a method that the SDK no longer has.
    multiple_system_messages=True,
    family="unknown",
)


class Client(Protocol):
    """Makes single attempts with no time limit, and raises ModelError."""

    endpoint: Endpoint

    async def send(self, call: Call) -> Completion: ...

    async def fetch(self, url: str, body: dict[str, Any] | None = None) -> object:
        """Gets JSON from the same server with the same key, or posts `body`."""

    async def close(self) -> None: ...


async def connect(api: str, endpoint: Endpoint, name: str) -> Client:
    def build() -> Client:
        # At each request the SDKs use httpx if they find it, also while the memory's thread is half-way through it.
        import_for_good("httpx")
        client: Client = import_for_good(f"{__name__}.{api}_api").ApiClient(endpoint, name)
        return client

    return await asyncio.to_thread(build)


def is_local(url: str) -> bool:
    """A proxy named in the environment cannot reach this machine's loopback."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
