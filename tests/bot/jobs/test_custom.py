"""A server's own roles in a job: what the operator grants is what they get."""

from pathlib import Path

from tercet_bot.jobs.casting import write_prompt
from tercet_bot.jobs.custom import change_custom, custom_of, frame_of, library_of
from tercet_bot.jobs.deleting import delete_server
from tercet_bot.jobs.rules import Rules
from tercet_roles.library.files import read_sheet
from tercet_tools.models.spec import ModelSpec
from tests.rigs.jobs import app_with, finish, solve, submit
from tests.rigs.model import ScriptedModel

TEAM = """
[roles.clerk]
wakes = ["request"]
tools = ["python"]

[profiles.clerk]
prompt = "You are the CLERK."
model = "large"
"""


async def add(app, text):
    await change_custom(app, "1", lambda frame, custom: frame.adding(custom, [read_sheet(Path("office.toml"), text)]))


async def test_what_the_operator_withdraws_is_gone_from_a_waiting_job_in_another_process(
    environment, team_model, any_database_url, monkeypatch
):
    monkeypatch.setenv("TERCET_DATABASE_URL", any_database_url)
    team_model.when("CLERK", "Four.")
    async with app_with(custom_models=("large",)) as app:
        await add(app, TEAM)
        await solve(app, "Two and two?", team="office")
        job = await submit(app, "Two and two?", team="office")
    async with app_with(custom_tools=("none",)) as app:
        assert (await finish(app, job)).text == "Four."
        await delete_server(app, "1")
        assert (await custom_of(app, "1")).names == []
    sent = [(asked.body["model"], "tools" in asked.body) for asked in team_model.requests]
    assert sent == [("large", True), ("scripted", False)]


async def test_a_team_whose_profile_the_operator_removed_is_not_offered(environment, tmp_path):
    path = tmp_path / "home/profiles/host.toml"
    path.parent.mkdir(parents=True)
    path.write_text('prompt = "Greet."')
    async with app_with() as app:
        await add(app, '[roles.host]\nwakes = ["request"]')
        assert "office" in (await library_of(app, "1")).teams
    path.unlink()
    async with app_with() as app:
        assert "office" not in (await library_of(app, "1")).teams
        assert "needs the profile 'host'" in frame_of(app).broken(await custom_of(app, "1"))["office"]


async def test_in_a_server_that_is_kept_local_the_local_model_writes_a_prompt(environment, team_model):
    async with ScriptedModel(context_tokens=8192) as local:
        local.replies("You are local.")
        async with app_with(local_model="own", models={"own": ModelSpec(name="scripted", base_url=local.url)}) as app:
            await app.servers.change("1", Rules, lambda _: Rules(local=True))
            assert await write_prompt(app, "1", "mia", "10", "a quiet member") == "You are local."
    assert team_model.requests == []
