"""Each `/setup` subcommand and its effect, budgets, and what staff are told."""

import re

import pytest

from tercet_tools.sandbox import sandbox
from tests.bot.discord.asking import (
    ANSWER,
    QUESTION,
    answered,
    answering,
    holding,
    prompts,
    refusal,
    said,
    stored,
    write_sql,
)
from tests.rigs.discord import until
from tests.rigs.model import Fail
from tests.rigs.script import ASK, PLAN


@pytest.fixture(autouse=True)
def model(team_model):
    return answering(team_model)


async def with_staff(scene):
    staff = scene.server.channel("staff", private_to=[scene.manager, scene.rig.bot])
    assert f"<#{staff.id}>" in (await scene.setup("staff", channel=staff)).text
    return lambda: [message.text for message in staff.history()]


async def test_settings_are_shown_privately_and_survive_a_restart(scene):
    await scene.setup("helpers", role=scene.server.role("Mentors"))
    await scene.start()
    shown = await scene.setup("show")
    assert shown.ephemeral
    assert "**Helpers**: Mentors" in shown.text
    assert "**Helpers**: none" in (await scene.setup("helpers")).text


async def test_taking_the_last_channel_or_role_off_opens_the_bot_to_all(scene):
    bots, coders = scene.server.channel("bots"), scene.server.role("Coders")
    for allowed in (True, False):
        await scene.setup("channels", channel=bots, allowed=allowed)
        await scene.setup("roles", role=coders, allowed=allowed)
    assert await scene.result(await scene.ask(QUESTION))


async def test_a_deleted_channel_does_not_stay_on_the_list_for_ever(scene):
    bots = scene.server.channel("bots")
    await scene.setup("channels", channel=bots)
    bots.delete()
    assert "/setup channels" in await refusal(scene)
    assert f"**Channels**: <#{scene.general.id}>\n" in (await scene.setup("channels", channel=scene.general)).text


async def test_a_chosen_channel_is_checked_for_its_kind_and_the_bots_permissions(scene):
    thread = await scene.alice.start_thread(scene.general, "chat")
    assert "Choose a text, voice or forum" in (await scene.setup("channels", channel=thread)).text
    assert "Only a forum" in (await scene.setup("channel", channel=scene.general, offer=True)).text
    hidden = scene.server.channel("hidden", private_to=[scene.manager])
    for command in ("staff", "channels"):
        assert re.search("I lack .*View Channel.* in #hidden", (await scene.setup(command, channel=hidden)).text)


async def test_a_pause_refuses_new_jobs_and_follow_ups_while_running_ones_go_on(scene, model):
    hold = holding(model)
    thread = await scene.ask(QUESTION)
    await until(lambda: stored("jobs"))
    await scene.setup("pause")
    assert "`/setup pause paused:False`" in await refusal(scene, member=scene.bob)
    hold.release()
    await scene.ended(thread)
    assert "paused" in await refusal(scene, "in rust?", channel=thread)
    await scene.setup("pause", paused=False)
    assert await scene.result(await scene.ask(QUESTION))


async def test_a_channels_team_effort_and_instructions_apply_there_only(stage, model, tmp_path):
    (tmp_path / "home" / "teams").mkdir(parents=True)
    solo = 'description = "Answers"\n[roles.planner]\nact = "plan"\nwakes = ["request"]\n'
    (tmp_path / "home" / "teams" / "solo.toml").write_text(solo)
    scene = await (await stage()).start()
    school = scene.server.channel("school")
    assert "chess" in (await scene.setup("channel", channel=school, team="chess")).text
    await scene.setup("channel", channel=school, team="solo", effort="quick")
    await scene.setup("channel", channel=school, instructions="Give hints only.")
    card = (await answered(scene, channel=school)).find(button="Delete")
    assert "solo" in card.text
    assert "quick" in card.text
    await answered(scene)
    shown = await scene.setup("channel", channel=school, team="auto", effort="auto", instructions="-")
    assert f"<#{school.id}>" not in shown.text
    await answered(scene, channel=school)
    assert ["Give hints only." in prompt for prompt in prompts(model)] == [True, False, False]


async def test_with_approval_on_no_code_is_written_before_the_plan_is_approved(scene, model):
    model.when("planner", PLAN)
    await scene.setup("approval", required=True)
    thread = await scene.ask(ASK)
    await until(lambda: thread.find("Waiting"))
    assert not any("programmer" in request.system for request in model.requests)


async def test_masked_words_appear_in_no_title_and_no_answer(scene):
    await scene.setup("words", words="closure, surround*")
    thread = await answered(scene)
    assert "closure" not in thread.name
    assert "surroundings" not in (await scene.result(thread)).text
    await scene.setup("words")
    assert "closure" in (await answered(scene)).name


async def test_a_server_can_lower_a_budget_and_not_raise_it(scene):
    assert "TERCET_JOB_TOKENS" in (await scene.setup("budget", scope="each job", tokens=10**9)).text
    await scene.setup("budget", scope="each job", tokens=5000)
    assert "5,000 tokens or $0.25" in (await scene.setup("budget", scope="each job", dollars=0.25)).text
    assert "300,000 tokens or $1.00" in (await scene.setup("budget", scope="each job")).text


@pytest.mark.parametrize("scope", ["each member, a day", "the server, a day", "the server, a month"])
async def test_a_spent_budget_refuses_before_a_thread_opens_and_says_when_it_lifts(scene, scope):
    await answered(scene)
    await scene.setup("budget", scope=scope, tokens=10)
    answer = await refusal(scene)
    assert "lifts" in answer
    assert await said(scene.alice, scene.general, "team", task=QUESTION) == answer
    assert stored("jobs") == 1


async def test_a_job_that_outgrows_its_budget_is_stopped_before_the_call(scene, model):
    await scene.setup("budget", scope="each job", tokens=10)
    assert "this job's budget" in (await scene.result(await scene.ask(QUESTION))).text
    assert not prompts(model)


async def test_staff_hear_once_of_a_budget_at_four_fifths(scene, model):
    notices = await with_staff(scene)
    await scene.setup("budget", scope="the server, a day", tokens=100_000)
    await answered(scene)
    assert not notices()
    await write_sql("update spend set prompt_tokens = 85000")
    await answered(scene)
    await scene.start()
    await answered(scene)
    assert ["80% of this server's budget for today" in notice for notice in notices()] == [True]


async def test_staff_hear_once_of_a_dead_key_and_again_if_it_dies_anew(scene, model):
    notices = await with_staff(scene)
    dead = Fail(401, {"error": {"message": "Key of org acme-7 was revoked"}})
    model.when("planner", dead, dead, ANSWER, dead)
    threads = [await answered(scene), await answered(scene)]
    assert ["acme-7" in notice for notice in notices()] == [True]
    assert not any(thread.find("acme-7") for thread in threads)
    await answered(scene)
    await answered(scene)
    assert len(notices()) == 2


async def test_staff_hear_once_that_there_is_no_sandbox(stage):
    scene = await (await stage()).start(sandbox_backends=",")
    notices = await with_staff(scene)
    for _ in range(2):
        await answered(scene, ASK)
    assert ["sandbox" in notice for notice in notices()] == [True]


@pytest.mark.parametrize("launcher", ["false", "./no-such-program"])
async def test_a_sandbox_that_breaks_while_serving_fails_no_code_and_staff_hear_once(scene, monkeypatch, launcher):
    notices, run = await with_staff(scene), sandbox.run_process
    with monkeypatch.context() as broken:
        broken.setattr(sandbox, "run_process", lambda _, *rest, **limits: run([launcher], *rest, **limits))
        for _ in range(2):
            result = await scene.result(await answered(scene, ASK))
            assert result.text.startswith("❔")
            assert "slug.py" in result.files
    assert ["sandbox" in notice for notice in notices()] == [True]
    assert (await scene.result(await scene.ask(ASK))).text.startswith("✅")
