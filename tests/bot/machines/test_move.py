"""`tercet move`."""

from pathlib import Path

from tercet_bot.cli.locks import home_lock
from tercet_bot.settings import load_settings
from tercet_bot.startup import open_app
from tercet_roles.request import Answer
from tercet_tools.memory.notes import Note
from tercet_tools.store import copying
from tercet_tools.store.schema import metadata
from tests.rigs.command import invoke
from tests.rigs.jobs import finish, question_of, solve, submit


async def contents(app):
    return {table.name: set(map(tuple, await app.database.read(table.select()))) for table in metadata.sorted_tables}


async def test_every_row_moves_once_and_an_open_job_goes_on(environment, postgres_url, team_model, monkeypatch):
    monkeypatch.setattr(copying, "MAX_BATCH_BYTES", 3000)
    async with open_app(load_settings()) as app:
        await solve(app, files={"données.txt": "\0😀"})
        await app.tools.memory.add("1", [Note(text="Tabs, never spaces.")])
        team_model.when("planner", "QUESTION: Which?\n- This\n- That", "ANSWER: That.")
        asked = await question_of(app, waiting := await submit(app, "Why?", attended=True))
        before = await contents(app)
    assert "Set TERCET_DATABASE_URL" in (await invoke("move")).stderr

    monkeypatch.setenv("TERCET_DATABASE_URL", postgres_url)
    with home_lock(Path(environment["TERCET_HOME"]), ""):
        assert "End it, then move" in (await invoke("move")).stderr
    moved, again = await invoke("move"), await invoke("move")
    assert (moved.returncode, "Copied 2 jobs" in moved.stdout) == (0, True)
    assert (again.returncode, "nothing was copied" in again.stderr) == (2, True)

    async with open_app(load_settings()) as app:
        assert await contents(app) == before
        await app.jobs.post(waiting, Answer(author="ann", question=asked.question, option=1))
        result = await finish(app, waiting)
    assert (result.text, result.usage.calls) == ("That.", 2)


async def test_a_home_with_no_database_is_named(environment, postgres_url, monkeypatch):
    monkeypatch.setenv("TERCET_DATABASE_URL", postgres_url)
    ran = await invoke("move")
    assert (ran.returncode, "Set TERCET_HOME" in ran.stderr) == (2, True)
