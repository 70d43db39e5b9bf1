"""Buttons, menus and forms. Each carries its meaning in its id, and each press passes the gate afresh."""

from collections.abc import Awaitable, Callable
from typing import Any, cast

import discord

from tercet_bot.discord.front import Front
from tercet_bot.discord.posts import Action
from tercet_bot.discord.presses import deleting, looking, privacy, proposing, retracting, roles, starting, steering
from tercet_bot.discord.presses.press import Press
from tercet_tools.errors import InputError

HANDLERS: dict[str, Callable[[Press], Awaitable[None]]] = {
    "task": starting.task,
    "offer": starting.offer,
    "switch": starting.switch,
    "stop": steering.stop,
    "answer": steering.answer,
    "harder": steering.try_harder,
    "pick": steering.pick,
    "revise": steering.ask_what_to_revise,
    "revised": steering.revise,
    "checks": retracting.ask_which,
    "retract": retracting.retract,
    "transcript": looking.show_transcript,
    "try": looking.ask_for_input,
    "tried": looking.try_it,
    "rate": looking.rate,
    "delete": deleting.ask_to_confirm,
    "deleted": deleting.delete,
    "pull": proposing.show,
    "pulled": proposing.open_it,
    "privacy": privacy.press,
    "role": roles.press,
}


async def on_press(front: Front, interaction: discord.Interaction) -> None:
    action = Action.parse(cast(dict[str, Any], interaction.data)["custom_id"])
    own_data = bool(action and action.name == "privacy")
    managing = bool(action and action.name == "role")
    admitted = await front.gate.admit(interaction.user, interaction.channel, managing=managing, own_data=own_data)
    if not action or action.name not in HANDLERS:
        raise InputError("That button is from another version of me. Mention me to ask again.")
    await HANDLERS[action.name](Press(front, interaction, admitted, action))
