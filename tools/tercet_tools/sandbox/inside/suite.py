"""Runs a repository's tests as its authors do, with its configuration. After a hang or an exit, the rest still run."""

import inspect
import os
import re
import sys
import tempfile
from collections.abc import Generator
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any

import pytest
from _pytest.compat import legacy_path

from . import draft, failures, streams
from .child import Child
from .items import RunsCoroutines, shortened
from .rules import Outcome, Rules, Send, read_order

WHOLE, REACHED, SCRIPT = "pytest", "reached ", "script"  # Keys that name no test.
MAX_TRACEBACKS = 30
MAX_TRACED = 20
MAX_PLACES = 300
MAX_RESTARTS = 5

_OPTIONS = [
    *("-pno:cacheprovider", "--tb=no", "--no-summary", "--maxfail=0", "--continue-on-collection-errors"),
    *("-Wignore::pytest.PytestConfigWarning", "-Wignore::pytest.PytestUnknownMarkWarning", "-orequired_plugins="),
]
# A repository's options may be those of a plug-in that is not here, such as --cov.
_WITHOUT_OWN_OPTIONS = ["-oaddopts=", "-ostrict=false", "-ostrict_config=false", "-ostrict_markers=false"]
_PASSED: Outcome = {"status": "returned"}
_NO_TESTS: Outcome = {"status": "withheld", "problem": "was skipped: it found no tests"}


def main() -> None:
    rules, order = read_order()
    streams.install()
    _install()
    if "script" in order:
        with Child(rules, partial(_script, rules, order["script"])) as child:
            rules.report(SCRIPT, child.receive(rules.left_s()))
        os._exit(0)
    failed: list[str] = []
    rules.sent_bytes -= order["report_bytes"]
    for key, outcome in _outcomes(rules, order):
        if outcome and outcome["status"] in ("raised", "limit"):
            failed.append(key)
        dropped = (
            "printed",
            "error_types",
            "tests",
            "broken",
            *(["traceback"] if len(failed) > MAX_TRACEBACKS else []),
        )
        rules.report(key, outcome and {name: value for name, value in outcome.items() if name not in dropped})
    if order["trace"] and (traced := [key for key in failed if "::" in key][:MAX_TRACED]):
        again = {**order, "paths": sorted({key.partition("::")[0] for key in traced}), "traced": traced}
        for key, outcome in _outcomes(rules, again):
            rules.report(REACHED + key, {**_PASSED, "printed": (outcome or {}).get("places", "")})
    os._exit(0)


def _install() -> None:
    """As `pip install -e .` would, without running the repository's build."""
    site = Path(tempfile.mkdtemp())
    for name in ("PKG-INFO", "pyproject.toml", "setup.cfg", "setup.py"):
        text = Path(name).read_text(errors="replace") if Path(name).is_file() else ""
        facts = [re.search(rf"^\s*{key} ?[:=] ?[\"']?([\w.-]+)", text, re.M | re.I) for key in ("name", "version")]
        if facts[0]:
            version = facts[1][1] if facts[1] and facts[1][1][0].isdigit() else "0"
            (folder := site / f"{re.sub(r'[-.]', '_', facts[0][1])}-{version}.dist-info").mkdir()
            (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {facts[0][1]}\nVersion: {version}\n")
            break
    folders = [str(draft.ROOT), str(draft.ROOT / "src"), str(draft.ROOT / "lib"), str(site)]
    sys.path[:0] = folders
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, os.environ.get("PYTHONPATH")]))


def _outcomes(rules: Rules, order: dict[str, Any]) -> Generator[tuple[str, Outcome | None], None, None]:
    """None for a test that was not reached."""
    done, waiting, options = set(order["skip"]), list[str](), _OPTIONS
    for _ in range(MAX_RESTARTS + 1):
        with Child(rules, partial(_session, rules, order, options, done)) as child:
            collected = child.receive(rules.left_s())
            if collected.get("refused") and options is _OPTIONS:
                options = [*_OPTIONS, *_WITHOUT_OWN_OPTIONS]
                continue
            if not (collected.get("tests") or collected.get("broken")):
                yield from () if waiting else [(WHOLE, _NO_TESTS | collected)]
                break
            yield from ((key, outcome) for key, outcome in collected["broken"].items() if key not in done)
            done |= collected["broken"].keys()
            waiting = collected["tests"][::-1]
            while child.alive and waiting and rules.left_s() > order["test_timeout_s"]:
                done.add(waiting[-1])
                yield waiting.pop(), child.receive(order["test_timeout_s"])
            if child.alive or not waiting:
                break
    yield from ((key, None) for key in reversed(waiting))


def _session(rules: Rules, order: dict[str, Any], options: list[str], done: set[str], send: Send) -> None:
    code = pytest.main([*options, f"--rootdir={draft.ROOT}", *order["paths"]], [_Plugin(rules, order, done, send)])
    problem = f"could not be started by pytest, which ended with {getattr(code, 'name', code)}"
    send({"status": "withheld", "problem": problem, "refused": True})


def _script(rules: Rules, source: str, send: Send) -> None:
    try:
        exec(compile(source, "<script>", "exec"), {"__name__": "__main__"})
    except BaseException as error:
        send(failures.failed(error, rules, script=True))
    send(_PASSED)


class _Plugin(RunsCoroutines):
    def __init__(self, rules: Rules, order: dict[str, Any], done: set[str], send: Send) -> None:
        self.rules, self.order, self.done, self.send = rules, order, done, send
        self.broken: dict[str, Outcome] = {}
        self.outcome = _PASSED
        self.places: dict[tuple[str, int], None] = {}

    def pytest_addhooks(self, pluginmanager: Any) -> None:
        register = pluginmanager.register
        pluginmanager.register = lambda plugin, name=None: register(_modernised(plugin), name)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> Generator[None, None, None]:
        try:
            return (yield)
        except Exception as error:
            if isinstance(error, pytest.UsageError):
                raise
            self.send(self._failed(error))
            raise

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            self.broken[node.nodeid or WHOLE] = self._failed(call.excinfo.value)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self.broken[report.nodeid] = _skipped(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        """Files that bear on the request go first, in case the time runs out."""
        first = {path: rank for rank, path in enumerate(self.order["first"])}
        items = {shortened(item.nodeid, index): item for index, item in enumerate(session.items)}
        keys = [key for key in self.order.get("traced", items) if key in items and key not in self.done]
        keys.sort(key=lambda key: first.get(key.partition("::")[0], len(first)))
        session.items = [items[key] for key in keys]
        self.send({"tests": keys, "broken": self.broken})

    def pytest_runtest_logstart(self) -> None:
        if "traced" in self.order:
            sys.setprofile(self._called)

    def _called(self, frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            self.places[frame.f_code.co_filename, frame.f_code.co_firstlineno] = None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        """The first failure stands, of set-up, test, subtests and tear-down."""
        report = yield
        if report.failed and self.outcome["status"] != "raised":
            unexplained = {"status": "raised", "problem": str(report.longrepr)}
            self.outcome = self._failed(call.excinfo.value) if call.excinfo else unexplained
        elif report.skipped and self.outcome is _PASSED:
            self.outcome = _skipped(report)
        return report

    def pytest_runtest_logfinish(self) -> None:
        sys.setprofile(None)
        own = [f"{os.path.relpath(file, draft.ROOT)}:{line}" for file, line in self.places if draft.is_own(file)]
        outcome, self.outcome, self.places = self.outcome, _PASSED, {}
        self.send({**outcome, "places": "\n".join(own[:MAX_PLACES])} if own else outcome)

    def _failed(self, error: BaseException) -> Outcome:
        if isinstance(error, pytest.FixtureLookupError):
            return {"status": "withheld", "problem": f"needs the fixture `{error.argname}`"}
        if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
            error = error.__cause__ or error
        if type(error).__name__ in ("PluginValidationError", "UsageError"):
            return {"status": "withheld", "problem": f"needs another pytest, or a plug-in ({str(error)[:200]})"}
        return failures.failed(error, self.rules)


def _modernised(plugin: Any) -> Any:
    """pytest 9 took the argument `path` from these hooks, and many a conftest.py still has it."""

    def takes_path(name: str) -> bool:
        hook = getattr(plugin, name, None)
        return inspect.ismodule(plugin) and inspect.isfunction(hook) and "path" in inspect.signature(hook).parameters

    def call(hook: Any, path: Path, **given: object) -> object:
        given |= {"path": legacy_path(path), "collection_path": path, "file_path": path}
        return hook(**{name: given[name] for name in inspect.signature(hook).parameters})

    if takes_path("pytest_ignore_collect"):
        ignore = plugin.pytest_ignore_collect
        plugin.pytest_ignore_collect = lambda collection_path, config: call(ignore, collection_path, config=config)
    if takes_path("pytest_collect_file"):
        collect = plugin.pytest_collect_file
        plugin.pytest_collect_file = lambda file_path, parent: call(collect, file_path, parent=parent)
    return plugin


def _skipped(report: pytest.TestReport | pytest.CollectReport) -> Outcome:
    reason = report.longrepr[2].removeprefix("Skipped: ") if isinstance(report.longrepr, tuple) else "expected to fail"
    return {"status": "withheld", "problem": f"was skipped: {reason}"}
