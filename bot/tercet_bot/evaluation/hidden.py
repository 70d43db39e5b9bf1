"""Runs a task's hidden tests on finished code, in a sandbox of their own."""

import re
from collections.abc import Mapping

from tercet_bot.evaluation.tasks import Task
from tercet_roles.files import is_module
from tercet_tools.sandbox.python import run_tests
from tercet_tools.sandbox.sandbox import Sandbox

TEST_FILE = "test_hidden.py"
REFERENCE_FILE = "reference.py"
# Put in front of a program's hidden tests. `run` gives what it prints, and `load` its names once it has run.
FOR_PROGRAMS = """\
def _start(name, typed, path):
    import contextlib, io, runpy, sys
    sys.stdin, printed = io.StringIO(typed), io.StringIO()
    with contextlib.redirect_stdout(printed):
        return runpy.run_path(path, run_name=name), printed.getvalue()
def run(typed="", path={script!r}):
    return _start("__main__", typed, path)[1]
def load(typed="", path={script!r}):
    return _start("loaded", typed, path)[0]
"""


async def find_problem(sandbox: Sandbox, task: Task, delivered: Mapping[str, str]) -> str:
    """Nothing if the code is right. The test runner takes an early exit or an always-equal object for a failure."""
    if not delivered:
        return "no code was delivered"
    written = list(filter(is_module, delivered))
    if task.script and len(written) == 1 and written[0] not in task.files:  # Whatever it was called.
        delivered = {**delivered, task.script: delivered[written[0]]}
    files = {**task.files, **delivered}
    naming = [name for name in (*delivered, *task.files) if re.search(rf"\b{task.entry}\b", files[name])]
    modules = [] if task.script else list(filter(is_module, dict.fromkeys(naming)))
    hidden = FOR_PROGRAMS.format(script=task.script) + task.hidden if task.script else task.hidden
    contents = {name: text.encode() for name, text in {**files, TEST_FILE: hidden}.items()}
    outcomes = await run_tests(sandbox, contents, [TEST_FILE], modules)
    return next((each.problem or each.status for each in outcomes.values() if each.status != "returned"), "")


async def check_reference(sandbox: Sandbox, task: Task) -> str:
    if task.reference is None:
        return ""
    name = next((name for name, text in task.files.items() if f"def {task.entry}(" in text), REFERENCE_FILE)
    return await find_problem(sandbox, task, {task.script or name: task.reference})
