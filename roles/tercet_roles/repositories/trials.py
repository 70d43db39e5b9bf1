"""Takes a draft of a repository to the sandbox: the original tests, the person's examples, and the team's tests."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from tercet_roles.artifacts import Tested
from tercet_roles.files import is_module, is_test_file
from tercet_roles.repositories.codebase import Changes, Codebase
from tercet_roles.repositories.judging import Dossier
from tercet_roles.runs.running import NO_SANDBOX, run_draft
from tercet_tools.repositories.maps import Map
from tercet_tools.repositories.suite import WHOLE, SuiteRun, run_suite
from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.sandbox.sandbox import Sandbox

MAX_FIRST_FILES = 50
MAX_IMPORTED_FILES = 4


async def try_changes(sandbox: Sandbox, dossier: Dossier, changes: Changes) -> Tested:
    """With no changes, this is the run that all others are compared with."""
    codebase = dossier.codebase
    sources, digest = await asyncio.to_thread(lambda: (codebase.sources(changes), codebase.digest(changes)))
    calls = await _call(sandbox, codebase, sources)
    if sandbox.backend is None:
        nothing = SuiteRun(problems={WHOLE: Outcome(status="withheld", problem=f"{NO_SANDBOX}. {sandbox.fix}")})
        return Tested(digest=digest, theirs=nothing, calls=calls)
    # The team's tests stay out of this run, where they could tamper with the others.
    theirs = dossier.before if dossier.baseline and not sources else await _theirs(sandbox, dossier, sources)
    ours = ours_before = SuiteRun()
    if own := own_tests(changes):
        ours = ours_before = await run_tests(sandbox, codebase, changes, own)
        start = {} if dossier.brief.request.carry_on else codebase.sources(codebase.start)
        if sources != start:
            unmended = start | {path: text for path, text in changes.items() if path not in sources}
            ours_before = await run_tests(sandbox, codebase, unmended, own)
    return Tested(digest=digest, theirs=theirs, ours=ours, ours_before=ours_before, calls=calls)


def own_tests(changes: Changes) -> list[str]:
    return [path for path in changes if is_test_file(path)]


async def run_tests(sandbox: Sandbox, codebase: Codebase, changes: Changes, paths: Sequence[str]) -> SuiteRun:
    return await run_suite(sandbox, await asyncio.to_thread(codebase.contents, changes), paths)


async def _theirs(sandbox: Sandbox, dossier: Dossier, sources: Changes) -> SuiteRun:
    codebase = dossier.codebase
    tests = await asyncio.to_thread(lambda: codebase.test_files)
    if not tests and not any(path.endswith(".py") and codebase.is_for_tests(path) for path in codebase.files):
        return SuiteRun()
    paths = tests if codebase.unfound_tests == tests else []
    contents = await asyncio.to_thread(codebase.contents, sources)
    if dossier.baseline:
        order = dict.fromkeys(key.partition("::")[0] for key in (*dossier.targets, *dossier.before.passed))
        return await run_suite(sandbox, contents, paths, first=list(order), like=dossier.before)
    finds = await asyncio.to_thread(lambda: Map({path: codebase.files[path] for path in tests}).choose(codebase.said))
    return await run_suite(sandbox, contents, paths, first=[find.path for find in finds[:MAX_FIRST_FILES]], trace=True)


async def _call(sandbox: Sandbox, codebase: Codebase, sources: Changes) -> tuple[tuple[Call, Outcome], ...]:
    brief = codebase.brief
    if not (calls := list(dict.fromkeys(example.call for example in brief.examples))):
        return ()
    files = {**codebase.files, **sources}
    called = await asyncio.to_thread(_called_files, codebase, files, calls)
    if not called:  # What they call is still to be written.
        return tuple(
            (call, Outcome(status="raised", problem="NameError: nothing of that name exists")) for call in calls
        )
    return (await run_draft(sandbox, replace(brief, files=files), called, calls, with_tests=False)).calls


def _called_files(codebase: Codebase, files: Changes, calls: Sequence[Call]) -> dict[str, str]:
    """Those that define a name in the calls, or are a module of that name."""
    names = {name for call in calls for name in re.findall(r"\b[^\W\d]\w*+(?=[.(])", call.expression)}
    names |= {name for call in calls for name in re.findall(r"(?:from|import) (\w+)", call.setup)}
    near = {
        path: text
        for path, text in files.items()
        if any(name in text or name in path for name in names) and not codebase.is_for_tests(path)
    }
    defining = [path for path, symbols in Map(near).symbols.items() if any(each.name in names for each in symbols)]
    modules = [
        path for path in near if is_module(path) and re.split("[/.]", path.replace("/__init__", ""))[-2] in names
    ]
    return {path: files[path] for path in (*defining[:MAX_IMPORTED_FILES], *modules[:MAX_IMPORTED_FILES])}
