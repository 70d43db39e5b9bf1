"""Search and page reading, as tools of the registry."""

import asyncio
import logging

from pydantic import BaseModel, Field, TypeAdapter

from tercet_tools.errors import ServiceError
from tercet_tools.toolbox.tool import Maker, Tool
from tercet_tools.web.fetching import MAX_URL_CHARS, NotFetched
from tercet_tools.web.pages import read_page
from tercet_tools.web.searching import Hit, WebSearch

log = logging.getLogger(__name__)

THE_WEB = "the web"
MAX_EXTRACTORS = 2
HITS = TypeAdapter(list[Hit])


class _Search(BaseModel):
    query: str = Field(description="A few words, as typed into a search engine")


class _Read(BaseModel):
    url: str = Field(max_length=MAX_URL_CHARS, description="The whole address, with https://")


def web_tools(web: WebSearch) -> dict[str, Maker]:
    """None while web search is off."""
    extractors = asyncio.Semaphore(MAX_EXTRACTORS)

    async def search(arguments: _Search) -> str:
        try:
            return HITS.dump_json(await web.search(arguments.query)).decode()
        except ServiceError as error:
            log.warning("%s", error)
            raise

    async def read(arguments: _Read) -> str:
        try:
            return str(await read_page(arguments.url, extractors))
        except NotFetched as error:
            raise ServiceError(f"The page was not read: {error}.") from error

    finds, reads = "Searches the web. Gives titles, addresses and snippets.", "Gives the text of a web page or a PDF."
    makers: dict[str, Maker] = {
        "web_search": lambda _: Tool("web_search", finds, _Search, search, has_effect=True, sends_to=THE_WEB),
        "read_page": lambda _: Tool("read_page", reads, _Read, read, has_effect=True, sends_to=THE_WEB),
    }
    return makers if web.is_on else {}
