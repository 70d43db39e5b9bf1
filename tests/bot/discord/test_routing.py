"""A plain mention finds its team, and the card's menu gives it to another."""

from tercet_roles.routing.router import INSTRUCTION
from tests.bot.discord.asking import QUESTION, answered, answering, holding, reactions, refusal, said, stored
from tests.bot.discord.stories import card_of, told, with_button
from tests.rigs.discord import until
from tests.rigs.model import Hold
from tests.rigs.script import ASK, WRONG_SLUG, fenced

DEBATE = "debate whether cats think"


def agreeable(model):
    return answering(model).when("", "Cats do think.")


async def test_small_talk_gets_one_reply_and_nothing_else(scene, team_model):
    assert "What shall we work on?" in await refusal(scene, "good morning, how are you?")
    assert "/help" in await said(scene.bob, scene.general, "team", task="who are you?")
    assert (stored("jobs"), team_model.requests) == (0, [])
    assert [reactions(message) for message in scene.general.history() if not message.bot] == [[]]


async def test_the_card_names_the_team_and_a_managers_choice_wins(scene, team_model):
    agreeable(team_model)
    thread = await answered(scene, f"quick question: {DEBATE}")
    assert "debate team · quick" in card_of(thread).text
    await scene.alice.send(thread, f"{scene.me} what about dogs?")
    await scene.result(thread, 2)
    await scene.ended(thread)
    assert "debate team" in with_button(thread, "Transcript")[1].text

    assert "**Routing**: code team, normal effort" in (await scene.setup("routing", team="code", effort="normal")).text
    assert "code team · normal" in card_of(await answered(scene, f"{DEBATE}. Be thorough")).text
    assert "**Routing**: by each request" in (await scene.setup("routing", team="auto", effort="auto")).text


async def test_the_thread_and_the_card_do_not_wait_for_routing(stage, team_model, tmp_path):
    (tmp_path / "home" / "teams").mkdir(parents=True)
    for name in ("east", "west"):
        team = 'examples = ["water the ferns in our office lobby"]\n[roles.planner]\nwakes = ["request"]\n'
        (tmp_path / "home" / "teams" / f"{name}.toml").write_text(team)
    team_model.when(INSTRUCTION, hold := Hold("west"))
    scene = await (await stage()).start()
    thread = await scene.ask("water the ferns in our office lobby")
    await until(lambda: hold.arrived.is_set() and thread.find("choosing a team"))
    hold.release()
    await scene.ended(thread)
    assert "west team" in card_of(thread).text


async def test_the_menu_stops_the_job_and_gives_all_that_was_said_to_another_team(scene, team_model):
    hold = holding(team_model)
    team_model.when("", "Cats do think.")
    asked = await scene.alice.send(scene.general, f"{scene.me} {QUESTION}")
    await hold.arrived.wait()
    thread = asked.thread
    await scene.alice.send(thread, f"{scene.me} in Lua, I mean")
    await until(lambda: stored("inbox"))
    card = card_of(thread)
    assert "Only the requester" in await told(scene.bob.select(card, "debate"))

    await scene.alice.select(card, "debate")
    await until(lambda: len(with_button(thread, "Delete")) == 2)
    first, second = with_button(thread, "Delete")
    assert ("Stopped" in first.text, "debate team" in second.text) == (True, True)
    assert all(part in team_model.requests[-1].user for part in (QUESTION, "in Lua"))
    assert [emoji for emoji in reactions(asked) if emoji != "👀"] == ["💬"]

    again = await scene.alice.select(first, "panel")
    assert "already" in (await until(lambda: again.followups))[0].text
    assert stored("jobs") == 2


async def test_a_switch_to_the_tutor_posts_no_draft_and_the_old_card_leads_to_the_tutor(scene, team_model):
    team_model.when("programmer", fenced(WRONG_SLUG), hold := Hold()).when("tutor", "What does a space become?")
    thread = await scene.ask(ASK)
    await hold.arrived.wait()
    card = card_of(thread)
    await scene.alice.select(card, "tutor")
    await until(lambda: len(with_button(thread, "Delete")) == 2)
    assert not [each for each in thread.history() if each.files or "def slug" in each.text]

    await scene.alice.send(thread, "and then?", reply_to=card)
    cards = await until(lambda: with_button(thread, "Delete")[2:])
    assert "tutor team" in cards[0].text
