"""What a file is, by its name."""

import re
from pathlib import PurePosixPath

from tercet_tools.languages.catalog import PYTHON, Language

LONG_PASTE = "message.txt"  # Discord turns a message that is too long into this file.
PASTED = "pasted.py"

CHECKS_IN = "the checks in"  # Starts the name under which a test file that gave no example is listed.

_OTHER_TEST = re.compile(r"(?:(?:^|/)tests?|(?:^|/)test_[^/]*|[._-](?:test|spec))\.(?:[mc]?[jt]s|lua)$")


def is_test_file(path: str) -> bool:
    name = PurePosixPath(path).name
    return name in ("test.py", "tests.py") or name.endswith("_test.py") or (name[:5], name[-3:]) == ("test_", ".py")


def is_other_test(path: str) -> bool:
    """A test file of JavaScript, TypeScript or Lua. Its checks are read as examples, and it is never run."""
    return bool(_OTHER_TEST.search(path))


def is_module(path: str, language: Language = PYTHON) -> bool:
    name = PurePosixPath(path).name
    is_test = name in ("conftest.py", "setup.py") or is_test_file(name) or is_other_test(name)
    return language.owns(name) and not is_test
