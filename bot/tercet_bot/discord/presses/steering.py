"""Presses that change a job's course, or start a follow-up. They are for the requester, managers and helpers."""

from tercet_bot.discord.asking import intake
from tercet_bot.discord.asking.approvals import record_approval
from tercet_bot.discord.asking.reading import read_request
from tercet_bot.discord.posts import Action, Field, Form
from tercet_bot.discord.presses.press import Press
from tercet_roles.checks.example import Example
from tercet_roles.effort import harder
from tercet_roles.events import Asked, Settled
from tercet_roles.messages.language import language_of
from tercet_roles.request import Answer, Stop
from tercet_tools.errors import InputError

ENDED = "This job has already ended."


async def stop(press: Press) -> None:
    job = await press.job()
    await press.acknowledge()
    if await press.jobs.post(job.id, Stop(author=press.member), origin=press.origin) == "too_late":
        raise InputError(ENDED)


async def answer(press: Press) -> None:
    job = await press.job()
    await press.acknowledge()
    number, option = map(int, press.action.argument.split("."))
    asked, *later = await press.jobs.events(job.id, number - 1)
    settled = {event.question for event in later if isinstance(event, Settled)}
    if not isinstance(asked, Asked) or asked.question in settled:
        raise InputError("That question is settled. Write to me in the thread to change course.")
    entry = Answer(author=press.member, question=asked.question, option=option)
    if (posted := await press.jobs.post(job.id, entry, origin=f"answer-{job.id}-{number}")) != "posted":
        raise InputError(ENDED if posted == "too_late" else "That question is settled: another answer came first.")
    await record_approval(press.front, job, asked, entry)


async def try_harder(press: Press) -> None:
    job = await press.job()
    await press.acknowledge()
    had_files = bool((await press.jobs.result(job.id)).files)
    effort = harder(job.request.effort) if had_files else job.request.effort
    if not await intake.go_on(press.front, press.admitted, job, None, origin=f"harder-{job.id}", effort=effort):
        raise InputError("That was already tried. Use the buttons on the newest result.")


async def pick(press: Press) -> None:
    """Makes one of two drafts' answers a person's check."""
    job = await press.job()
    await press.acknowledge()
    if job.result and (split := job.result.disagreement):
        value = split.delivered if press.action.argument == "kept" else split.other
        example = Example.equal(split.call, value, language=language_of(job.request))
        if not await intake.go_on(press.front, press.admitted, job, None, origin=f"pick-{job.id}", example=example):
            raise InputError("That is settled. Use the buttons on the newest result.")


async def ask_what_to_revise(press: Press) -> None:
    job = await press.job()
    field = Field("change", "What should change?", "A new example is checked along with the earlier ones.")
    await press.show(Form("Revise", Action("revised", job.id), field))


async def revise(press: Press) -> None:
    """Starts from the result that was pressed, even an old one, unless a follow-up is under way."""
    job = await press.job()
    await press.acknowledge()
    material = await read_request(press.front, press.admitted, press.value, [])
    if material.is_empty:
        raise InputError("The form was empty. Say what should change.")
    newest = await press.newest(job)
    target = job if newest.result else newest
    if await intake.steer(press.front, press.admitted, target, material, origin=press.origin, anchor=None):
        await press.tell("The team is still working, and takes that in at its next step.")
