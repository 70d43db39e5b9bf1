"""`/role`: a server's own roles and teams. The gate keeps it for managers."""

import asyncio
from collections.abc import Sequence

import discord
from discord import app_commands

from tercet_bot.discord.asking.files import read_own
from tercet_bot.discord.commands.choices import choices, role_names, roles_in
from tercet_bot.discord.commands.tree import admission
from tercet_bot.discord.customising import forms, saving, unsaved
from tercet_bot.discord.customising.unsaved import Unsaved
from tercet_bot.discord.front import Front
from tercet_bot.discord.gate import Pass
from tercet_bot.discord.markdown import code_block, plain
from tercet_bot.discord.places import parent_of
from tercet_bot.discord.posts import Button, Post
from tercet_bot.discord.send import acknowledge
from tercet_bot.jobs.casting import write_prompt
from tercet_bot.jobs.custom import custom_of, frame_of, library_of
from tercet_bot.machines.errands import have_done
from tercet_roles.library import Library, Profile, audiences
from tercet_roles.library.catalog import MAX_SEATS
from tercet_roles.library.custom import Custom, Frame
from tercet_roles.library.limits import MAX_LINE_CHARS, MAX_NAME_CHARS, as_name
from tercet_roles.library.writing import as_file, as_toml, as_zip
from tercet_roles.wording import one_line
from tercet_tools.errors import InputError
from tercet_tools.keys import Masker

PANEL = "panel"
MAX_LISTED_CHARS = 80

Name = app_commands.Range[str, 1, MAX_NAME_CHARS]

role = app_commands.Group(
    name="role",
    description="Make this server's own roles and teams",
    guild_only=True,
    default_permissions=discord.Permissions(manage_guild=True),
)


async def own_names(interaction: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
    front, admitted = admission(interaction)
    return choices((await custom_of(front.app, admitted.server)).names, typed)


async def all_names(interaction: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
    front, admitted = admission(interaction)
    own = await custom_of(front.app, admitted.server)
    return choices([*own.names, *(await _everything(front, admitted)).names], typed)


@role.command(description="Make a role, in a form or from one sentence")
@app_commands.describe(sentence="Who it is. A model writes the prompt, for you to approve. Leave it empty for a form")
async def create(
    interaction: discord.Interaction, name: Name, sentence: app_commands.Range[str, 1, MAX_LINE_CHARS] | None = None
) -> None:
    front, admitted = admission(interaction)
    name, frame = as_name(name), frame_of(front.app)
    frame.check_name(name, await custom_of(front.app, admitted.server))
    if not sentence:
        await front.sender.show_form(interaction, forms.form_of(name, {}, frame))
        return
    await acknowledge(interaction, thinking=True)
    masker, parent = Masker(front.app.database.redact), parent_of(admitted.channel)
    sentence = one_line(masker.text(sentence), MAX_LINE_CHARS)
    where = admitted.server, str(admitted.member.id), str(parent.id) if parent else ""
    profile = Profile(about=sentence, prompt=await have_done(front.app, write_prompt, *where, sentence))
    lines = [f"A model wrote this prompt for `{name}`. Nothing is saved yet.", code_block(profile.prompt)]
    proposed = Unsaved(custom=Custom(profiles={name: profile}), typed=forms.typed_profile(profile))
    await _propose(interaction, name, proposed, [*lines, *_warnings(masker)])


@role.command(description="Draw personas from the rows of a table, and make a panel of them")
@app_commands.describe(
    name="The panel's name, such as customers",
    table="A .csv, .tsv or .xlsx file with headings, and one person in each row",
    size="How many personas",
)
async def audience(
    interaction: discord.Interaction,
    name: app_commands.Range[str, 1, MAX_NAME_CHARS - len(f"_{MAX_SEATS}")],
    table: discord.Attachment,
    size: app_commands.Range[int, 1, MAX_SEATS] = 6,
) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    name, frame, custom = as_name(name), frame_of(front.app), await custom_of(front.app, admitted.server)
    frame.check_name(name, custom)
    files, masker = await _read(front, table)
    file, text = next(iter(files.items()), (table.filename, ""))
    drawn = await asyncio.to_thread(audiences.draw, name, file, text, size)
    for persona in drawn.personas:
        frame.check_name(persona, custom)
    words = name.replace("_", " ")
    about = {
        "description": f"A simulated panel of {words}",
        "examples": (f"What would our {words} think of this?", f"Ask the {words} panel about this idea"),
    }
    panel = Library(drawn.personas, frame.base.teams).seated(PANEL, list(drawn.personas)).model_copy(update=about)
    lines = [
        f"This makes the team `{name}`. Nothing is saved yet. {plain(' '.join(drawn.notes))}",
        *(f"- `{each}`: {plain(profile.about)}" for each, profile in drawn.personas.items()),
        "-# Any member can seat these personas, and they may repeat all that the attached file says.",
        *_warnings(masker),
    ]
    await _propose(interaction, name, Unsaved(custom=Custom(profiles=drawn.personas, teams={name: panel})), lines)


@role.command(description="Make a team of roles. Its file opens in a form, ready to save or to change")
@app_commands.describe(roles="In the order in which they speak, separated by commas. The last one answers")
@app_commands.autocomplete(roles=role_names)
async def team(interaction: discord.Interaction, name: Name, roles: str) -> None:
    front, admitted = admission(interaction)
    name, frame, library = as_name(name), frame_of(front.app), await library_of(front.app, admitted.server)
    frame.check_name(name, await custom_of(front.app, admitted.server))
    typed = await asyncio.to_thread(forms.typed_team, library.in_turn(roles_in(roles, library)), new=True)
    await front.sender.show_form(interaction, forms.form_of(name, typed, frame))


@role.command(description="Change a role or a team. Jobs that were asked for already keep the old one")
@app_commands.autocomplete(name=own_names)
async def edit(interaction: discord.Interaction, name: str) -> None:
    front, admitted = admission(interaction)
    custom = await custom_of(front.app, admitted.server)
    if (name := _known(name, custom)) in custom.teams:
        typed = await asyncio.to_thread(forms.typed_team, custom.teams[name])
    else:
        typed = forms.typed_profile(custom.profiles[name])
    await front.sender.show_form(interaction, forms.form_of(name, typed, frame_of(front.app)))


@role.command(description="Add or replace roles and teams from a file")
@app_commands.describe(file="A .toml file, or a zip of them", name="What to call it, if not as the file is called")
async def upload(interaction: discord.Interaction, file: discord.Attachment, name: Name | None = None) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    files, masker = await _read(front, file)
    try:
        text, former = await saving.save(front, admitted, await asyncio.to_thread(forms.uploaded_sheets, files, name))
    except InputError as error:
        raise InputError(f"Nothing is saved.\n{error}") from error
    await front.sender.respond(interaction, await asyncio.to_thread(saving.told, [text, *_warnings(masker)], former))


@role.command(name="list", description="List this server's roles and teams")
async def list_(interaction: discord.Interaction) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    text = await asyncio.to_thread(_listing, frame_of(front.app), await custom_of(front.app, admitted.server))
    await front.sender.respond(interaction, Post(text))


@role.command(description="Get a role or a team as a file. A built-in one makes a starting point")
@app_commands.describe(name="Leave it empty for all of this server's")
@app_commands.autocomplete(name=all_names)
async def export(interaction: discord.Interaction, name: str | None = None) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    custom, everything = await custom_of(front.app, admitted.server), await _everything(front, admitted)
    if name:
        name = _known(name, everything)
        file, content = await asyncio.to_thread(
            as_file, custom if name in custom.names else everything.only([name]), name
        )
    elif custom.names:
        file, content = "roles.zip", await asyncio.to_thread(as_zip, custom)
    else:
        raise InputError("This server has no role or team of its own. Give the `name` of a built-in one.")
    await front.sender.respond(
        interaction, Post("`/role upload` reads this, here or in another server.", {file: content})
    )


@role.command(description="Delete a role or a team. Jobs that were asked for already go on")
@app_commands.describe(with_roles="For a team: also those of its roles that no other team has")
@app_commands.autocomplete(name=own_names)
async def delete(interaction: discord.Interaction, name: str, with_roles: bool = False) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    custom = await custom_of(front.app, admitted.server)
    names = {name := _known(name, custom)}
    if with_roles and name in custom.teams:
        others = {profile for other, team in custom.teams.items() if other != name for profile in team.profiles}
        names |= (custom.profiles.keys() & custom.teams[name].profiles) - others
    gone = await saving.delete(front, admitted, names)
    await front.sender.respond(
        interaction, await asyncio.to_thread(saving.told, [f"Deleted {saving.named(gone)}."], gone)
    )


async def _propose(interaction: discord.Interaction, name: str, proposed: Unsaved, lines: Sequence[str]) -> None:
    front, admitted = admission(interaction)
    id = await unsaved.keep(front.app.database, admitted.server, proposed)
    buttons = [
        Button("Save", forms.action("save", name, id), "primary"),
        *([Button("Edit", forms.action("open", name, id))] if proposed.typed else []),
        Button("Discard", forms.action("discard", name, id)),
    ]
    teams, profiles = proposed.custom.teams, proposed.custom.profiles
    whole = {f"{each}.toml": await asyncio.to_thread(as_toml, team, profiles) for each, team in teams.items()}
    await front.sender.respond(interaction, Post("\n".join(lines), documents=whole, rows=[buttons]))


async def _read(front: Front, file: discord.Attachment) -> tuple[dict[str, str], Masker]:
    files, masker = (await read_own([file])).files, Masker(front.app.database.redact)
    return await asyncio.to_thread(lambda: {name: masker.text(text) for name, text in files.items()}), masker


async def _everything(front: Front, admitted: Pass) -> Custom:
    base, custom = front.app.tools.library, await custom_of(front.app, admitted.server)
    return Custom(profiles={**custom.profiles, **base.profiles}, teams={**custom.teams, **base.teams})


def _known(typed: str, custom: Custom) -> str:
    if (name := typed if typed in custom.names else as_name(typed)) not in custom.names:
        raise InputError(f"This server has no role or team of its own called {typed[:100]!r}. `/role list` shows them.")
    return name


def _warnings(masker: Masker) -> list[str]:
    return [f"⚠️ {plain(each)}" for each in masker.warnings]


def _listing(frame: Frame, custom: Custom) -> str:
    troubles = {name: f"It cannot run: {text}." for name, text in frame.broken(custom).items()}
    hidden = (custom.teams.keys() & frame.base.teams.keys()) | (custom.profiles.keys() & frame.base.profiles.keys())
    troubles |= dict.fromkeys(hidden, "The operator now has one of this name, which is used instead.")

    def line(name: str, about: str) -> str:
        trouble = f" ⚠️ {troubles[name]}" if name in troubles else ""
        return f"- `{name}`: {plain(one_line(about, MAX_LISTED_CHARS))}{trouble}"

    teams = [line(name, each.description or ", ".join(each.roles)) for name, each in sorted(custom.teams.items())]
    roles = [line(name, each.about or each.prompt) for name, each in sorted(custom.profiles.items())]
    tools, models = ", ".join(frame.grants.for_custom_roles) or "none", ", ".join(("the default", *frame.models))
    return "\n".join(
        [
            *(["**Teams**", *teams] if teams else []),
            *(["**Roles**", *roles] if roles else ["This server has no role of its own. `/role create` makes one."]),
            f"-# Granted by the operator. Tools: {plain(tools)}. Models: {plain(models)}.",
        ]
    )
