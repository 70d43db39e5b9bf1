"""Requests that name no team, through the runner or straight to the router."""

import asyncio

import pytest

from tercet_bot.jobs.runner import run_job
from tercet_bot.settings import load_settings
from tercet_roles.library import load_library
from tercet_roles.request import Earlier, Steer
from tercet_roles.routing.router import INSTRUCTION, Router
from tercet_roles.small_talk import is_thanks, reply_to_small_talk
from tercet_tools.memory.embedder import Loading
from tercet_tools.memory.notes import DEFAULT_EMBEDDER
from tests.rigs.jobs import a_request, app_with, artifacts, finish, running, submit
from tests.rigs.model import Fail, Hold
from tests.rigs.script import ASK

OPEN = ("team", "effort")
CODE = {"stats.py": "def mean(xs):\n    return sum(xs) / len(xs)\n"}
RECIPES = ("what can I cook with leeks?", "a recipe for dinner tonight", "how do I bake rye bread?")
TIE = "water the ferns in our office lobby"


@pytest.fixture(scope="module")
def teams():
    return load_library().teams


def router(teams, *, embedder=None, max_tokens=300_000):
    async def get():
        return embedder

    async def ask(_, prompt):
        pytest.fail(f"The model was asked: {prompt}")

    return Router(teams, get, ask, max_tokens)


@pytest.fixture
def twins(environment, tmp_path, team_model):
    """Two teams with the same example, between which only a model can choose."""
    (tmp_path / "home" / "teams").mkdir(parents=True)
    for name in ("east", "west"):
        team = f'description = "The {name} wing"\nexamples = ["{TIE}"]\n[roles.planner]\nwakes = ["request"]\n'
        (tmp_path / "home" / "teams" / f"{name}.toml").write_text(team)
    team_model.when("planner", "Done.")


@pytest.mark.parametrize(
    ("text", "files", "team"),
    [
        (f"Debate both sides, with sources. {ASK}", {}, "code"),
        ("Review this", {**CODE, "test_stats.py": "def test_it(): ..."}, "code"),
        (f"Just a hint please. {ASK}", {}, "tutor"),
        (f"Ask the company team: {ASK}", {}, "company"),
        ("Write a function that gives the pros and cons from both sides of a debate", {}, "code"),
        ("write a script for the research team", {}, "code"),
        ("add type hints please", CODE, "code"),
        ("what is a panel?", {}, "code"),
        ("What of the gizmo in https://discord.com/channels/1/2/3 ?", {}, "code"),
        ("review the plot of Hamlet", {}, "code"),
        ("Could you review this?", CODE, "review"),
        ("review this and fix what you find", CODE, "code"),
        ("https://github.com/a/b/pull/1", {}, "review"),
        ("why does it fail?\n```py\n# hints only, both sides\n```", {}, "code"),
        ("which region is best?", {"sales.csv": "region,sales\nnorth,1\n"}, "code"),
        ("What’s (12 + 5) * 3?", {}, "tools"),
        ("Hi, please DEBATE whether cats think", {}, "debate"),
        ("build me a complete chess app", {}, "company"),
        ("how would our customers react to a higher price", {}, "panel"),
        ("how do I strip spaces from both sides of a string?", {}, "code"),
        ("how do I cite a website in LaTeX?", {}, "code"),
        ("what is a focus group?", {}, "code"),
        ("find the largest file, then write its name to out.txt", {}, "code"),
        ("read numbers and keep going until you get a zero", {}, "code"),
        ("Goal: sort by date. Problem: it throws", CODE, "code"),
        ("pair up the elements of two lists", {}, "code"),
        ("discord bot that assigns roles", {}, "code"),
        ("give me some type hints", CODE, "code"),
        ("I tried to write it myself but it crashes", CODE, "code"),
        ("it crashes, and I want to solve it myself", CODE, "tutor"),
        ("the audit fails. Audit log is empty", CODE, "code"),
        ("zebra", {}, "code"),
        ("🐍", {}, "code"),
    ],
)
async def test_rules_and_words_route_with_no_embedder_and_no_model(teams, text, files, team):
    assert (await router(teams).route(a_request(text, files=files, open=OPEN))).team == team


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        ("debate", "and what about the cost?", "debate"),
        ("debate", "now write a function that counts the votes", "code"),
        ("debate", ASK, "code"),
        ("code", "how would our customers react to a higher price", "code"),
        ("code", "ok, now review it", "review"),
        ("company", f"write a function too. {ASK}", "company"),
        ("tutor", f"just write the function. {ASK}", "tutor"),
        ("tutor", "review it", "tutor"),
        ("tutor", "switch to the code team", "code"),
    ],
)
async def test_a_follow_up_stays_unless_it_plainly_asks_for_another_team(teams, before, text, after):
    earlier = Earlier(jobs=("1",), asked=("something",))
    assert (
        await router(teams).route(a_request(text, team=before, files=CODE, earlier=earlier, open=OPEN))
    ).team == after


@pytest.mark.parametrize(
    ("text", "fields", "max_tokens", "effort"),
    [
        ("quick question: what is a closure?", {}, 300_000, "quick"),
        ("quick sort, with a deep copy and an in-depth-first walk", {}, 300_000, "normal"),
        (f"{ASK}. Be thorough", {}, 300_000, "deep"),
        (f"{ASK}. Be thorough", {}, 100_000, "normal"),
        (f"{ASK}. Be thorough", {}, 1_000, "normal"),
        (f"{ASK}. Be thorough", {"effort": "quick", "open": ("team",)}, 300_000, "quick"),
    ],
)
async def test_effort_follows_the_wording_within_what_is_allowed(teams, text, fields, max_tokens, effort):
    request = a_request(text, **{"open": OPEN, **fields})
    assert (await router(teams, max_tokens=max_tokens).route(request)).effort == effort


async def test_a_servers_own_team_is_found_by_meaning_and_takes_no_code(teams):
    embedder = await Loading(DEFAULT_EMBEDDER, load_settings().cache / "embedders").finished()
    teams = {**teams, "kitchen": teams["pair"].model_copy(update={"examples": RECIPES})}
    for text, team in (("how do I cook risotto?", "kitchen"), ("how do I sort a dict by value?", "code")):
        assert (await router(teams, embedder=embedder).route(a_request(text, open=OPEN))).team == team
    unworded = a_request("supper recipes using lentils, cooked in one pot", open=OPEN)
    assert (await router(teams, embedder=embedder).route(unworded)).team == "kitchen"


async def test_an_unsure_request_costs_one_metered_call_even_across_a_restart(twins, team_model):
    team_model.when(INSTRUCTION, "**West**, surely.").when("planner", hold := Hold("Done."))
    async with app_with() as app:
        job = await submit(app, TIE, open=OPEN)
        async with running(run_job(app, job)):
            await hold.arrived.wait()
        hold.release()
        await finish(app, job)
        [asked] = [request for request in team_model.requests if request.system == INSTRUCTION]
        assert "The east wing" in asked.user
        assert (await app.jobs.get(job)).request.team == "west"
        assert "as the model chose" in (await artifacts(app, job, "route"))[0].text
        assert (await app.jobs.result(job)).usage.calls == len(team_model.requests)

        later = await submit(app, "and the cacti?", after=job, open=OPEN)
        await finish(app, later)
        assert (await app.jobs.get(later)).request.team == "west"


async def test_a_model_chooses_only_among_the_candidates_and_its_failure_is_the_jobs(twins, team_model):
    team_model.when(INSTRUCTION, "The goal team", Fail(401))
    async with app_with() as app:
        first, second = await asyncio.gather(*(submit(app, TIE, open=OPEN) for _ in range(2)))
        assert (await finish(app, first)).text == "Done."
        assert (await app.jobs.get(first)).request.team in ("east", "west")
        assert (await finish(app, second)).verdict == "error"


async def test_all_parts_of_a_request_are_read(twins, team_model):
    async with app_with() as app:
        job = await submit(app, "one more thing", open=OPEN)
        await app.jobs.post(job, Steer(author="ann", text="ask the east team"))
        await finish(app, job)
        assert (await app.jobs.get(job)).request.team == "east"


def test_only_a_whole_message_of_small_talk_gets_a_reply():
    assert all(map(reply_to_small_talk, ("Good morning, team! ☀️", "hey, how’s it going?", "WHO ARE YOU", "hahaha")))
    requests = ("hi, what is a closure?", "hello world", "what can you do with sets", "`hello`", "yes", "there", "")
    assert not any(map(reply_to_small_talk, requests))


def test_a_question_in_the_words_of_thanks_is_a_request():
    assert all(map(is_thanks, ("thanks for the help", "great, just what I needed", "this is good")))
    assert not any(map(is_thanks, ("is this ok", "ok now what", "ok, help")))
