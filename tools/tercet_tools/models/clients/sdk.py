"""What is the same in OpenAI's and Anthropic's SDKs, which come from one generator."""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from tercet_tools.models.clients import CONNECT_TIMEOUT_S, is_local
from tercet_tools.models.faults import Endpoint

Json = dict[str, Any]


class SdkClient:
    def __init__(self, library: ModuleType, make: Callable[..., Any], endpoint: Endpoint, base_url: str) -> None:
        self.endpoint = endpoint
        self._library = library
        self._sdk = make(
            base_url=base_url,
            api_key=endpoint.key or "none",
            max_retries=0,
            timeout=library.Timeout(None, connect=CONNECT_TIMEOUT_S),
            http_client=library.DefaultAsyncHttpxClient(trust_env=not is_local(endpoint.url)),
        )

    async def fetch(self, url: str, body: Json | None = None) -> object:
        with self._faults():
            return await (
                self._sdk.post(url, body=body, cast_to=object) if body else self._sdk.get(url, cast_to=object)
            )

    async def close(self) -> None:
        await self._sdk.close()

    async def _body_of(self, raw_response: Awaitable[Any]) -> Any:
        """Unchecked JSON, so that it can be mended before AutoGen, which trusts it, gets to read it."""
        with self._faults():
            text: str = (await raw_response).text
        try:
            # JSON can carry half a surrogate pair, which could not be stored.
            return json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode("utf-8", "replace"))
        except ValueError:
            raise self.endpoint.unreadable("broken JSON" if text.lstrip().startswith("{") else text) from None

    @contextmanager
    def _faults(self) -> Iterator[None]:
        # The SDK's errors are not chained, since a server may quote the key in them.
        try:
            yield
        except self._library.APIStatusError as error:
            raise self.endpoint.refused(error.status_code, error.body, error.response.headers) from None
        except self._library.APIConnectionError as error:
            raise self.endpoint.unreachable(error.__cause__) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise self.endpoint.unreadable("broken JSON") from None


def count(usage: object, *names: str) -> int:
    """The sum of these fields. Servers leave any of them out, or null."""
    fields = usage if isinstance(usage, dict) else {}
    return sum(value for name in names if isinstance(value := fields.get(name), int))
