"""Teams and profiles are files."""

from pathlib import Path

import pytest

from tercet_roles.library import load_library
from tercet_roles.request import Steer
from tests.rigs.jobs import app_with, callers, finish, outcomes, prompts, solve, submit
from tests.rigs.script import SLUG, WRONG_SLUG, fenced

DEBATE = """
[roles.opening]
act = "fan_out"
voices = ["pro", "con"]
wakes = ["request"]
produces = "argument"

[roles.rebuttal]
act = "fan_out"
voices = ["pro", "con"]
wakes = ["argument"]
produces = "rebuttal"

[roles."the chair"]
profile = "chair"
wakes = ["rebuttal"]
reads = ["argument"]
"""
COMPANY = """
[roles.chair]
wakes = ["request"]
produces = "order"

[roles.workshop]
act = "delegate"
team = "{}"
wakes = ["order"]
"""
SOLO = '[roles.chair]\nwakes = ["request"]\n'


@pytest.fixture
def write(environment):
    def write(name, text):
        path = Path(environment["TERCET_HOME"], f"{name}.toml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    for name in ("pro", "con", "chair"):
        write(f"profiles/{name}", f'prompt = "You are {name.upper()}."')
    return write


@pytest.fixture
def debaters(team_model, write):
    write("teams/debate", DEBATE)
    team_model.when("PRO", "Tabs are short.", "Editors cope.").when("CON", "Spaces align.", "Diffs suffer.")
    return team_model.when("CHAIR", "Spaces win.")


async def test_a_debate_runs_from_files_alone(debaters):
    async with app_with() as app:
        result = await solve(app, "Tabs or spaces?", team="debate")
    assert (result.verdict, result.text, result.usage.calls) == ("answered", "Spaces win.", 5)
    assert ["Spaces align." in prompt for prompt in prompts(debaters, "PRO")] == [False, True]
    assert all(said in prompts(debaters, "CHAIR")[0] for said in ("Tabs are short.", "Diffs suffer."))


async def test_a_nested_team_gets_its_order_and_hands_back_its_answer(debaters, write):
    write("teams/company", COMPANY.format("debate"))
    debaters.when("CHAIR", "Think of diffs.", "Spaces win.")
    async with app_with() as app:
        assert (await solve(app, "Tabs or spaces?", team="company")).text == "Spaces win."
    assert "Think of diffs." in prompts(debaters, "PRO")[0]


@pytest.mark.parametrize(("code", "verdict"), [(SLUG, "passed"), (WRONG_SLUG, "failed")])
async def test_a_nested_teams_evidence_decides_the_verdict(team_model, write, code, verdict):
    write("teams/company", COMPANY.format("code"))
    team_model.when("CHAIR", "It passed.").when("programmer", fenced(code))
    async with app_with() as app:
        result = await solve(app, team="company", effort="quick")
    assert (result.verdict, result.files) == (verdict, {"slug.py": code})


async def test_a_coder_alone_is_a_team_whose_draft_is_run(team_model, write):
    write("teams/solo", '[roles.coder]\nact = "search"\nwakes = ["request"]\nproduces = "draft"')
    async with app_with() as app:
        assert (await solve(app, team="solo")).verdict == "passed"
    assert callers(team_model) == ["programmer"]


@pytest.mark.parametrize(("reply", "verdict"), [(fenced(SLUG), "untested"), ("It passes.", "failed"), (" ", "error")])
async def test_a_team_that_only_talks_cannot_answer_for_examples(team_model, write, reply, verdict):
    write("teams/solo", SOLO)
    team_model.when("CHAIR", reply)
    async with app_with() as app:
        result = await solve(app, team="solo")
    assert (result.verdict, list(outcomes(result).values())) == (verdict, [None])


async def test_a_message_that_no_role_hears_does_not_lose_the_answer(team_model, write):
    write("teams/solo", SOLO)
    async with app_with() as app:
        job = await submit(app, "Tabs or spaces?", team="solo")

        async def interrupted(_):
            await app.jobs.post(job, Steer(author="ann", text="In Go."))
            return "Spaces."

        team_model.when("CHAIR", interrupted)
        result = await finish(app, job)
    assert (result.text, result.caveats) == ("Spaces.", ("This answer is from before your last message.",))


async def test_a_role_may_name_its_own_model(team_model, write):
    write("profiles/coder", 'prompt = "You are a programmer."\nmodel = "large"')
    write("tercet", f'[models.large]\nname = "large-2"\nbase_url = "{team_model.url}"')
    async with app_with() as app:
        result = await solve(app)
    assert [request.body["model"] for request in team_model.requests] == ["scripted", "large-2", "scripted"]
    assert result.models == ("scripted", "large-2")


def test_files_are_read_as_windows_and_macos_save_them(environment, write):
    write("teams/debate", DEBATE.replace("\n", "\r\n").encode("utf-16"))
    write("teams/._debate", b"\0\5\26\7")
    assert len(load_library(Path(environment["TERCET_HOME"])).team("debate").roles) == 3
