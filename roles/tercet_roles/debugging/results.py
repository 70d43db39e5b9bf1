"""What a result says of a case. All but the cause comes from the runs."""

import re
import sys
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from tercet_roles.artifacts import Pool
from tercet_roles.debugging.dodges import findings
from tercet_roles.debugging.judging import check_name, with_wants
from tercet_roles.debugging.telling import MAX_QUOTED_CHARS, obstacle, quoted
from tercet_roles.debugging.tracebacks import error_of
from tercet_roles.handoffs.case import Case, Trial
from tercet_roles.runs.attempts import Attempt
from tercet_roles.wording import without_claims
from tercet_tools.sandbox.outcomes import Outcome

MAX_CHANGED_LINES = 16
MAX_CHANGE_CHARS = 600
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"  # The sandbox's is the same.


def lead(case: Case, best: Attempt, pool: Pool, *, is_fix: bool) -> str:
    """The cause, the line and the change. A small coder gives no cause, so the planner's diagnosis stands in."""
    remarks = re.sub(r"(?m)^\W{0,20}(?:File: )?[\w./-]+\.\w++\W{0,20}$", "", best.remarks).strip()
    cause = without_claims(remarks or (plan.text if (plan := pool.last("plan")) else ""))
    seen = [_seen(trial) for trial in case.faults] or list(_differences(case, best))
    return "\n".join(filter(None, [cause, *seen, _change(case, best.draft.files)] if is_fix else seen))


def headline(case: Case, best: Attempt, by_checks: str) -> str:
    """`by_checks` is what would be said of any draft."""
    if best.flaw:
        is_listed = any(check.detail == best.flaw for check in best.teams)
        return "No fix was found." if is_listed else f"No fix was found. The best draft: {best.flaw.rstrip('.')}."
    if not (now := best.outcomes.get(case.trials[0].call)):
        return by_checks  # The job ended before the draft was run.
    names = {check_name(fault) for fault in case.faults}
    checks = [check for check in best.teams if check.name in names]
    others = by_checks if best.persons or len(best.teams) > len(checks) else ""
    if checks and all(check.passed for check in checks):
        what = "The hang" if case.faults[0].outcome.status == "limit" else "The error"
        seen = "Another error than yours was found" if _misses_their_error(case) else f"{what} was reproduced"
        gone = f"{seen}, and is now gone."
        return f"{others} {gone}" if best.persons else gone
    if checks:
        why = next(check.detail for check in checks if not check.passed).removeprefix("it ")
        return others or f"Not tested: the error was reproduced, but the corrected code {why}."
    if not others and (program := case.trials[0].outcome).status != "returned":
        return f"Not tested: the problem could not be reproduced, as the code {obstacle(program)}."
    if not others and with_wants(now).status != "returned":
        return f"Not tested: the corrected code {obstacle(with_wants(now))}."
    return others or "Not tested: it runs, but no check says what the right result is."


def caveats(case: Case, best: Attempt | None) -> Iterator[str]:
    if not case.trials:
        return
    program, shown = case.trials[0].outcome, case.shown.kind if case.shown else ""
    if not case.faults and program.status != "returned" and (best is None or best.flaw or best.teams or best.persons):
        yield f"The problem could not be reproduced, as the code {obstacle(program)}."
    elif shown and (case.faults or program.status == "returned"):
        if _misses_their_error(case):
            other = "another error" if case.faults else "no error. Send the call or the input that causes it"
            yield f"Your `{shown}` was not reproduced: as supplied, the code gave {other}."
    elif best is None and program.status == "returned":
        yield "Your code was run, and gave no error."
    if typed := case.trials[0].call.stdin:
        yield f"It was run with the input from your message: {quoted(repr(typed.rstrip()))}."
    if case.version not in ("", PYTHON) and case.trials[0].call.script.endswith(".py"):
        yield f"The sandbox has Python {PYTHON}, and you have {case.version}."
    for fault in case.faults if best and not best.flaw else ():
        if best and (now := best.outcomes.get(fault.call)):
            yield from (finding.text for finding in findings(case, fault, best.draft.files, with_wants(now)))
            yield _afterwards(fault, with_wants(now))


def _misses_their_error(case: Case) -> bool:
    shown = case.shown.kind if case.shown else ""
    return bool(shown) and all(
        fault.outcome.status == "raised" and shown not in (error_of(fault.outcome).kind, *fault.outcome.error_types)
        for fault in case.faults
    )


def _afterwards(fault: Trial, now: Outcome) -> str:
    subject = f"`{fault.call.expression}`" if fault.call.expression else "It"
    if now.status == "withheld":
        return f"{subject} could not be run to its end, as it {now.problem}."
    return f"{subject} now {_result(now)}. No check says whether that is right."


def _seen(fault: Trial) -> str:
    error, call = error_of(fault.outcome), f"With `{fault.call.expression}`, " if fault.call.expression else ""
    frame = error.frames[-1] if error.frames else None
    if fault.outcome.status == "limit":
        stopped = f", and was stopped at line {frame.line}" if frame else ""
        return f"{call}`{fault.call.script}` {error.problem}{stopped}."
    place = f"line {frame.line} of `{frame.file}`" if frame else f"`{fault.call.script}`"
    problem = re.sub(r" \(\S+, line \d+\)$", "", error.problem)
    return f"{call}{place if call else place[:1].upper() + place[1:]} raised {quoted(problem)}."


def _differences(case: Case, best: Attempt) -> Iterator[str]:
    """For a wrong result: what the code gave before, and gives now."""
    for trial in case.trials:
        now, subject = best.outcomes.get(trial.call), f"`{trial.call.expression or trial.call.script}`"
        if not now or not trial.outcome.status == now.status == "returned":
            continue
        if (now.printed, now.value) == (trial.outcome.printed, trial.outcome.value):
            yield from [f"{subject} {_result(now)}, as it did before."] if now.printed or now.value else []
            continue
        old, new = (each.printed.splitlines() for each in (trial.outcome, now))
        same = next((index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), 0)
        same = same if len(now.printed) > MAX_QUOTED_CHARS else 0  # A long output is quoted from where it differs.
        before, after = (
            each.model_copy(update={"printed": "… " * bool(same) + "\n".join(lines[same:])})
            for each, lines in ((trial.outcome, old), (now, new))
        )
        yield f"As supplied, {subject} {_result(before)}. Now it {_result(after)}."


def _change(case: Case, files: Mapping[str, str]) -> str:
    """The changed lines alone, under the numbers that they have in the person's file."""
    rows: list[str] = []
    for name, text in files.items():
        old, new = case.files.get(name, "").splitlines(), text.splitlines()
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if tag != "equal":
                place = f"line {start + 1}" if tag != "insert" else f"after line {start}" if start else "at the top"
                rows.append(f"@@ {f'{name}, ' if len({*case.files, *files}) > 1 else ''}{place} @@")
                rows += [*(f"-{line}" for line in old[start:end]), *(f"+{line}" for line in new[new_start:new_end])]
    shown = "\n".join(rows)
    fits = 0 < len(rows) <= MAX_CHANGED_LINES and len(shown) <= MAX_CHANGE_CHARS and "```" not in shown
    return f"```diff\n{shown}\n```" if fits else ""


def _result(outcome: Outcome) -> str:
    if outcome.status == "raised":
        return f"ends with {quoted(outcome.problem)}"
    if outcome.value and not (outcome.value == "None" and outcome.printed.strip()):
        return f"gives {quoted(outcome.value)}"
    lines = [line for line in outcome.printed.splitlines() if line.strip()]
    return f"prints {quoted(' ⏎ '.join(lines))}" if lines else "prints nothing"
