"""`/role`, and teams of a server's own in `/team`."""

import re
from pathlib import Path

import pytest

from tests.bot.discord.asking import said, sql, thread_of
from tests.rigs.discord import until
from tests.rigs.model import Hold

PAGE = (Path(__file__).parents[3] / "docs/custom-teams.md").read_text()
CAST = "You are a lurker. Say what is unclear."
DUO = """
[roles.poet]
wakes = ["request"]
produces = "verse"

[roles.reader]
wakes = ["verse"]

[profiles.poet]
prompt = "You are the POET."

[profiles.reader]
prompt = "You are the READER."
"""


@pytest.fixture(autouse=True)
def model(team_model):
    return team_model.when("system prompt for one member", f'Here is the prompt:\n"{CAST}"')


async def role(scene, command, **options):
    return await scene.manager.slash(scene.general, f"role {command}", **options)


async def answer(interaction):
    return await (await interaction).answer()


async def upload(scene, text, file="duo.toml", **options):
    return await answer(
        role(scene, "upload", file=(file, text if isinstance(text, bytes) else text.encode()), **options)
    )


async def ended(scene, interaction):
    """The result, and what each role said on the way."""
    result = await scene.result(thread := await thread_of(interaction))
    return result.text, {message.author: message.text for message in thread.history() if message.webhook}


async def test_the_page_takes_a_manager_from_nothing_to_a_team_of_three(scene, model):
    model.when("short announcements", "Friday it is.").when(CAST, "At what time?")
    model.when("You are an editor", lambda asked: f"Final: {'Friday it is' in asked.user}, {'time?' in asked.user}.")
    steps = re.split(r"^\*\*\d\. ", PAGE.split("\n## ")[1], flags=re.MULTILINE)[1:]
    answers = []
    for step in steps:
        command, *options = re.split(r" (\w+):", re.search(r"^/(.*)", step, re.MULTILINE)[1])
        member = scene.alice if command == "team" else scene.manager
        done = await member.slash(scene.general, command, **dict(zip(options[::2], options[1::2], strict=True)))
        typed = dict(re.findall(r"^\| (?!Field)(\w+) \| (.*) \|$", step, re.MULTILINE))
        if file := re.search(r"```toml\n(.*?)```", step, re.DOTALL):
            typed["The team's file"] = file[1]
        if typed:
            done = await member.submit(done, typed)
        for button in re.findall(r"Press \*\*(\w+)\*\*", step):
            assert f"```\n{CAST}\n```" in (await done.answer()).text
            done = await member.press(await done.answer(), button)
        answers.append(await ended(scene, done) if command == "team" else (await done.answer()).text)

    assert [text.startswith("Saved") for text in (*answers[:3], answers[4])] == [True] * 4
    for result, remarks in (answers[3], answers[5]):
        assert "Final: True, True." in result
        assert remarks == {"Copywriter (AI role)": "Friday it is.", "Lurker (AI role)": "At what time?"}
    assert "Final:" in (await scene.result(await scene.ask("Write an announcement about the new emoji"))).text
    assert sql("select author from spend where job like 'role-%' and settled") == [(str(scene.manager.id),)]
    assert "saved the team `newsroom`" in (await scene.setup("audit")).text
    offered = await scene.alice.autocomplete(scene.general, "team", "roles", "Copywriter,lur")
    assert offered == {"copywriter, lurker": "copywriter, lurker"}

    elsewhere = scene.rig.server()
    channel, other = elsewhere.channel("general"), elsewhere.member("olga", manager=True)
    assert "no team called 'newsroom'" in await said(other, channel, "team", team="newsroom", task="Hello")
    assert "no role called 'lurker'" in await said(other, channel, "team", roles="lurker", task="Hello")


async def test_a_mistake_loses_nothing_that_was_typed_and_only_a_manager_can_save(scene):
    boss = scene.server.role("boss", manage_guild=True)
    scene.bob.give(boss)
    opened = await scene.bob.slash(scene.general, "role create", name="Devil's Advocate")
    await opened.modal()
    scene.bob.take(boss)
    assert "Only managers" in (await answer(scene.bob.submit(opened, {"Prompt": "Object."}))).text
    assert "could pass for" in (await answer(role(scene, "create", name="Discord Support"))).text

    typed = {"Prompt": "Object. " * 499 + "Always.", "Tools": "python, web_search"}
    refused = await answer(scene.manager.submit(await role(scene, "create", name="Devil's Advocate"), typed))
    assert "'web_search', which the operator has not granted" in refused.text
    await scene.start()
    assert (
        "Saved"
        in (
            await answer(scene.manager.submit(await scene.manager.press(refused, "Correct it"), {"Tools": "python"}))
        ).text
    )
    await scene.setup("words", words="always")  # A form that showed it masked would save the mask.
    fields = (await (await role(scene, "edit", name="devils_advocate")).modal())["fields"]
    assert (fields["Prompt"]["value"], fields["Tools"]["value"]) == (typed["Prompt"], "python")

    opened = await role(scene, "team", name="duo", roles="critic, devils_advocate")
    text = (await opened.modal())["fields"]["The team's file"]["value"]
    assert 'tools = ["python"]' in text
    as_on_a_phone = re.sub('"(.*?)"', r"“\1”", text)
    assert (
        "Saved the team `duo`" in (await answer(scene.manager.submit(opened, {"The team's file": as_on_a_phone}))).text
    )
    await scene.setup("routing", team="duo")
    assert "This server is set to 'duo'" in (await answer(role(scene, "delete", name="duo"))).text
    await scene.setup("routing", team="auto")
    await scene.setup("channel", channel=scene.general, team="duo")
    assert "> is set to 'duo'" in (await answer(role(scene, "delete", name="duo"))).text
    assert "'duo' needs" in (await answer(role(scene, "delete", name="devils_advocate"))).text

    proposed = await answer(role(scene, "create", name="lurker", sentence="a quiet member"))
    assert (await answer(scene.manager.press(proposed, "Discard"))).text == "Discarded."
    assert "discarded" in (await answer(scene.manager.press(proposed, "Save"))).text
    await scene.setup("budget", scope="the server, a day", tokens=10)
    assert "no room left" in (await answer(role(scene, "create", name="lurker", sentence="a quiet member"))).text
    assert "lurker" not in (await answer(role(scene, "list"))).text


async def test_jobs_keep_the_team_that_they_were_asked_of_and_a_deletion_can_be_undone(stage, model):
    scene = await (await stage()).start(max_running_jobs=1)
    hold = Hold("Roses.")
    model.when("POET", hold, "Roses.").when("READER", "Lovely.")
    assert "duo.toml, line 7" in (await upload(scene, DUO.replace('["verse"]', '["vers"]'))).text
    assert "Saved" in (await upload(scene, DUO.replace("\n", "\r\n").encode("utf-16"))).text
    exported = (await answer(role(scene, "export", name="duo"))).files
    running = await scene.alice.slash(scene.general, "team", team="duo", task="A poem")
    await until(hold.arrived.is_set)
    queued = await scene.bob.slash(scene.general, "team", team="duo", task="Another")
    await until(lambda: sql("select count(*) from jobs") == [(2,)])

    replaced = await upload(scene, 'prompt = "You are the BORE."', "Reader.toml")
    deleted = await answer(role(scene, "delete", name="duo", with_roles=True))
    assert "no role of its own" in (await answer(role(scene, "list"))).text
    await scene.start()
    for job in (running, queued):
        result, remarks = await ended(scene, job)
        assert ("Lovely." in result, remarks) == (True, {"Poet (AI role)": "Roses."})
    assert sql("select count(*) from journal where result like '%POET%'") == [(0,)]

    for undo in (deleted, replaced):
        await upload(scene, undo.files["former.zip"], "former.zip")
    assert (await answer(role(scene, "export", name="duo"))).files == exported
    assert "deleted the team `duo` and the roles" in (await scene.setup("audit", kind="deletion")).text


async def test_a_table_becomes_a_panel_whose_personas_speak_from_its_rows(scene, model):
    table = re.search(r"```csv\n(.*?)```", PAGE, re.DOTALL)[1].encode()
    model.when("one member of an audience", lambda asked: f"I like {re.search('Likes: (.*)', asked.system)[1]}.")
    model.when("", "They differ.")
    proposed = await answer(role(scene, "audience", name="Customers", table=("survey.csv", table)))
    assert ("3 personas" in proposed.text, b"Job: teacher" in proposed.files["customers.toml"]) == (True, True)
    assert "no team called" in await said(scene.alice, scene.general, "team", team="customers", task="Raise prices?")
    await answer(scene.manager.press(proposed, "Save"))

    result, remarks = await ended(scene, await scene.alice.slash(scene.general, "team", team="customers", task="Ads?"))
    assert ("simulated" in result, len(remarks), remarks["Customers 3 (AI role)"]) == (True, 3, "I like speed.")
    seated = await scene.alice.slash(
        scene.general, "team", team="debate", roles="customers_1, customers_2", task="Ads?"
    )
    assert sorted((await ended(scene, seated))[1]) == ["Customers 1 (AI role)", "Customers 2 (AI role)"]
    assert "has no seats" in await said(scene.alice, scene.general, "team", team="pair", roles="critic", task="Ads?")
    assert not [asked for asked in model.requests if "Ann" in asked.text]
