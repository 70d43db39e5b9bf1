"""What is offered while a member types the name of a team or of several roles."""

import re
from collections.abc import Iterable

import discord
from discord import app_commands

from tercet_bot.discord.commands.tree import admission
from tercet_bot.jobs.custom import library_of
from tercet_roles.library import Library
from tercet_roles.library.limits import as_name

MAX_CHOICES = 25
MAX_CHOICE_CHARS = 100


async def team_names(interaction: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
    front, admitted = admission(interaction)
    return choices(sorted((await library_of(front.app, admitted.server)).teams), typed)


async def role_names(interaction: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
    """Completes the last of a list. A choice replaces all that was typed, so each repeats those before."""
    front, admitted = admission(interaction)
    library, (before, _, last) = await library_of(front.app, admitted.server), typed.replace("+", ",").rpartition(",")
    chosen = [name for name in roles_in(before, library) if name in library.profiles]
    own_first = sorted(library.profiles, key=lambda name: (name in front.app.tools.library.profiles, name))
    return choices([name for name in own_first if name not in chosen], last, chosen)


def roles_in(typed: str, library: Library) -> list[str]:
    names = filter(None, map(str.strip, re.split("[,+]", typed)))
    return [name if name in library.profiles else as_name(name) for name in names]


def choices(names: Iterable[str], typed: str, before: Iterable[str] = ()) -> list[app_commands.Choice[str]]:
    wanted = as_name(typed)
    texts = [", ".join((*before, name)) for name in dict.fromkeys(names) if wanted in as_name(name)]
    return [app_commands.Choice(name=text, value=text) for text in texts if len(text) <= MAX_CHOICE_CHARS][:MAX_CHOICES]
