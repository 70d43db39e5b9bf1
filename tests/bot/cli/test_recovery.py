"""`tercet ask` after an interruption, `backup` and `restore`, and an ending that cannot be put off."""

import asyncio
import json
import signal
import sqlite3
import sys
import zipfile
from contextlib import closing
from subprocess import PIPE

import pytest

from tercet_bot.cli.locks import home_lock
from tercet_bot.jobs.runner import run_job
from tercet_tools.place import TERMINAL
from tests.rigs.command import invoke, started
from tests.rigs.jobs import app_with, callers, finish, running, submit
from tests.rigs.model import Hold
from tests.rigs.script import ASK, SLUG, fenced

pytestmark = pytest.mark.usefixtures("environment")

STUCK = """
import asyncio, threading
from tercet_bot.cli import ending

def stick():
    print("stuck", flush=True)
    threading.Event().wait()

ending.MAX_ENDING_S = 0.1
ending.run_until_terminated(asyncio.to_thread(stick))
"""


async def test_a_killed_ask_is_resumed_but_a_live_one_is_left_alone(team_model, tmp_path):
    team_model.when("programmer", hold := Hold(), fenced(SLUG))
    async with started("ask", ASK, "--json"):
        await hold.arrived.wait()
        job = (await invoke("jobs", "list")).stdout.split()[0]
        for arguments, words in (([job], "still running"), ([], "No job of this terminal")):
            refused = await invoke("ask", "--resume", *arguments)
            assert (refused.returncode, words in refused.stderr) == (2, True)
    result = json.loads((await invoke("ask", "--resume", "--json", "--out", "out")).stdout)
    assert (result["job"], result["verdict"], (tmp_path / "out/slug.py").read_text()) == (job, "passed", SLUG)
    assert callers(team_model) == ["planner", "programmer", "programmer", "critic"]


async def test_a_database_that_fails_in_mid_job_leaves_the_jobs_id_in_the_json(app, team_model):
    team_model.when("planner", hold := Hold("ANSWER: Yes."), "ANSWER: Yes.")
    asking = asyncio.create_task(invoke("ask", "is it so?", "--json"))
    await hold.arrived.wait()
    with closing(sqlite3.connect(app.settings.home / "tercet.db", check_same_thread=False)) as other:
        await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")
        hold.release()
        failed = json.loads((await asking).stdout)
    assert (failed["verdict"], failed["job"]) == ("error", (await app.jobs.latest(1))[0].id)
    assert json.loads((await invoke("ask", "--resume", failed["job"], "--json")).stdout)["answer"] == "Yes."


async def test_the_same_request_resumes_its_job_and_another_does_not(app, team_model):
    team_model.when("planner", hold := Hold(), "ANSWER: Yes.")
    job = await submit(app, "is it so?", author="terminal", place=TERMINAL)
    async with running(run_job(app, job)):
        await hold.arrived.wait()
    other, same = [await invoke("ask", "is it so?", "--json", *more) for more in (["--effort", "deep"], [])]
    assert [json.loads(ran.stdout)["job"] == job for ran in (other, same)] == [False, True]
    assert f"Resuming job {job}" in same.stderr
    assert "Discord" in (await invoke("ask", "--resume", await submit(app))).stderr


async def test_a_backup_made_in_mid_job_restores_elsewhere_and_the_job_goes_on(app, team_model, tmp_path, monkeypatch):
    (app.settings.home / "profiles").mkdir()
    (app.settings.home / "profiles/poet.toml").write_text('prompt = "Rhyme."')
    (app.settings.home / ".env").write_text("DISCORD_TOKEN=dummy")
    await invoke("memory", "add", "We deploy on Fridays.")
    team_model.when("programmer", hold := Hold(), fenced(SLUG))
    async with running(run_job(app, job := await submit(app))):
        await hold.arrived.wait()
        assert "1 job and 1 note" in (await invoke("backup", "my backup.zip")).stdout
    assert (tmp_path / "my backup.zip").stat().st_mode & 0o777 == 0o600
    assert "exists already" in (await invoke("backup", "my backup.zip")).stderr
    assert "Another program" in (await invoke("restore", "my backup.zip")).stderr

    monkeypatch.setenv("TERCET_HOME", str(home := tmp_path / "other"))
    home.mkdir()
    (home / "tercet.db").write_text("damaged " * 1000)
    with home_lock(home, ""):
        assert "End it first" in (await invoke("restore", "my backup.zip")).stderr
    assert (await invoke("restore", "my backup.zip")).returncode == 0
    assert [path.read_text()[:7] for path in home.glob("before-restore-*/*")] == ["damaged"]
    assert ((home / "profiles/poet.toml").exists(), (home / ".env").exists()) == (True, False)
    assert "Fridays" in (await invoke("memory", "list")).stdout
    async with app_with() as restored:
        assert (await finish(restored, job)).verdict == "passed"
    assert callers(team_model).count("planner") == 1


async def test_what_is_no_whole_backup_of_this_version_changes_nothing(tmp_path, monkeypatch):
    assert "nothing to back up" in (await invoke("backup")).stderr
    await invoke("memory", "add", "We deploy on Fridays.")
    await invoke("backup")
    [whole] = tmp_path.glob("tercet-*.zip")
    (tmp_path / "cut.zip").write_bytes(whole.read_bytes()[:-100])
    with zipfile.ZipFile(whole) as archive, closing(sqlite3.connect(archive.extract("tercet.db"))) as newer, newer:
        newer.execute("update alembic_version set version_num = '9999'")
    for name, member, source in (
        ("newer", "tercet.db", "tercet.db"),
        ("junk", "tercet.db", whole),
        ("other", "x", whole),
    ):
        with zipfile.ZipFile(f"{name}.zip", "w") as archive:
            archive.write(source, member)
    refusals = {"cut": "no whole", "junk": "no whole", "other": "no whole", "newer": "newer", "absent": "No such file"}
    for name, words in refusals.items():
        ran = await invoke("restore", f"{name}.zip")
        assert (ran.returncode, words in ran.stderr.replace(f"{name}.zip", "")) == (2, True), ran.stderr
    assert "Fridays" in (await invoke("memory", "list")).stdout
    monkeypatch.setenv("TERCET_DATABASE_URL", "postgresql+asyncpg://127.0.0.1/tercet")
    assert "pg_dump" in (await invoke("backup")).stderr


async def test_sigterm_ends_a_process_whose_thread_is_stuck():
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", STUCK, stdout=PIPE, stderr=PIPE)
    await process.stdout.readline()
    process.send_signal(signal.SIGTERM)
    _, said = await process.communicate()
    assert (process.returncode, b"left for the next start" in said) == (0, True)
