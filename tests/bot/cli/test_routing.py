"""The terminal routes what names no team."""

from tests.rigs.command import invoke

DEBATE = "debate whether cats think"


async def test_ask_is_routed_unless_it_names_a_team(environment, team_model):
    team_model.when("planner", "ANSWER: They plan.").when("", "Cats do think.")
    routed = await invoke("ask", DEBATE)
    assert ("The debate team takes this" in routed.stderr, "Cats do think." in routed.stdout) == (True, True)
    assert "They plan." in (await invoke("ask", DEBATE, "--team", "code")).stdout


async def test_the_chat_answers_small_talk_and_keeps_a_follow_up_with_its_team(environment, team_model):
    team_model.when("", "Cats do think.")
    ran = await invoke(stdin=f"good morning\n{DEBATE}\nwhat is a cat?\n".encode())
    assert "What shall we work on?" in ran.stdout + ran.stderr
    assert ran.stderr.count("Judge: weighing") >= 2
    assert not any("planner" in request.system for request in team_model.requests)
