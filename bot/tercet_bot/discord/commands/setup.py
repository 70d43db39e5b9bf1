"""`/setup`. The gate keeps it for managers, whatever a server's command permissions say."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import discord
from discord import app_commands

from tercet_bot.discord.commands.auditing import command_as_typed, line_of
from tercet_bot.discord.commands.choices import choices, team_names
from tercet_bot.discord.commands.names import with_names
from tercet_bot.discord.commands.overview import SCOPES, overview
from tercet_bot.discord.commands.tree import admission
from tercet_bot.discord.markdown import plain
from tercet_bot.discord.places import Parent, lacking_to_speak
from tercet_bot.discord.posts import Post
from tercet_bot.discord.send import acknowledge
from tercet_bot.jobs import audit
from tercet_bot.jobs.budgets import budgets_of
from tercet_bot.jobs.confining import NO_LOCAL_MODEL, local_model
from tercet_bot.jobs.custom import library_of
from tercet_bot.jobs.rules import ChannelRules, Rules
from tercet_bot.jobs.scheduler import MAX_OPEN
from tercet_roles.request import Stop
from tercet_tools.errors import InputError
from tercet_tools.keys import Masker

AUTO = "auto"
EffortOrAuto = Literal["auto", "quick", "normal", "deep"]
MAX_LISTED = 50  # Channels or roles.
MAX_BLOCKED = 1000
MAX_DEEDS_ON_PAGE = 10
MAX_INSTRUCTION_CHARS = 2000
MAX_WORDS_CHARS = 2000

Change = Callable[[Rules], dict[str, Any]]
ScopeName = Literal["each job", "each member, a day", "the server, a day", "the server, a month"]


class _Workplace(app_commands.Transformer):
    """Any channel that has settings. Listing the types would name one that Discord's schema for commands lacks."""

    @property
    def type(self) -> discord.AppCommandOptionType:
        return discord.AppCommandOptionType.channel

    async def transform(self, interaction: discord.Interaction, value: app_commands.AppCommandChannel, /) -> Parent:
        if not isinstance(channel := value.resolve(), Parent):
            raise InputError("Choose a text, voice or forum channel. A thread has the settings of its channel.")
        return channel


Workplace = app_commands.Transform[Parent, _Workplace]

setup = app_commands.Group(
    name="setup",
    description="Set where, for whom and at what cost the team works",
    guild_only=True,
    default_permissions=discord.Permissions(manage_guild=True),
)


@setup.command(description="Show this server's settings")
async def show(interaction: discord.Interaction) -> None:
    await _change(interaction, lambda rules: {})


@setup.command(description="Keep the team to some channels. With none listed, it works in all")
@app_commands.describe(allowed="False takes the channel off the list")
async def channels(interaction: discord.Interaction, channel: Workplace, allowed: bool = True) -> None:
    find = channel.guild.get_channel
    await _change(interaction, lambda rules: {"channels": _toggled(rules.channels, channel.id, allowed, find)})


@setup.command(description="Keep the team to some roles. With none listed, everyone may ask")
@app_commands.describe(allowed="False takes the role off the list")
async def roles(interaction: discord.Interaction, role: discord.Role, allowed: bool = True) -> None:
    await _change(interaction, lambda rules: {"roles": _toggled(rules.roles, role.id, allowed, role.guild.get_role)})


@setup.command(description="Block a member from the team, which also stops their jobs")
@app_commands.describe(blocked="False lets them in again")
async def block(interaction: discord.Interaction, member: discord.User, blocked: bool = True) -> None:
    front, admitted = admission(interaction)
    if blocked and isinstance(member, discord.Member) and member.guild_permissions.manage_guild:
        raise InputError("A manager cannot be blocked. Take Manage Server from them first.")

    def change(rules: Rules) -> dict[str, Any]:
        others = tuple(each for each in rules.blocked_members if each != member.id)
        if blocked and len(others) >= MAX_BLOCKED:
            raise InputError(f"{MAX_BLOCKED:,} members are blocked already. Keep the team to a role instead.")
        return {"blocked_members": (*others, member.id) if blocked else others}

    await _change(interaction, change)
    if blocked:
        for job in await front.app.jobs.latest(MAX_OPEN, server=admitted.server, author=str(member.id), active=True):
            await front.app.jobs.post(job.id, Stop(author=str(admitted.member.id)))


@setup.command(description="Keep the server, or one channel, to the operator's local model")
@app_commands.describe(only="False allows every model again", channel="Leave it empty for the whole server")
async def local(interaction: discord.Interaction, only: bool = True, channel: Workplace | None = None) -> None:
    if only and local_model(admission(interaction)[0].app.settings) is None:
        raise InputError(NO_LOCAL_MODEL)
    await _change(interaction, _in_channel(channel, {"local": only}) if channel else lambda rules: {"local": only})


@setup.command(name="audit", description="Read who changed settings, approved or deleted something, newest first")
async def audit_(
    interaction: discord.Interaction, kind: audit.Kind | None = None, page: app_commands.Range[int, 1, 100_000] = 1
) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    skip = (page - 1) * MAX_DEEDS_ON_PAGE
    deeds = await audit.of_server(front.app.database, admitted.server, kind, skip=skip, limit=MAX_DEEDS_ON_PAGE + 1)
    more = f"\n-# There is more on page {page + 1}." if len(deeds) > MAX_DEEDS_ON_PAGE else ""
    text = "\n".join(map(line_of, deeds[:MAX_DEEDS_ON_PAGE])) or "There is nothing here."
    await _tell(interaction, text + more)


@setup.command(description="Name the role that may steer anyone's job. Leave it empty for none")
async def helpers(interaction: discord.Interaction, role: discord.Role | None = None) -> None:
    await _change(interaction, lambda rules: {"helper_role": role.id if role else None})


@setup.command(description="Name the channel for notices about budgets and faults. Leave it empty for none")
async def staff(interaction: discord.Interaction, channel: discord.TextChannel | None = None) -> None:
    if channel and (missing := lacking_to_speak(channel)):
        raise InputError(f"{missing}, so notices would not arrive. Grant it, or choose another channel.")
    await _change(interaction, lambda rules: {"staff_channel": channel.id if channel else None})


@setup.command(description="Lower a budget. With no amount, it goes back to the operator's")
@app_commands.describe(tokens="The most tokens", dollars="The most US dollars, where the model's price is known")
async def budget(
    interaction: discord.Interaction,
    scope: ScopeName,
    tokens: app_commands.Range[int, 0] | None = None,
    dollars: app_commands.Range[float, 0] | None = None,
) -> None:
    front, admitted = admission(interaction)
    given = {f"{SCOPES[scope]}_tokens": tokens, f"{SCOPES[scope]}_usd": dollars}
    amounts = {name: amount for name, amount in given.items() if amount is not None}
    for ceiling in budgets_of(admitted.server, front.app.settings, Rules()):
        if amounts.get(ceiling.name, 0) > ceiling.limit:
            raise InputError(
                f"My operator allows at most {ceiling.amount(ceiling.limit)} for {scope}. "
                f"They can raise TERCET_{ceiling.name.upper()}."
            )

    def change(rules: Rules) -> dict[str, Any]:
        kept = rules.budgets if amounts else {name: each for name, each in rules.budgets.items() if name not in given}
        return {"budgets": {**kept, **amounts}}

    await _change(interaction, change)


@setup.command(description="Let this server's members ask by direct message, on this server's budget")
async def dms(interaction: discord.Interaction, allowed: bool) -> None:
    await _change(interaction, lambda rules: {"dms": allowed})


@setup.command(description="Refuse new jobs, or take them again. Running jobs go on")
async def pause(interaction: discord.Interaction, paused: bool = True) -> None:
    await _change(interaction, lambda rules: {"paused": paused})


@setup.command(description="Have the requester approve each plan before any code is written")
async def approval(interaction: discord.Interaction, required: bool) -> None:
    await _change(interaction, lambda rules: {"approve_plans": required})


@setup.command(description="Mask words in all that the bot posts. Leave it empty for none")
@app_commands.describe(words="Separated by commas. As in AutoMod, * at either end matches more")
async def words(interaction: discord.Interaction, words: app_commands.Range[str, 0, MAX_WORDS_CHARS] = "") -> None:
    await _change(interaction, lambda rules: {"blocked_words": tuple(filter(None, map(str.strip, words.split(","))))})


async def _teams_or_auto(interaction: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
    return choices([AUTO, *(choice.value for choice in await team_names(interaction, typed))], typed)


async def _chosen(interaction: discord.Interaction, **given: str | None) -> dict[str, Any]:
    front, admitted = admission(interaction)
    if (team := given["team"]) and team != AUTO:
        (await library_of(front.app, admitted.server)).team(team)
    return {name: None if value == AUTO else value for name, value in given.items() if value}


@setup.command(description="Fix the whole server's team or effort. With auto, each request is routed")
@app_commands.autocomplete(team=_teams_or_auto)
async def routing(
    interaction: discord.Interaction, team: str | None = None, effort: EffortOrAuto | None = None
) -> None:
    chosen = await _chosen(interaction, team=team, effort=effort)
    await _change(interaction, lambda rules: chosen)


@setup.command(description="Set a channel's team, effort and standing instructions")
@app_commands.describe(
    instructions="Every job in the channel gets these. A dash removes them",
    offer="In a forum: put an Ask the team button on new posts",
)
@app_commands.autocomplete(team=_teams_or_auto)
async def channel(
    interaction: discord.Interaction,
    channel: Workplace,
    team: str | None = None,
    effort: EffortOrAuto | None = None,
    instructions: app_commands.Range[str, 1, MAX_INSTRUCTION_CHARS] | None = None,
    offer: bool | None = None,
) -> None:
    chosen = await _chosen(interaction, team=team, effort=effort)
    if offer and not isinstance(channel, discord.ForumChannel):
        raise InputError("Only a forum has posts to offer the button on. Choose a forum, or leave `offer` out.")
    masker = Masker()
    instructions = "" if instructions == "-" else instructions and masker.text(instructions)
    given = {"instructions": instructions, "offer": offer}
    update = chosen | {name: value for name, value in given.items() if value is not None}
    await _change(interaction, _in_channel(channel, update), masker.warnings)


def _in_channel(channel: Parent, update: dict[str, Any]) -> Change:
    def change(rules: Rules) -> dict[str, Any]:
        every = {**rules.by_channel, channel.id: rules.of_channel(channel.id).model_copy(update=update)}
        kept = {each: own for each, own in every.items() if own != ChannelRules() and channel.guild.get_channel(each)}
        return {"by_channel": kept}

    return change


async def _change(interaction: discord.Interaction, change: Change, warnings: Sequence[str] = ()) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    before, rules = await front.app.servers.change(
        admitted.server, Rules, lambda old: old.model_copy(update=change(old))
    )
    if rules != before:
        member = str(admitted.member.id)
        await audit.record(front.app.database, admitted.server, member, "setting", command_as_typed(interaction))
    if interaction.guild:
        lines = [*(f"⚠️ {plain(each)}" for each in warnings), overview(interaction.guild, rules, front.app.settings)]
        await _tell(interaction, "\n".join(lines))


async def _tell(interaction: discord.Interaction, text: str) -> None:
    front, _ = admission(interaction)
    if interaction.guild:
        await front.sender.respond(interaction, Post(await with_names(front.client, interaction.guild, text)))


def _toggled(listed: tuple[int, ...], item: int, on: bool, find: Callable[[int], object]) -> tuple[int, ...]:
    """What has been deleted is dropped, since nobody could choose it to take it off."""
    others = tuple(each for each in listed if each != item and find(each))
    if on and len(others) >= MAX_LISTED:
        raise InputError(f"The list holds {MAX_LISTED} at most. Take one off first.")
    return (*others, item) if on else others
