"""The tester's act: one test for each finding, which shows it only by failing in the code that the finding names."""

import ast
import asyncio
from collections.abc import Mapping
from functools import partial

from tercet_roles.acts.race import race
from tercet_roles.artifacts import Artifact
from tercet_roles.drafts.fences import render_files
from tercet_roles.handoffs.review import Finding, Findings
from tercet_roles.projects import suites
from tercet_roles.projects.structure import module_name
from tercet_roles.prompts import Section, task
from tercet_roles.reviews.finding import without_material
from tercet_roles.reviews.material import Source, listing, material_of, texts_of
from tercet_roles.reviews.results import so_far
from tercet_roles.search.openings import FENCE_END
from tercet_roles.turn import Turn
from tercet_roles.wording import counted, one_line
from tercet_tools.sandbox.outcomes import Outcome
from tercet_tools.sandbox.python import run_tests
from tercet_tools.syntax import Function, parse_module

TEST_FILE = "test_tercet_finding.py"
REACHED = "test_tercet_reached"
TEST_TOKENS = {True: 1024, False: 160}  # By whether the model has room.
LINES_AROUND = {True: 300, False: 30}
MAX_EVIDENCE_CHARS = 160

# Goes under the model's test. Its own test passes if that one entered the function which holds the finding's line.
_WITNESS = f"""

import sys as _sys
import pytest as _pytest

_reached = []


@_pytest.fixture(autouse=True)
def _witness():
    def watch(frame, event, _):
        if frame.f_code.co_name in {{functions!r}} and frame.f_code.co_filename.endswith({{path!r}}):
            _reached.append(event)
            _sys.setprofile(None)

    _sys.setprofile(watch)
    yield
    _sys.setprofile(None)


def {REACHED}():
    assert _reached
"""


async def show(turn: Turn) -> None:
    material, review = await asyncio.to_thread(material_of, turn.brief), so_far(turn.pool)
    texts = texts_of(material)
    serious = sorted((each for each in review.findings if each.severity != "low"), key=lambda f: f.severity != "high")
    python = [each for each in serious if each.file.endswith(".py") and each.file in texts]
    testable = [each for each in python if turn.job.tools.sandbox.backend and parse_module(texts[each.file])]
    chosen = testable[: turn.effort.max_drafts // 2]
    gaps = [f"No test was tried for {counted(len(testable) - len(chosen), 'finding')}, at this effort."]
    gaps = gaps if testable[len(chosen) :] else []
    if any(each.file not in texts for each in serious):
        gaps.append("A diff alone cannot be run. Attach the files that it changes, and findings can be tested.")
    if chosen:
        await turn.announce(f"trying to show {counted(len(chosen), 'finding')} with a test")
        await race(turn, [partial(_try, turn.apart(str(n)), each, material) for n, each in enumerate(chosen)])
    await turn.publish(turn.artifact(turn.role.produces, body=so_far(turn.pool) | Findings(gaps=tuple(gaps))))


async def _try(turn: Turn, finding: Finding, material: Mapping[str, Source]) -> list[Artifact]:
    """A test that is broken in itself is sent back once."""
    roomy, texts = await turn.roomy(), texts_of(material)
    whole = Source(dict(enumerate(texts[finding.file].removesuffix("\n").split("\n"), 1)))
    near = [number for number in whole.lines if abs(number - finding.line) <= LINES_AROUND[roomy]]
    sections = [
        Section("", render_files({finding.file: listing(whole, near or list(whole.lines))})),
        Section(f"A reviewer says of line {finding.line}", finding.text),
    ]
    instruction = task("reviews/show", roomy=roomy, module=_importable(finding.file, turn.brief.workspace(texts)))
    prefill = "" if roomy else "```python\ndef test_"
    for attempt in (turn.at("first"), turn.at("second")):
        reply = await without_material(attempt).ask(
            sections, instruction, max_tokens=TEST_TOKENS[roomy], prefill=prefill, stop=[FENCE_END] if prefill else []
        )
        code = {finding.file: texts[finding.file]}
        # A bare call will do: it shows a crash.
        test = await asyncio.to_thread(suites.read_tests, reply.text, code, cut_off=reply.cut_off, must_assert=False)
        if not test:
            break
        test = suites.without_tests(test, list(suites.tests_in(test))[1:].__contains__)
        run = partial(_run, attempt, finding, test, texts)
        outcomes = await attempt.job.journal.step("run", dict[str, Outcome], run)
        shown, evidence, broken = _judge(finding, outcomes, texts[finding.file])
        evidence = one_line(evidence, MAX_EVIDENCE_CHARS)
        finding = finding.model_copy(update={"test": test, "shown": shown, "evidence": evidence})
        if not broken:
            break
        sections += [
            Section("Your test", f"```python\n{test}```"),
            Section("It shows nothing, as", evidence.replace("its test", "it", 1)),
        ]
    return [turn.artifact("part", body=Findings(findings=(finding,)))]


async def _run(turn: Turn, finding: Finding, test: str, texts: Mapping[str, str]) -> dict[str, Outcome]:
    witness = _WITNESS.format(functions=_around(finding, texts[finding.file]), path=f"/{finding.file}")
    files = await asyncio.to_thread(turn.brief.contents, {**texts, TEST_FILE: test + witness})
    return await run_tests(turn.job.tools.sandbox, files, [TEST_FILE], [finding.file])


def _judge(finding: Finding, outcomes: Mapping[str, Outcome], code: str) -> tuple[bool, str, bool]:
    """Whether the finding is shown, the evidence in words, and whether the test is to blame."""
    own = [outcome for name, outcome in outcomes.items() if suites.name_of(name) != REACHED]
    outcome = next((each for each in own if each.status in ("raised", "limit")), None)
    if outcome is None:
        unrun = next((each.problem for each in own if each.status == "withheld"), "")
        return False, f"its test could not be run: it {unrun}" if unrun else "a test for it passed", False
    if suites.is_own_fault(outcome, TEST_FILE):
        return False, f"its test was broken: {outcome.problem}", True
    if suites.last_frame(outcome) == (finding.file, finding.line):
        return True, outcome.problem, False
    if TEST_FILE in outcomes:  # Not one test ran.
        return False, f"the code does not load: {outcome.problem}", False
    reached = outcomes.get(f"{TEST_FILE}::{REACHED}")
    hung_there = outcome.status == "limit" and any(
        f"in {name}\n" in outcome.traceback for name in _around(finding, code)
    )
    if hung_there or (reached and reached.status == "returned"):
        return True, outcome.problem, False
    return False, "its test failed without reaching that code", True


def _around(finding: Finding, code: str) -> tuple[str, ...]:
    """The functions that hold the line. A line outside them all may bear on any."""
    tree = parse_module(code)
    functions = [node for node in ast.walk(tree) if isinstance(node, Function)] if tree else []
    holding = [node for node in functions if node.lineno <= finding.line <= (node.end_lineno or 0)]
    return tuple(node.name for node in holding or functions)


def _importable(path: str, files: Mapping[str, str]) -> str:
    """From the top of its package."""
    parts = path.split("/")
    tops = (at for at in range(len(parts) - 1) if "/".join([*parts[: at + 1], "__init__.py"]) in files)
    return module_name("/".join(parts[next(tops, 0) :]))
