"""The tools team with the built-in tools, by function calling and in text."""

from itertools import count

import pytest
from aiohttp import web

from tercet_bot.jobs.copies import REMOVED
from tercet_bot.jobs.deleting import delete_member
from tercet_roles.acts.using import MAX_STEPS, NO_TOOL
from tercet_tools.memory.notes import Note
from tercet_tools.models.loop import DROPPED
from tercet_tools.place import Place
from tests.rigs.command import invoke
from tests.rigs.jobs import app_with, artifacts, solve, solved
from tests.rigs.model import Fail
from tests.rigs.repository import calls, results
from tests.rigs.tools import SOLVER, offered

DOMAIN = """(define (domain rooms) (:requirements :strips)
  (:predicates (at ?room) (door ?from ?to))
  (:action walk :parameters (?from ?to) :precondition (and (at ?from) (door ?from ?to))
    :effect (and (not (at ?from)) (at ?to))))"""
PROBLEM = """(define (problem out) (:domain rooms) (:objects hall den yard)
  (:init (at hall) (door hall den) (door den yard)) (:goal (and (at yard))))"""


async def test_a_sum_is_run_beside_the_files_and_the_terminal_shows_each_call(environment, team_model, tmp_path):
    (tmp_path / "prices.txt").write_text("17\n23\n")
    code = "é = list(map(int, open('prices.txt')))\né[0] * é[1]  # the product"
    team_model.when(SOLVER, calls(("python", {"code": "1 / 0"}), ("python", {"code": code})), "It is 391.")
    ran = await invoke("ask", "Multiply the prices", "--team", "tools", "--file", "prices.txt")
    failed, product = results(team_model.requests[-1])
    assert ("ZeroDivisionError" in failed, product) == (True, "391")
    assert (ran.returncode, ran.stdout.strip()) == (0, "It is 391.")
    assert "python 1 / 0 → failed: ZeroDivisionError: division by zero" in ran.stderr
    assert "→ 391" in ran.stderr


async def test_a_server_that_refuses_functions_gets_the_text_form_and_a_pddl_error_goes_back(app, team_model):
    def planned(domain, problem):
        return f"CALL planner\n```lisp\n{domain}\n```\n```lisp\n{problem}\n```\nResult: I made this up."

    wrong, stuck = (
        DOMAIN.replace("(door ?from ?to))\n    :e", "(gate ?to))\n    :e"),
        PROBLEM.replace("(door hall den)", ""),
    )
    texts = iter(
        ["A guess.", planned(wrong, PROBLEM), planned(DOMAIN, stuck), planned(DOMAIN, PROBLEM), "Go by the den."]
    )
    refusal = Fail(400, {"error": {"message": "this model does not support tools"}})
    team_model.when(SOLVER, lambda request: refusal if "tools" in request.body else next(texts))
    result = await solve(app, "How do I get to the yard?", team="tools")
    *_, error, _, no_plan, _, plan = (message["content"] for message in team_model.requests[-1].body["messages"])
    assert ("The PDDL was refused" in error, "gate" in error, "No plan exists" in no_plan) == (True, True, True)
    assert plan.endswith("Found a shortest plan. Steps: 2\n1. (walk hall den)\n2. (walk den yard)")
    assert "I made this up" not in team_model.requests[-1].text
    assert (result.text, result.caveats) == ("Go by the den.", ())


async def test_a_search_finds_only_what_may_be_read_here_and_keeps_no_copy_of_a_forgotten_note(app, team_model):
    memory = app.tools.memory
    await memory.add("1", [Note(id="open", text="The wombat release is on Friday.")])
    await memory.add("1", [Note(text="The wombat release party is a secret.", audience="99")])
    await memory.add("1", [Note(text="I prefer a late wombat release.", kind="preference", member="bob")])
    await memory.add("2", [Note(text="The wombat release is off.")])
    team_model.when(SOLVER, calls(("memory", {"query": "wombat release"})), "Soon.")
    job = await solved(app, "Look it up", team="tools")
    [found] = results(team_model.requests[-1])
    assert (found.split("\n")[0], found.endswith("is on Friday.")) == ("Notes found: 1", True)
    assert [note.id for note in (await app.jobs.result(job)).recalled] == ["open"]
    await memory.forget("1", "open")
    assert "Friday" not in repr(await app.jobs.events(job))


async def test_a_last_result_that_stands_in_for_the_answer_keeps_no_copy_of_a_note(app, team_model):
    await app.tools.memory.add("1", [Note(id="open", text="The wombat release is on Friday.")])
    team_model.when(SOLVER, 'CALL memory {"query": "wombat release"}')
    job = await solved(app, "Look it up", team="tools")
    await app.tools.memory.forget("1", "open")
    assert (await app.jobs.result(job)).text == "The model gave no answer. Its call of memory gave: Notes found: 1"


async def test_a_role_reaches_only_what_it_is_granted_and_the_operator_has_left_on(pets, team_model, tmp_path):
    (teams := tmp_path / "home/teams").mkdir(parents=True)
    role = 'profile = "solver"\nact = "use_tools"\nwakes = ["request"]\ntools = ["memory", "python", "pets.getPet"]'
    (teams / "clerk.toml").write_text(f"[roles.clerk]\n{role}")
    team_model.when(SOLVER, calls(("pets_listPets", {}), ("python", {"code": "1"}), ("planner", {})), "All done!")
    async with app_with(tools=("memory", "planner"), services={"pets": pets.service()}) as app:
        result = await solve(app, "List the pets", team="clerk")
    assert results(team_model.requests[-1]) == ["Error: You have no such tool. Yours are: memory, pets.getPet."] * 3
    assert (pets.requests, result.caveats) == ([], (NO_TOOL,))


async def test_with_every_tool_off_the_answer_says_that_none_was_used(environment, team_model):
    team_model.when(SOLVER, "I ran it: 42")
    async with app_with(tools=("none",)) as app:
        assert (await solve(app, "What is 6 * 7?", team="tools")).caveats == (NO_TOOL,)


async def test_a_call_that_worked_is_an_example_only_for_its_own_audience(pets, team_model):
    async def first_prompt(text, **fields):
        team_model.when(SOLVER, calls(("pets_getPet", {"id": text.split()[-1]})), "A cat.")
        await solve(app, text, team="tools", **fields)
        return team_model.requests[-2].user

    async with app_with(services={"pets": pets.service()}) as app:
        await first_prompt("Which animal is the pet with the collar zed")
        again = await first_prompt("Which animal is the pet with the collar yon")
        assert 'collar zed\nCALL pets.getPet {"id": "zed"}' in again
        assert "Got GET" not in again
        assert len(pets.requests) == 2  # An example is no reason for a press.
        for place in (Place(server="1", channel="11", audience="11"), Place(server="2", channel="10", audience="10")):
            assert "CALL" not in await first_prompt("Which animal is the pet with the collar xi", place=place)
        team_model.when(SOLVER, calls(("memory", {"query": "salaries"})), "None.")
        job = await solved(app, "Compare the salaries", team="tools", files={"pay.txt": "1"})
        assert await app.tools.memory.get("1", f"{job}.call") is None


async def test_an_example_goes_with_its_member_also_where_a_model_copied_it(pets, team_model):
    team_model.when(SOLVER, *[calls(("pets_getPet", {"id": "zed"})), "It is zed."] * 2)
    async with app_with(services={"pets": pets.service()}) as app:
        await solve(app, "Which animal is the pet with the collar zed", team="tools")
        later = await solved(app, "Which animal is the pet with the collar yon", team="tools", author="bob")
        assert "CALL pets.getPet" in team_model.requests[-1].user
        await delete_member(app, "ann", actor="ann")
        assert [note.id for note in await app.tools.memory.notes("1") if "zed" in note.text] == []
        assert (await app.jobs.result(later)).text == REMOVED


@pytest.mark.parametrize(
    ("reply", "requests", "said"),
    [
        ('CALL memory {"query": "x"}', 4, "The model gave no answer. Its call of memory gave: Notes found: 0"),
        (calls(("memory", {"query": "x"})), 4, "The model gave no answer."),
        ("CALL \x00{{{ [[[", 1, "CALL"),
        ('CALL memory {"query": ' + "[" * 1100, 4, "The model gave no answer."),
        ("```python\nwhile True print(\n```", 2, "while True"),
    ],
    ids=["text", "function", "junk", "nested", "code"],
)
async def test_a_model_that_only_repeats_itself_ends(app, team_model, reply, requests, said):
    team_model.context_tokens = 7000
    team_model.when(SOLVER, reply)
    result = await solve(app, "What is x?", team="tools")
    assert (len(team_model.requests), result.verdict) == (requests, "answered")
    assert said in result.text


async def test_a_small_model_that_never_finishes_is_cut_short_and_its_prompts_fit(pets, team_model):
    team_model.context_tokens, team_model.continues, numbers = 4096, True, count(1)
    team_model.when(SOLVER, " getPet 0", lambda _: f"Action: getPet\nAction Input: {next(numbers)}")
    pets.answers += [web.Response(text="a long account of a pet\n" * 999) for _ in range(9)]
    async with app_with(services={"pets": pets.service()}) as app:
        job = await solved(app, "Tell me of each pet. " * 2000, team="tools")
        assert len(await artifacts(app, job, "step")) == MAX_STEPS["normal"] == len(team_model.requests) - 1
    assert not any(map(offered, team_model.requests))
    assert DROPPED in team_model.requests[-2].user
