"""Profiles and teams, read from their files."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, ConfigDict, Field, ValidationError

from tercet_tools.configuration import parse_toml, read_text
from tercet_tools.errors import InputError
from tercet_tools.values import Value

BUILT_IN = Path(__file__).parent

RelatedKind = Literal["fact", "document", "episode", "lesson", "skill", "insight"]


class _File(Value):
    model_config = ConfigDict(extra="forbid")


class Act(_File):
    code: str
    gives: tuple[str, ...] = ()
    profile: bool = True
    produces: bool = True
    takes: Literal["voices", "team", "teams"] | None = None
    after: tuple[str, ...] = ()


ACT_TABLE = {name: Act(**row) for name, row in tomllib.loads((BUILT_IN / "acts.toml").read_text("utf-8")).items()}


def _known_act(name: str) -> str:
    if name not in ACT_TABLE:
        raise ValueError(f"there is no act called {name!r}. Choose from: {', '.join(map(repr, ACT_TABLE))}")
    return name


ActName = Annotated[str, AfterValidator(_known_act)]


class Profile(_File):
    prompt: str
    more: str = ""  # Added to the prompt when the model has room.
    model: str | None = None
    max_tokens: int = Field(2048, gt=0)


class Role(_File):
    wakes: tuple[str, ...]  # A new artifact of one of these kinds makes the role due.
    reads: tuple[str, ...] = ()  # What else its prompt may hold.
    needs: tuple[str, ...] = ()  # All of these must exist first.
    recalls: tuple[RelatedKind, ...] = ("fact", "document")  # Every role also gets rules and preferences.
    turns: int = Field(1, gt=0, le=100)
    act: ActName = "say"
    produces: str = "answer"
    doing: str = ""  # What the progress display says meanwhile.
    profile: str | None = None  # The role's own name when left out.
    voices: tuple[str, ...] = ()  # For `fan_out`: the profiles that speak side by side.
    team: str | None = None  # For `delegate`.
    teams: tuple[str, ...] = ()  # For `prioritise`: those that may get a task, the usual one first.
    task: str | dict[str, str] = ""  # What ends its prompt. As a table of headings and tasks: one call for each.
    disclaimer: str = ""  # Code opens what the role says with this.
    asks: str | None = None  # The profile to which it may put one question, instead of guessing.
    tools: tuple[str, ...] = ()  # The names of the tools that it is granted.


class Team(_File):
    description: str = ""
    examples: tuple[str, ...] = ()  # Typical requests, by which a plain mention finds this team.
    remarks: int = Field(4, ge=0, le=20)  # How often its roles may speak in a thread, beside the card and the result.
    roles: dict[str, Role] = Field(min_length=1)  # When several are due, the first speaks.


F = TypeVar("F", bound=_File)
_FROM_OUTSIDE = {"request", "steer", "retraction", "notice"}


@dataclass(frozen=True)
class Library:
    profiles: Mapping[str, Profile]
    teams: Mapping[str, Team]

    def team(self, name: str) -> Team:
        if name not in self.teams:
            raise InputError(f"There is no team called {name!r}. Choose one of: {', '.join(sorted(self.teams))}.")
        return self.teams[name]


def load_library(*folders: Path) -> Library:
    """The built-in files, and over them those in each folder's `profiles/` and `teams/`."""
    library = Library(_read_all("profiles", Profile, folders), _read_all("teams", Team, folders))
    for team_name, team in library.teams.items():
        if not any("request" in role.wakes for role in team.roles.values()):
            raise InputError(f'In teams/{team_name}.toml, nobody would start. Add "request" to a role\'s `wakes`.')
        for name, role in team.roles.items():
            if mistake := _mistake(name, role, library) or _unknown_kind(role, team):
                raise InputError(f"In teams/{team_name}.toml, the role {name!r} {mistake}.")
    return library


def _read_all(kind: str, shape: type[F], folders: tuple[Path, ...]) -> dict[str, F]:
    paths = [path for folder in (BUILT_IN, *folders) for path in sorted((folder / kind).glob("[!.]*.toml"))]
    return {path.stem: _read(path, shape) for path in paths}


def _read(path: Path, shape: type[F]) -> F:
    try:
        return shape.model_validate(parse_toml(path, read_text(path)))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"In {path}, correct {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error


def _unknown_kind(role: Role, team: Team) -> str | None:
    given = _FROM_OUTSIDE.union(*({each.produces, *ACT_TABLE[each.act].gives} for each in team.roles.values()))
    given |= {"query", "clarification"} if any(each.asks for each in team.roles.values()) else set()
    unknown = next((kind for kind in (*role.wakes, *role.reads, *role.needs) if kind not in given), None)
    return unknown and f"names {unknown!r}, which no role produces. Choose from: {', '.join(sorted(given))}"


def _mistake(name: str, role: Role, library: Library) -> str | None:
    profiles = (role.profile or name,) if ACT_TABLE[role.act].profile else role.voices
    profiles += (role.asks,) if role.asks else ()
    if missing := next((profile for profile in profiles if profile not in library.profiles), None):
        return f"needs the profile {missing!r}. Add profiles/{missing}.toml"
    if role.act == "fan_out" and not role.voices:
        return "fans out to nobody. List profiles under `voices`"
    if role.act == "delegate" and role.team not in library.teams:
        return f"delegates to an unknown team. Set `team` to one of: {', '.join(sorted(library.teams))}"
    return None
