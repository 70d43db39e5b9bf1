"""Requests that arrive as interactions: `/team`, its form, "Ask the team" and a forum's button."""

import re

import discord

from tercet_bot.discord.asking import intake, offers
from tercet_bot.discord.asking.reading import read_quoted, read_request
from tercet_bot.discord.asking.recent import with_recent
from tercet_bot.discord.asking.surroundings import first_of_post, with_post
from tercet_bot.discord.deliveries import Anchor
from tercet_bot.discord.front import Front
from tercet_bot.discord.gate import Pass
from tercet_bot.discord.markdown import clip, plain, to_discord
from tercet_bot.discord.places import origin_of
from tercet_bot.discord.posts import Action, Field, Form, Post
from tercet_bot.discord.send import acknowledge
from tercet_roles.effort import EffortName
from tercet_roles.small_talk import reply_to_small_talk
from tercet_tools.errors import InputError
from tercet_tools.keys import masked

MAX_HEADING_UNITS = 1200

_CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.DOTALL)


async def show_task_form(front: Front, interaction: discord.Interaction, team: str | None, effort: str | None) -> None:
    field = Field("task", "What should the team do?", "An example makes it checkable: slug('A b') == 'a-b'")
    await front.sender.show_form(
        interaction, Form("Ask the team", Action("task", "", f"{effort or ''}:{team or ''}"), field)
    )


async def ask(
    front: Front,
    interaction: discord.Interaction,
    admitted: Pass,
    task: str,
    *,
    team: str | None = None,
    effort: EffortName | None = None,
    file: discord.Attachment | None = None,
) -> None:
    """The answer to the command is the message that the thread hangs from."""
    if not (team or file) and (reply := reply_to_small_talk(task)):
        await front.sender.respond(interaction, Post(reply))
        return
    await intake.check_team(front, admitted, team)
    await intake.check_room(front, admitted)
    await acknowledge(interaction, thinking=True, private=False)
    material = await read_request(front, admitted, task, [file] if file else [])
    material = await with_post(front, admitted, await with_recent(front, admitted, material, interaction), None)
    material.check_workable()
    typed = front.app.database.redact(task.strip() or (file.filename if file else ""))  # Escaping would hide a secret.
    heading = _heading(admitted.member.display_name, masked(typed))
    message = await front.sender.fill(interaction, Post(heading))
    anchor = Anchor(channel=admitted.channel.id, message=message.id, heading=heading)
    origin = f"interaction-{interaction.id}"
    await intake.start(front, admitted, material, origin=origin, anchor=anchor, team=team, effort=effort)
    await offers.withdraw(interaction)


async def ask_about(front: Front, interaction: discord.Interaction, admitted: Pass, message: discord.Message) -> None:
    """The message is the request. Its author and whoever asked may both steer."""
    origin = origin_of(message.id)
    taken = f"The team has already been asked about that message. See <#{(message.thread or message.channel).id}>."
    if await front.app.jobs.seen(origin):
        raise InputError(taken)
    await intake.check_room(front, admitted)
    await acknowledge(interaction, thinking=True)
    material = await with_post(front, admitted, await read_quoted(front, admitted, message, "that message"), message.id)
    material.check_workable()
    material = material.shared_with(None if message.author.bot else message.author.id)
    anchor = Anchor(channel=message.channel.id, message=message.id)
    job, channel = await intake.start(front, admitted, material, origin=origin, anchor=anchor)
    await front.sender.respond(interaction, Post(f"The team is on it in <#{channel.id}>." if job else taken))


async def take_offer(front: Front, interaction: discord.Interaction, admitted: Pass) -> None:
    if not front.application.message_content:  # The post's body would be blank.
        await show_task_form(front, interaction, None, None)
        return
    await acknowledge(interaction, thinking=True)
    if not (first := await first_of_post(admitted)):
        raise InputError("I cannot read the post's first message. Mention me with the request, or use `/team`.")
    await ask_about(front, interaction, admitted, first)
    await offers.withdraw(interaction)


def _heading(name: str, task: str) -> str:
    """The task as it was typed. Only its code stays markup."""
    typed = "".join(part if index % 2 else plain(part) for index, part in enumerate(_CODE.split(task)))
    gap = "\n" if "\n" in task else " "
    return f"**{plain(name)}** asked:{gap}{clip(to_discord(typed), MAX_HEADING_UNITS)}"
