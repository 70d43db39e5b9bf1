"""What a profile, a role and a team consist of."""

import tomllib
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import ConfigDict, Field, model_validator

from tercet_tools.values import Value

BUILT_IN = Path(__file__).parent.parent
MAX_TEAM_DEPTH = 3
MAX_REMARKS = 20

ActName: TypeAlias = str
RelatedKind = Literal["fact", "document", "episode", "lesson", "skill", "insight"]


class _File(Value):
    model_config = ConfigDict(extra="forbid")


class Act(_File):
    """A line of acts.toml, which explains the fields."""

    code: str
    gives: tuple[str, ...] = ()
    profile: bool = True
    produces: bool = True
    takes: Literal["voices", "team", "teams"] | None = None
    stops: bool = False


ACT_TABLE = {name: Act(**row) for name, row in tomllib.loads((BUILT_IN / "acts.toml").read_text("utf-8")).items()}


class Profile(_File):
    about: str = ""  # One line, for those who choose among roles.
    prompt: str
    more: str = ""  # Added to the prompt when the model has room.
    model: str | None = None
    max_tokens: int = Field(2048, gt=0)
    tools: tuple[str, ...] = ()  # What it brings to a spawned team. A team file makes its own grants.


class Role(_File):
    act: ActName = "say"
    profile: str | None = None  # The role's own name when left out.
    wakes: tuple[str, ...]  # A new artifact of one of these kinds makes the role due.
    reads: tuple[str, ...] = ()  # What else its prompt may hold.
    needs: tuple[str, ...] = ()  # All of these must exist first.
    recalls: tuple[RelatedKind, ...] = ("fact", "document")  # Every role also gets rules and preferences.
    produces: str = "answer"
    turns: int = Field(1, gt=0, le=100)
    doing: str = ""  # What the progress display says meanwhile.
    voices: tuple[str, ...] = ()  # For `fan_out`: the profiles that speak side by side.
    team: str | None = None  # For `delegate`.
    teams: tuple[str, ...] = ()  # For `prioritise`: those that may get a task, the usual one first.
    asks: str | None = None  # The profile to which it may put one question, instead of guessing.
    tools: tuple[str, ...] = ()  # The names of the tools that it is granted.
    disclaimer: str = ""  # Code opens what the role says with this.
    task: str | dict[str, str] = ""  # What ends its prompt. As a table of headings and tasks: one call for each.

    @model_validator(mode="before")
    @classmethod
    def _uses_its_tools(cls, given: Any) -> Any:
        says = isinstance(given, dict) and given.get("tools") and given.get("act", "say") == "say"
        return {**given, "act": "use_tools"} if says else given

    @property
    def delegates_to(self) -> tuple[str, ...]:
        return (self.team, *self.teams) if self.team else self.teams

    def profiles(self, name: str) -> dict[str, tuple[str, ...]]:
        """Those that the role called `name` lets speak, by the field that names them."""
        own = (self.profile or name,) if self.act in ACT_TABLE and ACT_TABLE[self.act].profile else ()
        return {"profile": own, "voices": self.voices, "asks": (self.asks,) if self.asks else ()}


class Team(_File):
    description: str = ""
    examples: tuple[str, ...] = ()  # Typical requests, by which a plain mention finds this team.
    remarks: int = Field(4, ge=0, le=MAX_REMARKS)  # How often its roles may speak, beside the card and the result.
    roles: dict[str, Role] = Field(min_length=1)  # When several are due, the first speaks.

    @property
    def profiles(self) -> list[str]:
        named = (each for name, role in self.roles.items() for each in role.profiles(name).values())
        return list(dict.fromkeys(profile for each in named for profile in each))

    @property
    def seats(self) -> int:
        """How many voices others could stand in for: none, if a voice also has a part of its own."""
        voices = {voice for role in self.roles.values() for voice in role.voices}
        own = {profile for name, role in self.roles.items() for profile in role.profiles(name)["profile"]}
        return len(voices) if voices.isdisjoint(own) else 0

    @property
    def delegates_to(self) -> list[str]:
        return list(dict.fromkeys(team for role in self.roles.values() for team in role.delegates_to))
