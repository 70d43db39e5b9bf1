"""Runs one test file under pytest, with no configuration or plug-in from the workspace."""

import ast
import builtins
import os
import traceback
import unittest
from collections.abc import Generator
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from _pytest.assertion.rewrite import rewrite_asserts

from . import draft, failures, guard
from .items import RunsCoroutines, shortened
from .rules import Outcome, Rules, Send

_UNUSED_PLUGINS = ("cacheprovider", "stepwise", "faulthandler", "junitxml", "pastebin", "doctest")
_OPTIONS = [
    *("-c", os.devnull, "--noconftest", "--disable-plugin-autoload", "--capture=no", "--assert=plain"),
    *("-o", "collect_imported_tests=false", "-p", "no:terminal"),
    *(f"-pno:{name}" for name in _UNUSED_PLUGINS),
]
_SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
_PASSED: Outcome = {"status": "returned"}


def run_file(rules: Rules, modules: list[str], path: str, skip: int, send: Send) -> None:
    """Sends the ids of the tests and then an outcome for each after the first `skip`; or one outcome for the file."""
    try:
        module = _import(draft.ROOT / path, modules)
    except BaseException as error:
        send(_failed(error, rules, path, script=True))
    else:
        pytest.main([*_OPTIONS, f"--rootdir={draft.ROOT}"], [_Plugin(rules, module, path, skip, send)])


def _import(file: Path, modules: list[str]) -> ModuleType:
    names = draft.load(modules)
    source = file.read_bytes()
    tree = ast.parse(source, str(file))
    # In a file of bare asserts, those under `if __name__ == "__main__"` count too.
    name = draft.module_name(file) if _may_hold_tests(tree) else "__main__"
    tree = guard.protect(tree)
    rewrite_asserts(tree, source, str(file))
    module = draft.new_module(file, name)
    # As built-ins the draft's names need no import, and pytest does not take them for tests, marks or fixtures.
    names = {name: value for name, value in names.items() if not name.startswith("__")}
    vars(module)["__builtins__"] = vars(builtins) | names | {guard.NAME: guard.Guard(module.__name__, source)}
    vars(unittest)["main"] = lambda *_, **__: None  # pytest runs the tests; this would exit before it could.
    draft.execute(module, tree)
    return module


def _may_hold_tests(tree: ast.Module) -> bool:
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return any(function.name.startswith("test") for function in functions)


def _failed(error: BaseException, rules: Rules, path: str, *, script: bool = False) -> Outcome:
    if isinstance(error, AssertionError) and error.args and isinstance(error.args[0], str):
        error.args = (error.args[0].partition("\n +  ")[0],)  # The rest would explain the guard.
    outcome = failures.failed(error, rules, script=script)
    # A skip is the person's to give: one that comes out of the draft is an error like any other.
    files = {frame.filename for frame in traceback.extract_tb(error.__traceback__) if draft.is_own(frame.filename)}
    if isinstance(error, _SKIPS) and files <= {str(draft.ROOT / path)}:
        return outcome | _withheld(f"was skipped: {error}".removesuffix(": "))
    return outcome


def _withheld(problem: str) -> Outcome:
    return {"status": "withheld", "problem": problem}


class _Loaded(pytest.Module):
    loaded: ModuleType

    def _getobj(self) -> ModuleType:
        return self.loaded


class _Plugin(RunsCoroutines):
    def __init__(self, rules: Rules, module: ModuleType, path: str, skip: int, send: Send) -> None:
        self.rules, self.module, self.path, self.skip, self.send = rules, module, path, skip, send
        self.outcome = _PASSED

    def pytest_collection(self, session: pytest.Session) -> bool:
        node = _Loaded.from_parent(session, path=draft.ROOT / self.path)
        node.loaded = self.module
        items = list(session.genitems(node))
        if self.outcome is not _PASSED or not items:
            self.send(self._without_tests() if self.outcome is _PASSED else self.outcome)
        self.send({"tests": [self._key(item, index) for index, item in enumerate(items)]})
        session.items = items[self.skip :]
        return True

    def _without_tests(self) -> Outcome:
        checks = vars(self.module)["__builtins__"][guard.NAME].asserts
        return _PASSED if checks else _withheld("has no tests to run")

    def _key(self, item: pytest.Item, index: int) -> str:
        return shortened(f"{self.path}::{item.nodeid.partition('::')[2]}", index)

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            self._note(_failed(call.excinfo.value, self.rules, self.path))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if call.excinfo and (call.excinfo.errisinstance(_SKIPS) or not hasattr(report, "wasxfail")):
            self._note(_failed(call.excinfo.value, self.rules, self.path))
        elif report.skipped:
            self._note(_withheld("is expected to fail"))
        elif report.failed:
            self._note({"status": "raised", "problem": str(report.longrepr)})
        return report

    def _note(self, outcome: Outcome) -> None:
        """The first failure stands, of set-up, test, subtests and tear-down."""
        if self.outcome is _PASSED or (self.outcome["status"], outcome["status"]) == ("withheld", "raised"):
            self.outcome = outcome

    def pytest_runtest_logfinish(self) -> None:
        outcome, self.outcome = self.outcome, _PASSED
        self.send(outcome)
