"""One draft, with everything that the sandbox has shown about it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from tercet_roles.artifacts import Draft, Run
from tercet_roles.brief import Brief
from tercet_roles.checks.example import NOTHING, Example
from tercet_roles.drafts.pieces import definitions
from tercet_roles.files import is_module
from tercet_roles.result import CheckResult
from tercet_roles.runs.programs import PROGRAM, program_checks
from tercet_roles.runs.running import bind
from tercet_roles.wording import UNREAD
from tercet_tools.languages.running import REFUSAL
from tercet_tools.sandbox.outcomes import Call, Outcome

MAX_SHOWN_CHARS = 200
MAX_REPORTED_FAILURES = 3
NOT_RUN = "it was not run"
CONTRADICTED = "it contradicts another of your examples"

_ACCIDENTS = frozenset(
    ("ArithmeticError", "AttributeError", "LookupError", "NameError", "RecursionError", "StopIteration", "TypeError")
)


@dataclass(frozen=True, eq=False)
class Attempt:
    key: str
    remarks: str
    draft: Draft
    load: Outcome | None
    outcomes: Mapping[Call, Outcome]
    persons: Sequence[CheckResult]
    teams: Sequence[CheckResult]
    crashes: Mapping[Call, Outcome]  # On inputs for which no check says what is right.
    traceback: str  # Of the first failure.
    headway: int = 0  # Against the error in the person's own code.

    @property
    def flaw(self) -> str | None:
        """Why the draft is no candidate at all."""
        if self.load and self.load.status in ("raised", "limit") and not self.draft.flaw:
            return f"It does not load: {self.load.problem}"
        return self.draft.flaw

    @property
    def passes(self) -> bool:
        """Nothing of the person's speaks against it."""
        return bool(self.draft.files and self.load and not self.flaw) and not failed(self.persons)

    @property
    def blind(self) -> bool:
        """The sandbox withheld something, so running it again would show no more."""
        unrun = any(check.passed is None for check in self.persons)
        is_withheld = self.load is not None and self.load.status == "withheld"
        return unrun or (is_withheld and not self.persons and not failed(self.teams))

    @property
    def merit(self) -> tuple[bool, int, bool, int, int]:
        """By the two highest rungs of trust. The passes of a stub or a look-up are no evidence."""
        passed = 0 if self.draft.flaw else sum(check.passed is True for check in self.persons)
        is_sound = not self.flaw and self.load is not None
        return bool(self.draft.files), passed, is_sound, -len(failed(self.persons)), self.headway

    def complements(self, other: "Attempt") -> bool:
        mine, theirs = ({check.name for check in each.persons if check.passed} for each in (self, other))
        return not other.flaw and bool(mine - theirs) and bool(theirs - mine)

    def report(self, *, traceback: bool = False) -> str:
        """What is wrong, from the record alone."""
        if self.flaw:
            lines = [self.flaw]
        else:
            failures = failed(self.persons) or [check for check in failed(self.teams) if not check.doubted]
            lines = [f"`{check.name}` fails: {check.detail}" for check in failures]
            if not failed(self.persons):
                lines += [f"`{call.expression}` {happened(outcome)}" for call, outcome in self.crashes.items()]
        return "\n".join([*lines[:MAX_REPORTED_FAILURES], *([self.traceback] if traceback and lines else [])]).strip()


def failed(checks: Iterable[CheckResult]) -> list[CheckResult]:
    return [check for check in checks if check.passed is False]


def set_aside(brief: Brief) -> list[CheckResult]:
    """The person's checks that no draft is run on."""
    contradicted = [not_run(example.name, CONTRADICTED) for example in brief.contradicted]
    return [*contradicted, *(not_run(name, UNREAD) for name in brief.unread)]


def not_run(name: str, why: str = NOT_RUN) -> CheckResult:
    return CheckResult(source="person", name=name, passed=None, detail=why)


def crashed(outcome: Outcome) -> bool:
    """Other errors, such as ValueError, are how code refuses an input on purpose."""
    is_accident = not _ACCIDENTS.isdisjoint(outcome.error_types) and REFUSAL not in outcome.error_types
    return outcome.status == "limit" or (outcome.status == "raised" and is_accident)


def happened(outcome: Outcome) -> str:
    if outcome.status != "returned":
        return f"{'raised ' if outcome.status == 'raised' else ''}{_short(outcome.problem)}"
    if outcome.printed.strip() and outcome.value in ("", *NOTHING):
        return f"printed {_short(repr(outcome.printed.strip()))}"
    return f"gave {_short(outcome.shown or outcome.value or 'no output')}"


def examine(
    key: str,
    remarks: str,
    draft: Draft,
    brief: Brief,
    runs: Sequence[Run],
    team_examples: Sequence[Example] = (),
    inputs: Sequence[Call] = (),
) -> Attempt:
    """Judges a draft by the runs of its exact bytes, and by no others."""
    digest = brief.digest(draft.files)
    own = [run for run in runs if run.digest == digest and draft.files]
    outcomes = {call: outcome for run in own for call, outcome in run.calls}
    tests = {
        name: outcome
        for run in own
        for name, outcome in run.tests.items()
        if brief.retracted.isdisjoint((name, name.partition("::")[0]))
    }
    examples = bind(brief, draft.files)

    persons = [_judge(example, outcomes.get(example.call)) for example in examples]
    teams = [_judge(example, outcomes.get(example.call)) for example in team_examples]
    teams += program_checks(brief, outcomes, draft.files)
    for name, outcome in tests.items():
        is_persons = name.partition("::")[0] in brief.test_files
        if not is_persons and outcome.status == "returned" and not _exercises(name, brief.workspace(draft.files)):
            continue
        (persons if is_persons else teams).append(_tested("person" if is_persons else "team", name, outcome))
    if not own:
        persons += [not_run(name) for name in brief.test_files if name not in brief.retracted]

    crashes = {call: outcomes[call] for call in inputs if call in outcomes and crashed(outcomes[call])}
    load = own[0].load if own else None
    wrong = [
        outcomes[each.call]
        for each in (*examples, *team_examples)
        if each.call in outcomes and not each.accepts(outcomes[each.call])
    ]
    suspects = [*([load] if load else []), *wrong, *tests.values(), *crashes.values()]
    suspects += [outcomes[PROGRAM]] if PROGRAM in outcomes else []
    traceback = next((outcome.traceback for outcome in suspects if outcome.status == "raised"), "")
    return Attempt(key, remarks, draft, load, outcomes, persons, teams, crashes, traceback)


def _exercises(test: str, files: Mapping[str, str]) -> bool:
    """Whether a test file names any of the code. One that does not passes whatever the code does."""
    words = set(re.findall(r"\w+", files.get(test.partition("::")[0], "")))
    return any(
        words & {PurePosixPath(name).stem, *definitions(text)} for name, text in files.items() if is_module(name)
    )


def _judge(example: Example, outcome: Outcome | None) -> CheckResult:
    passed: bool | None
    if outcome is None:
        passed, detail = None, NOT_RUN
    elif example.accepts(outcome):
        passed, detail = True, ""
    elif outcome.status == "withheld":
        passed, detail = None, outcome.problem
    else:
        passed, detail = False, f"it {happened(outcome)}"
    return CheckResult(source=example.source, name=example.name, passed=passed, detail=detail)


def _tested(source: Literal["person", "team"], name: str, outcome: Outcome) -> CheckResult:
    passed = None if outcome.status == "withheld" else outcome.status == "returned"
    return CheckResult(source=source, name=name, passed=passed, detail="" if passed else _short(outcome.problem))


def _short(text: str) -> str:
    return text if len(text) <= MAX_SHOWN_CHARS else f"{text[:MAX_SHOWN_CHARS]}…"
