"""Web search, on the operator's SearXNG or on Brave's Search API."""

import asyncio
import html
import re
from collections.abc import Mapping
from http import HTTPStatus

from pydantic import AliasChoices, AliasPath, Field, SecretStr, ValidationError
from yarl import URL

from tercet_tools.errors import InputError, ServiceError
from tercet_tools.units import MIB
from tercet_tools.values import Value
from tercet_tools.web.fetching import MAX_URL_CHARS, NotFetched, fetch, origin

MAX_HITS = 8
MAX_QUERY_CHARS, MAX_QUERY_WORDS = 400, 50  # Brave's.
MAX_SNIPPET_CHARS = 300
MAX_REPLY_BYTES = 2 * MIB
SEARCH_TIMEOUT_S = 20.0
RATE_WAIT_S = 1.1  # Brave counts requests by the second.

# In SearXNG, a word that starts so picks an engine, a language or a time limit, or redirects to another site.
_COMMAND = re.compile(r"(?<!\S)[!:<]+")
_SEARXNG_FIXES = {
    403: "Add `json` to `search.formats` in its settings.yml",
    429: "Turn off `server.limiter` in its settings.yml, or let this machine pass it",
}
_BRAVE_FIXES = dict.fromkeys((401, 403, 422), "Check TERCET_BRAVE_KEY") | {429: "Check the quota of your plan"}


class Hit(Value):
    title: str | None = ""
    url: str | None = ""
    snippet: str | None = Field("", validation_alias=AliasChoices("snippet", "content", "description"))


class _Reply(Value):
    results: list[Hit] = Field([], validation_alias=AliasChoices("results", AliasPath("web", "results")))
    unresponsive_engines: list[object] = Field([])


class WebSearch(Value):
    """Off until the operator gives a SearXNG or a key. With both, nothing goes to Brave."""

    searxng_url: str | None = None
    brave_key: SecretStr | None = None
    brave_url: str = "https://api.search.brave.com"

    @property
    def is_on(self) -> bool:
        return bool(self.searxng_url or self.brave_key)

    async def search(self, query: str) -> list[Hit]:
        """Best first, each address once."""
        query = " ".join(_COMMAND.sub("", query[:MAX_QUERY_CHARS]).split()[:MAX_QUERY_WORDS])
        if not query:
            raise InputError("The query is empty. Give a few words to search for.")
        if self.brave_key and not self.searxng_url:
            url = URL(self.brave_url) / "res/v1/web/search" % {"q": query, "count": MAX_HITS}
            url %= {"result_filter": "web", "text_decorations": "false", "safesearch": "moderate"}
            headers = {"Accept": "application/json", "X-Subscription-Token": self.brave_key.get_secret_value()}
            reply = await _ask("Brave", url, headers, _BRAVE_FIXES, "TERCET_BRAVE_URL")
        else:
            url = URL((self.searxng_url or "").removesuffix("/search")) / "search"
            url %= {"q": query, "format": "json", "safesearch": 1}
            reply = await _ask("SearXNG", url, {}, _SEARXNG_FIXES, "TERCET_SEARXNG_URL")
        if reply.unresponsive_engines and not reply.results:
            raise _failure(f"SearXNG's engines did not answer: {reply.unresponsive_engines}. See its log.")
        hits: dict[str, Hit] = {}
        for hit in reply.results:
            if hit.url and re.fullmatch(r"https?://\S+", hit.url) and len(hit.url) <= MAX_URL_CHARS:
                hits.setdefault(hit.url, Hit(title=_plain(hit.title), url=hit.url, snippet=_plain(hit.snippet)))
        return list(hits.values())[:MAX_HITS]


async def _ask(name: str, url: URL, headers: Mapping[str, str], fixes: Mapping[int, str], setting: str) -> _Reply:
    async def once() -> _Reply:
        own = {origin(url)}  # So that no redirect takes the key or the query elsewhere.
        reply = await fetch(
            str(url), max_bytes=MAX_REPLY_BYTES, timeout_s=SEARCH_TIMEOUT_S, headers=headers, only=own, trusted=own
        )
        return _Reply.model_validate_json(reply.content)

    try:
        try:
            return await once()
        except NotFetched as error:
            if error.status != HTTPStatus.TOO_MANY_REQUESTS:
                raise
        await asyncio.sleep(RATE_WAIT_S)
        return await once()
    except NotFetched as error:
        fix = fixes.get(error.status, f"Check {setting}")
        raise _failure(f"{name} could not be searched: {error}. {fix}.") from error
    except ValidationError as error:
        raise _failure(f"What {name} sent is not a list of search results. Check {setting}.") from error


def _failure(message: str) -> ServiceError:
    return ServiceError(message, public="Web search failed. The operator's log has the cause.")


def _plain(text: str | None) -> str:
    return " ".join(html.unescape((text or "")[:MAX_SNIPPET_CHARS]).split())
