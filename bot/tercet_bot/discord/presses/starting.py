"""Presses that ask for a new job: the form of `/team`, a forum's button, and the card's menu of teams."""

from tercet_bot.discord.asking import invocations, switching
from tercet_bot.discord.presses.press import Press
from tercet_roles.effort import EFFORTS
from tercet_tools.errors import InputError


async def task(press: Press) -> None:
    effort, _, team = press.action.argument.partition(":")
    if not press.value.strip():
        raise InputError("The form was empty. Say what the team should do.")
    chosen = effort if effort in EFFORTS else None
    await invocations.ask(press.front, press.interaction, press.admitted, press.value, team=team or None, effort=chosen)


async def switch(press: Press) -> None:
    job = await press.job()
    await press.acknowledge()
    await switching.switch(press.front, press.admitted, job, press.value)


async def offer(press: Press) -> None:
    await invocations.take_offer(press.front, press.interaction, press.admitted)
