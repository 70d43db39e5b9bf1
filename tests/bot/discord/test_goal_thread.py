"""A goal, as a thread shows it."""

from tests.bot.discord.asking import thread_of
from tests.rigs.discord import until
from tests.rigs.model import Hold


async def test_the_card_keeps_the_task_list_and_each_result_is_posted(scene, team_model):
    tasks = "1. Choose a day for @everyone\n2. Choose a place"
    team_model.when("the coordinator", tasks, "1. Choose a place", "DONE", "Friday, in the park.")
    team_model.when("planner", "ANSWER: Friday.", hold := Hold("ANSWER: The park."))
    thread = await thread_of(await scene.alice.slash(scene.general, "team", task="Plan a picnic", team="goal"))
    await until(
        lambda: any("✓" in each.text and "▶" in each.text for each in thread.history() if "Stop" in each.buttons)
    )
    hold.release()
    result = await scene.result(thread)
    await scene.ended(thread)
    said = [message.text.splitlines()[-1] for message in thread.history() if message.author == "Coordinator"]
    assert said == ["2. ○ [code] Choose a place", "Friday.", "The park."]
    assert result.text.startswith("Friday, in the park.\n\n**Tasks: 2 done.**\n1. ✓ [code] Choose a day")
    assert (list(result.files), scene.rig.pings) == (["results.md"], [])
