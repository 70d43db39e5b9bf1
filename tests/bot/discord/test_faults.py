"""Whole stories in which Discord fails, or takes something away."""

import pytest

from tercet_bot.discord import personas, send
from tercet_bot.discord.drawing import courier
from tests.bot.discord.stories import QUESTION, VAGUE, card_of, finished, held, reactions, told, with_button
from tests.rigs.discord import until
from tests.rigs.discord.gateway import Session
from tests.rigs.model import Hold
from tests.rigs.script import ASK, PLAN, SLUG, fenced

FOR_GOOD = 10_000


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(send, "MAX_ATTEMPTS", 1)
    monkeypatch.setattr(courier, "FIRST_RETRY_S", 0.05)
    monkeypatch.setattr(courier, "MAX_RETRY_S", 0.05)


def assert_told_once(scene):
    [thread] = scene.general.threads
    [card], [result] = with_button(thread, "Transcript"), with_button(thread, "Revise")
    texts = [message.text for message in thread.history()]
    assert len(texts) == len(set(texts))
    assert ("Passes your" in card.text, result.files) == (True, {"slug.py": SLUG.encode()})


@pytest.mark.parametrize(("status", "stored"), [(429, False), (503, False), (503, True), (502, True)])
async def test_a_failure_of_each_route_loses_and_doubles_nothing(scene, status, stored):
    routes = ("POST */threads", "POST /channels/*/messages", "PATCH */messages/*", "POST /webhooks/*", "PUT */✅/*")
    faults = [scene.rig.fail(route, status, stored=stored) for route in routes]
    thread = await finished(scene)
    assert_told_once(scene)
    assert [message.author for message in thread.history() if message.webhook] == ["Planner", "Coder"]
    assert "✅" in reactions(scene, scene.general.history()[0])
    assert [fault.times for fault in faults] == [0] * len(routes)


@pytest.mark.parametrize("seed", range(3))
async def test_a_story_with_a_command_and_a_press_survives_random_failures(scene, seed):
    await scene.setup("approval", required=True)
    scene.rig.fail_at_random(seed, rate=0.3)
    await scene.alice.slash(scene.general, "team", task=ASK)
    [thread] = await until(lambda: scene.general.threads)
    await scene.alice.press(await until(lambda: thread.find(button="Go ahead")), "Go ahead")
    await scene.ended(thread)
    assert_told_once(scene)
    assert (len(scene.general.history()), len(scene.rig.pings)) == (1, 1)
    assert any(request.injected for request in scene.rig.requests)


@pytest.mark.parametrize("route", ["GET */webhooks", "POST /channels/*/webhooks"])
async def test_with_no_webhook_to_be_had_the_bot_gives_the_plan(scene, impatient, route):
    scene.rig.fail(route, 503, times=FOR_GOOD)
    assert not (await finished(scene)).find("Lower-case").webhook


async def test_a_webhook_that_hangs_does_not_hold_up_the_result(scene, monkeypatch):
    monkeypatch.setattr(personas, "SPEAKING_TIMEOUT_S", 0.2)
    scene.rig.fail("POST /webhooks/*", 429, retry_after_s=600, times=FOR_GOOD)
    await finished(scene)
    assert_told_once(scene)


async def test_a_card_that_cannot_be_edited_does_not_hold_up_the_result(scene, impatient):
    fault = scene.rig.fail("PATCH /channels/*/messages/*", 503, times=FOR_GOOD)
    thread = await scene.ask()
    await scene.result(thread)
    fault.times = 0
    await scene.ended(thread)
    assert_told_once(scene)


@pytest.mark.parametrize("route", ["POST /channels/*/messages", "PATCH /channels/*/messages/*"])
@pytest.mark.parametrize("times", [1, 2])
async def test_a_refused_card_does_not_cost_the_job(scene, team_model, route, times):
    fault = scene.rig.fail(route, 400, code=50035, times=times)
    team_model.when("planner", hold := Hold(PLAN))
    thread = await scene.ask()
    await until(lambda: not fault.times)
    hold.release()
    await scene.ended(thread)
    assert_told_once(scene)


@pytest.mark.parametrize("times", [1, 2, 3])
async def test_a_refused_result_comes_plainer_or_the_card_says_where_it_is(scene, team_model, times):
    thread, hold = await held(scene, team_model)
    scene.rig.fail("POST /channels/*/messages", 400, code=50035, times=times)
    hold.release()
    await scene.ended(thread)
    results = [message for message in thread.history() if message.text.startswith("✅") and "def slug" in message.text]
    assert (len(results), "/jobs" in card_of(thread).text) == ((1, False) if times < 3 else (0, True))


async def test_a_refused_question_keeps_its_buttons(scene, team_model):
    team_model.when("planner", hold := Hold(QUESTION))
    thread = await scene.ask(VAGUE)
    await until(lambda: card_of(thread))
    scene.rig.fail("POST /channels/*/messages", 400, code=50035)
    hold.release()
    await until(lambda: thread.find(button="Hyphens"))


async def test_a_fault_in_the_webhook_costs_only_the_remarks(scene, monkeypatch):
    async def broken(*_):
        raise KeyError("token")

    monkeypatch.setattr(personas.Personas, "_webhook", broken)
    await finished(scene)
    assert_told_once(scene)
    assert "KeyError" in scene.log.text
    scene.log.clear()


async def test_a_new_thread_is_used_before_the_gateway_tells_of_it(scene, monkeypatch):
    feed = Session.feed
    monkeypatch.setattr(Session, "feed", lambda to, event, data: event.startswith("THREAD_") or feed(to, event, data))
    scene.rig.fail("GET /channels/" + "[0-9]" * len(str(scene.general.id)), 404, times=FOR_GOOD)
    await finished(scene)
    assert_told_once(scene)


async def test_a_result_waits_out_an_outage(scene, team_model, impatient):
    thread, hold = await held(scene, team_model)
    scene.rig.fail(f"POST /channels/{thread.id}/messages", 503, times=5)
    hold.release()
    await scene.ended(thread)
    assert_told_once(scene)


@pytest.mark.parametrize("button", ["Stop", "Go ahead", "Revise"], ids=["card", "question", "result"])
async def test_a_message_posted_just_before_a_long_downtime_is_not_posted_again(scene, monkeypatch, button):
    await scene.setup("approval", required=True)
    really_send, never = send.Sender.send, Hold()

    async def send_and_hang(sender, channel, post, **options):
        sent = await really_send(sender, channel, post, **options)
        labels = [getattr(item, "label", None) for row in post.rows for item in row]  # A menu has none.
        if not never.arrived.is_set() and button in labels:
            await never.wait()
        return sent

    async def restart_at(label):
        if label == button:
            await until(never.arrived.is_set)
            await scene.stop()
            scene.rig.jump(3600)  # Discord forgets the nonce.
            await scene.start()

    monkeypatch.setattr(send.Sender, "send", send_and_hang)
    thread = await scene.ask()
    await restart_at("Stop")
    await restart_at("Go ahead")
    await scene.alice.press(await until(lambda: thread.find(button="Go ahead")), "Go ahead")
    await restart_at("Revise")
    await scene.ended(thread)
    assert_told_once(scene)
    assert (len(scene.rig.pings), with_button(thread, "Go ahead")) == (1, [])


async def test_nobody_is_pinged_for_a_question_that_was_settled_during_an_outage(stage, team_model, impatient):
    scene = await (await stage()).start(question_timeout_s=0.01)
    team_model.when("planner", question := Hold(QUESTION), PLAN).when("programmer", draft := Hold(fenced(SLUG)))
    thread = await scene.ask(VAGUE)
    await until(question.arrived.is_set)
    fault = scene.rig.fail(f"POST /channels/{thread.id}/messages", 503, times=FOR_GOOD)
    question.release()
    await until(draft.arrived.is_set)
    before = fault.times
    await until(lambda: fault.times < before - 1)  # A whole attempt has been made since.
    fault.times = 0
    assert (await until(lambda: thread.find("Which separator?"))).buttons == []
    assert scene.rig.pings == []


async def test_a_deleted_thread_stops_its_job(scene, team_model):
    thread, hold = await held(scene, team_model)
    [asked] = scene.general.history()
    thread.delete()
    await until(hold.hung_up.is_set)
    assert (await until(lambda: scene.general.find("thread is gone"))).reply_to == asked.id
    assert reactions(scene, asked) == {"⏹️"}


async def test_a_thread_deleted_while_the_bot_was_away_stops_its_job(scene, team_model):
    thread, _ = await held(scene, team_model)
    await scene.stop()
    thread.delete()
    await scene.start()
    await until(lambda: "⏹️" in reactions(scene, scene.general.history()[0]))


async def test_a_deleted_card_and_webhook_cost_neither_remarks_nor_the_result(scene, team_model):
    thread, hold = await held(scene, team_model)
    await scene.manager.delete(card_of(thread))
    scene.general.delete_webhooks()
    hold.release()
    assert (await scene.result(thread)).text.startswith("✅")
    assert [message.author for message in thread.history() if message.webhook] == ["Planner", "Coder"]
    assert len([request for request in scene.rig.requests if request.code == 10015]) == 1


async def test_with_the_first_message_deleted_the_channel_is_shown_the_way(scene, team_model):
    thread, hold = await held(scene, team_model)
    await scene.alice.delete(scene.general.history()[0])
    hold.release()
    await scene.ended(thread)
    [pointer] = scene.general.history()
    assert (pointer.text[0], f"<#{thread.id}>" in pointer.text) == ("✅", True)


async def test_a_thread_that_is_archived_in_mid_job_gets_its_ending(scene, team_model):
    thread, hold = await held(scene, team_model)
    thread.archive()
    hold.release()
    await scene.ended(thread)
    assert_told_once(scene)


async def test_nothing_is_posted_through_a_lock_and_the_channel_shows_the_end(scene, team_model):
    scene.server.permit(scene.server.bot_role, manage_threads=True)
    thread, hold = await held(scene, team_model)
    thread.archive()
    thread.lock()
    await told(scene.manager.slash(scene.general, "help"))  # The bot has heard of the lock.
    before = len(thread.history())
    hold.release()
    await until(lambda: reactions(scene, scene.general.history()[0]) - {"👀"})
    assert (len(thread.history()), thread.archived) == (before, True)


async def test_a_job_goes_on_while_the_gateway_is_down_and_a_missed_press_counts(scene, team_model):
    thread, hold = await held(scene, team_model)
    async with scene.rig.outage():
        hold.release()
        await scene.ended(thread)
        thumb = await scene.alice.press(await scene.result(thread), "👍")
    assert "noted" in (await thumb.answer()).text
    assert_told_once(scene)


async def test_a_new_session_whose_server_comes_late_is_waited_for(scene, team_model, impatient, monkeypatch):
    async def at_once(*_, initial):
        pass

    monkeypatch.setattr("discord.Client.before_identify_hook", at_once)  # discord.py would wait 5 s.
    thread, hold = await held(scene, team_model)
    late, session = [], "tests.rigs.discord.gateway.Session.feed"
    with monkeypatch.context() as patch:
        patch.setattr(session, lambda *event: late.append(event))
        scene.log.clear()
        async with scene.rig.outage(resume=False):
            pass
        await until(lambda: "Connected as" in scene.log.text)
        hold.release()
        await until(lambda: "unavailable" in scene.log.text)
    for listener, *event in late:
        listener.feed(*event)
    await scene.ended(thread)
    assert_told_once(scene)
