"""Judges a draft by the runs that showed the person's error."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from tercet_roles.brief import Brief
from tercet_roles.debugging.changes import change_of
from tercet_roles.debugging.dodges import SYNTAX, findings, stops_short
from tercet_roles.debugging.tracebacks import error_of
from tercet_roles.drafts.inspection import fingerprint
from tercet_roles.handoffs.case import Case, Trial
from tercet_roles.result import CheckResult
from tercet_roles.runs.attempts import Attempt, happened
from tercet_tools.sandbox.outcomes import Outcome

# How far a draft got, for ranking those that fail.
DODGED, STUCK, FURTHER, MENDED = range(4)

MORE_INPUT = "needs more input than your message shows"

_SAYS_NOTHING = re.compile(r"\bnothing\b|\bno output\b", re.IGNORECASE)


class _Judgement(NamedTuple):
    passed: bool | None
    headway: int
    why: str = ""


def judged(attempt: Attempt, brief: Brief) -> Attempt:
    """A draft that leaves the error, or dodges it, has a flaw. So it cannot pass, and the search repairs it."""
    case, files = brief.case, attempt.draft.files
    if case is None or not case.trials or case.trials[0].call not in attempt.outcomes:
        return attempt
    first = case.trials[0]
    program = with_wants(attempt.outcomes[first.call])
    faults = [fault for fault in case.faults if check_name(fault) not in brief.retracted]
    judgements = [_judge(case, fault, files, attempt.outcomes.get(fault.call)) for fault in faults]
    checks = [
        CheckResult(source="team", name=check_name(fault), passed=judgement.passed, detail=judgement.why)
        for fault, judgement in zip(faults, judgements, strict=True)
    ]
    flaws = [judgement.why for judgement in judgements if judgement.passed is False]
    flaw, load = attempt.draft.flaw, attempt.load
    if not first.is_fault and first.outcome.status in ("raised", "limit") and _same(first.outcome, program):
        # It is an excerpt, is for another version or is meant to go on, which is no fault of the draft's.
        flaw, load = None, Outcome(status="withheld", problem="stops as it did before")
    elif not first.is_fault:
        flaws += _regressions(case, attempt, program)
    if program.status == "withheld" and not any(check.passed for check in checks):
        load = program
    elif program.status in ("raised", "limit") and load and load.status != "withheld":
        load = Outcome(status="returned")  # The flaw says it better.
    outcomes = [attempt.outcomes.get(trial.call) for trial in case.trials]
    return replace(
        attempt,
        draft=attempt.draft.model_copy(update={"flaw": flaw or next(iter(flaws), None)}),
        load=load,
        teams=[*checks, *attempt.teams],
        traceback=next((each.traceback for each in outcomes if each and flaws and each.traceback), attempt.traceback),
        headway=min((judgement.headway for judgement in judgements), default=0),
    )


def check_name(fault: Trial) -> str:
    error = error_of(fault.outcome)
    what = error.kind if fault.outcome.error_types else "hang" if fault.outcome.status == "limit" else "crash"
    where = f" on line {error.frames[-1].line}" if error.frames and fault.outcome.status == "raised" else ""
    return f"{fault.call.expression or fault.call.script} runs without the {what}{where}"


def with_wants(outcome: Outcome) -> Outcome:
    """A pasted session ends at the crash, so it holds no input for what comes after."""
    if outcome.status == "raised" and "EOFError" in outcome.error_types:
        return outcome.model_copy(update={"status": "withheld", "problem": MORE_INPUT})
    return outcome


def _judge(case: Case, fault: Trial, files: Mapping[str, str], ran: Outcome | None) -> _Judgement:
    if ran is None:
        return _Judgement(None, STUCK, "it was not run")
    now = with_wants(ran)
    declines = fault.call.stdin is not None and "SystemExit" in now.error_types  # As a program may, on bad input.
    if now.status in ("raised", "limit") and _same(fault.outcome, now) and not _is_past(case, fault, files, now):
        return _Judgement(False, STUCK, f"The error is still there: {_where(now)}")
    if refusal := next((each.text for each in findings(case, fault, files, now) if each.refuses), None):
        return _Judgement(False, DODGED, refusal)
    if now.status in ("raised", "limit") and not declines:
        if _is_past(case, fault, files, now):
            return _Judgement(False, FURTHER, f"It gets past that error and meets another: {_where(now)}")
        return _Judgement(False, STUCK, f"It now fails in another way: {_where(now)}")
    is_short = now.status == "withheld" and (now.problem != MORE_INPUT or stops_short(case, fault, files, now))
    if is_short and not _is_past(case, fault, files, now):
        return _Judgement(None, FURTHER, now.problem)
    return _Judgement(True, MENDED)


def _is_past(case: Case, fault: Trial, files: Mapping[str, str], now: Outcome) -> bool:
    """Whether a run that did not reach its end stopped later in the program than the error did."""
    before, after = error_of(fault.outcome), error_of(now)
    if before.kind in SYNTAX and after.kind not in SYNTAX:
        return bool(after.frames)
    if before.kind != after.kind and (last := before.frames[-1:]) and last[0].file in case.files:
        name, line = last[0].file, last[0].line
        place = change_of(case.files[name], files.get(name, case.files[name])).place(line)
        if _count(now, name, place) > _count(fault.outcome, name, line) > 0 and fault.outcome.status == "raised":
            return True  # A later round of the same loop.
    for old, new in zip(before.frames, after.frames, strict=False):
        if old.file != new.file or old.file not in case.files:
            return False
        change = change_of(case.files[old.file], files.get(old.file, case.files[old.file]))
        if new.line != change.place(old.line):
            return new.line > change.place(old.line) and fault.outcome.status == "raised"
    return False


def _count(outcome: Outcome, file: str, line: int) -> int:
    return next((count for name, number, count in outcome.lines if (name, number) == (file, line)), 0)


def _regressions(case: Case, attempt: Attempt, program: Outcome) -> Iterator[str]:
    """With no error to remove, a draft must at least run, and change what was complained of."""
    files, before = attempt.draft.files, case.trials[0].outcome
    if program.status in ("raised", "limit"):
        yield f"It fails when it is run: {_where(program)}"
    elif fingerprint({**case.files, **files}) == fingerprint(case.files):
        yield "It changes nothing."
    elif not case.faults and before.status == program.status == "returned" and before.printed == program.printed:
        lines = [line.strip() for line in before.printed.splitlines() if line.strip()]
        quoted = [line for line in lines[:100] if re.search(rf"(?<!\w){re.escape(line[:200])}(?!\w)", case.words)]
        if len(case.trials) == 1 and (quoted or (not lines and _SAYS_NOTHING.search(case.words))):
            yield f"It still prints {f'`{quoted[-1][:200]}`' if quoted else 'nothing'}, exactly as before."


def _same(before: Outcome, now: Outcome) -> bool:
    return before.status == now.status and (before.status == "limit" or error_of(before).kind == error_of(now).kind)


def _where(outcome: Outcome) -> str:
    frames = error_of(outcome).frames
    return f"{f'line {frames[-1].line}' if frames and outcome.status == 'raised' else 'it'} {happened(outcome)}"
