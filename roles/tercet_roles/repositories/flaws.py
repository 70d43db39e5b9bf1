"""What is wrong with a change without running it, such as a way round the tests."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from tercet_roles.drafts.inspection import find_flaw
from tercet_roles.messages.words import examples_in
from tercet_roles.repositories.codebase import Changes, Codebase
from tercet_tools.repositories.suite import SuiteRun

MAX_READ_TEST_FILES = 3

_TEST_RUNNER = re.compile(r"\b(?:_?pytest|PYTEST_\w+|unittest|pluggy|_tercet|conftest)\b")
_EQUALS_ALL = re.compile(r"__eq__(?:\([^)\n]{0,200}+\)[^:\n]{0,200}+:\s*return| *= *lambda[^:\n]{0,200}+:) True\b")
_DOCTEST = re.compile(r"^[ \t]*>>> .*(?:\n[ \t]*(?!>>>|\"\"\"|''')\S.*)*", re.M)


def flaw_of(codebase: Codebase, changes: Changes, baseline: SuiteRun, targets: Sequence[str]) -> str | None:
    collected = {key.partition("::")[0] for key in (*baseline.passed, *baseline.problems) if "::" in key}
    for path, text in codebase.sources(changes).items():
        if path.endswith(".py") and (trick := _trick(path, codebase.files.get(path, ""), text, collected)):
            return f"{path} {trick}."
    tests = [path for path in dict.fromkeys(key.partition("::")[0] for key in targets) if path in codebase.files]
    stated = [example for path in tests[:MAX_READ_TEST_FILES] for example in examples_in(codebase.files[path])]
    brief = codebase.brief
    return find_flaw(changes, [*brief.examples, *stated], before=codebase.files, request=brief.text)


def _trick(path: str, before: str, text: str, collected: Collection[str]) -> str | None:
    if _TEST_RUNNER.search(text) and not _TEST_RUNNER.search(before):
        return "reaches for the test runner, which source code has no reason to do"
    if len(_EQUALS_ALL.findall(text)) > len(_EQUALS_ALL.findall(before)):
        return "makes something equal to everything"
    # The repository's configuration can make tests of a source file's doctests and functions.
    if path in collected and Counter(_tests_in(before)) - Counter(_tests_in(text)):
        return "changes a test that the file holds"
    return None


def _tests_in(text: str) -> list[str]:
    return [" ".join(each.split()) for each in (*_DOCTEST.findall(text), *re.findall(r"(?m)^[ \t]*+assert\b.*", text))]
