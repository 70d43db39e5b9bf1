"""Long-term memory: what a server's jobs and members have noted, found again only where it may be read."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tercet_tools.errors import InputError, ServiceError
from tercet_tools.imports import load
from tercet_tools.keys import masked
from tercet_tools.memory.embedder import Embedder, Loading
from tercet_tools.memory.notes import DEFAULT_EMBEDDER, Found, Note, check_note
from tercet_tools.memory.queries import ANY_KIND, Query
from tercet_tools.memory.rows import Rows
from tercet_tools.place import Place
from tercet_tools.store.database import Database

if TYPE_CHECKING:
    from tercet_tools.memory.searcher import Searcher


log = logging.getLogger(__name__)

MAX_QUERY_CHARS = 4_000  # The rest of a longer request is not searched for.


class Memory:
    """Writing needs only SQL. Qdrant and the embedder take seconds to load, so they wait for the first search."""

    def __init__(
        self,
        database: Database,
        *,
        cache: Path,
        embedder: str | None = DEFAULT_EMBEDDER,
        qdrant_url: str | None = None,
        qdrant_key: str | None = None,
        clear_copies: Callable[[str], Awaitable[None]] | None = None,
    ) -> None:
        """`clear_copies` is called with the server whenever notes have been forgotten there."""
        self._clear_copies = clear_copies
        self._rows = Rows(database)
        self._redact = database.redact
        self._cache = cache / "embedders"
        self._embedder_name = embedder if embedder and embedder.lower() != "none" else None
        self._qdrant_url, self._qdrant_key = qdrant_url, qdrant_key
        self._starting = asyncio.Lock()
        self._searcher: Searcher | None = None
        self._loading: Loading | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if searcher := self._searcher:
            self._searcher = None
            await searcher.close()

    async def warm(self) -> str:
        """Loads everything now, however long a download takes, and says what is in use."""
        await (await self._start()).check()
        where = "on a Qdrant server" if self._qdrant_url else "in Qdrant's local mode"
        if not self._loading:
            return f"Notes are searched by keywords only, {where}."
        if await self._loading.finished():
            return f"Notes are searched by keywords and by meaning ({self._embedder_name}), {where}."
        return f"Notes are searched by keywords only, {where}. {self._loading.problem}"

    async def embedder(self) -> Embedder | None:
        """For all that search by meaning, so that one model is loaded. None while it is off or not yet there."""
        return await loading.soon() if (loading := self._load_embedder()) else None

    async def add(self, server: str, notes: Sequence[Note], *, replacing: Collection[str] = ()) -> list[Note]:
        """Returns the notes as they were kept, or raises InputError and keeps none.

        A note replaces any other with its id, and takes on its parents' audiences. One whose parent is gone is left
        out, since a job may have recalled that parent before it was forgotten. If any note is kept, the same
        transaction first forgets those in `replacing`.
        """
        fit = await asyncio.to_thread(self._fit_to_keep, notes)
        kept = await self._rows.write(server, lambda rows: rows.put(fit, replacing=replacing, keep_orphans=False))
        if replacing:
            await self._clear_traces(server)
        return kept

    async def restore(self, server: str, notes: Sequence[Note]) -> None:
        """Like `add`, for an import: a note is kept even if its parents are gone."""
        fit = await asyncio.to_thread(self._fit_to_keep, notes)
        await self._rows.write(server, lambda rows: rows.put(fit, replacing=(), keep_orphans=True))

    async def search(
        self, place: Place, text: str, *, limit: int = 10, kinds: Collection[str] = (), member: str = ""
    ) -> list[Found]:
        """The closest notes that may be read at `place`, best first, however far off they are."""
        if not await self._worth_searching(place, text, limit):
            return []
        return await (await self._start()).search(_query(place, text, member, kinds), await self.embedder(), limit)

    async def recall(
        self, place: Place, text: str, *, limit: int = 3, kinds: Collection[str] = (), member: str = ""
    ) -> list[Note]:
        """Like `search`, but only notes that are related to `text`."""
        if not await self._worth_searching(place, text, limit):
            return []
        searcher = await self._start()
        return await searcher.recall(_query(place, text, member, kinds), await self.embedder(), {ANY_KIND: limit})

    async def recall_kinds(self, place: Place, text: str, limits: Mapping[str, int], *, member: str = "") -> list[Note]:
        """Like `recall`, with a limit for each kind, so that many notes of one cannot crowd out another's."""
        limits = {kind: limit for kind, limit in limits.items() if limit > 0 and kind != ANY_KIND}
        if not await self._worth_searching(place, text, sum(limits.values())):
            return []
        searcher = await self._start()
        return await searcher.recall(_query(place, text, member, limits), await self.embedder(), limits)

    async def get(self, server: str, id: str) -> Note | None:
        """Of any audience: ask `is_readable` before showing it."""
        return await self._rows.get(server, _storable(id))

    async def readable(
        self, place: Place, *, kinds: Collection[str] = (), author: str | None = None, limit: int | None = None
    ) -> list[Note]:
        """The notes that may be read at `place`, newest first. Every member's preferences are among them."""
        return await self._rows.readable(place, kinds, author, None if limit is None else max(limit, 0))

    async def notes(self, server: str) -> list[Note]:
        """The notes of every audience, oldest first."""
        latest = {stored.note.id: stored async for page in self._rows.changes(server) for stored in page}
        kept = (stored.note for stored in latest.values() if not stored.forgotten)
        return sorted(kept, key=lambda note: note.created)

    async def reweigh(self, server: str, id: str, importance: float) -> None:
        if not 0 <= importance <= 1:
            raise InputError(f"A note's importance must be from 0 to 1, and {importance} is not.")
        await self._rows.write(server, lambda rows: rows.reweigh(_storable(id), importance))

    async def forget(self, server: str, id: str) -> int:
        """Forgets a note and all that was derived from it, and counts them. No later search finds them, anywhere."""
        return len(await self.forget_all(server, [_storable(id)]))

    async def forget_all(self, server: str, ids: Collection[str]) -> list[str]:
        """Like `forget`, and returns the ids of all that went."""
        if forgotten := await self._rows.write(server, lambda rows: rows.forget(ids)):
            await self._clear_traces(server)
        return forgotten

    async def family(self, server: str, ids: Collection[str]) -> set[str]:
        """The ids of all that forgetting these would take."""
        return await self._rows.write(server, lambda rows: rows.family(ids))

    async def forget_messages(self, server: str, message_ids: Collection[str]) -> int:
        """Like `forget`, for the notes that came from these messages."""
        if not await self._rows.any_from(server, message_ids):  # Nearly always, and then no write lock is taken.
            return 0
        forgotten = await self._rows.write(server, lambda rows: rows.forget(rows.linked_to("messages", message_ids)))
        await self._clear_traces(server)
        return len(forgotten)

    async def reindex(self, server: str) -> int:
        """Rebuilds a server's index from SQL, embedding what needs it, and returns the number of notes."""
        searcher = await self._start()
        return await searcher.rebuild(server, await self._loading.finished() if self._loading else None)

    def clean(self, text: str) -> str:
        """A text as it would be stored."""
        return self._redact(masked(_storable(text)))

    def _fit_to_keep(self, notes: Sequence[Note]) -> list[Note]:
        kept = {}
        for note in notes:
            fields = ((name, getattr(note, name)) for name in ("text", "source", "title"))
            changed = {name: cleaned for name, text in fields if (cleaned := self.clean(text)) != text}
            if note.data:  # A skill's code is the team's own, and must stay as it was checked.
                changed["data"] = self._redact(_storable(note.data))
            kept[note.id] = note.model_copy(update=changed) if changed else note
            check_note(kept[note.id])
        return list(kept.values())

    async def _clear_traces(self, server: str) -> None:
        if self._clear_copies:
            await self._clear_copies(server)
        if self._qdrant_url:  # That index outlives this process, and no search may ever follow.
            try:
                await (await self._start()).refresh(server, await self.embedder())
            except ServiceError as error:
                log.warning("The note is forgotten, but its vectors stay in Qdrant until the next search. %s", error)

    async def _worth_searching(self, place: Place, text: str, limit: int) -> bool:
        return limit > 0 and bool(text.strip()) and await self._rows.any_readable(place)

    def _load_embedder(self) -> Loading | None:
        if self._embedder_name and not self._loading:
            self._loading = Loading(self._embedder_name, self._cache)
        return self._loading

    async def _start(self) -> "Searcher":
        async with self._starting:
            if not self._searcher:
                await load("tercet_tools.memory.searcher")
                from tercet_tools.memory.index import connect
                from tercet_tools.memory.searcher import Searcher

                self._searcher = Searcher(
                    self._rows, await asyncio.to_thread(connect, self._qdrant_url, self._qdrant_key)
                )
                self._load_embedder()
            return self._searcher


def _query(place: Place, text: str, member: str, kinds: Collection[str]) -> Query:
    return Query(place, _storable(text[:MAX_QUERY_CHARS]), member, frozenset(kinds))


def _storable(text: str) -> str:
    """PostgreSQL refuses NUL, and nothing can encode half a surrogate pair."""
    return text.replace("\0", "").encode(errors="replace").decode()
