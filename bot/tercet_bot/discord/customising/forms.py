"""The forms for a role and for a team, and what is read from them and from an upload."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from tercet_bot.discord.markdown import length
from tercet_bot.discord.posts import Action, Field, Form
from tercet_bot.discord.send import MAX_FIELD_CHARS, label
from tercet_roles.library import Profile, Team
from tercet_roles.library.custom import MAX_PROFILES, MAX_STORED_KIB, MAX_TEAMS, Frame
from tercet_roles.library.files import Sheet, read_sheet
from tercet_roles.library.limits import MAX_REPLY_TOKENS, as_name
from tercet_roles.library.writing import as_toml
from tercet_tools.errors import InputError

PRESS = "role"
MAX_HINT_UNITS = 100
BLANK_TEAM = 'description = ""\nexamples = []\n\n'

Typed = Mapping[str, str]  # By field.

_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")
_STRAIGHT = str.maketrans("“”„\u00a0", '""" ')


def action(verb: str, name: str, unsaved: str = "") -> Action:
    return Action(PRESS, unsaved, f"{verb}:{name}")


def form_of(name: str, typed: Typed, frame: Frame, unsaved: str = "") -> Form:
    if any(length(text) > MAX_FIELD_CHARS for text in typed.values()):
        raise InputError(f"{name!r} is too long for a form. Get it with `/role export`, then `/role upload` it.")
    if "team" in typed:
        hint = "Add a description, and examples of requests that a mention should bring to this team"
        file = Field("team", "The team's file", hint, typed["team"])
        return Form(f"Team {name}", action("submit", name, unsaved), file, is_masked=False)

    def line(field: str, title: str, hint: str) -> Field:
        return Field(field, title, label(hint, MAX_HINT_UNITS), typed.get(field, ""), required=False, long=False)

    tools = frame.grants.for_custom_roles
    more = [
        line("about", "About", "One line, shown in /role list"),
        *([line("tools", "Tools", f"For a spawned team. Any of: {', '.join(tools)}")] if tools else []),
        *([line("model", "Model", f"Empty for the default, or: {', '.join(frame.models)}")] if frame.models else []),
        line("max_tokens", "Longest reply", f"In tokens, up to {MAX_REPLY_TOKENS}"),
    ]
    prompt = Field(
        "prompt", "Prompt", "Who the role is, what it looks for, and how it answers", typed.get("prompt", "")
    )
    return Form(f"Role {name}", action("submit", name, unsaved), prompt, more, is_masked=False)


def typed_profile(profile: Profile) -> dict[str, str]:
    texts = {"prompt": profile.prompt, "about": profile.about, "model": profile.model or ""}
    return texts | {"tools": ", ".join(profile.tools), "max_tokens": str(profile.max_tokens)}


def typed_team(team: Team, *, new: bool = False) -> dict[str, str]:
    return {"team": f"{BLANK_TEAM if new else ''}{as_toml(team)}"}


def profile_sheet(name: str, typed: Typed, before: Profile | None) -> Sheet:
    tokens = re.sub(r"[,.\s]", "", typed.get("max_tokens", "")) or str(Profile.model_fields["max_tokens"].default)
    if not re.fullmatch("[1-9][0-9]{0,8}", tokens):
        raise InputError(f"The longest reply is a number of tokens, from 1 to {MAX_REPLY_TOKENS}.")
    profile = Profile(
        about=typed.get("about", "").strip(),
        prompt=typed["prompt"].strip(),
        more=before.more if before else "",  # The form has no room for it.
        model=typed.get("model", "").strip() or None,
        max_tokens=int(tokens),
        tools=tuple(typed.get("tools", "").replace(",", " ").split()),
    )
    return Sheet(Path(name), profiles={name: profile})


def team_sheet(name: str, text: str) -> Sheet:
    if (sheet := _sheet(name, text, is_profile=False)).team or sheet.misread:
        return sheet
    raise InputError("The team has no role. Begin each with [roles.NAME].")


def uploaded_sheets(files: Mapping[str, str], name: str | None) -> list[Sheet]:
    """Each is called as its file is, unless there is just one and it is given a name."""
    found = {path: text for path, text in files.items() if len(files) == 1 or path.lower().endswith(".toml")}
    if not found:
        raise InputError("That holds no .toml file. Send one, or a zip of them as `/role export` gives.")
    if len(found) > MAX_PROFILES + MAX_TEAMS or sum(map(len, found.values())) > MAX_STORED_KIB * 1024:
        raise InputError(f"That is over {MAX_PROFILES + MAX_TEAMS} files or {MAX_STORED_KIB} KiB. Send less.")
    named = {as_name(name or PurePosixPath(path).stem): text for path, text in found.items()}
    if len(named) < len(found):
        raise InputError("Two files would have the same name. Rename one, and leave `name` out for a zip.")
    return [_sheet(each, text) for each, text in named.items()]


def _sheet(name: str, text: str, *, is_profile: bool | None = None) -> Sheet:
    path, text = Path(f"{name}.toml"), _FENCE.sub("", text)
    with suppress(InputError):
        return read_sheet(path, text, is_profile=is_profile)
    return read_sheet(path, text.translate(_STRAIGHT), is_profile=is_profile)  # Phones curl quotes as they are typed.
