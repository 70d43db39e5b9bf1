"""Search and page reading, as tools of the registry."""

import asyncio
import logging
from collections.abc import Sequence

from pydantic import BaseModel, Field

from tercet_tools.errors import ServiceError
from tercet_tools.toolbox.tool import Maker, Tool
from tercet_tools.web.fetching import MAX_URL_CHARS, NotFetched
from tercet_tools.web.pages import Page, read_page
from tercet_tools.web.searching import Hit, WebSearch

log = logging.getLogger(__name__)

THE_WEB = "the web"
MAX_EXTRACTORS = 2
MAX_PAGES = 5
MAX_TEXT_CHARS = 180_000  # Of the pages of one call together.
CUT = "[The rest of this page was left out.]"

_BETWEEN = "\n\f\n"


class _Search(BaseModel):
    query: str = Field(description="A few words, as typed into a search engine")


class _Read(BaseModel):
    url: str = Field(
        pattern=rf"^\s*\S+(\s+\S+){{0,{MAX_PAGES - 1}}}\s*$",
        max_length=MAX_PAGES * MAX_URL_CHARS,
        description=f"The whole address, with https://. Or up to {MAX_PAGES}, with spaces between",
    )


def web_tools(web: WebSearch) -> dict[str, Maker]:
    """None while web search is off."""
    extractors = asyncio.Semaphore(MAX_EXTRACTORS)

    async def search(arguments: _Search) -> str:
        try:
            hits = await web.search(arguments.query)
        except ServiceError as error:
            log.warning("%s", error)
            raise
        listed = (f"{hit.title}\n{hit.url}\n{hit.snippet}" for hit in hits)
        return "\n\n".join([f"{len(hits)} result{'s' * (len(hits) != 1)}", *listed])

    async def one(link: str) -> Page | str:
        try:
            return await read_page(link, extractors)
        except NotFetched as error:
            return f"{link} was not read: {error}."

    async def read(arguments: _Read) -> str:
        """Several at once need only one press."""
        pages = await asyncio.gather(*map(one, arguments.url.split()))
        if not any(isinstance(page, Page) for page in pages):
            raise ServiceError(_written(pages))
        return _written(pages)

    finds, reads = "Searches the web. Gives titles, addresses and snippets.", "Gives the text of a web page or a PDF."
    makers: dict[str, Maker] = {
        "web_search": lambda _: Tool("web_search", finds, _Search, search, has_effect=True, sends_to=THE_WEB),
        "read_page": lambda _: Tool("read_page", reads, _Read, read, has_effect=True, sends_to=THE_WEB),
    }
    return makers if web.is_on else {}


def hits_in(result: str) -> list[Hit]:
    """Those of a call of `web_search`."""
    lines = result.split("\n")
    return [Hit(title=lines[at], url=lines[at + 1], snippet=lines[at + 2]) for at in range(2, len(lines) - 2, 4)]


def pages_in(result: str) -> list[Page | str]:
    """For each address of a call of `read_page`: its page, or why there is none."""
    parts = (part.split("\n", 2) for part in result.split(_BETWEEN))
    return [Page(*lines) if len(lines) == 3 else lines[0].removeprefix("Error: ") for lines in parts]


def _written(pages: Sequence[Page | str]) -> str:
    """Short pages stay whole, and the long ones share what is left."""
    sizes = sorted(len(page.text) for page in pages if isinstance(page, Page))
    most = max(((MAX_TEXT_CHARS - sum(sizes[:at])) // (len(sizes) - at) for at in range(len(sizes))), default=0)

    def written(page: Page) -> str:
        return "\n".join([page.title, page.url, page.text[:most].replace("\f", "\n"), *[CUT] * (len(page.text) > most)])

    return _BETWEEN.join(page if isinstance(page, str) else written(page) for page in pages)
