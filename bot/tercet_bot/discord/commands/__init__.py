"""Slash commands and the message command. The tree puts each through the gate before it runs."""

from typing import Any

from discord import app_commands

from tercet_bot.discord.commands import doctor, members, memory, privacy, role, setup

COMMANDS: list[app_commands.Command[Any, ..., Any] | app_commands.ContextMenu | app_commands.Group] = [
    members.team,
    members.ask_the_team,
    members.jobs,
    members.stop,
    members.usage,
    members.help_,
    memory.memory,
    memory.remember_this,
    privacy.privacy,
    role.role,
    setup.setup,
    doctor.doctor,
]
