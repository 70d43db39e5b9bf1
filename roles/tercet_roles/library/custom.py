"""A server's own roles and teams, and how they join the library within what the operator has granted."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from tercet_roles.library.catalog import Library
from tercet_roles.library.files import Mistake, Sheet, refuse
from tercet_roles.library.limits import misnamed, overlong, profile_excess, team_excess
from tercet_roles.library.loading import ungranted_tools, with_sheets
from tercet_roles.library.shapes import Profile, Team
from tercet_roles.library.wiring import mistakes_in
from tercet_tools.errors import InputError
from tercet_tools.toolbox.grants import Grants
from tercet_tools.values import Value

MAX_PROFILES = 100
MAX_TEAMS = 25
MAX_STORED_KIB = 256  # Each job holds a copy until it ends.


class Custom(Value):
    profiles: dict[str, Profile] = Field(default_factory=dict)
    teams: dict[str, Team] = Field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.teams, *self.profiles]

    def only(self, names: Collection[str]) -> "Custom":
        return Custom(**{kind: {name: each for name, each in named.items() if name in names} for kind, named in self})


@dataclass(frozen=True)
class Frame:
    """What the operator has set up and granted, which a server's own roles and teams must fit. All methods block."""

    base: Library
    grants: Grants
    models: tuple[str, ...]  # Beside the default.

    def library(self, custom: Custom) -> Library:
        """The operator may have changed things since these were saved: their names and their grants prevail."""
        profiles = {name: self._narrowed(each) for name, each in custom.profiles.items()}
        broken = self.broken(custom)
        teams = {name: self._with_granted_tools(each) for name, each in custom.teams.items() if name not in broken}
        own = frozenset((profiles.keys() - self.base.profiles.keys() | teams.keys()) - self.base.teams.keys())
        return Library({**profiles, **self.base.profiles}, {**teams, **self.base.teams}, own, self.grants)

    def broken(self, custom: Custom) -> dict[str, str]:
        """The teams that cannot run, each with its first mistake."""
        broken: dict[str, str] = {}
        while True:  # One that is broken breaks those that delegate to it.
            teams = {name: team for name, team in custom.teams.items() if name not in broken}
            library = Library({**custom.profiles, **self.base.profiles}, {**teams, **self.base.teams})
            found = {name: mistakes[0].text for name in teams if (mistakes := mistakes_in(name, library))}
            if not (found := found or {name: each.text for name in teams for each in overlong(name, teams)}):
                return broken
            broken |= found

    def adding(self, custom: Custom, sheets: Sequence[Sheet]) -> Custom:
        """Raises InputError with every mistake, so that either all are added or none."""
        own = with_sheets(Library(custom.profiles, custom.teams), sheets)
        after = Custom(profiles=dict(own.profiles), teams=dict(own.teams))
        if len(after.profiles) > MAX_PROFILES or len(after.teams) > MAX_TEAMS:
            raise InputError(f"A server has at most {MAX_PROFILES} roles and {MAX_TEAMS} teams. Delete some first.")
        if len(after.model_dump_json().encode()) > MAX_STORED_KIB * 1024:
            raise InputError(f"A server's roles and teams take at most {MAX_STORED_KIB} KiB. Delete some first.")
        refuse([line for sheet in sheets for line in sheet.located(self._mistakes(sheet, after))])
        sound = {name: team for name, team in after.teams.items() if not self._wiring(name, after)}
        refuse([line for sheet in sheets if sheet.team for line in sheet.located(overlong(sheet.name, sound))])
        known = self.broken(custom).keys() - {sheet.name for sheet in sheets if sheet.team}
        newly = [(name, text) for name, text in self.broken(after).items() if name not in known]
        refuse([f"The team {name!r} could not run: {text}." for name, text in newly])
        return after

    def without(self, custom: Custom, names: Collection[str]) -> Custom:
        after = custom.only([name for name in custom.names if name not in names])
        for user, team in after.teams.items():
            if used := next((name for name in (*team.profiles, *team.delegates_to) if self._is_lost(name, names)), ""):
                raise InputError(f"The team {user!r} needs {used!r}. Edit or delete that team first.")
        return after

    def check_name(self, name: str, custom: Custom) -> None:
        """For something new."""
        refuse(Sheet(Path(name)).located([*misnamed(name, ()), *self._taken(name, ())]))
        if name in custom.names:
            raise InputError(f"This server has a {name!r} already. `/role edit` changes it.")

    def _is_lost(self, name: str, deleted: Collection[str]) -> bool:
        return name in deleted and name not in self.base.profiles and name not in self.base.teams

    def _mistakes(self, sheet: Sheet, after: Custom) -> Iterator[Mistake]:
        yield from ungranted_tools(sheet, self.grants, custom=True)
        for name, profile in sheet.profiles.items():
            yield from profile_excess(name, profile)
            yield from self._taken(name, ("profiles", name))
            if name in after.teams:
                yield Mistake(("profiles", name), f"a team is called {name!r} too. Give the role another name")
            if profile.model and profile.model not in self.models:
                fix = f"Choose from: {', '.join(self.models)}" if self.models else "Leave `model` out"
                text = f"the operator has not granted the model {profile.model!r} to custom roles. {fix}"
                yield Mistake(("profiles", name, "model"), text)
        if sheet.team:
            yield from team_excess(sheet.name, sheet.team)
            yield from self._taken(sheet.name, ())
            if sheet.name in after.profiles.keys() - sheet.profiles.keys():
                yield Mistake((), f"a role is called {sheet.name!r} too. Give the team another name")
            yield from self._wiring(sheet.name, after)

    def _wiring(self, name: str, custom: Custom) -> list[Mistake]:
        profiles, teams = {**custom.profiles, **self.base.profiles}, {**self.base.teams, **custom.teams}
        return mistakes_in(name, Library(profiles, teams))

    def _taken(self, name: str, key: tuple[str, ...]) -> Iterator[Mistake]:
        """A role that replaced one of these would get the tools that their teams grant."""
        if name in self.base.profiles or name in self.base.teams:
            yield Mistake(key, f"the name {name!r} is built in, or the operator's. Choose another")

    def _narrowed(self, profile: Profile) -> Profile:
        model = profile.model if profile.model in self.models else None
        return profile.model_copy(update={"model": model, "tools": self.grants.narrowed(profile.tools)})

    def _with_granted_tools(self, team: Team) -> Team:
        roles = {name: r.model_copy(update={"tools": self.grants.narrowed(r.tools)}) for name, r in team.roles.items()}
        return team.model_copy(update={"roles": roles})
