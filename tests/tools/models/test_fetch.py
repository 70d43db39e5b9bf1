"""Downloads, from a hub of our own on loopback."""

import asyncio
import hashlib
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tercet_tools.models.embedded import host, room
from tercet_tools.models.embedded.children import Child
from tercet_tools.models.embedded.choices import Choice, choices_for
from tercet_tools.models.embedded.orders import FetchOrder
from tercet_tools.models.faults import ModelError
from tests.rigs.model import Hold

WEIGHTS = b"not really weights" * 120_000
COMMIT = "a" * 40
GOOD = Choice(repo="org/good", file="m-Q4_K_M.gguf", default=True)
PETABYTE = 10**15


@pytest.fixture
async def hub(stack, monkeypatch, tmp_path):
    hub = SimpleNamespace(downloads=[], hold=None, size=len(WEIGHTS))

    async def file(request):
        if (repo := request.match_info["repo"]).isdigit():
            return web.Response(status=int(repo))
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(WEIGHTS).hexdigest()}
        response = web.StreamResponse(headers=headers | {"Content-Length": str(hub.size)})
        await response.prepare(request)
        if request.method == "GET":
            hub.downloads.append(request.match_info["name"])
            await response.write(WEIGHTS[:1000])
            if hub.hold:
                await hub.hold.wait()
            await response.write(WEIGHTS[1000:])
        return response

    async def tree(_):
        names = ("README.md", "m-Q8_0.gguf", "m-Q4_K_M.gguf")
        return web.json_response([{"type": "file", "path": name, "size": 1, "oid": COMMIT} for name in names])

    app = web.Application()
    app.add_routes([web.get("/org/{repo}/resolve/main/{name}", file), web.get("/api/models/org/good/tree/main", tree)])
    monkeypatch.setenv("HF_ENDPOINT", str((await stack.enter_async_context(TestServer(app))).make_url("")))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hf/hub"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    return hub


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "models").mkdir()
    return tmp_path / "models"


@pytest.fixture
def fetch(hub, folder):
    async def fetch(*choices):
        child = await Child.start("fetch", FetchOrder(choices=choices, folder=folder, cache_tokens=1))
        try:
            await child.result()
        finally:
            await child.stop()

    return fetch


async def test_a_refused_choice_gives_way_to_the_next_and_says_so(fetch, folder, caplog):
    await fetch(*(Choice(repo=f"org/{status}", file="m.gguf") for status in (401, 403, 404)), GOOD)
    assert GOOD.path(folder).read_bytes() == WEIGHTS
    for words in ("(HTTP 401). Taking org/403", "Taking org/good", "only handles small functions", "org/good (2 MB)"):
        assert words in caplog.text


@pytest.mark.parametrize(("status", "fix"), [(403, "HF_TOKEN"), (400, "Check the network")])
async def test_a_model_that_cannot_be_had_points_elsewhere(hub, open_model, status, fix):
    with pytest.raises(ModelError, match=f"{fix}.*Ollama"):
        await open_model(name=f"org/{status}/m.gguf")


@pytest.mark.parametrize(("gguf_bytes", "lack"), [(PETABYTE, "memory"), (1, "disk")])
async def test_too_little_room_is_said_before_the_download(hub, fetch, gguf_bytes, lack):
    hub.size = PETABYTE
    with pytest.raises(ModelError, match=f"of {lack}.*TERCET_API_KEY.*Ollama"):
        await fetch(GOOD.model_copy(update={"gguf_bytes": gguf_bytes}))
    assert hub.downloads == []


def test_a_containers_limit_counts_as_the_free_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(room, "CGROUP", tmp_path)
    (tmp_path / "memory.max").write_text("5000\n")
    (tmp_path / "memory.stat").write_text("anon 1000\nfile 3000\n")
    assert room.free_memory_bytes() == 4000


async def test_an_interrupted_download_leaves_nothing_broken_and_two_share_the_next(hub, fetch, folder):
    hub.hold = Hold()
    first = asyncio.create_task(fetch(GOOD))
    await hub.hold.arrived.wait()
    first.cancel()
    await asyncio.wait([first])
    assert not GOOD.path(folder).exists()
    hub.hold.release()
    await asyncio.gather(fetch(GOOD), fetch(GOOD))
    assert [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size] == [GOOD.path(folder)]
    assert len(hub.downloads) == 2


async def test_a_file_in_the_users_hub_cache_is_used_and_left_there(hub, fetch, folder, tmp_path):
    repo = tmp_path / "hf/hub/models--org--good"
    theirs = repo / "snapshots" / COMMIT / GOOD.file
    for path, content in ((theirs, "theirs"), (repo / "refs/main", COMMIT)):
        path.parent.mkdir(parents=True)
        path.write_text(content)
    await fetch(GOOD)
    assert (GOOD.path(folder).read_text(), theirs.read_text(), hub.downloads) == ("theirs", "theirs", [])


async def test_a_repository_stands_for_its_usual_quantization(hub, fetch):
    await fetch(*choices_for("org/good"))
    assert hub.downloads == ["m-Q4_K_M.gguf"]


@pytest.mark.parametrize("name", ["missing.gguf", "models/missing.gguf", "/no/such/m.gguf", "org/good/../../m.gguf"])
async def test_a_missing_file_is_not_looked_for_on_the_hub(hub, open_model, name):
    with pytest.raises(ModelError, match="no model file"):
        await open_model(name=name)


async def test_a_damaged_file_is_named(open_model, tmp_path):
    (tmp_path / "m.gguf").write_bytes(WEIGHTS)
    with pytest.raises(ModelError, match=r"could not load .*m\.gguf"):
        await open_model(name=str(tmp_path / "m.gguf"))


async def test_a_missing_system_library_is_not_blamed_on_the_file(open_model, tmp_path, monkeypatch):
    (tmp_path / "m.gguf").write_bytes(WEIGHTS)
    (tmp_path / "xllamacpp.py").write_text("raise ImportError('libgomp.so.1: cannot open shared object file')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(ModelError, match="apt install libgomp1"):
        await open_model(name=str(tmp_path / "m.gguf"))


async def test_a_missing_extra_gives_the_command_that_adds_it(open_model, monkeypatch):
    monkeypatch.setattr(host, "EXTRA_MODULES", ("no_such_module",))
    with pytest.raises(ModelError, match="deploy/setup embedded"):
        await open_model()
