"""Calls of tools in a thread."""

from tests.bot.discord.stories import card_of
from tests.rigs.discord import until
from tests.rigs.repository import calls
from tests.rigs.tools import SOLVER, serving_pets


async def test_the_card_lists_the_calls_and_only_one_who_may_steer_allows_a_change(stage, team_model, tmp_path):
    adding = calls(("pets_getPet", {"id": "7"}), ("pets_addPet", {"body": {"name": "*Rex* ``` @everyone"}}))
    team_model.when(SOLVER, adding, "Rex is in.")
    async with serving_pets(tmp_path) as pets:
        (tmp_path / "home").mkdir(exist_ok=True)
        service = f"[services.pets]\nopenapi = '{pets.file}'\nurl = '{pets.url}'\nread_only = ['GET']\n"
        (tmp_path / "home/tercet.toml").write_text(service)
        scene = await (await stage()).start()
        asked = await (await scene.alice.slash(scene.general, "team", task="Add Rex", team="tools")).answer()
        thread = await until(lambda: asked.thread)
        question = await until(lambda: thread.find(button="Allow this call"))
        assert '```json\n{"body": {"name": "*Rex* \\u0060\\u0060\\u0060 @everyone"}}\n```' in question.text
        await (await scene.bob.press(question, "Allow this call")).answer()
        assert pets.requests == ["GET /v1/pets/7"]
        await scene.alice.press(question, "Allow this call")
        assert "Rex is in." in (await scene.result(thread)).text
        await scene.ended(thread)
    assert pets.requests[1:] == ['POST /v1/pets {"name": "*Rex* ``` @everyone"}']
    assert "-# 🔧 pets.getPet `7` → Got GET /v1/pets/7\n-# 🔧 pets.addPet" in card_of(thread).text
