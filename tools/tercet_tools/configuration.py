"""Reads the files that an operator writes, within limits."""

import difflib
import io
import logging
import re
import tomllib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream

from tercet_tools.errors import InputError
from tercet_tools.uploads import decode

log = logging.getLogger(__name__)

MAX_FILE_KIB = 256
MAX_KEY_PARTS = 32  # tomllib's time and memory grow with their square.

_LONG_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_KEY_PARTS}}}""")
# From how a line gets written on Windows, or copied from a web page, to how python-dotenv reads it.
_DOTENV_HABITS = (
    (r"[\u200b\ufeff]", ""),
    (r"(?i)^[ \t]*+(?:set[ \t]++|\$env:)(?=\w++[ \t]*+=)", ""),
    (r"^([^=\n]*+=[ \t]*+)[“„]([^“”\n]*+)[”“]", r'\1"\2"'),
    (r"^([^=\n]*+=[ \t]*+)‘([^’\n]*+)’", r"\1'\2'"),
    # In a path, \t and \n are no escapes.
    (r'^([^=\n]*+=[ \t]*+)"((?:[A-Za-z]:|\.\.?|~)\\(?!\\)[^"\n]*+)"', r"\1\2"),
)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_KIB * 1024 + 1)
        if len(content) <= MAX_FILE_KIB * 1024:
            return decode(content)
    except (OSError, InputError) as error:
        raise InputError(f"{path} could not be read ({error}). Save it as text that this user may read.") from error
    raise InputError(f"{path} is over {MAX_FILE_KIB} KiB. Check that it is the right file, and shorten it.")


def parse_toml(path: Path, text: str) -> dict[str, Any]:
    if _LONG_KEY.search(text):
        raise InputError(f"{path} has a key with over {MAX_KEY_PARTS} dotted parts. Shorten it.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Text values need quotes around them.") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply. Look for brackets that are never closed.") from error
    except ValueError as error:
        raise InputError(f"{path} has a number with too many digits. Put quotes around it if it is text.") from error


def parse_dotenv(path: Path, text: str, ours: Collection[str]) -> dict[str, str | None]:
    """Other programs may keep lines in the file, so only one that names one of `ours` has to make sense."""
    for habit, meant in _DOTENV_HABITS:
        text = re.sub(habit, meant, text, flags=re.MULTILINE)
    variables = {}
    for key, value, (statement, line), is_broken in parse_stream(io.StringIO(text)):
        named = next((word for word in re.findall(r"\w+", statement) if word in ours), None)
        if named and (is_broken or (key and key.startswith(f"{named}:"))):
            line += statement[: statement.index(named)].count("\n")
            raise InputError(f"Correct line {line} of {path}: write it as {named}=value, and close any quote.")
        if key:
            variables[key] = value
    return variables


def warn_of_misspelt(given: Collection[str], known: Collection[str], prefix: str) -> None:
    """A name with the prefix is meant for us. One without it may be another program's, unless it is nearly ours."""
    first_words = {name.partition("_")[0] for name in known}
    for name in (name for name in given if name not in known):
        near = None
        if difflib.get_close_matches(name.upper().partition("_")[0], first_words, cutoff=0.8):
            near = next(iter(difflib.get_close_matches(name.upper(), known, n=1, cutoff=0.85)), None)
        if name.upper().startswith(prefix) or (near and near not in given):
            log.warning("%s is no setting, and is ignored.%s", name, nearest(name.upper(), known))


def nearest(name: str, names: Iterable[str]) -> str:
    return "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(name, list(names), n=1))
