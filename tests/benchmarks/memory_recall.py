"""Evidence recall@10 on LoCoMo, through import and search with default settings.

    python tests/benchmarks/memory_recall.py FOLDER [--embedder none]

FOLDER holds NAME.notes.jsonl and NAME.questions.jsonl for each conversation; docs/memory.md gives their fields.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from tercet_tools.memory.exchange import read_notes
from tercet_tools.memory.memory import Memory
from tercet_tools.memory.notes import DEFAULT_EMBEDDER
from tercet_tools.place import Place
from tercet_tools.store.database import open_database

TOP_NOTES = 10


def read_conversations(folder):
    for path in sorted(folder.glob("*.notes.jsonl")):
        name = path.name.removesuffix(".notes.jsonl")
        questions = (folder / f"{name}.questions.jsonl").read_text(encoding="utf-8").splitlines()
        yield name, read_notes(path.read_text(encoding="utf-8")), [json.loads(line) for line in questions]


async def share_found(memory, server, question):
    found = await memory.search(Place(server=server), question["question"], limit=TOP_NOTES)
    evidence = set(question["evidence"])
    return len(evidence & {hit.note.id for hit in found}) / len(evidence)


async def measure(conversations, embedder, home):
    everything = []
    async with (
        open_database(f"sqlite+aiosqlite:///{home}/tercet.db") as database,
        Memory(database, cache=user_cache_path("tercet"), embedder=embedder) as memory,
    ):
        print(await memory.warm())
        for name, notes, questions in conversations:
            await memory.add(name, notes)
            shares = [await share_found(memory, name, question) for question in questions]
            print(f"{name}: {statistics.mean(shares):.3f} ({len(notes)} notes, {len(shares)} questions)")
            everything += shares
    error = statistics.stdev(everything) / len(everything) ** 0.5
    print(f"recall@{TOP_NOTES}: {statistics.mean(everything):.3f} (standard error {error:.3f})")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embedder", default=DEFAULT_EMBEDDER)
    arguments = parser.parse_args()
    conversations = list(read_conversations(arguments.folder))
    if not conversations:
        parser.error(f"{arguments.folder} has no NAME.notes.jsonl")
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(measure(conversations, arguments.embedder, home))


if __name__ == "__main__":
    main()
