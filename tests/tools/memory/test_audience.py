"""No note crosses an audience or a server, whether each server has its own collection or all share one."""

import random
from dataclasses import dataclass, field

import pytest
from qdrant_client import QdrantClient
from qdrant_client.local import payload_filters

from tercet_tools.memory import index, searcher
from tercet_tools.memory.notes import Note
from tercet_tools.place import WHOLE_SERVER, Place

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect")

SERVERS = ["1", "2", "dm-1"]
AUDIENCES = [WHOLE_SERVER, "10", "11", "12"]
KINDS = ["fact", "lesson", "preference"]
MEMBERS = ["ann", "bob"]
IDS = 12
STEPS = 150
HERE = Place(server="1")


@pytest.fixture(params=[False, True], ids=["own collections", "shared collection"])
def qdrant(request, monkeypatch):
    client = QdrantClient(":memory:")
    monkeypatch.setattr(index, "connect", lambda *_: index.Index(client, shared=request.param))
    return client


@dataclass
class Server:
    """What a server should hold, worked out apart from the code under test."""

    id: str
    notes: dict = field(default_factory=dict)
    sources: dict = field(default_factory=dict)  # For each note, every audience that fed it.
    private: set = field(default_factory=set)

    def add(self, note):
        if set(note.parents) <= self.notes.keys():
            self.sources[note.id] = {note.audience}.union(*(self.sources[parent] for parent in note.parents))
            self.notes[note.id] = note

    def forget(self, ids):
        gone = {self.notes.pop(id).id for id in ids if id in self.notes}
        children = [note.id for note in self.notes.values() if gone.intersection(note.parents)]
        return len(gone) + (self.forget(children) if children else 0)


def random_note(chance, server, canary):
    id, kind = str(chance.randrange(IDS)), chance.choice(KINDS)  # Ids repeat, within and across servers.
    others = sorted({*server.notes, str(chance.randrange(IDS))} - {id})
    return Note(
        id=id,
        text=f"heron {canary}",
        kind=kind,
        audience=chance.choice(AUDIENCES),
        member=chance.choice(MEMBERS) if kind == "preference" else "",
        parents=chance.sample(others, min(len(others), chance.choice([0, 0, 1, 2]))),
        messages=[str(chance.randrange(IDS))],
    )


async def take_a_random_step(memory, chance, server, canary):
    [step] = chance.choices(["add", "forget", "delete message", "change privacy", "reindex"], [14, 1, 1, 3, 1])
    target = str(chance.randrange(IDS))
    if step == "add":
        server.add(note := random_note(chance, server, canary))
        await memory.add(server.id, [note])
    elif step == "forget":
        assert await memory.forget(server.id, target) == server.forget([target])
    elif step == "delete message":
        ids = [note.id for note in server.notes.values() if target in note.messages]
        assert await memory.forget_messages(server.id, [target]) == server.forget(ids)
    elif step == "change privacy":
        server.private ^= {chance.choice(AUDIENCES[1:])}
    else:
        await memory.reindex(server.id)


async def check_a_random_place(memory, chance, server, canaries):
    here, member = chance.choice(AUDIENCES), chance.choice(["", *MEMBERS])
    place = Place(server=server.id, audience=here, wider=sorted(set(AUDIENCES) - server.private))
    readable = [note for id, note in server.notes.items() if not server.sources[id] & (server.private - {here})]
    assert {note.text for note in await memory.readable(place)} == {note.text for note in readable}
    texts = {note.text for note in readable if note.member in ("", member)}
    assert {found.note.text for found in await memory.search(place, "heron", limit=IDS, member=member)} == texts
    assert {note.text for note in await memory.recall(place, "heron", limit=IDS, member=member)} == texts
    by_kind = await memory.recall_kinds(place, "heron", dict.fromkeys(KINDS, IDS), member=member)
    assert {note.text for note in by_kind} == texts
    # A hit here would be a hidden, replaced or forgotten note showing through a neighbour.
    hidden = set(canaries) - {text.split()[-1] for text in texts}
    assert await memory.search(place, " ".join(sorted(hidden)), member=member) == []


@pytest.mark.parametrize("seed", range(2))
async def test_no_canary_crosses_an_audience_a_member_or_a_server(memory, qdrant, seed):
    chance, canaries = random.Random(seed), [f"canary{step}" for step in range(STEPS)]
    servers = [Server(id, private={"10"}) for id in SERVERS]
    for canary in canaries:
        await take_a_random_step(memory, chance, chance.choice(servers), canary)
        if chance.random() < 0.4:
            await check_a_random_place(memory, chance, chance.choice(servers), canaries)


async def test_local_mode_does_not_interpret_the_filter_point_by_point(memory, monkeypatch):
    monkeypatch.delattr(payload_filters, "check_filter")
    await memory.add("1", [Note(id="open", text="heron"), Note(text="heron", audience="10")])
    assert [note.id for note in await memory.recall(HERE, "heron")] == ["open"]


async def test_notes_that_may_not_be_read_cannot_crowd_out_one_that_may(qdrant, hybrid, monkeypatch):
    monkeypatch.setattr(searcher, "DEPTH_NOTES", 2)
    await hybrid.add("2", [Note(text="heron") for _ in range(5)])
    await hybrid.reindex("2")
    await hybrid.add("1", [Note(text="heron", audience="10") for _ in range(5)])
    await hybrid.add("1", [Note(id="private", text="heron", audience="10")])
    await hybrid.add("1", [Note(text="heron", parents=["private"]) for _ in range(5)])
    await hybrid.add("1", [Note(text="heron", kind="preference", member="ann") for _ in range(5)])
    await hybrid.add("1", [Note(id="open", text="A heron flew over the old mill yesterday")])
    for text in ("heron", "bird"):
        assert [found.note.id for found in await hybrid.search(HERE, text, limit=1)] == ["open"]


async def test_a_lost_collection_is_rebuilt_from_sql(memory, qdrant):
    await memory.add("1", [note := Note(text="heron")])
    assert await memory.recall(HERE, "heron") == [note]
    [collection] = qdrant.get_collections().collections
    qdrant.delete_collection(collection.name)
    assert await memory.recall(HERE, "heron") == [note]


def test_an_idle_server_is_dropped_from_local_mode():
    client = QdrantClient(":memory:")
    local = index.Index(client, shared=False)
    local.open("1", None)
    local.unload_idle(idle_s=searcher.IDLE_S)
    assert len(client.get_collections().collections) == 1
    local.unload_idle(idle_s=0)
    assert client.get_collections().collections == []
