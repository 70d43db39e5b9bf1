"""Reads the files of an archive or a repository, within limits. Nothing is unpacked to disk."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tercet_tools.units import MIB
from tercet_tools.uploads.kinds import read_as_it_is, read_file
from tercet_tools.uploads.names import escapes, path_parts, safe_part
from tercet_tools.uploads.upload import Repository, Unreadable, Upload

MAX_TREE_FILES = 10_000
MAX_DEPTH_FOLDERS = 20
MAX_PATH_BYTES = 1000
MAX_UNPACKED_BYTES = 40 * MIB
MAX_NAMED_OMISSIONS = 5
# A handful of files is material to read. In more, a picture, PDF or notebook is a part of a project, and is kept as is.
MAX_LOOSE_FILES = 10
UNPACK_TIMEOUT_S = 60.0
FIX = "Pack the source files again without a password, or attach them one by one"

_CLUTTER = frozenset(
    {"__macosx", ".ds_store", "thumbs.db", "desktop.ini", ".git", ".hg", ".svn", ".idea", ".vscode", "node_modules"}
    | {".venv", "venv", ".tox", "__pycache__", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
)


@dataclass(frozen=True)
class Member:
    path: str
    size: int
    read: Callable[[], bytes]  # Gives `size` bytes at most, or raises.
    refusal: str = ""  # Why its container will not have it read.


def cut(packed: bytes, start: int, size: int) -> bytes:
    return packed[start : start + size]


def read_tree(name: str, members: Iterable[Member], *, unwrap: bool = True) -> Upload:
    upload = _Reader(name, [member for member in members if is_wanted(member.path)]).read(unwrap=unwrap)
    if not upload.files and not upload.pictures and (upload.omitted or upload.originals):
        raise Unreadable(name, "nothing in it is readable", " ".join([*upload.omitted[:1], FIX]))
    return upload


class _Reader:
    def __init__(self, name: str, members: list[Member]) -> None:
        self.name = name
        self.members = members
        self.room_bytes = MAX_UNPACKED_BYTES
        self.uploads: list[Upload] = []
        self.omitted: list[str] = []
        # In lower case, since two paths must be able to exist together on a disk that ignores case.
        self.files: set[str] = set()
        self.folders: set[str] = set()

    def read(self, *, unwrap: bool) -> Upload:
        wrapped = unwrap and _is_wrapped([member.path for member in self.members])
        deadline, rest = time.monotonic() + UNPACK_TIMEOUT_S, []
        for count, member in enumerate(self.members):
            if limit := _limit_reached(count, deadline):
                rest.append(f"The last {len(self.members) - count:,} files of {self.name} were left out: {limit}.")
                break
            parts = path_parts(member.path)[wrapped and not escapes(member.path) :]
            path = "/".join(map(safe_part, parts[-MAX_DEPTH_FOLDERS - 1 :]))
            try:
                self._add(path, self._content(member, path, depth=len(parts) - 1))
            except Unreadable as error:
                self.omitted.append(f"{path[-200:]} in {self.name} was left out: {error.reason}.")
        if more := self.omitted[MAX_NAMED_OMISSIONS:]:
            rest.insert(0, f"{len(more):,} more parts of {self.name} were left out.")
        return Upload(
            files={path: text for each in self.uploads for path, text in each.files.items()},
            originals={path: data for each in self.uploads for path, data in each.originals.items()},
            pictures={path: data for each in self.uploads for path, data in each.pictures.items()},
            omitted=(*self.omitted[:MAX_NAMED_OMISSIONS], *rest),
            repository=Repository(name=self.name),
        )

    def _content(self, member: Member, path: str, depth: int) -> bytes:
        refusals = {
            "its path leads outside the archive": escapes(member.path),
            member.refusal: bool(member.refusal),
            f"it is over {MAX_DEPTH_FOLDERS} folders deep": depth > MAX_DEPTH_FOLDERS,
            f"its path has over {MAX_PATH_BYTES:,} bytes": len(path.encode()) > MAX_PATH_BYTES,
            f"the whole unpacks to over {MAX_UNPACKED_BYTES // MIB} MiB": member.size > self.room_bytes,
        }
        if reason := next((reason for reason, applies in refusals.items() if applies), None):
            raise Unreadable(path, reason, FIX)
        self.room_bytes -= member.size
        try:
            return member.read()
        except Exception as error:  # zipfile and tarfile raise many kinds on a damaged file.
            raise Unreadable(path, "it is damaged", FIX) from error

    def _add(self, path: str, content: bytes) -> None:
        upload = self._converted(path, content) if len(self.members) <= MAX_LOOSE_FILES else None
        upload = upload or read_as_it_is(path, content)
        paths = {each.lower() for each in (*upload.files, *upload.originals)}
        folders = {each[:at] for each in paths for at, char in enumerate(each) if char == "/"}
        if paths & self.files or paths & self.folders or folders & self.files:
            raise Unreadable(path, "another file has the same name", FIX)
        self.files |= paths
        self.folders |= folders
        self.uploads.append(upload)
        self.omitted += upload.omitted

    def _converted(self, path: str, content: bytes) -> Upload | None:
        try:
            upload = read_file(path, content)
        except Unreadable as error:
            self.omitted.append(f"{path} in {self.name} is there for code to open, but was not read: {error.reason}.")
            return None
        return upload if path in upload.files else upload.plus(Upload(originals={path: content}))


def _limit_reached(count: int, deadline: float) -> str | None:
    if count >= MAX_TREE_FILES:
        return f"at most {MAX_TREE_FILES:,} are read"
    return f"reading took over {UNPACK_TIMEOUT_S:g} s" if time.monotonic() >= deadline else None


def is_wanted(path: str) -> bool:
    parts = path_parts(path.lower())
    is_clutter = not _CLUTTER.isdisjoint(part.rstrip(". ") for part in parts)
    return bool(parts) and not path.endswith(("/", "\\")) and not is_clutter and parts[-1][:2] != "._"


def _is_wrapped(paths: list[str]) -> bool:
    """Whether one folder holds everything. A package's folder is no wrapping, nor is `src`."""
    inside = [path_parts(path) for path in paths if not escapes(path)]
    one_top = len({parts[0] for parts in inside}) == 1 and inside[0][0] != "src"
    return one_top and all(parts[1:] not in ([], ["__init__.py"]) for parts in inside)
