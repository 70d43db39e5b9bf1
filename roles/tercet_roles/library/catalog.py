"""Teams by name. A spawned team is nothing but its name: `a+b`, or `panel(a+b)` to seat them in a team."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

from tercet_roles.library.shapes import MAX_REMARKS, Profile, Role, Team
from tercet_tools.errors import InputError
from tercet_tools.toolbox.grants import Grants

MAX_SEATS = 10
MAX_SPAWNED_CHARS = 80  # The name travels in the ids of forms and menus.
SPAWNED_TURNS = 4  # The request, and three messages that steer.
LAST_WORD = "You speak last, and the person reads only you in full. Answer the request, drawing on the others."

S = TypeVar("S", Profile, Role)

_SEATED = re.compile(r"([^()]+)\(([^()]+)\)")


def names_in(team: str) -> list[str]:
    """The team and the roles that a name is made of."""
    return re.findall(r"[^+()]+", team)


@dataclass(frozen=True)
class Library:
    profiles: Mapping[str, Profile]
    teams: Mapping[str, Team]
    own: frozenset[str] = frozenset()  # The names of a server's own.
    grants: Grants | None = None

    def for_job(self, team: str) -> "Library":
        """A server's own role could give its orders to one that has more tools. So in its job, no role has more."""
        if not self.grants or self.own.isdisjoint(names_in(team)):
            return self
        narrowed = self.grants.narrowed

        def within(each: S) -> S:
            return each.model_copy(update={"tools": narrowed(each.tools)})

        teams = {
            name: each.model_copy(update={"roles": {key: within(role) for key, role in each.roles.items()}})
            for name, each in self.teams.items()
        }
        return Library({name: within(each) for name, each in self.profiles.items()}, teams)

    def team(self, name: str) -> Team:
        if name in self.teams:
            return self.teams[name]
        if seats := _SEATED.fullmatch(name):
            return self.seated(seats[1], seats[2].split("+"))
        if "+" in name or name in self.profiles:
            return self.in_turn(name.split("+"))
        raise InputError(f"There is no team called {name!r}. Choose one of: {', '.join(sorted(self.teams))}.")

    def spawned(self, roles: Sequence[str], team: str | None = None) -> str:
        """The name of the team that these roles make up."""
        name = f"{team}({'+'.join(roles)})" if team else "+".join(roles)
        self._check(roles)
        if len(name) > MAX_SPAWNED_CHARS:
            raise InputError(f"The names come to over {MAX_SPAWNED_CHARS} characters. Name fewer roles.")
        self.team(name)
        return name

    def in_turn(self, profiles: Sequence[str]) -> Team:
        """Each reads those before it, and the last one answers."""
        self._check(profiles)
        roles: dict[str, Role] = {}
        views = [f"view_{number}" for number in range(1, len(profiles))]
        for index, profile in enumerate(profiles):
            is_last, is_again = index == len(views), profile in profiles[:index]
            keys = (f"{profile}_{number}" for number in count(index + 1))
            roles[next(key for key in keys if key not in {*profiles, *roles}) if is_again else profile] = Role(
                profile=profile if is_again else None,
                wakes=(views[index - 1],) if index else ("request", "steer"),
                reads=tuple(views[: max(index - 1, 0)]),
                produces="answer" if is_last else views[index],
                turns=SPAWNED_TURNS,
                tools=self.profiles[profile].tools,
                task=LAST_WORD if is_last and views else "",
            )
        return Team(remarks=min(2 * len(profiles), MAX_REMARKS), roles=roles)

    def seated(self, name: str, profiles: Sequence[str]) -> Team:
        """The team, with these in place of its voices. What it granted to its own voices, they do not get."""
        self._check(profiles)
        seats = {each: team.seats for each, team in self.teams.items()}
        if not seats.get(name):
            choices = ", ".join(sorted(filter(seats.get, seats)))
            raise InputError(
                f"The team {name!r} has no seats for other roles. Leave it out, or choose from: {choices}."
            )
        team, voices = self.teams[name], {"voices": tuple(dict.fromkeys(profiles)), "tools": ()}
        roles = {key: role.model_copy(update=voices) if role.voices else role for key, role in team.roles.items()}
        remarks = min(max(team.remarks, team.remarks * len(profiles) // seats[name]), MAX_REMARKS)
        return team.model_copy(update={"roles": roles, "remarks": remarks})

    def _check(self, profiles: Sequence[str]) -> None:
        if not 0 < len(profiles) <= MAX_SEATS:
            raise InputError(f"Name 1 to {MAX_SEATS} roles, separated by commas.")
        for name in profiles:
            if name not in self.profiles:
                raise InputError(f"There is no role called {name!r}. Choose from: {', '.join(sorted(self.profiles))}.")
