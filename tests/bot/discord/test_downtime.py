"""What members see of the time in which the bot, or its model, was away."""

import asyncio

import pytest
from simcord.backend import serializers

from tercet_bot.cli.serve import serve_until_cancelled
from tercet_bot.discord import sessions
from tercet_bot.jobs import outages
from tercet_bot.jobs.store import JobStore
from tercet_bot.settings import load_settings
from tercet_tools.models import retries
from tests.bot.discord.asking import ANSWER, QUESTION, answered, answering, reply_to, sql, stored, write_sql
from tests.rigs.discord import routes, until
from tests.rigs.jobs import running
from tests.rigs.model import Fail, Hold


def asked_of(scene):
    return f"{scene.me} {QUESTION}"


async def heard(message):
    """Waits until the bot has stored that it has dealt with this message."""
    marks = "select json_extract(value, '$.message') from settings where name = 'Heard'"
    await until(lambda: any(mark >= message.id for (mark,) in sql(marks)))


async def test_mentions_sent_while_the_bot_was_down_are_answered_once_and_pass_the_gate(stage, team_model):
    answering(team_model)
    scene = await stage(message_content=True)
    closed, hidden = scene.server.channel("closed"), scene.server.channel("hidden", private_to=[scene.bob])
    await scene.start()
    await scene.setup("channels", channel=scene.general)
    earlier = await answered(scene)
    await scene.stop()

    missed = await scene.bob.send(scene.general, asked_of(scene))
    scene.rig.jump(20)
    await scene.bob.send(scene.general, "anyway, lunch?")
    await scene.bob.send(hidden, asked_of(scene))
    await scene.alice.send(earlier, "and what is a generator?")
    refused = await scene.bob.send(closed, asked_of(scene))
    await scene.start()
    await heard(refused)
    assert "do not work in this channel" in await reply_to(refused)
    await until(lambda: not sql("select 1 from deliveries where not done"))
    assert (stored("jobs"), stored("inbox"), bool(missed.thread)) == (3, 0, True)

    await scene.stop()
    scene.rig.jump(600)  # Discord forgets the nonces.
    await write_sql("delete from jobs")
    last = await scene.manager.send(scene.general, "good morning")
    await scene.start()
    await heard(last)
    assert (stored("jobs"), len(closed.history())) == (0, 2)


async def test_a_mention_that_is_too_old_or_bears_the_bots_mark_is_left_alone(stage, team_model, monkeypatch):
    payload = serializers.message_payload
    # Unlike Discord's, simcord's history does not say which reactions are the reader's own.
    monkeypatch.setattr(serializers, "message_payload", lambda at, of, **_: payload(at, of, for_user=at.bot_user.id))
    answering(team_model)
    scene = await stage()
    old = await scene.alice.send(scene.general, asked_of(scene))
    scene.rig.jump(7200)  # What follows is not yet old by the bot's clock, however slow the machine.
    marked, fresh = [await member.send(scene.general, asked_of(scene)) for member in (scene.bob, scene.manager)]
    scene.rig.backend.set_reaction(scene.general.id, marked.id, "✅", scene.rig.bot.id, True)
    await scene.start(catch_up_s=0.001)
    await heard(fresh)
    assert [bool(message.thread) for message in (old, marked, fresh)] == [False, False, True]


async def test_a_crash_between_the_card_and_the_start_does_not_delay_the_job(stage, team_model, monkeypatch):
    answering(team_model)
    monkeypatch.setattr("tercet_bot.discord.asking.intake.CARD_WAIT_S", 3600)
    scene, never = await (await stage()).start(), Hold()
    with monkeypatch.context() as patch:
        patch.setattr(JobStore, "hold", lambda *_: never.wait())
        thread = await scene.ask(QUESTION)
        await until(never.arrived.is_set)
        await scene.stop()
    await scene.start()
    await scene.ended(thread)
    assert len(team_model.requests) == 1


async def test_in_an_outage_the_card_and_the_staff_say_why_and_the_job_goes_on(stage, team_model, monkeypatch):
    monkeypatch.setattr(retries, "MAX_ATTEMPTS", {})
    monkeypatch.setattr(outages, "MIN_GAP_S", 600)
    monkeypatch.setattr(outages, "MAX_GAP_S", 600)
    team_model.when("planner", Fail(503, {"error": {"message": "Node 7 is down."}}), ANSWER)
    scene = await stage()
    staff = scene.server.channel("staff")
    await scene.start()
    await scene.setup("staff", channel=staff)
    thread = await scene.ask(QUESTION)
    await until(lambda: thread.find("On hold.** The model is not answering. I try again <t:") and staff.find("Node 7"))
    await write_sql("update jobs set due = 0")
    await scene.ended(thread)
    assert [words for words in ("On hold", "Node 7", "resumed") if thread.find(words)] == []


async def test_a_bot_that_has_used_many_sessions_waits_before_it_opens_another(stage, monkeypatch):
    scene, limit = await stage(), {"total": 1000, "remaining": 500, "reset_after": 86_400_000, "max_concurrency": 1}
    monkeypatch.setitem(
        routes.ROUTES, "GET /gateway/bot", lambda ctx: routes.get_gateway(ctx) | {"session_start_limit": limit}
    )
    for name, value in scene.rig.env.items():
        monkeypatch.setenv(name, value)
    async with running(serve_until_cancelled(load_settings())):
        await until(lambda: "connects in 216 s" in scene.log.text)
        assert scene.rig.connections == []


@pytest.mark.parametrize("shards", [1, 4, 16])
def test_a_day_of_crashing_at_once_leaves_sessions_to_spare(shards):
    left, reset_s = 1000, 86_400.0
    while (reset_s := reset_s - 1 - sessions.wait_s(left, 1000, reset_s, shards)) > 0:
        left -= shards
    assert 100 <= left < 200


async def test_nothing_keeps_waiting_to_draw_a_job_that_another_process_deleted(scene, team_model):
    def couriers():
        return [task for task in asyncio.all_tasks() if getattr(task.get_coro(), "__name__", "") == "_deliver"]

    team_model.when("planner", Hold())
    thread = await scene.ask(QUESTION)
    await until(lambda: thread.find("**Planner** is"))
    assert couriers()
    await write_sql("delete from jobs")
    await until(lambda: not couriers())


async def test_a_job_whose_team_is_gone_after_a_restart_says_so_in_its_thread(stage, team_model):
    team_model.when("planner", hold := Hold())
    scene = await (await stage()).start()
    thread = await scene.ask(QUESTION)
    await until(hold.arrived.is_set)
    await scene.stop()
    await write_sql("update jobs set request = json_set(request, '$.team', 'removed')")
    await scene.start()
    await scene.ended(thread)
    assert thread.find("There is no team called")


async def test_a_missed_reply_to_another_member_is_no_part_of_the_request(stage, team_model):
    team_model.when("planner", Hold())
    scene = await stage(message_content=True)
    await scene.bob.send(scene.general, asked_of(scene))
    await scene.alice.send(scene.general, "bob, is the wifi password still the same?")
    last = await scene.bob.send(scene.general, "yes it is canary42")
    await scene.start()
    await heard(last)
    assert (stored("jobs"), stored("inbox")) == (1, 0)
