"""The limits on the files that come back from a run. The run picks them, so the host checks them again."""

from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from tercet_tools.units import MIB

MAX_FILES = 20
MAX_BYTES = 4 * MIB  # Of all together.
MAX_DEPTH = 4
MAX_NAME_BYTES = 200


def admitted(made: Mapping[str, bytes], supplied: Collection[str]) -> dict[str, bytes]:
    """None may stand in for a supplied file: it would be delivered in place of the bytes that were run."""
    kept: dict[str, bytes] = {}
    for name, content in list(made.items())[:MAX_FILES]:
        fits = sum(map(len, kept.values())) + len(content) <= MAX_BYTES
        if fits and _is_plain(name) and not any(_clash(name, other) for other in (*supplied, *kept)):
            kept[name] = content
    return kept


def _is_plain(name: str) -> bool:
    parts = PurePosixPath(name).parts
    is_relative = 0 < len(parts) <= MAX_DEPTH and "/".join(parts) == name
    is_safe = name.isprintable() and not {"\\", ":"} & set(name) and len(name.encode()) <= MAX_NAME_BYTES
    return is_relative and is_safe and not any(part.startswith(".") for part in parts)


def _clash(one: str, other: str) -> bool:
    """Also on a disk that ignores case."""
    one, other = f"{one.casefold()}/", f"{other.casefold()}/"
    return one.startswith(other) or other.startswith(one)
