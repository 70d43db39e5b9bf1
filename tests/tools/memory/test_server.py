"""Memory on a Qdrant server. None can be had here, so local mode stands in for it, and a mock for its door."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from qdrant_client import QdrantClient, models

from tercet_tools.errors import ServiceError
from tercet_tools.memory import index
from tercet_tools.memory.notes import Note
from tercet_tools.place import Place

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect")


@pytest.fixture
def qdrant(monkeypatch):
    client = QdrantClient(":memory:")
    monkeypatch.setattr(index, "connect", lambda *_: index.Index(client, shared=True))
    return client


async def test_every_server_gets_its_notes_back_after_qdrant_has_lost_its_data(memory, qdrant):
    async def recalled():
        return [len(await memory.recall(Place(server=server), "heron")) for server in "12"]

    for server in "12":
        await memory.add(server, [Note(text="heron")])
    assert await recalled() == [1, 1]
    qdrant.delete_collection("tercet-keywords")
    assert await recalled() == [1, 1]


async def test_forgetting_reaches_the_collection_of_an_earlier_embedder(memory, qdrant):
    await memory.add("1", [Note(id="a", text="heron"), Note(text="mill")])
    await memory.recall(Place(server="1"), "heron")
    for name in ("tercet-earlier", "another-programs"):
        qdrant.create_collection(name, vectors_config={})
        points = qdrant.scroll("tercet-keywords")[0]
        qdrant.upsert(name, [models.PointStruct(id=point.id, vector={}) for point in points])
    await memory.forget("1", "a")
    await memory.recall(Place(server="1"), "heron")
    assert [qdrant.count(name).count for name in ("tercet-keywords", "tercet-earlier", "another-programs")] == [1, 1, 2]


async def test_the_key_is_sent_and_a_refusal_or_a_web_page_names_the_setting():
    async def collections(http):
        if http.match_info["prefix"] == "page":
            return web.Response(text="<html>Sign in</html>")
        if http.headers.get("api-key") != "right":
            return web.Response(status=401, text="Must provide an API key or an Authorization bearer token")
        return web.json_response({"result": {"collections": []}, "status": "ok", "time": 0})

    def check(path, key):
        opened = index.connect(str(server.make_url(path)), key)
        try:
            opened.check()
        finally:
            opened.close()

    app = web.Application()
    app.router.add_get("/{prefix}/collections", collections)
    async with TestServer(app) as server:
        await asyncio.to_thread(check, "/qdrant", "right")
        for path, setting in {"/qdrant": "TERCET_QDRANT_API_KEY", "/page": "TERCET_QDRANT_URL"}.items():
            with pytest.raises(ServiceError, match=setting):
                await asyncio.to_thread(check, path, None)


def test_an_https_url_with_no_port_means_443(monkeypatch):
    monkeypatch.setattr(index, "Index", lambda client, **_: client.http.client.host)
    urls = ["https://qdrant.example", "https://qdrant.example:6333", "http://qdrant.example"]
    assert [index.connect(url).rpartition(":")[2] for url in urls] == ["443", "6333", "6333"]
