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
from .uncollected import uncollected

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
        source = (draft.ROOT / path).read_bytes()
        module = _import(draft.ROOT / path, source, modules)
    except BaseException as error:
        send(_failed(error, rules, path, script=True))
    else:
        pytest.main([*_OPTIONS, f"--rootdir={draft.ROOT}"], [_Plugin(rules, module, source, path, skip, send)])


def _import(file: Path, source: bytes, modules: list[str]) -> ModuleType:
    names = draft.load(modules)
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
    def __init__(self, rules: Rules, module: ModuleType, source: bytes, path: str, skip: int, send: Send) -> None:
        self.rules, self.module, self.path, self.skip, self.send = rules, module, path, skip, send
        self.tree = ast.parse(source)
        self.passed_over: list[str] = []
        self.outcome = _PASSED

    def pytest_collection(self, session: pytest.Session) -> bool:
        node = _Loaded.from_parent(session, path=draft.ROOT / self.path)
        node.loaded = self.module
        items = list(session.genitems(node))
        classes = {base.__name__ for item in items for base in getattr(getattr(item, "cls", None), "__mro__", ())}
        others = dict(uncollected(self.tree, classes)) if _may_hold_tests(self.tree) else {}
        if self.outcome is not _PASSED or not (items or others):
            self.send(self._without_tests() if self.outcome is _PASSED else self.outcome)
        names = [*(item.nodeid.partition("::")[2] for item in items), *others]
        self.send({"tests": [shortened(f"{self.path}::{name}", index) for index, name in enumerate(names)]})
        session.items = items[self.skip :]
        self.passed_over = list(others.values())[max(self.skip - len(items), 0) :]
        return True

    def pytest_sessionfinish(self) -> None:
        for reason in self.passed_over:
            self.send(_withheld(reason))

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> None:
        """pytest would pass a test that ends in `return got == wanted`, whatever that gives."""
        super().pytest_pyfunc_call(pyfuncitem)
        test = pyfuncitem.obj

        def judged(**fixtures: object) -> object:
            if (returned := test(**fixtures)) is False:
                raise AssertionError("the test returned False")
            return returned

        pyfuncitem.obj = judged

    def _without_tests(self) -> Outcome:
        checks = vars(self.module)["__builtins__"][guard.NAME].asserts
        return _PASSED if checks else _withheld("has no tests to run")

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
