"""A tutor's result: what the learner's code did, in code's words, then the hint. It never has a file."""

from tercet_roles.artifacts import Draft, Pool, Run
from tercet_roles.brief import Brief
from tercet_roles.debugging.telling import MAX_QUOTED_CHARS, quoted
from tercet_roles.debugging.tracebacks import error_of
from tercet_roles.handoffs.case import Trial
from tercet_roles.result import CheckResult, Result
from tercet_roles.runs.attempts import examine, happened, set_aside
from tercet_roles.wording import counted, one_line

TRIAL = "trial"
NO_CODE = "Nothing was run, as no program of yours was found."
ONLY_PART = "The lines in your last message were not run by themselves. Send the whole program to have them run."
WITHHELD = "Some of the tutor's reply was left out, as it might have given the solution away."
TRACE_IT = "Follow your code by hand with one small input, line by line. Where does it first do what you did not mean?"
START_SMALL = (
    "Work the smallest case out by hand, and write down each step that you took. Which step could you code first?"
)
MAX_LISTED_CHECKS = 3


def as_lesson(brief: Brief, pool: Pool) -> Result | None:
    """None unless a learner's code was tried out."""
    if not (trial := pool.last(TRIAL)) or trial.role:
        return None
    hint = pool.split(TRIAL)[-1].last("answer")  # An older one is about an older attempt.
    text = "\n\n".join(filter(None, (trial.text, hint.text if hint else "")))
    caveats, checks = () if trial.text else (NO_CODE,), tuple(checks_of(brief, pool))
    return Result(
        verdict="answered", text=text, caveats=caveats, checks=checks, case=brief.case, examples=brief.examples
    )


def code_of(brief: Brief) -> dict[str, str]:
    return brief.case.files if brief.case else brief.supplied


def checks_of(brief: Brief, pool: Pool) -> list[CheckResult]:
    runs = [run for _, run in pool.holding(Run)]
    return [*examine("", "", Draft(files=code_of(brief)), brief, runs).persons, *set_aside(brief)]


def report(brief: Brief, pool: Pool) -> str:
    """Nothing if there is no code."""
    trials, checks = brief.case.trials if brief.case else (), checks_of(brief, pool) if code_of(brief) else []
    # A file that only defines a function has nothing to show for itself, if a call of that function has.
    shown = [each for each in trials if each.outcome.printed or each.outcome.value or each.outcome.problem]
    ran = any(check.passed is not None for check in checks)
    lines = [_seen(trial) for trial in shown or (() if ran else trials)]
    if checks:
        open_ = [check for check in checks if not check.passed]
        lines.append(f"Your code passes {len(checks) - len(open_)} of {counted(len(checks), 'check')}." if ran else "")
        for check in open_[:MAX_LISTED_CHECKS]:
            if check.passed is None:
                lines.append(f"- {quoted(check.name)} was not run: {one_line(check.detail, MAX_QUOTED_CHARS)}")
            else:
                lines.append(f"- {quoted(check.name)} fails: {quoted(check.detail.removeprefix('it '))}")
    return "\n".join(filter(None, lines))


def _seen(trial: Trial) -> str:
    outcome, subject = trial.outcome, quoted(trial.call.expression or trial.call.script)
    printed = quoted(" ⏎ ".join(outcome.printed.strip().splitlines())) if outcome.printed.strip() else ""
    first = f"printed {printed}, then " if printed else ""
    if outcome.status == "withheld":
        return f"{subject} could not be run to its end: {one_line(outcome.problem, MAX_QUOTED_CHARS).rstrip('.')}."
    if outcome.status == "limit":
        return f"{subject} {first}was stopped: it {outcome.problem}."
    if outcome.status == "raised":
        place = "".join(f" at line {frame.line}" for frame in error_of(outcome).frames[-1:])
        return f"{subject} {first}raised {quoted(outcome.problem)}{place}."
    if trial.call.expression:
        verb, _, value = happened(outcome).partition(" ")
        return f"{subject} {verb} {quoted(value)}."
    return f"{subject} ran with no error, and printed {printed or 'nothing'}."
