"""Finds the mistakes in a team before it runs."""

from collections.abc import Collection, Iterator

from tercet_roles.library.catalog import Library
from tercet_roles.library.files import Mistake, choose
from tercet_roles.library.shapes import ACT_TABLE, MAX_TEAM_DEPTH, Role, Team

FROM_OUTSIDE = frozenset({"request", "steer", "retraction", "notice"})
RESULTS = frozenset({"answer", "draft", "report"})


def mistakes_in(name: str, library: Library) -> list[Mistake]:
    """Names come first, since a misspelt one would also show as a broken flow."""
    team = library.teams[name]
    named = [each for key in team.roles for each in _unknown_names(key, team, library)]
    return named or list(_unknown_kinds(team)) or [*_broken_flow(team), *_endless_delegation(name, library)]


def of_role(name: str, field: str, text: str) -> Mistake:
    return Mistake(("roles", name, field), f"the role {name!r} {text}")


def published_by(role: Role) -> set[str]:
    act = ACT_TABLE[role.act]
    asking = ("query", "clarification") if role.asks else ()
    return {*act.gives, *asking, *([role.produces] if act.produces else [])}


def _unknown_names(name: str, team: Team, library: Library) -> Iterator[Mistake]:
    role = team.roles[name]
    if role.act not in ACT_TABLE:
        yield of_role(name, "act", f"has the unknown act {role.act!r}. {choose(role.act, ACT_TABLE)}")
    elif (taken := ACT_TABLE[role.act].takes) and not getattr(role, taken):
        yield of_role(name, "act", f"needs `{taken}` to {role.act.replace('_', ' ')}. Add it")
    for field, profiles in role.profiles(name).items():
        for profile in (each for each in profiles if each not in library.profiles):
            yield of_role(name, field, f"needs the profile {profile!r}. Add [profiles.{profile}] with a `prompt`")
    for other in (each for each in role.delegates_to if each not in library.teams):
        field = "team" if other == role.team else "teams"
        yield of_role(name, field, f"delegates to the unknown team {other!r}. {choose(other, library.teams)}")


def _unknown_kinds(team: Team) -> Iterator[Mistake]:
    given = FROM_OUTSIDE.union(*map(published_by, team.roles.values()))
    for name, role in team.roles.items():
        for field in ("wakes", "reads", "needs"):
            for kind in (each for each in getattr(role, field) if each not in given):
                yield of_role(name, field, f"names {kind!r}, which no role produces. {choose(kind, given)}")


def _broken_flow(team: Team) -> Iterator[Mistake]:
    starting, kinds = _reached(team, {"request"})
    if not starting:
        yield Mistake(("roles",), 'nobody would start. Add "request" to the `wakes` of a role that `needs` nothing')
        return
    woken = _reached(team, FROM_OUTSIDE)[0]
    for name in (each for each in team.roles if each not in woken):
        yield of_role(name, "wakes", "is woken by nothing. Let it wake on what a role before it produces")
    if kinds.isdisjoint(RESULTS):
        text = 'the team has no way to end, as no role that speaks gives a result. Let one have produces = "answer"'
        yield Mistake(("roles", starting[-1], "produces"), text)


def _reached(team: Team, given: Collection[str]) -> tuple[list[str], set[str]]:
    """The roles that can come to speak, and all that they can publish."""
    spoken, kinds = list[str](), set(given)
    silent = dict(team.roles)
    while due := [name for name, role in silent.items() if kinds & set(role.wakes) and kinds >= set(role.needs)]:
        spoken += due
        kinds.update(*(published_by(silent.pop(name)) for name in due))
    return spoken, kinds


def _endless_delegation(team: str, library: Library) -> Iterator[Mistake]:
    for name, role in library.teams[team].roles.items():
        field = "team" if role.team else "teams"
        # One for each team at this depth.
        chains: dict[str, tuple[str, ...]] = {each: (team, each) for each in role.delegates_to}
        for _ in range(MAX_TEAM_DEPTH):
            if team in chains:
                break
            known = ((library.teams[last], chain) for last, chain in chains.items() if last in library.teams)
            chains = {each: (*chain, each) for last, chain in known for each in last.delegates_to}
        if chain := chains.get(team) or next(iter(chains.values()), None):
            how = "in a circle" if len(set(chain)) < len(chain) else f"more than {MAX_TEAM_DEPTH} teams deep"
            yield of_role(name, field, f"delegates {how}: {' → '.join(chain)}. Take one of these steps out")
