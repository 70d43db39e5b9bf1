"""Compares the tests' outcomes before and after each draft. All of it is a pure function of the pool."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tercet_roles.artifacts import Artifact, Draft, Pool, Tested
from tercet_roles.brief import Brief
from tercet_roles.repositories.codebase import Changes, Codebase
from tercet_roles.repositories.targets import targets, without_its_tests
from tercet_roles.result import CheckResult, Verdict
from tercet_roles.runs.attempts import NOT_RUN, failed, happened
from tercet_tools.repositories.suite import WHOLE, SuiteRun, was_skipped
from tercet_tools.repositories.symbols import is_code
from tercet_tools.sandbox.outcomes import Outcome

MAX_DETAIL_CHARS = 200

_GONE = Outcome(status="raised", problem="it no longer runs")
_UNREACHED = Outcome(status="withheld", problem="the time ran out before its end")
_NOT_PYTHON = Outcome(status="withheld", problem="only a repository's Python tests can be run here")
_PASSED_OVER = Outcome(status="withheld", problem="pytest passes over its checks")
_PASSED = Outcome(status="returned")
_ASKS_FOR_TESTS = re.compile(r"(?i)\b(?:add|write|create|more|need)\b[^.\n]{0,30}\btests?\b")
_VARIES = re.compile(r"0x[0-9a-f]+|/tmp\S*|(?<!\d)\d++\.\d{4,}")


@dataclass
class Judged:
    """One draft, with all that the sandbox has shown about it."""

    artifact: Artifact
    draft: Draft
    changes_code: bool
    tested: Tested | None
    persons: list[CheckResult] = field(default_factory=list)  # Those that bear on the request come first.
    teams: list[CheckResult] = field(default_factory=list)
    mended: list[str] = field(default_factory=list)  # The person's checks that did not pass before, and do now.
    broken: list[str] = field(default_factory=list)
    unrelated: list[str] = field(default_factory=list)  # They failed before too.
    skipped: list[str] = field(default_factory=list)
    tracebacks: dict[str, str] = field(default_factory=dict)
    is_aimed: bool = False  # One of the mended is known to be what the request is about.

    @property
    def verdict(self) -> Verdict:
        refuted = bool(self.teams) and len(failed(self.teams)) == len(self.teams)
        if self.draft.flaw or failed(self.persons) or (refuted and not self.is_aimed):
            return "failed"
        if self.mended and all(check.passed for check in self.persons):
            return "passed"
        return "self_tested" if any(check.passed for check in self.teams) else "untested"

    @property
    def merit(self) -> tuple[object, ...]:
        own = sum(check.passed is True for check in self.teams) - len(failed(self.teams))
        usable = self.tested is not None and not self.draft.flaw
        return self.changes_code, usable, -len(failed(self.persons)), len(self.mended), own


class Dossier:
    """A job's repository, with its tests as they were and every draft."""

    def __init__(self, brief: Brief, pool: Pool) -> None:
        self.brief, self.pool = without_its_tests(brief), pool
        self.codebase = Codebase(self.brief)
        self._runs = {tested.digest: tested for _, tested in pool.holding(Tested)}
        self.baseline = self.tested({})
        self.before = self.baseline.theirs if self.baseline else SuiteRun()
        earlier = None if brief.request.carry_on else brief.request.earlier
        # What an earlier job mended must still pass, but shows nothing about this request.
        self.mended_earlier = frozenset((earlier.failed_as_supplied or ()) if earlier else ())

    def tested(self, changes: Changes) -> Tested | None:
        return self._runs.get(self.codebase.digest(changes))

    @cached_property
    def targets(self) -> list[str]:
        """A follow-up keeps those of the first request, and adds only what it points to itself."""
        said = [*self.brief.asked_earlier, self.codebase.said]
        found = targets("\n".join(said[:-1] or said), self.before, self.codebase.files)
        found += targets(said[-1], self.before, self.codebase.files, or_all=False) if said[1:] else []
        return [key for key in dict.fromkeys(found) if not self._is_retracted(key)]

    @cached_property
    def reproduced(self) -> dict[str, Outcome]:
        """The person's checks that show the fault in the code as it was sent."""
        calls = dict(self.baseline.calls) if self.baseline else {}
        wrong = {each.name: calls[each.call] for each in self.brief.examples if each.call in calls}
        right = {each.name for each in self.brief.examples if each.name in wrong and each.accepts(wrong[each.name])}
        shown = {key: self.before.problems[key] for key in self.targets} | wrong
        return {
            name: outcome
            for name, outcome in shown.items()
            if outcome.status != "withheld" and name not in right and name not in self.mended_earlier
        }

    @cached_property
    def drafts(self) -> list[Judged]:
        """Since the person last steered."""
        return [self._judge(*each) for each in self.pool.split("steer")[-1].holding(Draft)]

    @cached_property
    def best(self) -> Judged | None:
        """Of equals the latest, which has had more to go on. With none since the last steer, one from before it."""
        for stretch in reversed(self.pool.split("steer")):
            if judged := [self._judge(*each) for each in reversed(stretch.holding(Draft)) if each[1].files]:
                return max(judged, key=lambda each: each.merit)
        return None

    def _is_retracted(self, key: str) -> bool:
        return not self.brief.retracted.isdisjoint((key, key.partition("::")[0]))

    def _judge(self, artifact: Artifact, draft: Draft) -> Judged:
        tested = self.tested(draft.files) if draft.files else None
        changes_code = self.codebase.sources(draft.files) != self.codebase.sources(self.codebase.start)
        changes_code |= self.brief.request.carry_on and bool(self.codebase.sources(draft.files))
        judged = Judged(artifact, draft, changes_code, tested)
        self._examples(judged)
        if tested:
            self._theirs(judged, tested.theirs)
            self._ours(judged, tested)
        else:
            judged.persons += [_check("person", key, None) for key in self.targets]
        first = set(judged.mended)
        judged.is_aimed = not first.isdisjoint(self.reproduced) or any(self._under(key, self.targets) for key in first)
        if tested and first and not judged.is_aimed:
            # Nothing tells the tests that it mended from others that run the change and still fail.
            for key in [key for key in judged.unrelated if self._runs_change(key, draft)]:
                judged.unrelated.remove(key)
                _add(judged, key, tested.theirs.problems.get(key, _GONE))
        judged.persons.sort(key=lambda check: (check.passed is True, check.passed is None, check.name not in first))
        return judged

    def _examples(self, judged: Judged) -> None:
        calls = dict(judged.tested.calls) if judged.tested else {}
        for example in self.brief.examples:
            outcome = calls.get(example.call)
            if outcome and example.accepts(outcome):
                outcome = _PASSED
                judged.mended += [example.name] * (example.name in self.reproduced)
            elif outcome and outcome.status != "withheld":
                judged.tracebacks[example.name] = outcome.traceback
                outcome = Outcome(status="raised", problem=f"it {happened(outcome)}")
            judged.persons.append(_check("person", example.name, outcome))

    def _theirs(self, judged: Judged, run: SuiteRun) -> None:
        passed_before, wanted = set(self.before.passed), {*self.targets, *self.mended_earlier}
        for key, was, now in (*self._compared(run), *self._never_run(judged.draft)):
            if self._is_retracted(key):
                continue
            if now.status == "returned":
                judged.mended += [key] * bool(was and self._is_mended(key, was, judged.draft))
            elif now is _UNREACHED:
                pass
            elif key in passed_before or (was and was.status == "raised" and was_skipped(now)):
                judged.broken += [key] * (key in passed_before)
                now = now.model_copy(update={"status": "raised"})  # Nothing is gained by not being run.
            elif was_skipped(now):
                judged.skipped += [key] * (key != WHOLE)
                continue
            elif now.status != "withheld" and key not in wanted and self._is_as_before(key, now, judged.draft):
                judged.unrelated.append(key)
                continue
            _add(judged, key, now)

    def _never_run(self, draft: Draft) -> Iterator[tuple[str, None, Outcome]]:
        """Tests that the first run had no time for or did not find, and those in another language that is changed."""
        yield from (
            (path, None, _UNREACHED) for path in sorted({key.partition("::")[0] for key in self.before.unreached})
        )
        found = {key.partition("::")[0] for key in (*self.before.passed, *self.before.problems, *self.before.unreached)}
        yield from ((path, None, _PASSED_OVER) for path in self.codebase.passed_over if path not in found)
        if any(map(_is_other_code, draft.files)):
            tests = (path for path in self.codebase.files if _is_other_code(path) and self.codebase.is_for_tests(path))
            yield from ((path, None, _NOT_PYTHON) for path in tests)

    def _compared(self, run: SuiteRun) -> Iterator[tuple[str, Outcome | None, Outcome]]:
        """Each test, with how it ended before, if it was there, and now."""
        before = dict.fromkeys(self.before.passed, _PASSED) | self.before.problems
        after = dict.fromkeys(run.unreached, _UNREACHED) | dict.fromkeys(run.passed, _PASSED) | run.problems
        uncollected = [[key for key in each.problems if "::" not in key] for each in (self.before, run)]
        new = [key for key in after if key not in before and "::" in key]
        renamed = _run_as_often(before, after)  # A parameter's id may hold a time or a random number.
        for key, was in before.items():
            if key in after:
                yield key, was, after[key]
            elif (holder := self._under(key, uncollected[1])) and ("::" in key or not was_skipped(after[holder])):
                yield key, was, after[holder]
            elif "::" in key and key.partition("[")[0] not in renamed:
                yield key, was, _GONE
            elif "::" not in key and not any(self._under(each, [key]) for each in new):
                yield key, was, self._imported(key)
        for key in uncollected[1]:  # A file of bare asserts has no key for as long as it passes.
            if key not in before and not any(self._under(each, [key]) for each in before):
                yield key, None, after[key]
        for key in new:
            holder = self._under(key, uncollected[0])
            is_evidence = holder and not was_skipped(before[holder]) and not was_skipped(after[key])
            yield key, before[holder] if holder and is_evidence else None, after[key]

    def _imported(self, path: str) -> Outcome:
        """A file of bare asserts has passed once it can be imported."""
        if path in self.codebase.passed_over:
            return _PASSED_OVER
        return _GONE if "def test" in self.codebase.files.get(path, "def test") else _PASSED

    @staticmethod
    def _under(key: str, holders: Sequence[str]) -> str | None:
        return next((each for each in holders if each == WHOLE or key.startswith((f"{each}::", f"{each}/"))), None)

    def _is_mended(self, key: str, was: Outcome, draft: Draft) -> bool:
        """A test that passes now may also have failed by chance."""
        failed_before = was.status != "returned" and not was_skipped(was) and key not in self.mended_earlier
        return failed_before and (key in self.targets or self._runs_change(key, draft))

    def _is_as_before(self, key: str, now: Outcome, draft: Draft) -> bool:
        """Whether a test failed before too, and in no other way that the change can account for."""
        if not (was := self.before.problems.get(key)):
            return False
        return not self._runs_change(key, draft) or _VARIES.sub("", was.problem) == _VARIES.sub("", now.problem)

    def _runs_change(self, key: str, draft: Draft) -> bool:
        """As far as is known. A test that calls no source file's function may still read its constants."""
        paths = {place.rpartition(":")[0] for place in self.before.reached.get(key, ())}
        return all(map(self.codebase.is_for_tests, paths)) or not paths.isdisjoint(draft.files)

    def _ours(self, judged: Judged, tested: Tested) -> None:
        """A test of the team's counts for a change only if it does not pass without it, unless tests are the work."""
        is_the_work = not judged.changes_code and _ASKS_FOR_TESTS.search(self.brief.text)
        passed_before = set(tested.ours_before.passed)
        for key, now in (dict.fromkeys(tested.ours.passed, _PASSED) | tested.ours.problems).items():
            if now.status == "returned" and key in passed_before and not is_the_work:
                continue
            if not self._is_retracted(key):
                judged.teams.append(_check("team", key, now))
                judged.tracebacks[key] = now.traceback


def _run_as_often(before: Mapping[str, Outcome], after: Mapping[str, Outcome]) -> set[str]:
    """The test functions that have lost none of their cases."""
    was, now = (Counter(key.partition("[")[0] for key in run if not was_skipped(run[key])) for run in (before, after))
    return {function for key in after if now[function := key.partition("[")[0]] >= was[function]}


def _is_other_code(path: str) -> bool:
    return is_code(path) and not path.endswith(".py")


def _add(judged: Judged, key: str, outcome: Outcome) -> None:
    judged.persons.append(_check("person", key, outcome))
    judged.tracebacks[key] = outcome.traceback


def _check(source: str, name: str, outcome: Outcome | None) -> CheckResult:
    passed = None if outcome is None or outcome.status == "withheld" else outcome.status == "returned"
    detail = NOT_RUN if outcome is None else outcome.problem[:MAX_DETAIL_CHARS]
    return CheckResult.model_validate({"source": source, "name": name, "passed": passed, "detail": detail})
