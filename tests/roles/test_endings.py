"""Every built-in team ends by itself, however useless its model is."""

import json
import random

import pytest

from tercet_bot.jobs.runner import OUR_FAULT
from tercet_roles.library import load_library
from tests.rigs.jobs import app_with, solve
from tests.rigs.model import CutOff
from tests.rigs.script import ASK, WRONG_SLUG, fenced

MAX_CALLS = 80
NO_BUDGET = 10**9

# It has the form of most hand-offs, so that a team gets as far as it can.
SAME = f"""PLAN:
1. [code] Write slug(text) with hyphens.
2. [debate] Decide on the separator.
3. [pair] Describe slug(text).
Instruction: Do it again.
Solution: Once more.
NAME: slugs
SUMMARY: It makes slugs.
AC1: It joins words.
ENTRY: slug.py
FILE: slug.py
PURPOSE: Makes slugs.
FINDING: high slug.py:2 It keeps capitals.
SEARCH: slugs
{fenced(WRONG_SLUG + "AGAIN = 1", "slug.py")}"""
SCRAPS = [
    *("\n1. ", "\n2. [goal] ", "\n- ", "\n```", "\n```python\n", "\nInstruction: ", "\nQUESTION: ", "\nFILE: ", "\n"),
    *("{", '"', "]", "`", "\\", "<think>", "**", "@everyone ", "\0", "\u202e", "🙂", "猫", " == ", "def ", "lorem "),
]


def repeats(request):
    """Where it is offered tools, it also calls the first, with the same arguments every time."""
    if not (tools := request.body.get("tools")):
        return SAME
    function = tools[0]["function"]
    arguments = json.dumps(dict.fromkeys(function["parameters"].get("required", ()), "slug.py"))
    call = {"id": "again", "type": "function", "function": {"name": function["name"], "arguments": arguments}}
    return {"content": SAME, "tool_calls": [call]}


def junk(request):
    """It differs from prompt to prompt, but not with the order in which racers have ended."""
    dice = random.Random(f"{request.system}{len(request.text)}{request.body.get('seed')}")
    text = "".join(f"{dice.choice(SCRAPS)}{dice.getrandbits(24):x}" for _ in range(dice.randrange(24)))
    return CutOff(text) if dice.random() < 0.2 else text


@pytest.mark.parametrize(("reply", "context_tokens"), [(repeats, 32_768), (junk, 4096)], ids=["repeats", "junk"])
@pytest.mark.parametrize("team", sorted(load_library().teams))
async def test_a_team_ends_by_itself_at_the_highest_effort(environment, team_model, team, reply, context_tokens):
    team_model.context_tokens = context_tokens
    for role in ("planner", "programmer", "critic", ""):
        team_model.when(role, reply)
    budgets = dict.fromkeys(("job_tokens", "member_day_tokens", "server_day_tokens", "server_month_tokens"), NO_BUDGET)
    async with app_with(**budgets) as app:
        result = await solve(app, ASK, team=team, effort="deep", files={"slug.py": WRONG_SLUG})
    assert len(team_model.requests) <= MAX_CALLS
    assert team_model.requests or team == "reflect"  # It has no earlier jobs to read.
    assert result.verdict not in ("stopped", "passed", "self_tested")
    assert (result.fault, result.headline.startswith(OUR_FAULT)) == ("", False)


async def test_a_goal_that_always_finds_another_task_ends_at_its_budget(app, team_model):
    team_model.when("the coordinator", lambda request: f"1. [debate] Settle point {len(request.user)}").when("", "Yes.")
    result = await solve(app, "Settle everything", team="goal", effort="deep")
    assert "Tasks: 4 done, 1 left. The budget is used up." in result.text
    assert len(team_model.requests) <= MAX_CALLS
