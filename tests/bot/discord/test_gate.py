"""Who may ask where, and what may be recalled where."""

import pytest

from tests.bot.discord.asking import (
    QUESTION,
    answered,
    answering,
    jobs_after_one_more,
    prompt_with,
    prompts,
    refusal,
    reply_to,
    said,
    stored,
)


@pytest.fixture(autouse=True)
def model(team_model):
    return answering(team_model)


async def test_an_unlisted_server_gets_silence_for_a_mention_and_a_reason_for_a_command(stage):
    scene = await stage()
    other = scene.rig.server("Other")
    lobby, stranger = other.channel(), other.member("sam", manager=True)
    await scene.start(servers=scene.server.id)
    await stranger.send(lobby, f"{scene.me} {QUESTION}")
    for command in ("help", "setup show"):
        assert "TERCET_SERVERS" in await said(stranger, lobby, command)
    assert await jobs_after_one_more(scene) == 0
    assert not lobby.find()


async def test_a_public_application_serves_a_server_once_its_owner_has_approved_it(stage):
    scene = await (await stage(public=True)).start()
    await scene.alice.send(scene.general, f"{scene.me} {QUESTION}")
    owner = scene.server.member(scene.rig.owner, manager=True)
    assert "owner can approve" in await said(owner, scene.general, "doctor")
    assert "owner can approve" in (await scene.setup("show")).text
    assert "taking jobs" in await said(owner, scene.general, "setup show")
    await scene.start()
    assert await jobs_after_one_more(scene) == 0


@pytest.mark.parametrize("rule", ["roles", "channels"])
async def test_mention_command_and_button_get_the_same_refusal(scene, model, rule):
    result = await scene.result(await answered(scene))
    coders, bots = scene.server.role("Coders"), scene.server.channel("bots")
    await scene.setup(rule, **({"role": coders} if rule == "roles" else {"channel": bots}))
    interactions = [
        await scene.alice.slash(scene.general, "team", task=QUESTION),
        await scene.alice.message_command(result, "Ask the team"),
        await scene.alice.press(result, "Revise"),
    ]
    (answer,) = {await refusal(scene), *[(await each.answer()).text for each in interactions]}
    assert ("Coders" if rule == "roles" else f"<#{bots.id}>") in answer
    assert len(prompts(model)) == 1
    scene.alice.give(coders)
    assert await scene.result(await scene.ask(QUESTION, channel=bots))


async def test_a_refusal_is_not_repeated_to_a_member_who_keeps_asking(scene, monkeypatch):
    monkeypatch.setattr("tercet_bot.discord.asking.refusals.REFUSAL_GAP_S", 3600)
    await scene.setup("pause")
    await refusal(scene)
    await scene.alice.send(scene.general, f"{scene.me} {QUESTION}")
    assert "by name" in await reply_to(await scene.alice.send(scene.general, scene.server.bot_role.mention))
    assert sum("paused" in message.text for message in scene.general.history()) == 1


async def test_a_refusal_names_no_channel_that_the_member_cannot_see(scene):
    secret, bots = scene.server.channel("secret", private_to=[scene.manager]), scene.server.channel("bots")
    for channel in (secret, bots):
        await scene.setup("channels", channel=channel)
    assert await refusal(scene) == f"I do not work in this channel. Ask in <#{bots.id}>."


async def test_setup_and_doctor_are_for_managers_even_if_the_server_shows_them_to_all(scene):
    for registered in scene.rig.backend.commands[None].values():
        scene.server.set_command_permissions(int(registered["id"]), {scene.alice: True})
    for command in ("setup pause", "doctor"):
        assert "Only managers" in await said(scene.alice, scene.general, command)
    assert "taking jobs" in (await scene.setup("show")).text


async def test_direct_messages_are_off_until_the_operator_allows_them(scene):
    assert "do not take direct messages" in await reply_to(await scene.alice.send(scene.alice.dm, QUESTION))
    assert stored("jobs") == 0


async def test_a_direct_message_needs_a_server_that_would_let_the_member_ask(stage):
    scene = await (await stage()).start(dms=True)
    coders = scene.server.role("Coders")
    scene.alice.give(coders)
    await scene.setup("roles", role=coders)
    assert "None of your servers" in await reply_to(await scene.bob.send(scene.bob.dm, QUESTION))
    await scene.alice.slash(scene.alice.dm, "team", task=QUESTION)
    await scene.ended(scene.alice.dm)
    assert "today**: 0 " not in await said(scene.alice, scene.general, "usage")
    await scene.setup("dms", allowed=False)
    assert "None of your servers" in await reply_to(await scene.alice.send(scene.alice.dm, QUESTION))


async def test_a_paused_server_does_not_block_direct_messages_that_another_pays_for(stage):
    scene = await stage()
    scene.rig.server("Other").member(scene.alice)
    await scene.start(dms=True)
    await scene.setup("pause")
    await scene.alice.send(scene.alice.dm, QUESTION)
    assert await scene.result(scene.alice.dm)
    assert "paused" in await reply_to(await scene.bob.send(scene.bob.dm, QUESTION))


async def test_a_direct_message_may_link_to_what_its_member_can_see_in_the_server(stage, model):
    scene = await (await stage(message_content=True)).start(dms=True)
    staff = scene.server.channel("staff", private_to=[scene.bob, scene.rig.bot])
    links = [(await scene.bob.send(place, f"said in {place.name}")).link for place in (scene.general, staff)]
    await scene.alice.send(scene.alice.dm, f"explain {' '.join(links)}")
    assert "said in staff" not in await prompt_with(model, "said in general")


async def ask_in(scene, place, text):
    """Returns once the job, which may be in a new thread, has left its note."""
    before = sum("Revise" in message.buttons for message in place.history())
    if place.name in ("general", "staff"):
        await answered(scene, text, channel=place)
    else:
        await scene.alice.slash(place, "team", task=text)
        await scene.result(place, before + 1)


@pytest.mark.parametrize("kind", ["channel", "thread", "voice", "dm"])
async def test_a_private_places_note_is_recalled_there_and_never_in_public(stage, model, kind):
    scene = await (await stage()).start(dms=True)
    if kind == "channel":
        place = scene.server.channel("staff", private_to=[scene.alice, scene.rig.bot])
    elif kind == "thread":
        place = await scene.alice.start_thread(scene.general, "aside", private=True)
    elif kind == "voice":
        place = scene.server.channel("booth", "voice")
        place.permit(scene.bob, connect=False)
    else:
        place = scene.alice.dm
    question = "what is the zeppelin launch codeword, and who chose it?"
    await ask_in(scene, place, "why is the zeppelin launch codeword marmalade?")
    await ask_in(scene, scene.general, question)
    assert "marmalade" not in prompts(model)[-1]
    await ask_in(scene, place, question)
    assert "marmalade" in prompts(model)[-1]


async def test_a_public_note_is_recalled_all_over_its_server_and_in_no_other(scene, model):
    other = scene.rig.server("Other")
    lobby, sam = other.channel(), other.member("sam")
    await answered(scene, "why is the zeppelin launch codeword marmalade?")
    await answered(scene, "what is the zeppelin launch codeword?", sam, lobby)
    assert "marmalade" not in prompts(model)[-1]
    await answered(scene, "what is the zeppelin launch codeword?", scene.bob, scene.server.channel("random"))
    assert "marmalade" in prompts(model)[-1]
