"""The result for the best draft, in plain words. Each sentence states only what the record shows."""

import difflib
from collections.abc import Iterator, Mapping, Sequence

from tercet_roles.artifacts import Pool
from tercet_roles.debugging import results as debugging
from tercet_roles.debugging.judging import check_name
from tercet_roles.result import CheckResult, Result, Verdict
from tercet_roles.runs.attempts import Attempt, failed
from tercet_roles.runs.languages import language_caveats
from tercet_roles.runs.programs import RUNS
from tercet_roles.runs.results import about_program
from tercet_roles.search import agreement
from tercet_roles.search.evidence import Evidence
from tercet_roles.search.making import as_pasted
from tercet_roles.search.mutations import literal_call
from tercet_roles.wording import PREDATES_STEER, UNCHANGED, answer_caveats, counted, without_claims
from tercet_tools.languages.catalog import Language


def for_code(verdict: Verdict, best: Attempt, evidence: Evidence, pool: Pool) -> Result:
    """`best` is the draft to deliver, with those of the person's checks too that were set aside."""
    brief, case, files = evidence.brief, evidence.brief.case, best.draft.files
    is_latest, as_run = evidence.deliverable is evidence.best, evidence.deliverable or best
    before = {name: brief.files[name] for name in files if name in brief.files} or as_pasted(brief, files)
    diff = _diff(before, files) if before else ""
    answer = pool.split("steer")[-1].last("answer")  # To a question that was put while the team worked.
    remarks = "" if verdict == "failed" or case else without_claims(best.remarks)
    program = about_program(best, brief)
    headline = program.headline or _headline(verdict, best)
    was_run = any(each.status != "withheld" for each in (*best.outcomes.values(), best.load) if each)
    caveats = (
        *(debugging.caveats(case, as_run) if case else ()),
        *language_caveats(brief, files, was_run=was_run, has_passed=verdict in ("passed", "self_tested")),
        *_about_the_checks(verdict, best, evidence),
        *_about_the_draft(verdict, best, evidence, is_latest=is_latest, unchanged=bool(before) and not diff),
        *answer_caveats(answer.text if answer else ""),
        *program.caveats,
    )
    split = agreement.disagreement(best, evidence.passing, evidence.compared) if is_latest and best.passes else None
    return Result(
        verdict=verdict,
        lead=debugging.lead(case, as_run, pool, is_fix=verdict != "failed") if case and case.trials else "",
        headline=debugging.headline(case, as_run, headline) if case and case.trials else headline,
        caveats=caveats,
        text="\n".join(filter(None, (answer.text if answer else remarks, program.printed))),
        files=files,
        made=program.made,
        diff=diff,
        reused=best.draft.skill,
        checks=(*best.persons, *best.teams),
        agreed=evidence.agreed if is_latest else 0,
        disagreement=split,
    )


def _about_the_checks(verdict: Verdict, best: Attempt, evidence: Evidence) -> Iterator[str]:
    """The run that showed an error is no guess of the team's, and has no arguments to vary. Nor is a program's run."""
    faults = evidence.brief.case.faults if evidence.brief.case else []
    written = {check.name for check in (*best.persons, *best.teams)} - {RUNS, *map(check_name, faults)}
    if verdict in ("passed", "self_tested") and written and (gaps := _gaps(best, evidence.brief.language)):
        yield f"Not checked: {', '.join(gaps)}."
    if verdict == "self_tested" and written and not best.persons:
        yield "The team's checks can be wrong. Give an example, and it is checked too."
    elif verdict == "passed" and failed(best.teams):
        yield "The team's own checks can be wrong. If one is right, send it as an example."


def _about_the_draft(
    verdict: Verdict, best: Attempt, evidence: Evidence, *, is_latest: bool, unchanged: bool
) -> Iterator[str]:
    supplied, passed = evidence.supplied, [check for check in best.persons if check.passed]
    passed_before = supplied and all(check.passed for check in supplied.persons) and not evidence.brief.request.carry_on
    if unchanged:
        yield UNCHANGED
    elif passed_before and passed and verdict != "failed":
        yield f"The code passed {_yours(passed)} before this change too, so that does not test the change."
    if not is_latest:
        yield PREDATES_STEER
    elif (agreed := evidence.agreed) > 1:
        passing = len(evidence.passing)
        yield f"{agreed} of {passing} independent drafts that pass agree on the other inputs that were tried."
    for call, outcome in best.crashes.items():
        yield f"It crashes on `{call.expression}`: {_sentence(outcome.problem)}"


def _headline(verdict: Verdict, best: Attempt) -> str:
    persons, teams = best.persons, best.teams
    if best.flaw:
        return f"The best draft is not usable. {_sentence(best.flaw)}"
    if failures := failed(persons):
        return f"Fails {_yours(persons) if len(persons) == 1 else f'{len(failures)} of {_yours(persons)}'}."
    if verdict == "passed":
        return f"Passes {_yours(persons)}."
    if verdict == "self_tested":
        passed = sum(check.passed is True for check in teams)
        share = "" if passed == len(teams) else f"{passed} of "
        return f"Passes {share}{counted(len(teams), 'check')} that the team wrote itself."
    if verdict == "failed":
        return f"Fails {'the check' if len(teams) == 1 else f'all {len(teams)} checks'} that the team wrote itself."
    if 0 < (passed := sum(check.passed is True for check in persons)) < len(persons):
        return f"Passes {passed} of {_yours(persons)}. Not tested beyond that: {_why_untested(best)}"
    return f"Not tested: {_why_untested(best)}"


def _yours(checks: Sequence[CheckResult]) -> str:
    tests = sum(".py" in check.name.partition("(")[0] for check in checks)
    noun = "example" if not tests else "test" if tests == len(checks) else "check"
    return f"your {noun}" if len(checks) == 1 else f"your {len(checks)} {noun}s"


def _why_untested(best: Attempt) -> str:
    if best.load is None:
        return "it was not run."
    unrun = next((check.detail for check in (*best.persons, *best.teams) if check.passed is None), None)
    if reason := unrun or (best.load.problem if best.load.status == "withheld" else None):
        return _sentence(f"it {reason}" if reason.startswith(("needs", "was", "is ")) else reason)
    return "it loads, but no check covers the work."


def _gaps(best: Attempt, language: Language) -> list[str]:
    """Common edge cases that no passed check tried, for the kinds of argument that the checks use."""
    passed = [check.name for check in (*best.persons, *best.teams) if check.passed]
    if any("::" in name for name in passed):
        return []  # What a test file tries is not known.
    tried = (call.expression for call in best.outcomes if any(call.expression in name for name in passed))
    values = [value for each in tried if (call := literal_call(each, language)) for value in call.arguments]
    sized = [value for value in values if isinstance(value, str | list | tuple | dict | set)]
    numbers = [value for value in values if type(value) in (int, float)]
    gaps = {
        "empty input": sized and all(sized),
        "zero": numbers and all(numbers),
        "negative numbers": numbers and min(numbers) >= 0,
    }
    return [name for name, is_gap in gaps.items() if is_gap]


def _sentence(text: str) -> str:
    return text if text.endswith((".", "…")) else f"{text}."


def _diff(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    changes = (
        difflib.unified_diff(before.get(name, "").splitlines(), text.splitlines(), name, name, lineterm="", n=2)
        for name, text in after.items()
    )
    return "\n".join(line for change in changes for line in change)
