"""Heavy parts are optional. Whoever needs one that is missing is told how to add it."""

import re
import shlex
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from tercet_tools.errors import InputError


def require(extra: str, package: str, needed_by: str) -> None:
    try:
        if find_spec(package):
            return
    except ModuleNotFoundError:  # Not even its parent is there.
        pass
    raise InputError(
        f"{needed_by} needs the extra `{extra}`. Run `{install_command(extra)}`.",
        public=f"This bot's operator has to add the extra `{extra}`.",
    )


def install_command(extra: str) -> str:
    """It works from any folder. It never names Tercet, which on a registry would be a stranger's package."""
    if (setup := Path(sys.prefix).parent / "deploy" / "setup").is_file():
        return shlex.join([str(setup), extra])
    marked = re.compile(rf"""extra == ['"]{extra}['"]""")
    packages = [line.partition(";")[0].strip() for line in metadata.requires("tercet") or () if marked.search(line)]
    # The environments of pipx and `uv tool` have no pip, but Tercet brings uv.
    return shlex.join([sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, *packages])
