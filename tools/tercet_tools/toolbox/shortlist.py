"""Of many tools, finds the few that bear on a request: in Qdrant, by keywords and by meaning."""

import asyncio
import threading
import uuid
from collections.abc import Sequence

from qdrant_client import QdrantClient, models

from tercet_tools.memory.embedder import Embedder
from tercet_tools.memory.index import DENSE, SPARSE
from tercet_tools.memory.keywords import words
from tercet_tools.memory.passages import sparse_query, unit
from tercet_tools.toolbox.services import Listed

MAX_QUERY_CHARS = 2000
DEPTH = 4  # Each way of searching offers this many times what is wanted.


class Shortlist:
    """Always in this process: what it holds comes from the services, and is the same for every server."""

    def __init__(self) -> None:
        self._client = QdrantClient(":memory:")
        self._held: dict[str, set[str]] = {}  # The points in each collection. The embedder may arrive late.
        self._filling = asyncio.Lock()
        self._busy = threading.Lock()  # Local mode has no locks, and a thread outlives a job that is stopped.

    async def best(self, tools: Sequence[Listed], text: str, embedder: Embedder | None, limit: int) -> list[Listed]:
        collection, text = DENSE if embedder else SPARSE, text[:MAX_QUERY_CHARS]
        by_id = await asyncio.to_thread(lambda: {str(uuid.uuid5(uuid.NAMESPACE_URL, _text(t))): t for t in tools})
        async with self._filling:
            if new := {key: _text(tool) for key, tool in by_id.items() if key not in self._held.get(collection, ())}:
                vectors = await embedder.embed(list(new.values())) if embedder else []
                await asyncio.to_thread(self._add, collection, new, vectors, embedder)
        vectors = await embedder.embed([text]) if embedder else []
        found = await asyncio.to_thread(self._query, collection, _vectors(text, vectors), list(by_id), limit)
        return [by_id[key] for key in found]

    def _add(self, collection: str, texts: dict[str, str], vectors: list[bytes], embedder: Embedder | None) -> None:
        points = [
            models.PointStruct(id=key, vector=dict(_vectors(text, vectors[at : at + 1])))
            for at, (key, text) in enumerate(texts.items())
        ]
        with self._busy:
            if collection not in self._held:
                size = embedder.dimensions if embedder else 1
                dense = {DENSE: models.VectorParams(size=size, distance=models.Distance.DOT)}
                sparse = {SPARSE: models.SparseVectorParams(modifier=models.Modifier.IDF)}
                self._client.create_collection(collection, dense, sparse)
            self._client.upsert(collection, points)
            self._held.setdefault(collection, set()).update(texts)

    def _query(
        self, collection: str, vectors: dict[str, models.SparseVector | list[float]], among: list[str], limit: int
    ) -> list[str]:
        granted = models.Filter(must=[models.HasIdCondition(has_id=[*among])])
        ways = [
            models.Prefetch(query=vector, using=way, filter=granted, limit=DEPTH * limit)
            for way, vector in vectors.items()
        ]
        fusion = models.FusionQuery(fusion=models.Fusion.DBSF)
        with self._busy:
            return [
                str(each.id)
                for each in self._client.query_points(collection, fusion, prefetch=ways, limit=limit).points
            ]


def _text(tool: Listed) -> str:
    return f"{tool.name}: {' '.join(words(tool.own_name))}. {tool.description}"


def _vectors(text: str, dense: Sequence[bytes]) -> dict[str, models.SparseVector | list[float]]:
    return {SPARSE: sparse_query(text), **({DENSE: unit(dense[0]).tolist()} if dense else {})}
