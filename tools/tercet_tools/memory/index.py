"""The notes in Qdrant. Every call blocks, and all belong on one thread: local mode has no locks."""

import json
import re
import time
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from urllib.parse import urlsplit

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException
from qdrant_client.hybrid.fusion import distribution_based_score_fusion

from tercet_tools.errors import ServiceError
from tercet_tools.memory.embedder import Embedder
from tercet_tools.memory.local_mode import one_of, speed_up_filters
from tercet_tools.memory.passages import Passage, slots, sparse_query, unit
from tercet_tools.memory.queries import Query, Scope
from tercet_tools.memory.rows import Stored
from tercet_tools.memory.shelf import Shelf

SERVER_TIMEOUT_S = 10
REST_S = 60  # After a time-out. All searches share one thread, so each would wait for all the others' time-outs.
UPSERT_POINTS = 128
KINDS_QUERIED_APART = 2
HNSW_LINKS = 16
PREFIX = "tercet-"
DENSE, SPARSE = "meaning", "keywords"
FUSION_WEIGHTS = {SPARSE: 1.0, DENSE: 0.5}


class Index:
    def __init__(self, client: QdrantClient, *, shared: bool) -> None:
        """A shared Qdrant has one collection for all servers. Local mode scans every point, so each gets its own."""
        self._client = client
        self._shared = shared
        self._shelves: dict[str, Shelf] = {}
        self._resting_until = 0.0

    def open(self, server: str, embedder: Embedder | None) -> int:
        """Makes room for a server's notes, and returns the revision that they have reached."""
        name = embedder.name if embedder else None
        shelf = self._shelves.get(server)
        with self._answering():
            if not shelf or shelf.embedder != name or self._is_lost(server, shelf):
                self.unload(server)
                shelf = Shelf(_shared_collection(name) if self._shared else uuid.uuid4().hex, name)
                self._create(shelf.collection, embedder)
                self._shelves[server] = shelf
        return self._shelf(server).revision

    def apply(self, server: str, changes: Sequence[Stored]) -> None:
        """Removes what is forgotten from Qdrant. The rest waits for `send`."""
        shelf = self._shelf(server)
        if gone := [_point_id(server, stored.note.id) for stored in changes if stored.forgotten]:
            with self._answering():
                for collection in self._all_collections() if self._shared else [shelf.collection]:
                    self._client.delete(collection, models.PointIdsList(points=[*gone]))
        for stored in changes:
            shelf.apply(stored)

    def send(self, server: str) -> bool:
        """Gives Qdrant one batch, so that other servers get a turn in between. False once there is none."""
        shelf = self._shelf(server)
        if batch := shelf.unsent(UPSERT_POINTS):
            with self._answering():
                self._client.upsert(shelf.collection, list(_points(server, batch)))
            shelf.mark_sent(batch)
        return bool(batch)

    def stored(self, server: str) -> list[Stored]:
        return list(self._shelf(server).notes.values())

    def query(self, query: Query, vector: bytes | None, *, depth: int, by_kind: bool) -> list[tuple[Stored, float]]:
        """The best `depth` notes by keywords and by meaning, in all or of each kind, with their fused scores."""
        shelf = self._shelf(query.place.server)
        scopes = list(filter(query.allows, shelf.scopes))
        groups = _by_kind(scopes, shelf) if by_kind else [scopes]
        filters = [
            (self._filter(query.place.server, group), depth * (len({scope.kind for scope in group}) if by_kind else 1))
            for group in groups
            if group
        ]
        ways: dict[str, models.VectorInput] = {SPARSE: sparse_query(query.text)}
        if vector:
            ways[DENSE] = unit(vector).tolist()
        points = self._fused(shelf.collection, ways, filters) if filters else []
        hits = [(shelf.notes.get((point.payload or {})["note"]), point.score) for point in points]
        # Another process may have written a point that is newer or older than SQL was just now, and SQL decides.
        return [(stored, score) for stored, score in hits if stored and query.allows(Scope.of(stored.note))]

    def clear(self, server: str) -> None:
        """Starts afresh: unlike `unload`, this also removes the server's points from a shared Qdrant."""
        with self._answering():
            self._client.delete(self._shelf(server).collection, models.Filter(must=[_of_server(server)]))
        self.unload(server)

    def unload(self, server: str) -> None:
        if (shelf := self._shelves.pop(server, None)) and not self._shared:
            self._client.delete_collection(shelf.collection)

    def unload_idle(self, idle_s: float) -> None:
        for server, shelf in list(self._shelves.items()):
            if time.monotonic() - shelf.used >= idle_s:
                self.unload(server)

    def check(self) -> None:
        with self._answering():
            self._client.get_collections()

    def close(self) -> None:
        self._client.close()

    def _is_lost(self, server: str, shelf: Shelf) -> bool:
        """After a Qdrant server has lost its data, a search for another tenant makes the collection again, empty."""
        if not self._client.collection_exists(shelf.collection):
            return True
        if not (self._shared and shelf.notes):
            return False
        own = models.Filter(must=[_of_server(server)])
        return not self._client.scroll(shelf.collection, own, limit=1, with_payload=False)[0]

    def _all_collections(self) -> list[str]:
        """Each embedder has one, and so have keywords alone, which serve while an embedder is downloading."""
        return [each.name for each in self._client.get_collections().collections if each.name.startswith(PREFIX)]

    def _fused(
        self, collection: str, ways: dict[str, models.VectorInput], filters: Sequence[tuple[models.Filter, int]]
    ) -> list[models.ScoredPoint]:
        requests = [
            models.QueryRequest(query=vector, using=way, filter=allowed, limit=depth, with_payload=True)
            for way, vector in ways.items()
            for allowed, depth in filters
        ]
        with self._answering():
            responses = self._client.query_batch_points(collection, requests)
        # Fused here, and once, so that the best of a kind with nothing to say does not score as high as any other.
        found: dict[str, list[models.ScoredPoint]] = {way: [] for way in ways}
        for request, response in zip(requests, responses, strict=True):
            found[str(request.using)] += response.points
        weights = [FUSION_WEIGHTS[way] for way in found]
        return distribution_based_score_fusion(list(found.values()), sum(map(len, found.values())), weights)

    def _filter(self, server: str, scopes: Iterable[Scope]) -> models.Filter:
        readable = one_of("scope", [_label(server, scope) for scope in scopes])
        # The labels name the server already. Naming the tenant too lets a Qdrant server use its partition.
        return models.Filter(must=[_of_server(server), readable]) if self._shared else readable

    def _shelf(self, server: str) -> Shelf:
        shelf = self._shelves[server]
        shelf.used = time.monotonic()
        return shelf

    def _create(self, collection: str, embedder: Embedder | None) -> None:
        if not self._client.collection_exists(collection):
            try:
                self._create_collection(collection, embedder)
            except ApiException:
                if not self._client.collection_exists(collection):  # Else another process was quicker.
                    raise
        if self._shared:
            for key in ("server", "scope"):
                schema = models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=key == "server")
                self._client.create_payload_index(collection, key, schema)
        else:
            speed_up_filters(self._client, collection)

    def _create_collection(self, collection: str, embedder: Embedder | None) -> None:
        dense = {}
        if embedder:
            # Vectors are of unit length already, and for cosine local mode would scale them all again in each query.
            dense[DENSE] = models.VectorParams(size=embedder.dimensions, distance=models.Distance.DOT)
        self._client.create_collection(
            collection,
            vectors_config=dense,
            sparse_vectors_config={SPARSE: models.SparseVectorParams(modifier=models.Modifier.IDF)},
            # No query spans servers, so each gets a graph and the collection as a whole gets none.
            hnsw_config=models.HnswConfigDiff(m=0, payload_m=HNSW_LINKS),
        )

    @contextmanager
    def _answering(self) -> Iterator[None]:
        if (started := time.monotonic()) < self._resting_until:
            raise _unusable(TimeoutError(f"it gave no answer within {SERVER_TIMEOUT_S} s"))
        try:
            yield
        except (ApiException, QdrantException, json.JSONDecodeError) as error:
            if time.monotonic() - started >= SERVER_TIMEOUT_S:
                self._resting_until = time.monotonic() + REST_S
            raise _unusable(error) from error


def connect(url: str | None, key: str | None = None) -> Index:
    if not url:
        return Index(QdrantClient(":memory:"), shared=False)
    try:
        client = QdrantClient(
            url=url,
            port=443 if urlsplit(url).scheme == "https" else 6333,  # For a URL with none. The client would take 6333.
            headers={"api-key": key} if key else None,  # As `api_key`, it would warn on every private network.
            timeout=SERVER_TIMEOUT_S,
            check_compatibility=False,
        )
        return Index(client, shared=True)
    except ValueError as error:
        raise _unusable(error) from error


def _by_kind(scopes: Sequence[Scope], shelf: Shelf) -> list[list[Scope]]:
    """Each query scans every point in local mode, so only the kinds that could crowd out others get their own."""
    sizes: Counter[str] = Counter()
    for scope in scopes:
        sizes[scope.kind] += len(shelf.scopes[scope])
    large = [kind for kind, _ in sizes.most_common(KINDS_QUERIED_APART)]
    rest = [scope for scope in scopes if scope.kind not in large]
    return [*([scope for scope in scopes if scope.kind == kind] for kind in large), rest]


def _unusable(error: Exception) -> ServiceError:
    fix = "Start it, correct TERCET_QDRANT_URL, or unset that to keep the index in this process."
    if getattr(error, "status_code", None) in (401, 403):
        fix = "Set TERCET_QDRANT_API_KEY to a key that may read, write and make collections."
    return ServiceError(
        f"The Qdrant server could not be used: {' '.join(str(error).split())}. {fix}",
        public="The team's memory is not available at the moment.",
    )


def _shared_collection(embedder: str | None) -> str:
    return PREFIX + re.sub(r"\W+", "-", embedder or "keywords").lower()


def _of_server(server: str) -> models.FieldCondition:
    return models.FieldCondition(key="server", match=models.MatchValue(value=server))


def _label(server: str, scope: Scope) -> str:
    """One value for all that a query filters on, so that a filter is a list of what is allowed and nothing else."""
    return json.dumps([server, sorted(scope.audiences), scope.kind, scope.member])


def _point_id(server: str, note: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{server}\n{note}"))


def _points(server: str, batch: Iterable[Passage]) -> Iterator[models.PointStruct]:
    slots_of = cache(slots)  # Each note is part of several passages.
    for passage in batch:
        note = passage.own.note
        vectors: dict[str, models.Vector] = {SPARSE: passage.sparse(slots_of)}
        if passage.own.vector:
            vectors[DENSE] = passage.dense()
        payload = {"server": server, "scope": _label(server, Scope.of(note)), "note": note.id}
        yield models.PointStruct(id=_point_id(server, note.id), vector=vectors, payload=payload)
