"""Reads a profile's or a team's file, and names mistakes by their line."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from tercet_roles.library.lines import Key, lines_of
from tercet_roles.library.shapes import Profile, Role, Team
from tercet_tools.configuration import parse_toml
from tercet_tools.errors import InputError

MAX_NAMED_MISTAKES = 8

S = TypeVar("S", Profile, Team)


class Mistake(NamedTuple):
    key: Key  # As in a team's file: a profile's begins with `profiles` and its name.
    text: str


@dataclass(frozen=True)
class Sheet:
    """One file: a profile, or a team with any profiles of its own. One that code made has no text."""

    path: Path
    text: str | None = None
    profiles: dict[str, Profile] = field(default_factory=dict)
    team: Team | None = None
    misread: Sequence[Mistake] = ()

    @property
    def name(self) -> str:
        return self.path.stem

    def located(self, mistakes: Iterable[Mistake]) -> list[str]:
        """In the order of their lines. What is missing has the line of the table that lacks it."""
        found = list(dict.fromkeys(mistakes))
        if not found or self.text is None:
            return [f"{each.text[0].upper()}{each.text[1:]}." for each in found]
        lines = lines_of(self.text)
        if ("profiles",) not in lines:
            lines |= {("profiles", self.name, *key): line for key, line in lines.items()}

        def line_of(key: Key) -> int:
            return next((lines[key[:end]] for end in range(len(key), 0, -1) if key[:end] in lines), 1)

        found.sort(key=lambda each: line_of(each.key))
        return [f"{self.path}, line {line_of(each.key)}: {each.text}." for each in found]


def read_sheet(path: Path, text: str, *, is_profile: bool | None = None) -> Sheet:
    data = parse_toml(path, text)
    misread: list[Mistake] = []
    if is_profile or (is_profile is None and "prompt" in data and "roles" not in data):
        data = {"profiles": {path.stem: data}}
    given = data.pop("profiles") if isinstance(data.get("profiles"), dict) else {}
    profiles = {name: _shaped(Profile, each, ("profiles", name), misread) for name, each in given.items()}
    team = _shaped(Team, data, (), misread) if data or not given else None
    return Sheet(path, text, {name: each for name, each in profiles.items() if each}, team, misread)


def refuse(mistakes: Sequence[str]) -> None:
    if mistakes:
        more = [f"And {len(mistakes) - MAX_NAMED_MISTAKES} more."] if len(mistakes) > MAX_NAMED_MISTAKES else []
        raise InputError("\n".join([*mistakes[:MAX_NAMED_MISTAKES], *more]))


def choose(wrong: str, names: Iterable[str]) -> str:
    """The nearest name, if one is near, and else all."""
    names = sorted(names)
    nearest = get_close_matches(wrong[:100], names, n=1, cutoff=0.75)
    return f"Perhaps {nearest[0]!r} is meant" if nearest else f"Choose from: {', '.join(names)}"


def _shaped(shape: type[S], data: Any, at: Key, misread: list[Mistake]) -> S | None:
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        misread.extend(_explained(error, shape, at))
        return None


def _explained(error: ValidationError, shape: type[S], at: Key) -> Iterator[Mistake]:
    for each in error.errors():
        inner = tuple(map(str, each["loc"]))[:3]  # Beyond a role's field come places in a list, and names of types.
        name = ".".join(inner or at)
        match each["type"]:
            case "extra_forbidden":
                text = f"`{name}` is no field. {choose(inner[-1], (Role if len(inner) > 1 else shape).model_fields)}"
            case "missing" | "too_short":
                text = f"`{name}` is missing. Add it"
            case "tuple_type":
                text = f'`{name}` must be a list. Write it as ["one", "another"]'
            case "dict_type" if inner[-1:] == ("task",):
                continue  # It is no text either, which is said.
            case "model_type" | "dict_type":
                text = f"`{name}` must be a table. Begin a role with [roles.NAME], and a profile with [profiles.NAME]"
            case _:
                text = f"correct `{name}`: {each['msg']}"
        yield Mistake(at + inner, text)
