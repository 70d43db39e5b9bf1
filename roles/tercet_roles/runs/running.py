"""Takes a draft to the sandbox. Only calls go in: what they should give stays on the host."""

import asyncio
import re
from collections.abc import Mapping, Sequence

from tercet_roles.artifacts import Run
from tercet_roles.brief import Brief
from tercet_roles.checks.example import Example
from tercet_roles.drafts.inspection import defined_functions
from tercet_roles.files import is_module, is_test_file
from tercet_roles.runs.languages import language_run, run_other
from tercet_tools.languages.catalog import PYTHON
from tercet_tools.languages.running import MATCHES
from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.sandbox.python import run_calls, run_tests
from tercet_tools.sandbox.sandbox import Sandbox

NO_SANDBOX = "there is no sandbox on this machine"

READS_INPUT = re.compile(r"\binput\(|\bstdin\b|\bio\.read\b|readFileSync\(0")


def modules_of(brief: Brief, files: Mapping[str, str]) -> list[str]:
    """The files to import, with the one that defines what the examples call in front."""
    workspace, wanted, language = brief.workspace(files), set(brief.functions), language_run(brief, files)
    defining = [name for name, text in workspace.items() if is_module(name, language) and _defines_any(text, wanted)]
    written = [name for name in files if is_module(name, language)]
    # Of two that define it, the one that this job wrote is the one to check.
    written.sort(
        key=lambda name: (name not in defining, files[name] == brief.files.get(name), "__main__" not in files[name])
    )
    return list(dict.fromkeys([*written, *defining]))


def _defines_any(text: str, functions: set[str]) -> bool:
    """Parsing is slow, so a file that names none of them is spared it."""
    return any(name in text for name in functions) and not functions.isdisjoint(defined_functions(text))


def entry_of(brief: Brief, files: Mapping[str, str]) -> str | None:
    """The function that an example without a name means."""
    if brief.functions or brief.language.runner == "regex":
        return next(iter(brief.functions), MATCHES)
    defined = [name for module in modules_of(brief, files)[:1] for name in defined_functions(files.get(module, ""))]
    public = [name for name in defined if name != "main" and not name.startswith("_")]
    return next((name for name in public if name in brief.text), public[-1] if public else None)


def bind(brief: Brief, files: Mapping[str, str]) -> list[Example]:
    """The person's examples, as they apply to these files."""
    entry = entry_of(brief, files)
    is_program = not brief.functions and any(READS_INPUT.search(text) for text in files.values())
    return [each.bound(entry) if entry and not (is_program and each.stdin) else each for each in brief.examples]


async def run_draft(
    sandbox: Sandbox, brief: Brief, files: Mapping[str, str], calls: Sequence[Call], *, with_tests: bool
) -> Run:
    digest, modules = await asyncio.to_thread(lambda: (brief.digest(files), modules_of(brief, files)))
    own_tests = [name for name in files if is_test_file(name) and name not in brief.test_files]
    tests = [*brief.test_files, *own_tests] if with_tests else []
    if sandbox.backend is None:
        why = Outcome(status="withheld", problem=f"{NO_SANDBOX}. {sandbox.fix}")
        return Run(digest=digest, load=why, calls=tuple((call, why) for call in calls), tests=dict.fromkeys(tests, why))
    workspace = await asyncio.to_thread(brief.contents, files)
    language = language_run(brief, files)
    has_python = modules or any(map(PYTHON.owns, files)) or (tests and brief.sources)
    if language is not PYTHON or not has_python:
        ran = await run_other(sandbox, brief, language, workspace, modules, calls)
        unrun = dict.fromkeys(tests, Outcome(status="withheld", problem="it tests Python, and the code is not"))
        return Run(digest=digest, load=ran.load, calls=tuple(zip(calls, ran.outcomes, strict=True)), tests=unrun)
    ran = await run_calls(sandbox, workspace, modules, calls)
    tested = await run_tests(sandbox, workspace, tests, modules or list(brief.sources)) if tests else {}
    return Run(digest=digest, load=ran.load, calls=tuple(zip(calls, ran.outcomes, strict=True)), tests=tested)
