import os
import socket
import subprocess
import sys

from sqlalchemy import select

from tercet_tools.memory import searcher
from tercet_tools.memory.memory import Memory
from tercet_tools.memory.notes import DEFAULT_EMBEDDER, Note
from tercet_tools.place import Place
from tercet_tools.store.schema import notes as table

HERE = Place(server="1")
NOTES = [Note(id="cars", text="Sam is fixing cars"), Note(id="soup", text="The soup needs more salt")]


async def embedders(database):
    return [row.embedder for row in await database.read(select(table).order_by(table.c.id))]


async def test_a_note_added_without_the_embedder_is_later_found_by_meaning(memory, hybrid, database):
    await memory.add("1", NOTES)
    assert await memory.recall(HERE, "automobile repair") == []
    assert await hybrid.recall(HERE, "automobile repair") == NOTES[:1]
    assert await embedders(database) == [DEFAULT_EMBEDDER] * 2


async def test_vectors_of_another_embedder_are_replaced(hybrid, database):
    await hybrid.add("1", NOTES)
    await database.write(lambda connection: connection.execute(table.update().values(embedder="old", vector=b"1234")))
    assert [found.note.id for found in await hybrid.search(HERE, "seasoning a broth")] == ["soup", "cars"]
    assert await embedders(database) == [DEFAULT_EMBEDDER] * 2


async def test_a_recall_embeds_only_part_of_a_backlog_and_keywords_find_the_rest(hybrid, database, monkeypatch):
    monkeypatch.setattr(searcher, "MAX_EMBEDDED_NOTES_PER_RECALL", 1)
    await hybrid.add("1", NOTES)
    assert await hybrid.recall(HERE, "cars") == NOTES[:1]
    assert await embedders(database) == [None, DEFAULT_EMBEDDER]


async def test_forgetting_a_note_takes_its_meaning_out_of_its_neighbours(hybrid):
    others = [Note(id="rain", text="It rained all day"), Note(id="chess", text="Ann won the chess match")]
    await hybrid.add("1", [*NOTES, *others])
    await hybrid.search(HERE, "automobile repair")
    await hybrid.forget("1", "cars")
    await hybrid.add("never knew", [NOTES[1], *others])
    scores = [
        {found.note.id: round(found.score, 3) for found in await hybrid.search(Place(server=server), "automobile")}
        for server in ("1", "never knew")
    ]
    assert len(scores[0]) == 3
    assert scores[0] == scores[1]


async def test_keywords_serve_with_one_warning_if_the_embedder_cannot_be_loaded(database, tmp_path, caplog):
    async with Memory(database, cache=tmp_path, embedder="not a model") as memory:
        await memory.add("1", NOTES)
        for _ in range(2):
            assert await memory.recall(HERE, "soup") == NOTES[1:]
        assert "keywords only" in (report := await memory.warm())
        assert "not a model could not be loaded" in report
    assert len([record for record in caplog.records if record.levelname == "WARNING"]) == 1


def test_a_download_that_never_answers_holds_up_neither_recall_nor_exit(database_url, tmp_path):
    script = f"""
import asyncio, pathlib
from tercet_bot.cli import main as command
from tercet_tools.memory import embedder
from tercet_tools.memory.memory import Memory, Note, Place
from tercet_tools.store.database import open_database

async def main():
    embedder.DOWNLOAD_WAIT_S = 0.1
    async with open_database({database_url!r}) as database, Memory(database, cache=pathlib.Path()) as memory:
        await memory.add("1", [Note(text="heron")])
        for _ in range(2):
            print(len(await memory.recall(Place(server="1"), "heron")))

command.tercet.command("recall")(lambda: asyncio.run(main()))
command.main()
"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hub = f"http://127.0.0.1:{silent.getsockname()[1]}"
        env = {"PATH": os.defpath, "HOME": str(tmp_path), "HF_ENDPOINT": hub, "HF_HUB_ETAG_TIMEOUT": "9999"}
        argv = [sys.executable, "-c", script, "recall"]
        run = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "1\n1\n"), run.stderr
    assert run.stderr.count("still downloading") == 1
