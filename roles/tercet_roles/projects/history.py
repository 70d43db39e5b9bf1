"""A project's zip, with a git repository inside. It is made in memory: no git runs, and no setting or hook is read."""

import hashlib
import io
import re
import time
import zipfile
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dulwich.index import IndexEntry, commit_tree, write_index_dict
from dulwich.object_store import MemoryObjectStore
from dulwich.objects import Blob, Commit, ObjectID

from tercet_tools.units import MIB
from tercet_tools.zips import unzipped

FILE_MODE = 0o100644
BRANCH = ".git/refs/heads/main"
CONFIG = b"[core]\n\trepositoryformatversion = 0\n\tfilemode = false\n\tbare = false\n"
MAX_UNPACKED_BYTES = 100 * MIB

_OBJECT = re.compile(r"\.git/objects/[0-9a-f]{2}/[0-9a-f]{38}")


class Step(NamedTuple):
    author: str
    message: str
    files: Mapping[str, bytes]
    deleted: Sequence[str] = ()


def zipped(name: str, steps: Sequence[Step], earlier: bytes | None) -> bytes:
    """One commit for each step that changes something, on top of the history in this project's `earlier` zip."""
    entries = _unzipped(earlier) if earlier else {}
    files = {path: entries.pop(path) for path in list(entries) if not path.startswith(".git/")}
    head = ObjectID(entries.get(BRANCH, b"").strip())
    store, blobs = MemoryObjectStore(), {path: Blob.from_string(data) for path, data in files.items()}
    for step in steps:
        changed = {path: data for path, data in step.files.items() if files.get(path) != data and _fits(path)}
        deleted = files.keys() & step.deleted
        for path in deleted:
            del files[path], blobs[path]
        if changed or deleted:
            files |= changed
            blobs |= {path: Blob.from_string(data) for path, data in changed.items()}
            store.add_objects([(blobs[path], None) for path in changed])
            tree = commit_tree(store, [(path.encode(), blob.id, FILE_MODE) for path, blob in blobs.items()])
            store.add_object(commit := _commit(step, tree, head))
            head = commit.id
    entries |= {f".git/objects/{key[:2].decode()}/{key[2:].decode()}": store[key].as_legacy_object() for key in store}
    entries |= {".git/HEAD": b"ref: refs/heads/main\n", ".git/config": CONFIG, BRANCH: head + b"\n"}
    entries |= {".git/index": _index(blobs), **files}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in entries.items():
            archive.writestr(f"{name}/{path}", data)
    return packed.getvalue()


def _unzipped(content: bytes) -> dict[str, bytes]:
    """Its files and its history. A person can send any file under the zip's name, which then gives nothing."""
    try:
        members = {
            each.filename.partition("/")[2]: data for each, data in unzipped(content, MAX_UNPACKED_BYTES).items()
        }
    except ValueError:
        return {}
    entries = {path: data for path, data in members.items() if path == BRANCH or _OBJECT.fullmatch(path) or _fits(path)}
    return entries if re.fullmatch(rb"[0-9a-f]{40}\n", entries.get(BRANCH, b"")) else {}


def _fits(path: str) -> bool:
    """git refuses a tree that holds its own folder, under any spelling."""
    return not any(re.fullmatch(r"(?i)(\.git|git~1|)[. ]*", part) for part in path.split("/"))


def _commit(step: Step, tree: ObjectID, parent: ObjectID) -> Commit:
    commit = Commit()
    commit.tree, commit.parents = tree, [parent] if parent else []
    commit.author = f"{re.sub(r'[^A-Za-z0-9 ]', '', step.author) or 'Tercet'} <team@tercet.invalid>".encode()
    commit.committer = b"Tercet <team@tercet.invalid>"
    commit.author_time = commit.commit_time = int(time.time())
    commit.author_timezone = commit.commit_timezone = 0
    commit.message = step.message.replace("\0", "").strip().encode(errors="replace") + b"\n"
    return commit


def _index(blobs: Mapping[str, Blob]) -> bytes:
    """Without one, `git status` would show every file as deleted."""
    entries = {
        path.encode(): IndexEntry(0, 0, 0, 0, FILE_MODE, 0, 0, blob.raw_length(), blob.id)
        for path, blob in blobs.items()
    }
    write_index_dict(written := io.BytesIO(), entries)
    return written.getvalue() + hashlib.sha1(written.getvalue(), usedforsecurity=False).digest()
