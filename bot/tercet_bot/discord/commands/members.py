"""The commands that every member has."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import discord
from discord import app_commands

from tercet_bot.discord.asking import invocations
from tercet_bot.discord.asking.material import Material
from tercet_bot.discord.asking.reading import NO_INTENT
from tercet_bot.discord.asking.titles import title_of
from tercet_bot.discord.commands.choices import role_names, roles_in, team_names
from tercet_bot.discord.commands.tree import admission
from tercet_bot.discord.drawing.outcome import MARKS, outcome
from tercet_bot.discord.front import Front
from tercet_bot.discord.gate import Pass
from tercet_bot.discord.markdown import plain
from tercet_bot.discord.posts import Post
from tercet_bot.discord.send import acknowledge
from tercet_bot.jobs.budgets import TITLES, Budget
from tercet_bot.jobs.custom import library_of
from tercet_bot.jobs.store import JobRecord
from tercet_roles.effort import EffortName
from tercet_roles.request import Stop
from tercet_roles.wording import counted
from tercet_tools.errors import InputError

MAX_LISTED_JOBS = 10
MAX_STOPPED_JOBS = 100

HELP = """**Ask** by mentioning me or with `/team`. A planner, a coder and a critic take it into a thread, run what \
they write, and tell you exactly what was checked.
- @{name} write `slug(text)`, `slug('A b') == 'a-b'`
- @{name} `page_count(20, 10)` gives 3 but should be 2 *(with the file attached)*
- @{name} what is a closure?
- Right-click any message, then Apps, then **Ask the team**.

**Examples are checks.** `f(2) == 4`, `assert` lines, doctests and attached `test_*.py` files are all run.
✅ passes your checks · ☑️ passes only the team's own · ❔ could not be tested · ❌ fails

**Steer** by mentioning me in the thread, while the team works or after it has finished.
`/jobs` lists your jobs, `/stop` ends them, and `/usage` shows what is left to spend.
Say “remember that …” to teach the team; `/memory` shows what it knows, and `/privacy` what is kept about you.
Managers have `/setup`, `/role` and `/doctor`."""


@app_commands.command(description="Give the team a task")
@app_commands.describe(
    task="What to write, fix or explain. Leave it empty for a larger form",
    team="Which team takes it",
    effort="How hard to try. Deep costs the most",
    file="Code, tests, a log or a zip",
    roles="Spawn a team of these, in order, separated by commas. With `team`, they take its seats",
)
@app_commands.autocomplete(team=team_names, roles=role_names)
async def team(
    interaction: discord.Interaction,
    task: str = "",
    team: str | None = None,
    effort: EffortName | None = None,
    file: discord.Attachment | None = None,
    roles: str | None = None,
) -> None:
    front, admitted = admission(interaction)
    if roles:
        library = await library_of(front.app, admitted.server)
        team = library.spawned(roles_in(roles, library), team)
    if task.strip() or file:
        await invocations.ask(front, interaction, admitted, task, team=team, effort=effort, file=file)
    else:
        await invocations.show_task_form(front, interaction, team, effort)


@app_commands.context_menu(name="Ask the team")
async def ask_the_team(interaction: discord.Interaction, message: discord.Message) -> None:
    front, admitted = admission(interaction)
    await invocations.ask_about(front, interaction, admitted, message)


@app_commands.command(description="List your jobs, or fetch the result of one")
@app_commands.describe(job="A job's id, to get its result and files again")
async def jobs(interaction: discord.Interaction, job: str | None = None) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    post = await (_result_of(front, admitted, job.strip(" `")) if job else _listing(front, admitted))
    await front.sender.respond(interaction, post)


@app_commands.command(description="Stop the job in this thread, or elsewhere all of yours")
async def stop(interaction: discord.Interaction) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    chosen = await _to_stop(front, admitted)
    for job in chosen:
        await front.app.jobs.post(job.id, Stop(author=str(admitted.member.id)))
    text = f"Stopping {counted(len(chosen), 'job')}. What exists is still delivered."
    await front.sender.respond(interaction, Post(text))


@app_commands.command(description="See what is spent, and what is left")
async def usage(interaction: discord.Interaction) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    used = await front.app.ledger.used(admitted.server, str(admitted.member.id))
    scopes = dict.fromkeys(budget.scope for budget in used)
    lines = [_usage_line({each: used[each] for each in used if each.scope == scope}) for scope in scopes]
    await front.sender.respond(interaction, Post("\n".join(lines)))


@app_commands.command(name="help", description="How to ask, with examples")
async def help_(interaction: discord.Interaction) -> None:
    front, _ = admission(interaction)
    blind = "" if front.application.message_content else f"\n-# Here, {NO_INTENT}."
    await front.sender.respond(interaction, Post(HELP.format(name=plain(front.application.name)) + blind))


async def _result_of(front: Front, admitted: Pass, job: str) -> Post:
    with suppress(InputError):  # One answer for a job that is missing and one that is another member's.
        record = await front.app.jobs.get(job)
        if admitted.owns(record) and record.server == admitted.server and record.result:
            return replace(await asyncio.to_thread(outcome, record, await front.app.jobs.result(job)), rows=())
    raise InputError("You have no finished job with that id here. `/jobs` lists yours.")


async def _listing(front: Front, admitted: Pass) -> Post:
    own = await front.app.jobs.latest(MAX_LISTED_JOBS, server=admitted.server, author=str(admitted.member.id))
    lines = [_job_line(each, front.scheduler.places.get(each.id)) for each in own]
    return Post("\n".join(lines) or "You have no jobs yet. `/help` shows how to ask.")


def _job_line(job: JobRecord, place: int | None) -> str:
    request = job.request
    state = MARKS[job.result.verdict] if job.result else f"🕒 (number {place} in line)" if place else "⏳"
    title = title_of(Material(request.text, (request.quoted, *(request.earlier.asked if request.earlier else ()))))
    where = request.place.thread or request.place.channel
    return f"{state} {plain(title)} · <#{where}> · <t:{int(job.created)}:R> · `{job.id}`"


async def _to_stop(front: Front, admitted: Pass) -> list[JobRecord]:
    latest = partial(front.app.jobs.latest, MAX_STOPPED_JOBS, active=True)
    if not isinstance(admitted.channel, discord.Thread):
        if own := await latest(server=admitted.server, author=str(admitted.member.id)):
            return own
        raise InputError("You have no job running.")
    if not (here := await latest(thread=str(admitted.channel.id))):
        raise InputError("Nothing is running in this thread. In a channel, `/stop` ends all of your jobs.")
    chosen = list(filter(admitted.owns, here)) or here
    admitted.check_steering(chosen[0])
    return chosen


def _usage_line(used: dict[Budget, float]) -> str:
    """For one scope. Money is counted only where the price is known."""
    shares = [
        f"{each.amount(amount).removesuffix(' tokens')} of {each.amount(each.limit)}"
        for each, amount in used.items()
        if each.unit == "tokens" or amount
    ]
    budget = next(iter(used))
    resets = int(budget.period(datetime.now(UTC))[1].timestamp())
    return f"**{TITLES[budget.scope].capitalize()}**: {' and '.join(shares)}, resets <t:{resets}:R>"
