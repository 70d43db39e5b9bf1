"""Deleting a job's messages."""

from tests.bot.discord.stories import card_of, finished, told
from tests.rigs.discord import until
from tests.rigs.model import Hold
from tests.rigs.script import ASK


async def delete(member, card):
    confirm = await (await member.press(card, "Delete")).answer()
    return await told(member.press(confirm, "Delete them"))


async def test_the_requester_deletes_all_that_the_bot_posted_after_a_restart(scene):
    first = await (await scene.alice.slash(scene.general, "team", task=ASK)).answer()
    thread = await until(lambda: first.thread)
    await scene.ended(thread)
    chat = await scene.bob.send(thread, "Neat")
    await scene.start()
    thread.archive()
    assert await delete(scene.alice, card_of(thread)) == "Deleted."
    assert ([message.id for message in thread.history()], scene.general.history()) == ([chat.id], [])


async def test_a_moderator_deletes_a_running_follow_up_too_and_nothing_comes_back(scene, team_model):
    moderator = scene.server.member("mod", roles=[scene.server.role("mods", manage_messages=True)])
    thread = await finished(scene)
    card = card_of(thread)
    team_model.when("programmer", hold := Hold())
    await scene.alice.send(thread, f"{scene.me} also slug('a!') == 'a'")
    await until(hold.arrived.is_set)
    assert await delete(moderator, card) == "Deleted."
    await until(hold.hung_up.is_set)
    await scene.start()
    team_model.when("planner", "ANSWER: A name.")
    await finished(scene, "what is a slug?")
    assert [message.author for message in (*thread.history(), scene.general.history()[0])] == ["alice", "alice"]


async def test_deleting_a_follow_up_leaves_the_job_before_it_which_can_be_followed_up_again(scene, team_model):
    helpers = scene.server.role("Helpers")
    await scene.setup("helpers", role=helpers)
    helper = scene.server.member("helper", roles=[helpers])
    team_model.when("planner", "ANSWER: A name.")
    thread = await finished(scene, "what is a slug?")
    before = [message.id for message in thread.history()]
    asked = await helper.send(thread, f"{scene.me} and what is a url?")
    card = await until(lambda: [each for each in thread.history() if "Delete" in each.buttons][1:])
    assert await delete(helper, card[0]) == "Deleted."
    assert [message.id for message in thread.history()] == [*before, asked.id]

    team_model.when("planner", "ANSWER: Yes, always.")
    await scene.alice.send(thread, f"{scene.me} is it lower case?")
    await until(lambda: any("Yes, always." in message.text for message in thread.history()))
    assert ("what is a slug" in team_model.requests[-1].text, "a url" in team_model.requests[-1].text) == (True, False)


async def test_messages_of_a_deleted_webhook_are_counted_as_left(scene):
    thread = await finished(scene)
    scene.general.delete_webhooks()
    assert "delete 2 of them" in await delete(scene.alice, card_of(thread))
    assert ([message.webhook for message in thread.history()], scene.general.webhooks) == ([True, True], [])
