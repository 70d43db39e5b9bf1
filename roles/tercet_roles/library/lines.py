"""The line on which each key of a TOML document stands. No TOML library keeps that."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

Key = tuple[str, ...]

# Strings and comments are matched only so that the brackets and line ends in them are not.
_TOKEN = re.compile(
    r'''"""(?:\\.|[^"\\]|"(?!""))*+"{3,5}|"(?:\\.|[^"\\])*+"'''
    r"""|'''(?:[^']|'(?!''))*+'{3,5}|'[^']*+'|#[^\n]*|[\[\]{}\n]""",
    re.DOTALL,
)


def lines_of(text: str) -> dict[Key, int]:
    """For valid TOML. A key inside an inline table has the line on which that begins."""
    lines: dict[Key, int] = {}
    table: Key = ()
    for line, statement in _statements(f"{text}\n"):
        if statement.isspace():
            continue
        keys = list(_keys(tomllib.loads(statement)))
        if statement.lstrip().startswith("["):
            table = keys[-1]
        else:
            keys = [table + key for key in keys]
        lines |= {key: line for key in keys if key not in lines}
    return lines


def _statements(text: str) -> Iterator[tuple[int, str]]:
    start, line, depth = 0, 1, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and not depth:
            yield line, (statement := text[start : token.end()])
            start, line = token.end(), line + statement.count("\n")


def _keys(table: dict[str, Any]) -> Iterator[Key]:
    for name, value in table.items():
        yield (name,)
        if isinstance(value, dict):
            yield from ((name, *inner) for inner in _keys(value))
