"""Budgets are hard."""

import asyncio
from datetime import UTC, datetime

import pytest

from tercet_bot.jobs.budgets import Budget
from tercet_bot.jobs.lease import Lease
from tercet_bot.jobs.rules import Rules
from tercet_tools.errors import BudgetError
from tercet_tools.models.meter import Spend
from tercet_tools.place import TERMINAL, Place
from tests.rigs.jobs import app_with, solve, submit
from tests.rigs.script import WRONG_SLUG, fenced


def lower(app, **budgets):
    return app.servers.change("1", Rules, lambda rules: rules.model_copy(update={"budgets": budgets}))


def whole_allowance(request):
    return "ANSWER: " + "word" * (request.body["max_tokens"] - 3)


async def test_a_budget_stops_a_job_and_what_exists_is_delivered(app, team_model):
    await lower(app, job_tokens=6000)
    team_model.when("programmer", fenced(WRONG_SLUG, remark="word" * 3000))
    result = await solve(app)
    assert (result.verdict, result.files) == ("stopped", {"slug.py": WRONG_SLUG})
    assert "this job's budget (6,000 tokens)" in result.headline


async def test_parallel_jobs_cannot_overshoot_a_budget(app, team_model):
    await lower(app, server_day_tokens=7500)
    team_model.when("planner", whole_allowance)
    results = await asyncio.gather(*(solve(app, "Why?", author=str(member)) for member in range(8)))
    assert {result.verdict for result in results} == {"answered", "stopped"}
    assert sum(result.usage.tokens for result in results) <= 7500
    assert all("It lifts within" in result.headline for result in results if result.verdict == "stopped")


async def test_money_is_a_budget_where_the_price_is_known(environment, team_model):
    team_model.when("planner", whole_allowance)
    async with app_with(input_usd_per_mtok=0, output_usd_per_mtok=100, member_day_usd=0.3) as app:
        first, second, third = [await solve(app, text) for text in ("Why?", "How?", "When?")]
    assert first.usage.cost_usd == pytest.approx(0.2048)
    assert second.usage.cost_usd == pytest.approx(0.0512)
    assert third.verdict == "stopped"
    assert "your budget for today ($0.30)" in third.headline


@pytest.mark.parametrize("effort", ["quick", "deep"])
@pytest.mark.parametrize("limits", [{"input_usd_per_mtok": 15, "output_usd_per_mtok": 75}, {"job_tokens": 15_000}])
async def test_a_reply_limit_that_does_not_fit_the_budget_is_lowered(environment, team_model, limits, effort):
    async with app_with(context_tokens=200_000, **limits) as app:
        assert (await solve(app, effort=effort)).verdict == "passed"
    assert max(request.body["max_tokens"] for request in team_model.requests) < 15_000


async def test_a_spent_budget_refuses_only_that_member_in_that_server(app):
    await lower(app, member_day_tokens=100)
    meter = app.ledger.meter(await Lease.claim(app.jobs, await submit(app)))
    await meter.settle(await meter.reserve("model", Spend(prompt_tokens=100)), Spend(prompt_tokens=100))
    await app.ledger.admit("1", "bob")
    await app.ledger.admit("2", "ann")
    with pytest.raises(BudgetError, match="It lifts within"):
        await app.ledger.admit("1", "ann")


async def test_a_call_in_flight_at_a_crash_is_charged_for_its_prompt(app):
    job = await submit(app)
    most = Spend(prompt_tokens=70, completion_tokens=9, cost_usd=0.5, prompt_usd=0.25)
    await app.ledger.meter(await Lease.claim(app.jobs, job)).reserve("m", most)
    await Lease.claim(app.jobs, job)
    usage, _ = await app.ledger.usage(job)
    assert (usage.tokens, usage.cost_usd) == (70, 0.25)


async def test_a_server_cannot_raise_the_operators_limit(app):
    await lower(app, job_tokens=10**12)
    assert Budget("job", "tokens", app.settings.job_tokens) in await app.ledger.budgets("1")


async def test_the_terminal_has_only_a_jobs_budget(environment):
    async with app_with(server_day_tokens=1) as app:
        assert (await solve(app, place=Place(server="2"), effort="quick")).verdict == "stopped"
        assert (await solve(app, place=TERMINAL, effort="quick")).verdict == "passed"


@pytest.mark.parametrize(
    ("scope", "lifts"),
    [("member_day", "1 hour, at 00:00 UTC on 21 December"), ("server_month", "12 days, at 00:00 UTC on 1 January")],
)
def test_a_refusal_says_when_it_lifts(scope, lifts):
    assert lifts in Budget(scope, "tokens", 5).refusal(datetime(2026, 12, 20, 23, 30, tzinfo=UTC))
