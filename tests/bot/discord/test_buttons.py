"""The buttons under a result, and who may press them."""

import pytest

from tercet_bot.jobs.store import JobStore
from tercet_bot.settings import load_settings
from tercet_bot.startup import open_store
from tests.bot.discord.stories import UNDERSCORES, card_of, finished, held, reactions, told, tried, with_button
from tests.rigs.discord import until
from tests.rigs.jobs import critic
from tests.rigs.model import Fail, Hold
from tests.rigs.script import PLAN, SLUG, WRONG_SLUG, fenced

CHANGE = {"What should change?": "Use underscores: slug('A b') == 'a_b'"}


async def test_try_it_runs_anyones_input_with_no_model_call(scene, team_model):
    result = await scene.result(await finished(scene))
    calls = len(team_model.requests)
    form = await (await scene.bob.press(result, "Try it")).modal()
    assert form["fields"]["Input"]["value"] == "slug('A b')"
    for typed in ("'Hi There'", "Hi There", "`slug(“Hi There”)`"):
        assert "'hi-there'" in await tried(scene.bob, result, typed)
    assert "AttributeError" in await tried(scene.bob, result, "3")
    assert len(team_model.requests) == calls


async def test_try_it_types_into_a_program_or_calls_its_functions(scene, team_model):
    code = "def loud(line):\n    return line.upper()\n\n\nif __name__ == '__main__':\n    print(loud(input()), 'ends')"
    team_model.when("programmer", fenced(code, "shout.py"))
    result = await scene.result(await scene.ask("write a script that shouts a line"))
    assert "HELLO ends" in await tried(scene.alice, result, "hello")
    assert "'HI'" in await tried(scene.alice, result, "loud('hi')")


async def test_a_member_tries_one_input_at_a_time(stage):
    scene = await (await stage()).start(sandbox_timeout_s=600)
    result = await scene.result(await scene.ask())
    endless = await scene.bob.submit(
        await scene.bob.press(result, "Try it"), {"Input": "slug(__import__('time').sleep(600))"}
    )
    await until(lambda: endless.acknowledged)
    assert "still running" in await tried(scene.bob, result, "a")
    assert endless.response is None


async def test_each_members_last_thumb_is_stored(scene):
    result = await scene.result(await scene.ask())
    for member, thumb in ((scene.alice, "👍"), (scene.bob, "👍"), (scene.bob, "👎")):
        assert "noted" in await told(member.press(result, thumb))
    async with open_store(load_settings()) as database:
        [job] = await JobStore(database).latest(9)
        assert await JobStore(database).ratings(job.id) == {str(scene.alice.id): True, str(scene.bob.id): False}


async def test_the_transcript_is_behind_a_button(scene):
    thread = await finished(scene)
    shown = await (await scene.bob.press(card_of(thread), "Transcript")).answer()
    [text] = shown.files.values()
    assert shown.ephemeral
    assert all(part in text.decode() for part in ("Lower-case", SLUG, "Verdict: passed"))


async def test_revise_starts_a_follow_up_from_a_form_that_outlives_a_restart(scene, team_model):
    thread = await finished(scene)
    form = await scene.alice.press(await scene.result(thread), "Revise")
    assert "empty" in await told(scene.alice.submit(form, {"What should change?": " "}))
    form = await scene.alice.press(await scene.result(thread), "Revise")
    await form.modal()
    await scene.start()
    team_model.when("programmer", fenced(UNDERSCORES))
    await scene.alice.submit(form, CHANGE)
    assert (await scene.result(thread, 2)).files == {"slug.py": UNDERSCORES.encode()}


async def test_two_revisions_at_once_make_one_follow_up(scene, team_model):
    thread = await finished(scene)
    team_model.when("programmer", Hold())
    members = (scene.alice, scene.manager)
    forms = [await member.press(await scene.result(thread), "Revise") for member in members]
    for form in forms:
        await form.modal()
    sent = [await member.submit(form, CHANGE) for member, form in zip(members, forms, strict=True)]
    await until(lambda: with_button(thread, "Stop") and any(each.followups for each in sent))
    assert len(with_button(thread, "Transcript")) == 2


async def test_try_harder_carries_on_once_and_the_channel_shows_the_new_outcome(scene, team_model):
    team_model.when("programmer", fenced(WRONG_SLUG))
    thread = await finished(scene)
    asked, failed = scene.general.history()[0], await scene.result(thread)
    assert reactions(scene, asked) == {"❌"}
    team_model.when("programmer", fenced(SLUG))
    presses = [await scene.alice.press(failed, "Try harder") for _ in range(2)]
    assert (await scene.result(thread, 2)).files == {"slug.py": SLUG.encode()}
    await scene.ended(thread)
    await until(lambda: any(press.followups for press in presses))
    assert "already tried" in await told(scene.alice.press(failed, "Try harder"))
    assert ["deep" in card.text for card in with_button(thread, "Transcript")] == [False, True]
    assert reactions(scene, asked) == {"✅"}


async def test_try_again_puts_the_request_anew_after_an_error(scene, team_model):
    team_model.when("planner", Fail(401), PLAN)
    thread = await finished(scene)
    await scene.alice.press(await scene.result(thread), "Try again")
    assert (await scene.result(thread, 2)).text.startswith("✅")


async def test_picking_one_of_two_answers_makes_it_a_check(scene, team_model):
    by_replace = 'def slug(text):\n    return text.lower().replace(" ", "-")\n'
    by_loop = 'def slug(text):\n    return "-".join([word.lower() for word in text.split()])\n'
    team_model.when("programmer", *map(fenced, (by_replace, SLUG, by_loop))).when("critic", critic("slug('a  b')"))
    await scene.setup("channel", channel=scene.general, effort="deep")
    thread = await finished(scene)
    result = await scene.result(thread)
    _, other = [label for label in result.buttons if label.endswith(" is right")]
    team_model.when("programmer", fenced(by_replace))
    await scene.alice.press(result, other)
    picked = await scene.result(thread, 2)
    assert (picked.files["slug.py"], "2 examples" in picked.text) == (by_replace.encode(), True)


async def test_a_bystander_can_neither_steer_nor_delete(scene, team_model):
    thread, hold = await held(scene, team_model)
    assert "Only the requester" in await told(scene.bob.press(card_of(thread), "Stop"))
    hold.release()
    await scene.ended(thread)
    result, card, calls = await scene.result(thread), card_of(thread), len(team_model.requests)
    for message, label in ((result, "Revise"), (result, "Try harder"), (card, "Retract a check"), (card, "Delete")):
        assert "Only the requester" in await told(scene.bob.press(message, label))
    assert (result.text[0], len(team_model.requests)) == ("✅", calls)


@pytest.mark.parametrize("who", ["manager", "bob"])
async def test_a_manager_or_a_helper_may_stop_anyones_job(scene, team_model, who):
    scene.bob.give(helpers := scene.server.role("helpers"))
    await scene.setup("helpers", role=helpers)
    thread, _ = await held(scene, team_model)
    await getattr(scene, who).press(card_of(thread), "Stop")
    assert "Stopped" in (await scene.result(thread)).text


async def test_a_member_who_lost_the_right_to_ask_gets_the_same_refusal_from_an_open_form(scene):
    result = await scene.result(await scene.ask())
    form = await scene.alice.press(result, "Revise")
    await form.modal()
    await scene.setup("roles", role=scene.server.role("coders"))
    assert "need a role" in await told(scene.alice.submit(form, CHANGE))
    assert "need a role" in await told(scene.alice.press(result, "Try it"))


async def test_a_press_that_is_delivered_twice_is_answered_once(scene):
    result = await scene.result(await scene.ask())
    first = await scene.alice.press(result, "👍")
    scene.rig.redeliver(first)
    await first.answer()
    await told(scene.alice.press(result, "👎"))
    assert len(scene.rig.sent(f"POST /interactions/{first.id}/*")) == len(first.followups) == 1


async def test_a_press_reopens_an_archived_thread(scene):
    thread = await finished(scene)
    thread.archive()
    await scene.alice.press(await scene.result(thread), "Try harder")
    assert (await scene.result(thread, 2)).text.startswith("✅")
    assert not thread.archived


async def test_a_press_respects_a_lock_that_the_bot_could_pass(scene, team_model):
    scene.server.permit(scene.server.bot_role, manage_threads=True)
    thread = await finished(scene)
    calls = len(team_model.requests)
    thread.lock()
    thread.archive()
    assert "locked" in await told(scene.manager.press(await scene.result(thread), "Try harder"))
    assert (thread.archived, len(team_model.requests)) == (True, calls)
