"""What has been released keeps working: the commands, the settings, the JSON and the stored data."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.generated.interface import SNAPSHOT, interface
from tests.generated.state import HOME, NOTE, VAGUE
from tests.rigs.command import invoke, tercet
from tests.rigs.discord import DiscordRig
from tests.rigs.jobs import app_with, callers, critic, prompts, solve
from tests.rigs.script import PLAN, SLUG, fenced

INITIALS = 'def initials(name):\n    return "".join(word[0] for word in name.split())\n'


@pytest.fixture
def home(environment):
    return Path(shutil.copytree(HOME, environment["TERCET_HOME"]))


async def printed(*arguments):
    ran = await invoke(*arguments)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return json.loads(ran.stdout)


async def test_commands_flags_settings_and_json_are_as_released(home):
    now, released = set(await interface()), set(SNAPSHOT.read_text().splitlines())
    assert sorted(released - now) == [], "Operators rely on these. Keep them working beside whatever replaces them."
    assert sorted(now - released) == [], "To make these public, run: python -m tests.generated.interface"


async def test_the_first_releases_state_opens_and_its_waiting_job_resumes(home, team_model):
    jobs = {line.split()[3]: line.split()[0] for line in (await invoke("jobs", "list")).stdout.splitlines()}
    assert (await printed("jobs", "export", jobs["passed"]))["result"]["files"] == {"slug.py": SLUG}
    assert 'replace(" ", "-")' in (await invoke("jobs", "show", jobs["passed"])).stdout
    assert (await printed("memory", "search", "staging server", "--json"))[0]["text"] == NOTE

    team_model.when("planner", PLAN).when("programmer", fenced(INITIALS))
    team_model.when("critic", critic("assert initials('Ada Lovelace') == 'AL'"))
    resumed = await printed("ask", "--resume", "--json")
    assert (resumed["job"], resumed["verdict"]) == (jobs["waiting"], "self_tested")
    assert (await printed("jobs", "export", jobs["waiting"]))["result"]["files"] == {"initials.py": INITIALS}
    # The call that asked the question is replayed from the journal.
    assert (callers(team_model), resumed["usage"]["calls"]) == (["planner", "programmer", "critic"], 4)
    assert all(text in prompts(team_model, "programmer")[0] for text in (VAGUE, "No full stops"))

    team_model.when("You are a poet", "The heron waits.")
    assert (await printed("ask", "What is staging like?", "--team", "verse", "--json"))["answer"] == "The heron waits."
    team_model.when("You make puns", "No egrets.")
    async with app_with() as app:
        assert (await solve(app, "What is staging like?", team="puns")).text == "No egrets."


async def test_data_from_a_newer_version_is_refused_untouched(home, monkeypatch):
    with closing(sqlite3.connect(home / "tercet.db", isolation_level=None)) as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")

    def stored():
        return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and path.suffix != ".lock"}

    before = stored()
    async with DiscordRig() as rig:
        for name, value in rig.env.items():
            monkeypatch.setenv(name, value)
        for command in ("serve", "ask hello", "jobs list", "memory add hello", "privacy prune"):
            ran = await (tercet if command == "serve" else invoke)(*command.split())
            assert (command, ran.returncode, "newer Tercet" in ran.stderr) == (command, 2, True)
    assert stored() == before
