"""A repository as it was sent, and which of its files judge the work and so may not be changed."""

import hashlib
import json
import re
import sys
from collections.abc import Mapping
from functools import cached_property

from tercet_roles.brief import Brief
from tercet_roles.files import LONG_PASTE, is_other_test, is_test_file
from tercet_tools.repositories.patches import saved
from tercet_tools.repositories.symbols import is_code
from tercet_tools.uploads.python import runs_as_sent

Changes = Mapping[str, str]  # Each changed or new file, whole.

MAX_LOGS = 3

_CONFIGURES = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|(?:site|user)customize(?:\.py|/.*)|[^/]*\.pth)$"
    r"|\.(?:dist|egg)-info/"
)
# These hold other things too, so only pytest's part of them is fixed.
_SHARED = re.compile(r"(?:^|/)(?:pyproject\.toml|setup\.cfg|tox\.ini)$")
_PYTESTS_PART = re.compile(r"^[ \t]*\[[^\n]*pytest.*?(?=^\[|\Z)|^[^\n]*pytest[^\n]*", re.M | re.S)
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|testing|__tests__|spec|fixtures|test_?data|__snapshots__)(?=/)")
_OTHER_TEST = re.compile(r"[._](?:test|spec)\.\w+$")
_SCRIPTS_ASSERT = re.compile(r"^(?: {0,4}|\t)assert\b", re.M)  # Deeper ones may be in a library's own `test.py`.
_RUN_BY = {*sys.stdlib_module_names, "pytest", "_pytest", "pluggy", "iniconfig", "_tercet"}


class Codebase:
    def __init__(self, brief: Brief) -> None:
        request, earlier = brief.request, brief.request.earlier
        self.brief = brief
        self.files = {path: text for path, text in brief.files.items() if path != LONG_PASTE}
        self._steered = {path: text for path, text in self.files.items() if text != request.files.get(path)}
        self.originals = {path: data for path, data in request.originals.items() if path not in self._steered}
        self.start: Changes = earlier.changes if earlier else {}

    @cached_property
    def said(self) -> str:
        """What may point to a place in this request: the person's words, and a log that came with them."""
        brief = self.brief
        logs = (text for path, text in self.files.items() if "/" not in path and path.endswith((".log", ".txt")))
        tracebacks = [text for text in logs if "Traceback (most recent call last)" in text][:MAX_LOGS]
        parts = [brief.text, brief.request.quoted, brief.files.get(LONG_PASTE, ""), *tracebacks]
        return "\n\n".join(filter(None, parts))

    @cached_property
    def test_files(self) -> list[str]:
        return [path for path in self.files if is_test_file(path)]

    @cached_property
    def unfound_tests(self) -> list[str]:
        """pytest does not find these two names by itself."""
        return [path for path in self.test_files if path.rpartition("/")[2] in ("test.py", "tests.py")]

    @cached_property
    def passed_over(self) -> list[str]:
        """Test files with checks that pytest leaves out, unless the repository's configuration names them."""
        unfound = [] if self.unfound_tests == self.test_files else self.unfound_tests

        def is_passed_over(path: str, text: str) -> bool:
            if "def test" in text:
                return path in unfound and "assert" in text
            return ("__main__" in text and "assert" in text) or (path in unfound and bool(_SCRIPTS_ASSERT.search(text)))

        return [path for path in self.test_files if is_passed_over(path, self.files[path])]

    @cached_property
    def _test_folders(self) -> set[str]:
        """A package's own `testing` or `fixtures` folder is source, unless tests are in it or beside it."""
        tests = [*self.test_files, *filter(_is_other_test, self.files)]
        holding = {path[:at] for path in tests for at, char in enumerate(f"{path}/") if char == "/"}
        beside = {path.rpartition("/")[0] for path in tests} | {""}
        named = {
            path[: match.end()] for path in (*self.files, *self.originals) for match in _TEST_FOLDER.finditer(path)
        }
        return {folder for folder in named if folder in holding or folder.rpartition("/")[0] in beside}

    def is_for_tests(self, path: str) -> bool:
        folders = (path[: match.end()] for match in _TEST_FOLDER.finditer(path))
        return is_test_file(path) or _is_other_test(path) or not self._test_folders.isdisjoint(folders)

    def sources(self, changes: Changes) -> dict[str, str]:
        return {path: text for path, text in changes.items() if not self.is_for_tests(path)}

    def named_in_tests(self, changes: Changes) -> list[str]:
        """Changed data that may be what a test expects, or may be the work itself."""
        data = (path for path in changes if path in self.files and not is_code(path))
        return [path for path in data if any(path.rpartition("/")[2] in self.files[test] for test in self.test_files)]

    def refusal(self, path: str, text: str) -> str | None:
        """Why no draft may give the file this text."""
        before, exists = self.files.get(path), path in self.files or path in self.originals
        if _CONFIGURES.search(path) or (_SHARED.search(path) and _pytests_part(text) != _pytests_part(before or "")):
            return "it configures the tests"
        if exists and self.is_for_tests(path):
            return "the repository's own tests and their data are the judge"
        if exists and before is None:
            return "it is not text"
        module = re.match(r"(?:src/|lib/)?(\w+)(?:\.py|/__init__\.py)$", path)
        if not exists and module and module[1] in _RUN_BY and not self.is_for_tests(path):
            return f"it would hide the module {module[1]}"
        try:
            self.saved(path, text)
        except UnicodeEncodeError as error:
            return f"its encoding cannot hold {error.object[error.start]!a}"
        return None

    def saved(self, path: str, text: str) -> bytes:
        return saved(path, text, self.files.get(path), self.originals.get(path))

    def contents(self, changes: Changes) -> dict[str, bytes]:
        """What goes into the sandbox."""
        texts = {**self.files, **changes}
        exact = self.originals | {path: self.saved(path, text) for path, text in changes.items()}
        runnable = {path: data for path, data in exact.items() if runs_as_sent(path, data, texts.get(path))}
        return {path: text.encode() for path, text in texts.items()} | runnable

    def digest(self, changes: Changes) -> str:
        """The request's own files never change in a job, so they need not be read for this."""
        return hashlib.sha256(json.dumps([self._steered, dict(changes)], sort_keys=True).encode()).hexdigest()


def _is_other_test(path: str) -> bool:
    """Also in languages that Tercet does not run, as in `cart_test.go`."""
    return is_other_test(path) or bool(_OTHER_TEST.search(path))


def _pytests_part(text: str) -> list[str]:
    """A line that only names pytest as a dependency is no part of it."""
    parts = (part.strip() for part in _PYTESTS_PART.findall(text))
    return [part for part in parts if re.match(r"\[|[\w.\"' ]*pytest[\w\"' ]*(?:\.|= *\{)", part)]
