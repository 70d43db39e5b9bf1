import json
from unittest.mock import ANY

import pytest

from tests.rigs.command import invoke

pytestmark = pytest.mark.usefixtures("environment")

NOTES = '{"id": "n1", "text": "Café orders use tabs", "created": "2026-05-08"}\n{"text": "Deploy on Fridays"}\n'


async def memory(*arguments, **options):
    ran = await invoke("memory", *arguments, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


async def test_a_note_is_found_until_it_is_forgotten():
    note = (await memory("add", "We indent with tabs")).strip()
    found = json.loads(await memory("search", "indent", "--json"))
    assert found == [{"id": note, "text": "We indent with tabs", "score": ANY}]
    assert note in await memory("list")
    await memory("forget", note)
    assert json.loads(await memory("search", "indent", "--json")) == []
    assert (await invoke("memory", "forget", note)).returncode == 2


async def test_a_servers_notes_are_its_own():
    await memory("add", "--server", "7", "We indent with tabs")
    assert "tabs" in await memory("search", "--server", "7", "indent")
    assert await memory("search", "indent") == await memory("list", "--server", "8") == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_an_import_keeps_ids_and_survives_export_and_reindex(tmp_path, encoding):
    (tmp_path / "notes.jsonl").write_bytes(NOTES.replace("\n", "\r\n").encode(encoding))
    await memory("import", "notes.jsonl")
    await memory("import", "--server", "7", "-", stdin=await memory("export"))
    await memory("reindex", "--server", "7")
    [found] = json.loads(await memory("search", "--server", "7", "tabs", "--limit", "1", "--json"))
    assert (found["id"], found["text"]) == ("n1", "Café orders use tabs")


async def test_a_bad_line_is_named_and_nothing_is_imported():
    ran = await invoke("memory", "import", "-", stdin=f"{NOTES}oops\n")
    assert (ran.returncode, "line 3" in ran.stderr, await memory("export")) == (2, True, "")


async def test_an_argument_that_is_not_utf_8_is_read():
    await memory("add", "caf\udce9 orders")
    assert "café orders" in await memory("list")


async def test_the_operator_replaces_a_fact_of_any_audience(tmp_path):
    (file := tmp_path / "notes.jsonl").write_text('{"text": "We use Python 3.11", "audience": "5", "author": "9"}')
    await memory("import", "--server", "7", str(file))
    await memory("add", "--server", "7", "We use Python 3.12")
    exported = (await memory("export", "--server", "7")).splitlines()
    assert [json.loads(line)["text"] for line in exported] == ["We use Python 3.12"]
