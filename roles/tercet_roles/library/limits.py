"""What a server's own roles and teams may be called, and how large they may be."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

from tercet_roles.library.catalog import MAX_SEATS
from tercet_roles.library.files import Mistake
from tercet_roles.library.lines import Key
from tercet_roles.library.shapes import ACT_TABLE, Profile, Team
from tercet_roles.library.wiring import FROM_OUTSIDE, of_role

MAX_NAME_CHARS = 24
MAX_PROMPT_CHARS = 4000
MAX_LINE_CHARS = 300
MAX_REPLY_TOKENS = 16_384
MAX_EXAMPLES = 100
MAX_ROLES = 16
MAX_CALLS = 80
DELEGATED_CALLS = 10  # What a dry run counts for a team that is not the server's own.
MAX_TURNS = 2000  # A turn that calls no model costs no budget, so the budget alone would not end a job.

_NAME = re.compile(rf"[a-z][a-z0-9_]{{0,{MAX_NAME_CHARS - 1}}}")
_RESERVED = re.compile(r"discord|clyde|tercet|^(?:person|system|admin|everyone|here|auto)$")
_NOT_A_ROLES = FROM_OUTSIDE | {"note"}  # These are shown as the person's words, or as Tercet's own.


def as_name(typed: str) -> str:
    """ "Devil's Advocate" is `devils_advocate`."""
    letters = (each for each in unicodedata.normalize("NFKD", typed.casefold()) if not unicodedata.combining(each))
    return re.sub(r"[\W_]+", "_", re.sub("['’]", "", "".join(letters))).strip("_")


def misnamed(name: str, key: Key) -> Iterator[Mistake]:
    if not _NAME.fullmatch(name):
        yield Mistake(key, f"{name[:40]!r} is no name. Use a to z, digits and _, {MAX_NAME_CHARS} at most")
    elif _RESERVED.search(name.replace("_", "")):
        yield Mistake(key, f"the name {name!r} could pass for a person, for Discord or for me. Choose another")


def profile_excess(name: str, profile: Profile) -> Iterator[Mistake]:
    at = ("profiles", name)
    yield from misnamed(name, at)
    if not profile.prompt.strip():
        yield Mistake((*at, "prompt"), f"the role {name!r} has an empty prompt. Say who it is and what it does")
    yield from _over((*at, "prompt"), len(profile.prompt), MAX_PROMPT_CHARS, "characters")
    yield from _over((*at, "more"), len(profile.more), MAX_PROMPT_CHARS, "characters")
    yield from _over((*at, "about"), len(profile.about), MAX_LINE_CHARS, "characters")
    yield from _over((*at, "max_tokens"), profile.max_tokens, MAX_REPLY_TOKENS, "tokens")


def team_excess(name: str, team: Team) -> Iterator[Mistake]:
    yield from misnamed(name, ())
    yield from _over(("description",), len(team.description), MAX_LINE_CHARS, "characters")
    yield from _over(("examples",), len(team.examples), MAX_EXAMPLES, "entries")
    yield from _over(("examples",), max(map(len, team.examples), default=0), MAX_LINE_CHARS, "characters in one")
    yield from _over(("roles",), len(team.roles), MAX_ROLES, "entries")
    for key, role in team.roles.items():
        yield from misnamed(key, ("roles", key))
        yield from _over(("roles", key, "voices"), len(role.voices), MAX_SEATS, "entries")
        task = role.task if isinstance(role.task, str) else "".join([*role.task, *role.task.values()])
        yield from _over(("roles", key, "task"), len(task), MAX_PROMPT_CHARS, "characters")
        yield from _over(("roles", key, "doing"), len(role.doing), MAX_LINE_CHARS, "characters")
        yield from _over(("roles", key, "disclaimer"), len(role.disclaimer), MAX_LINE_CHARS, "characters")
        if role.produces in _NOT_A_ROLES or not _NAME.fullmatch(role.produces):
            yield of_role(key, "produces", f"cannot produce {role.produces[:40]!r}. Use another word, in a to z")


def overlong(name: str, own: Mapping[str, Team]) -> Iterator[Mistake]:
    """For a team whose wiring is sound. `own` are the server's teams: the others end by themselves."""
    team = own[name]
    busiest = max(team.roles, key=lambda key: team.roles[key].turns)
    if _most_turns(team, own) > MAX_TURNS:
        text = f"the team has no sure way to end: with those it delegates to, it has over {MAX_TURNS:,} turns"
        yield Mistake(("roles", busiest, "turns"), f"{text}. Lower `turns`")
    elif _calls(team, own) > MAX_CALLS:
        text = (
            f"the team has no way to end within {MAX_CALLS} calls. Lower `turns`, or do not let roles wake each other"
        )
        yield Mistake(("roles", busiest, "turns"), text)


def _over(key: Key, size: int, most: int, unit: str) -> Iterator[Mistake]:
    if size > most:
        yield Mistake(key, f"`{key[-1]}` has {size:,} {unit}, and the limit is {most:,}")


def _most_turns(team: Team, own: Mapping[str, Team]) -> int:
    inner = {name: _most_turns(own[name], own) for name in team.delegates_to if name in own}
    return sum(
        role.turns * max(inner.get(each, 1) for each in ("", *role.delegates_to)) for role in team.roles.values()
    )


def _calls(team: Team, own: Mapping[str, Team]) -> int:
    """A dry run in which each role that is due hands on what it `produces`, and the person adds one message."""
    left = {name: 1 if ACT_TABLE[role.act].stops else role.turns for name, role in team.roles.items()}
    calls, kinds = 0, set(FROM_OUTSIDE)
    woken = {name for name, role in team.roles.items() if kinds.intersection(role.wakes)}
    while name := next((n for n, role in team.roles.items() if n in woken and left[n] and kinds >= {*role.needs}), ""):
        role, act = team.roles[name], ACT_TABLE[team.roles[name].act]
        left[name] -= 1
        woken.remove(name)
        tasks = len(role.task) if isinstance(role.task, dict) else 1
        if act.takes == "team":
            inner = own.get(role.team or "")
            calls += _calls(inner, own) if inner else DELEGATED_CALLS
        else:
            calls += (len(role.voices) or act.profile) * tasks
        if act.produces:
            kinds.add(role.produces)
            woken |= {other for other, each in team.roles.items() if role.produces in each.wakes}
    return calls
