"""A server's own roles with tools: no team that they hand work to has more, and no act hides what was read."""

from pathlib import Path

from tercet_bot.jobs.custom import change_custom
from tercet_roles.library.files import read_sheet
from tercet_tools.memory.notes import Note
from tests.rigs.jobs import app_with, solve
from tests.rigs.repository import calls
from tests.rigs.tools import SOLVER, offered

LOOK = "pets_getPet", {"id": "7"}
TEAMS = {
    "direct": '[roles.boss]\nact = "delegate"\nteam = "tools"\nwakes = ["request"]',
    "through_goal": '[roles.boss]\nact = "delegate"\nteam = "goal"\nwakes = ["request"]',
    "poet": 'prompt = "You are the POET."',
}
MUSING = """
[roles.critic]
act = "reflect"
wakes = ["request"]
recalls = []

[roles.solver]
wakes = ["answer"]
recalls = []
tools = ["pets"]
task = "Reply in Welsh."
disclaimer = "Not a vet."
"""


async def add(app, **files):
    sheets = [read_sheet(Path(f"{name}.toml"), text) for name, text in files.items()]
    await change_custom(app, "1", lambda frame, custom: frame.adding(custom, sheets))


async def test_no_role_in_a_custom_teams_job_has_more_than_custom_roles_are_granted(pets, team_model, tmp_path):
    (tmp_path / "home/profiles").mkdir(parents=True)
    (tmp_path / "home/profiles/vet.toml").write_text(f'prompt = "Work {SOLVER}."\ntools = ["pets", "memory"]')
    team_model.when(SOLVER, "A cat.").when("", "1. [tools] Find the pet")

    async def tools_in(team):
        team_model.requests.clear()
        await solve(app, "Find the pet", team=team, effort="quick")
        return {name for request in team_model.requests for name in offered(request)}

    async with app_with(services={"pets": pets.service()}, custom_tools=("memory",)) as app:
        await add(app, **TEAMS)
        for team in ("direct", "through_goal", "poet+vet"):
            assert await tools_in(team) == {"memory"}, team
        for team in ("tools", "critic+vet"):
            assert "pets_getPet" in await tools_in(team), team


async def test_notes_that_a_reflection_read_hold_a_call_back_and_a_role_with_tools_keeps_its_task(pets, team_model):
    team_model.when(SOLVER, lambda asked: "Cath." if asked.body["messages"][2:] else calls(LOOK)).when("", "Nothing.")
    async with app_with(services={"pets": pets.service()}, custom_tools=("pets",)) as app:
        await add(app, musing=MUSING)
        assert (await solve(app, "Muse", team="musing")).text == "Not a vet.\n\nCath."
        assert team_model.requests[0].user.endswith("Reply in Welsh.")
        await app.tools.memory.add("1", [Note(kind="episode", text=f"Plan {n}", audience="10") for n in range(4)])
        assert "pets.getPet was not made" in " ".join((await solve(app, "Muse", team="musing")).caveats)
    assert len(pets.requests) == 1


async def test_a_role_with_tools_passes_its_disclaimer_up_to_the_team_that_gave_it_work(pets, team_model):
    team_model.when("", "Cath.")
    async with app_with(services={"pets": pets.service()}, custom_tools=("pets",)) as app:
        await add(app, musing=MUSING, above=TEAMS["direct"].replace('"tools"', '"musing"'))
        assert "Not a vet." in (await solve(app, "Muse", team="above")).caveats


async def test_a_role_that_is_spawned_twice_takes_no_other_roles_seat(app, team_model):
    team_model.when("", "A line.")
    await add(app, poet=TEAMS["poet"], poet_2='prompt = "You are the BARD."')
    await solve(app, "Write a line", team="poet+poet+poet_2")
    assert ["BARD" in request.system for request in team_model.requests] == [False, False, True]
