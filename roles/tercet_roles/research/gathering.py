"""Collects the sources for one query: the person's files and links, the server's memory, and the web."""

import asyncio
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from tercet_roles.acts.using import equip
from tercet_roles.handoffs.research import Inquiry
from tercet_roles.research.sources import Source
from tercet_roles.turn import Turn
from tercet_tools.errors import ServiceError
from tercet_tools.memory.notes import Note
from tercet_tools.models.loop import Loop
from tercet_tools.toolbox.tool import Used
from tercet_tools.web.links import find_links
from tercet_tools.web.pages import Page
from tercet_tools.web.searching import Hit
from tercet_tools.web.tools import CUT, hits_in, pages_in

MAX_PAGES = {"quick": 2, "normal": 3, "deep": 4}  # For one query.
MAX_LINKS = 3
MAX_NOTES = 4
QUOTED_KINDS = ("fact", "document")  # What people have written. What a model noted of earlier jobs is no source.
MAX_FILE_CHARS = 1_000_000  # Of all files together.
WEB_OFF = "Web search is off, so the team could look only in attached files and in memory."


@dataclass
class Gathered:
    turn: Turn
    loop: Loop
    refused: bool
    pages: dict[str, Source] = field(default_factory=dict)  # By the address that was asked for.
    fetched: list[tuple[str, ...]] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)

    def untried(self, links: Iterable[str | None]) -> list[str]:
        return [link for link in links if link and not any(link in each for each in self.fetched)]

    async def search(self, query: str) -> None:
        if used := await self._call("web_search", {"query": query}):
            if used.worked:
                self.hits = hits_in(used.result)
            else:
                await self.turn.notice(used.result.removeprefix("Error: "))

    async def read(self, links: Sequence[str], *, are_named: bool = False) -> None:
        """The person hears why a link that they named was not read. Other pages are only among the calls."""
        if not links or not (used := await self._call("read_page", {"url": " ".join(links)})):
            return
        self.fetched.append(tuple(links))
        for link, page in zip(links, pages_in(used.result), strict=False):
            if isinstance(page, Page):
                self.pages[link] = Source(page.title, page.text, url=page.url)
            if are_named and (isinstance(page, str) or page.text.endswith(CUT)):
                await self.turn.notice(page if isinstance(page, str) else f"Only the start of {link} was read.")

    async def _call(self, tool: str, arguments: dict[str, str]) -> Used | None:
        """The step is named for its arguments and not for the turn, so a later turn gets it from the journal."""
        if not self.loop.has(tool):
            return None
        journal = replace(self.turn.job.journal, path="/web")
        name = hashlib.sha256(str(arguments).encode()).hexdigest()[:16]
        used = await self.loop.call(journal, name, tool, arguments)
        self.refused |= used.declined
        return None if used.declined else used


async def gather(turn: Turn, inquiry: Inquiry, query: str, question: str) -> Gathered:
    """All pages read so far are among the sources. `query` may be the address of a search result."""
    found = Gathered(turn, await equip(turn), inquiry.refused)
    brief, most = turn.brief, MAX_PAGES[turn.job.request.effort]
    for earlier in inquiry.fetched:
        await found.read(earlier)
    if not found.loop.has("web_search"):
        await turn.notice(WEB_OFF)
    if not found.refused:
        said = "\n".join([brief.text, brief.request.quoted, *reversed(brief.asked_earlier)])
        await found.read(found.untried((await asyncio.to_thread(find_links, said))[:MAX_LINKS]), are_named=True)
    if not found.refused and query in inquiry.offered:
        await found.read(found.untried([query]))
    elif not found.refused:
        await found.search(query)
        links = [hit.url for hit in found.hits]
        await found.read(found.untried(links[:most]))
        if not found.refused and found.pages.keys().isdisjoint(links):
            await found.read(found.untried(links)[:most])
    # Once a note has been read, every search needs a press. So memory waits for the last of the planned ones.
    if found.loop.has("memory") and not (found.hits and inquiry.open[1:]):
        about = f"{query}\n{question}"
        found.notes = await turn.job.journal.step("notes", list[Note], lambda: _recall(turn, about))
    remembered = [Source(each.title or _title(each), each.text, note=each.id) for each in found.notes]
    found.sources = list(dict.fromkeys([*await _files(turn), *remembered, *found.pages.values()]))
    return found


async def _recall(turn: Turn, query: str) -> list[Note]:
    request = turn.job.request
    try:
        return await turn.job.tools.memory.recall(
            request.place, query, limit=MAX_NOTES, kinds=QUOTED_KINDS, member=request.author
        )
    except ServiceError:
        await turn.notice("Memory could not be searched.")
        return []


async def _files(turn: Turn) -> list[Source]:
    brief, room = turn.brief, MAX_FILE_CHARS
    sources = []
    for name, text in sorted(brief.files.items(), key=lambda each: len(each[1])):
        sources.append(Source(name, text[: max(room, 0)]))
        room -= len(text)
    if room < 0:
        await turn.notice(f"Only {MAX_FILE_CHARS:,} characters of your files were searched, the shortest files first.")
    return [source for source in sources if source.text.strip()]


def _title(note: Note) -> str:
    return f"A member's note of {note.created:%Y-%m-%d}"
