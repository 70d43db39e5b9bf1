"""What the commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tercet_tools.errors import TercetError

if TYPE_CHECKING:
    from tercet_bot.settings import Settings


# For the shell's completion. The commands check their paths themselves, as they know the fix.
PATH = click.Path(path_type=Path, readable=False)

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON on standard output.")


def read_settings(*, verbose: bool = False) -> "Settings":
    from tercet_bot.logs import start_logging
    from tercet_bot.settings import load_settings

    settings = load_settings()
    start_logging(settings.secrets, verbose=verbose, as_json=settings.log_format == "json")
    return settings


def complete_team(_context: click.Context, _option: click.Parameter, typed: str) -> list[str]:
    from tercet_bot.settings import load_settings
    from tercet_roles.library import load_library

    try:
        settings = load_settings()
        teams = load_library(settings.home, grants=settings.grants).teams
    except TercetError:  # The command itself will say why.
        return []
    return sorted(team for team in teams if team.startswith(typed))
