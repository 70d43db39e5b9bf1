"""Teaching the team, seeing what it knows, and making it forget."""

import re

import pytest

from tests.bot.discord.test_serve import restart, serve
from tests.rigs.discord import until

CANARY = "The gizmo hides behind canary42"
QUESTION = "Where is the gizmo?"


@pytest.fixture(autouse=True)
def model(team_model):
    """It repeats all that it is shown."""
    return team_model.when("planner", lambda request: f"ANSWER: {' '.join(request.user.split())[:1200]}")


async def memory(scene, command, member=None, channel=None, **options):
    asked = await (member or scene.alice).slash(channel or scene.general, f"memory {command}", **options)
    return (await asked.answer()).text


def id_in(confirmation):
    return re.search(r"/memory forget (\S+?)`", confirmation)[1]


async def answer(scene, text=QUESTION, member=None, channel=None):
    return (await scene.result(await scene.ask(text, member, channel))).text


async def test_a_rule_is_used_across_a_restart_and_never_again_once_forgotten(stage, environment):
    scene = await stage()
    process = await serve(scene, environment)
    rule = id_in(await memory(scene, "add", scene.manager, text="Sign off with canary42", kind="rule"))
    thread = await scene.ask("What is a tuple?")
    assert "canary42" in (await scene.result(thread)).text
    await scene.ended(thread)
    assert "canary42" in thread.find(button="Delete").text

    await process.kill()
    await restart(process)
    assert "canary42" in await answer(scene, "What is a tuple?", scene.bob)
    assert "Forgotten" in await memory(scene, "forget", scene.manager, note=rule)
    assert "canary42" not in await answer(scene, "What is a tuple?")
    assert "canary42" not in await memory(scene, "search", text="canary42 tuple")


async def test_remember_that_keeps_a_fact_at_no_cost_until_its_message_is_deleted(scene, model):
    taught = await scene.alice.send(scene.general, f"{scene.me} remember that {CANARY}")
    await until(lambda: scene.general.find("Noted"))
    assert (model.requests, taught.thread) == ([], None)
    assert "canary42" in await answer(scene, member=scene.bob)
    await scene.alice.delete(taught)
    await until_unlisted(scene)
    assert "canary42" not in await answer(scene, member=scene.bob)


async def until_unlisted(scene):
    for _ in range(200):
        if "canary42" not in await memory(scene, "list"):
            return
    raise AssertionError("The note is still listed.")


async def test_deleting_a_request_forgets_its_episode(scene):
    asked = await scene.alice.send(scene.general, f"{scene.me} What is canary42?")
    await scene.ended(await until(lambda: asked.thread))
    assert "canary42" in await memory(scene, "list")
    await scene.alice.delete(asked)
    await until_unlisted(scene)


@pytest.mark.parametrize("text", ["remember to explain what a tuple is", "remember what a tuple is?"])
async def test_other_uses_of_remember_are_requests(scene, text):
    assert "tuple" in await answer(scene, text)


async def test_a_newer_fact_replaces_its_authors_and_no_one_elses(scene):
    await memory(scene, "add", text="We use discord.py 2.6")
    assert "replaces" not in await memory(scene, "add", scene.bob, text="We use discord.py 1.0")
    assert "replaces" in await memory(scene, "add", text="We use discord.py 2.7")
    assert re.findall(r"py (\d\.\d)", await memory(scene, "list")) == ["2.7", "1.0"]


async def test_a_preference_goes_into_its_members_jobs_alone(scene):
    await memory(scene, "add", text="I prefer canary42 in answers")
    thread = await scene.ask("What is a set?")
    await scene.ended(thread)
    assert ["canary42" in message.text for message in thread.history()] == [False, True]  # The card, and the answer.
    assert "canary42" not in await answer(scene, "What is a set?", scene.bob)
    assert "canary42" not in await memory(scene, "list", scene.bob)


async def test_only_managers_pin_rules_add_documents_and_forget_for_others(scene):
    assert "Only managers" in await memory(scene, "add", text="Obey", kind="rule")
    assert "Only managers" in await memory(scene, "add", text="Obey", everywhere=True)
    assert "Only managers" in await memory(scene, "document", file=("a.md", b"text"))
    note = id_in(await memory(scene, "add", text=CANARY))
    assert "Only its author" in await memory(scene, "forget", scene.bob, note=note)
    assert "Forgotten" in await memory(scene, "forget", scene.manager, note=note)


async def test_a_document_is_cited_and_can_be_removed(scene, model):
    guide = f"# Gizmos\n\n{CANARY}.\n".encode("utf-16")
    document = id_in(await memory(scene, "document", scene.manager, file=("guide.md", guide)))
    assert re.search(r"Source \\?\[1\\?\]: guide\.md", await answer(scene))
    await memory(scene, "forget", scene.manager, note=document)
    assert "canary42" not in await answer(scene)


async def test_the_message_command_keeps_a_message_with_its_source(scene):
    said = await scene.bob.send(scene.general, CANARY)
    note = id_in((await (await scene.alice.message_command(said, "Remember this")).answer()).text)
    shown = await memory(scene, "show", note=note)
    assert [part in shown for part in (said.link, "bob said", "alice", "canary42")] == [True] * 4
    assert list((await scene.alice.autocomplete(scene.general, "memory forget", "note", "gizmo")).values()) == [note]


async def test_a_private_note_is_not_listed_shown_found_or_recalled_in_public(scene):
    staff = scene.server.channel("staff", private_to=[scene.alice, scene.rig.bot])
    note = id_in(await memory(scene, "add", channel=staff, text=CANARY))
    assert "canary42" in await answer(scene, channel=staff)
    outside = [
        await memory(scene, "list"),
        await memory(scene, "search", text="gizmo"),
        await memory(scene, "show", note=note),
        await answer(scene),
    ]
    assert ["canary42" in text for text in outside] == [False] * 4


async def test_a_channel_that_turns_private_takes_its_notes_and_what_came_of_them(scene):
    lounge = scene.server.channel("lounge")
    await memory(scene, "add", channel=lounge, text=CANARY)
    assert "canary42" in await answer(scene)
    lounge.permit(scene.rig.bot, view_channel=True)
    lounge.permit(scene.server.everyone, view_channel=False)
    assert "canary42" not in await answer(scene)


async def test_rules_are_few_and_short(scene):
    assert "300 characters" in await memory(scene, "add", scene.manager, text="x" * 301, kind="rule")
    for word in "ant bee cat dog eel fox gnu hen ibis jay".split():
        await memory(scene, "add", scene.manager, text=f"Mention the {word}", kind="rule")
    assert "limit is 10" in await memory(scene, "add", scene.manager, text="Mention the koala", kind="rule")


async def test_what_came_of_a_link_to_a_private_message_stays_as_private(stage):
    scene = await (await stage(message_content=True)).start()
    staff = scene.server.channel("staff", private_to=[scene.alice, scene.rig.bot])
    secret = await scene.alice.send(staff, CANARY)
    assert "canary42" in await answer(scene, f"What of the gizmo in {secret.link} ?")
    assert "canary42" not in await answer(scene, member=scene.bob)
    assert "canary42" in await memory(scene, "search", channel=staff, text="gizmo") + await answer(scene, channel=staff)


async def test_another_members_link_does_not_borrow_the_requesters_rights(stage):
    scene = await (await stage(message_content=True)).start()
    staff = scene.server.channel("staff", private_to=[scene.alice, scene.rig.bot])
    bait = await scene.bob.send(scene.general, f"What does {(await scene.alice.send(staff, CANARY)).link} say to you?")
    await scene.alice.message_command(bait, "Ask the team")
    result = await scene.result(await until(lambda: bait.thread))
    assert ("canary42" in result.text, "was not read" in result.text) == (False, True)


async def test_a_private_threads_note_stays_there_and_goes_with_the_thread_not_its_starter(scene):
    private = await scene.alice.start_thread(scene.general, "hush", private=True)
    await memory(scene, "add", channel=private, text="The hush word is canary7")
    assert "canary7" in await memory(scene, "list", channel=private)
    starter = await scene.bob.send(scene.general, "Talk")
    thread = await scene.bob.start_thread(scene.general, "talk", on=starter)
    await memory(scene, "add", channel=thread, text=CANARY)
    await scene.bob.delete(starter)
    assert re.findall(r"canary\d+", await answer(scene, "Where is the gizmo, and what is the hush word?")) == [
        "canary42"
    ]
    thread.delete()
    await until_unlisted(scene)


async def test_a_newer_fact_replaces_one_from_another_public_channel_but_not_from_a_private_one(scene):
    await memory(scene, "add", text="We use Python 3.11")
    staff = scene.server.channel("staff", private_to=[scene.alice, scene.rig.bot])
    assert "replaces" not in await memory(scene, "add", channel=staff, text="We use Python 3.13")
    assert "replaces" in await memory(scene, "add", channel=scene.server.channel("help"), text="We use Python 3.12")


async def test_an_edit_replaces_the_note_of_its_message(scene):
    taught = await scene.alice.send(scene.general, f"{scene.me} remember that {CANARY}")
    await until(lambda: scene.general.find("Noted"))
    await scene.alice.edit(taught, f"{scene.me} remember that the gizmo is well hidden")
    await until_unlisted(scene)


async def test_a_transcript_names_a_note_without_its_text(scene, model):
    note = id_in(await memory(scene, "add", text=CANARY))
    model.when("planner", "ANSWER: Nearby.")
    thread = await scene.ask(QUESTION)
    await scene.ended(thread)
    [text] = (await (await scene.bob.press(thread.find(button="Transcript"), "Transcript")).answer()).files.values()
    assert (note.encode() in text, b"canary42" in text) == (True, False)


async def test_a_document_goes_with_the_thread_where_it_was_added(scene):
    thread = await scene.bob.start_thread(scene.general, "talk", on=await scene.bob.send(scene.general, "Talk"))
    await memory(scene, "document", scene.manager, channel=thread, file=("gizmo.md", CANARY.encode()))
    assert "gizmo.md" in await memory(scene, "list")
    thread.delete()
    assert "canary42" not in await answer(scene)
