"""Gives a job's request to another team, in the same thread. The first team's work is left as it is."""

import asyncio
from contextlib import suppress
from functools import partial

from tercet_bot.discord.asking import intake
from tercet_bot.discord.deliveries import Anchor, Delivery
from tercet_bot.discord.drawing.anchors import SEEN
from tercet_bot.discord.drawing.courier import dispatch
from tercet_bot.discord.drawing.outcome import MARKS
from tercet_bot.discord.front import Front
from tercet_bot.discord.gate import Pass
from tercet_bot.discord.places import find_channel, place_of
from tercet_bot.discord.send import FAILURES
from tercet_bot.jobs.custom import library_of
from tercet_bot.jobs.store import JobRecord
from tercet_roles.request import Request, Retract, Steer, Stop
from tercet_tools.errors import InputError

MAX_STOPPING_S = 60
SWITCHED = "This request has gone to another team already. Use the menu on the newest card."


def origin_of_switch(job: str) -> str:
    return f"switch-{job}"


async def switch(front: Front, admitted: Pass, job: JobRecord, team: str) -> None:
    jobs, origin = front.app.jobs, origin_of_switch(job.id)
    if await jobs.seen(origin):
        raise InputError(SWITCHED)
    roles = (await library_of(front.app, admitted.server)).team(team).roles.values()
    await intake.check_room(front, admitted)
    is_tutor = any(role.act == "hint" for role in roles)  # The draft so far would be the solution.
    await jobs.post(job.id, Stop(author=str(admitted.member.id), delivers=not is_tutor))
    if courier := front.couriers.get(job.id):  # So that the first team's last word comes before the new card.
        await asyncio.wait([courier], timeout=MAX_STOPPING_S)
    async with front.turn_on(job.workspace):
        job, before = await jobs.get(job.id), await front.deliveries.get(job.id)
        if not (job.result and before):
            raise InputError("The team is still stopping. Choose again when it has.")
        channel = await intake.free_channel(front, job)
        request = _for_team(await jobs.request(job), team, admitted)
        request = request.model_copy(update={"sources": await jobs.sources(job.id)})
        opening = partial(front.deliveries.open, delivery=Delivery(channel=channel.id, anchor=before.anchor))
        new = await jobs.submit(request, server=job.server, origin=origin, hold_s=intake.CARD_WAIT_S, alongside=opening)
        if not new:
            raise InputError(SWITCHED)
        for entry in await jobs.entries(job.id):
            if isinstance(entry, Steer | Retract):
                await jobs.post(new, entry, hold_s=intake.CARD_WAIT_S)
        if before.anchor and not before.anchor.heading:
            await _unmark(front, before.anchor, MARKS[job.result.verdict])
        dispatch(front, new)


def _for_team(request: Request, team: str, admitted: Pass) -> Request:
    """Whoever switches pays, as with a follow-up. "Try harder" has no words of its own, so it takes the last."""
    said = request.earlier.asked[-1:] if request.earlier and request.carry_on else ()
    changes = {
        "team": team,
        "open": (),
        "text": "".join(said) or request.text,
        "carry_on": False,
        "author": str(admitted.member.id),
        "partners": tuple(dict.fromkeys((request.author, *request.partners))),
        "place": place_of(admitted.channel, admitted.member),
        "approve_plan": admitted.rules.approve_plans,
    }
    return request.model_copy(update=changes)


async def _unmark(front: Front, anchor: Anchor, verdict: str) -> None:
    """The member's message is to show how the new team ends."""
    with suppress(*FAILURES):
        if front.client.user and (channel := await find_channel(front.client, anchor.channel)):
            message = channel.get_partial_message(anchor.message)
            await message.remove_reaction(verdict, front.client.user)
            await message.add_reaction(SEEN)
