"""Starts a job for a member who has passed the gate, or adds to one."""

import logging
from collections.abc import Sequence
from functools import partial

from tercet_bot.discord.asking.material import Material
from tercet_bot.discord.asking.threads import find_venue, may_open_thread
from tercet_bot.discord.asking.titles import title_of
from tercet_bot.discord.deliveries import Anchor, Delivery
from tercet_bot.discord.drawing.courier import dispatch
from tercet_bot.discord.front import Front
from tercet_bot.discord.gate import Pass
from tercet_bot.discord.places import (
    Channel,
    find_channel,
    is_locked,
    lacking,
    lacking_to_speak,
    names_of,
    origin_of,
    place_of,
)
from tercet_bot.jobs.custom import library_of
from tercet_bot.jobs.follow_ups import follow_up
from tercet_bot.jobs.members import said_by
from tercet_bot.jobs.store import JobRecord, check_size
from tercet_roles.checks.example import Example
from tercet_roles.checks.reading import merge
from tercet_roles.effort import EffortName
from tercet_roles.request import Request, Sources, Steer, left_open
from tercet_tools.errors import InputError

log = logging.getLogger(__name__)

CARD_WAIT_S = 30  # A job waits for its card, but not for a Discord that is down.
UNSAID = "Help with this."


async def check_room(front: Front, admitted: Pass) -> None:
    """Refuses new work before anything is read, opened or spent."""
    channel, member = admitted.channel, str(admitted.member.id)
    if admitted.rules.paused:
        raise InputError("The team is paused in this server. A manager can resume it: `/setup pause paused:False`.")
    if is_locked(channel):
        raise InputError("This thread is locked. Ask in a channel to start a new one.")
    if (missing := lacking_to_speak(channel)) and not may_open_thread(channel):
        log.warning("A request in server %s is refused: %s.", admitted.server, missing)
        await front.staff.tell(admitted.server, f"mute:{missing}", f"{missing}, so I cannot answer there.")
        raise InputError(f"{missing}, so I cannot work here. A manager can grant it.")
    await front.scheduler.admit(admitted.server, member)
    await front.app.ledger.admit(admitted.server, member)


async def check_team(front: Front, admitted: Pass, team: str | None) -> None:
    """Refuses a team that is unknown, whether the member named it or a manager did."""
    if name := team or _chosen(admitted)[0]:
        (await library_of(front.app, admitted.server)).team(name)


async def start(
    front: Front,
    admitted: Pass,
    material: Material,
    *,
    origin: str,
    anchor: Anchor,
    team: str | None = None,
    effort: EffortName | None = None,
    hold_s: float = 0,
) -> tuple[str | None, Channel]:
    """The new job, or None if this origin has one already, and where it is drawn."""
    request = _request(admitted, material, admitted.channel, anchor, team, effort)
    await check_team(front, admitted, team)
    check_size(request)
    async with front.opening(anchor.message):  # A thread has the id of the message that it hangs from.
        venue = await find_venue(front, admitted.channel, anchor, title_of(material))
        channel = venue.channel
        no_personas = lacking(channel, manage_webhooks=True)
        notes = tuple(filter(None, (venue.note, no_personas and f"{no_personas}, so the roles speak through me.")))
        delivery = Delivery(channel=channel.id, anchor=venue.anchor, notes=notes, hold_s=hold_s)
        request = _request(admitted, material, channel, venue.anchor, team, effort)
        return await _submit(front, admitted, request, delivery, origin), channel


async def steer(
    front: Front,
    admitted: Pass,
    job: JobRecord,
    material: Material,
    *,
    origin: str,
    anchor: Anchor | None,
    hold_s: float = 0,
) -> bool:
    """Adds to the job if it is still listening, and says so. Otherwise starts a follow-up."""
    admitted.check_steering(job)
    upload = material.upload
    text = "\n\n".join(filter(None, (*material.quoted, material.text)))
    check_size(job.request.model_copy(update={"text": text, "files": upload.files}))
    if (
        not job.result
        and upload.repository
        and not (upload.repository.url and upload.repository == job.request.repository)
    ):
        raise InputError("A running job takes no archive or repository. Press Stop or let it end, then send it again.")
    unseen = (f"{name} was not read: a running job takes no new pictures." for name in upload.pictures)
    entry = Steer(
        author=str(admitted.member.id),
        text=text,
        files=upload.files,
        unread=(*upload.omitted, *unseen),
        sources=material.sources | said_by([admitted.member.id]),
    )
    if await front.app.jobs.post(job.id, entry, origin=origin, hold_s=hold_s) != "too_late":
        return True
    await go_on(front, admitted, job, material, origin=origin, anchor=anchor)
    return False


async def go_on(
    front: Front,
    admitted: Pass,
    job: JobRecord,
    material: Material | None,
    *,
    origin: str,
    anchor: Anchor | None = None,
    effort: EffortName | None = None,
    retract: Sequence[str] = (),
    example: Example | None = None,
) -> str | None:
    """Starts a follow-up. With no material, the search carries on from what was delivered."""
    admitted.check_steering(job)
    await check_room(front, admitted)
    async with front.turn_on(job.workspace):
        result, channel = await front.app.jobs.result(job.id), await free_channel(front, job)
        # With nothing delivered there is nothing to carry on from, so the request is put again.
        asked = material or Material(job.request.text)
        new = _request(admitted, asked, channel, anchor, None, effort)
        # Routing moves a follow-up only by its new words. A job that was stopped early may not have been routed yet.
        last = (await front.app.jobs.get(job.id)).request
        kept = {"team": last.team, "effort": effort or last.effort, "open": new.open if material else last.open}
        partners = tuple(dict.fromkeys((job.request.author, *job.request.partners)))
        changes = {"partners": partners, **({"carry_on": True, "text": ""} if not material and result.files else {})}
        request = await follow_up(front.app.jobs, job.id, new.model_copy(update=kept | changes), retract=retract)
        delivery = Delivery(channel=channel.id, anchor=anchor)
        return await _submit(front, admitted, _with_example(request, example), delivery, origin)


async def free_channel(front: Front, job: JobRecord) -> Channel:
    """Where the job was drawn, if a follow-up can start there."""
    earlier = await front.deliveries.get(job.id)
    channel = await find_channel(front.client, earlier.channel) if earlier else None
    if not channel or is_locked(channel):
        raise InputError("That job's thread is gone or locked. Ask again to start a new one.")
    if any(not other.result for other in await front.app.jobs.on_workspace(job.workspace)):
        raise InputError("The team is already working on this. Write to it in the thread, or wait for its result.")
    return channel


def _with_example(request: Request, example: Example | None) -> Request:
    if not (example and request.earlier):
        return request
    earlier = request.earlier.model_copy(update={"examples": merge(request.earlier.examples, [example])})
    return request.model_copy(update={"earlier": earlier})


def _chosen(admitted: Pass) -> tuple[str | None, EffortName | None]:
    """What the managers chose for the channel, or else for the server."""
    return admitted.here.team or admitted.rules.team, admitted.here.effort or admitted.rules.effort


def _request(
    admitted: Pass,
    material: Material,
    channel: Channel,
    anchor: Anchor | None,
    team: str | None,
    effort: EffortName | None,
) -> Request:
    guild = channel.guild.id if channel.guild else "@me"
    messages = names_of(channel) | {origin_of(each.message) for each in (anchor,) if each}
    usual_team, usual_effort = _chosen(admitted)
    return Request(
        text=material.text or UNSAID,
        author=str(admitted.member.id),
        place=place_of(channel, admitted.member),
        **left_open(team or usual_team, effort or usual_effort),
        files=material.upload.files,
        originals=material.upload.originals,
        repository=material.upload.repository,
        published=material.upload.published,
        pictures=material.upload.pictures,
        quoted="\n\n".join(material.quoted),
        history=material.history,
        instructions=admitted.here.instructions,
        unread=material.upload.omitted,
        link=f"https://discord.com/channels/{guild}/{f'{anchor.channel}/{anchor.message}' if anchor else channel.id}",
        sources=material.sources | Sources(messages=messages),
        partners=tuple(dict.fromkeys(material.partners)),
        attended=True,
        approve_plan=admitted.rules.approve_plans,
    )


async def _submit(front: Front, admitted: Pass, request: Request, delivery: Delivery, origin: str) -> str | None:
    alongside = partial(front.deliveries.open, delivery=delivery)
    job = await front.app.jobs.submit(
        request, server=admitted.server, origin=origin, hold_s=CARD_WAIT_S, alongside=alongside
    )
    if job:
        dispatch(front, job)
    return job
