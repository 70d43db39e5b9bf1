"""Reads the built-in profiles and teams, and the operator's."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tercet_roles.library.catalog import Library
from tercet_roles.library.files import Mistake, Sheet, read_sheet, refuse
from tercet_roles.library.shapes import BUILT_IN
from tercet_roles.library.wiring import mistakes_in, of_role
from tercet_tools.configuration import read_text
from tercet_tools.toolbox.grants import Grants


def load_library(*folders: Path, grants: Grants | None = None) -> Library:
    """The built-in files, and over them those in each folder's `profiles/` and `teams/`."""
    own = [sheet for folder in folders for sheet in _sheets_in(folder)]
    library = with_sheets(Library({}, {}), [*_sheets_in(BUILT_IN), *own])
    refuse([line for sheet in own for line in sheet.located(_mistakes(sheet, library, grants))])
    return library


def with_sheets(library: Library, sheets: Iterable[Sheet]) -> Library:
    """Refuses what could not be read, and a profile that two files of one folder define differently."""
    profiles, teams, mistakes = dict(library.profiles), dict(library.teams), []
    defined: dict[tuple[Path, str], Sheet] = {}
    for sheet in sheets:
        mistakes += sheet.located(sheet.misread)
        for name, profile in sheet.profiles.items():
            if (first := defined.setdefault((sheet.path.parent.parent, name), sheet)).profiles[name] != profile:
                text = f"{first.path} has another profile called {name!r}. Rename or remove one"
                mistakes += sheet.located([Mistake(("profiles", name), text)])
        profiles |= sheet.profiles
        teams |= {sheet.name: sheet.team} if sheet.team else {}
    refuse(mistakes)
    return Library(profiles, teams)


def ungranted_tools(sheet: Sheet, grants: Grants, *, custom: bool) -> Iterator[Mistake]:
    for name, role in sheet.team.roles.items() if sheet.team else ():
        for text in filter(None, (grants.mistake(tool, custom=custom) for tool in role.tools)):
            yield of_role(name, "tools", text)
    for name, profile in sheet.profiles.items():
        for text in filter(None, (grants.mistake(tool, custom=custom) for tool in profile.tools)):
            yield Mistake(("profiles", name, "tools"), f"the role {name!r} {text}")


def _sheets_in(folder: Path) -> list[Sheet]:
    paths = [path for kind in ("profiles", "teams") for path in sorted((folder / kind).glob("[!.]*.toml"))]
    return [read_sheet(path, read_text(path), is_profile=path.parent.name == "profiles") for path in paths]


def _mistakes(sheet: Sheet, library: Library, grants: Grants | None) -> Iterator[Mistake]:
    yield from mistakes_in(sheet.name, library) if sheet.team else ()
    yield from ungranted_tools(sheet, grants, custom=False) if grants else ()
