"""Tells what the person's code did when it was run."""

from tercet_roles.debugging.tracebacks import error_of
from tercet_roles.handoffs.case import Case
from tercet_roles.runs.attempts import happened
from tercet_roles.wording import one_line
from tercet_tools.excerpts import excerpt
from tercet_tools.sandbox.outcomes import Outcome

MAX_OUTPUT_CHARS = 400
MAX_QUOTED_CHARS = 160


def report(case: Case) -> str:
    """For a prompt."""
    lines = []
    for trial in case.trials:
        outcome, error = trial.outcome, error_of(trial.outcome)
        subject = trial.call.expression or trial.call.script
        if trial.call.stdin:
            subject += f", given the input {excerpt(trial.call.stdin, MAX_QUOTED_CHARS)!r},"
        if printed := excerpt(outcome.printed.strip(), MAX_OUTPUT_CHARS):
            lines.append(f"{subject} printed:\n{printed}")
        if trial.is_fault:
            places = (f"{each.file}, line {each.line}: {each.source}" for each in dict.fromkeys(error.frames[-3:]))
            lines.append("\n".join([f"{subject} failed:", *places, outcome.problem]))
        elif outcome.status != "returned":
            lines.append(f"The problem could not be reproduced: {subject} {obstacle(outcome)}. That is not the bug.")
        elif trial.call.expression:
            lines.append(f"{subject} {happened(outcome)}")
        else:
            lines.append(f"{subject} ended with no error{'' if printed else ', and printed nothing'}.")
    return "\n".join([*lines, *([f"The person runs Python {case.version}."] if case.version else [])])


def obstacle(outcome: Outcome) -> str:
    if outcome.status == "raised":
        return f"stops earlier here, with {quoted(outcome.problem)}: it is an excerpt, or needs another version"
    problem = outcome.problem.rstrip(".")
    return (
        problem if problem.startswith(("needs", "was", "is ", "ran", "used", "printed")) else f"was not run: {problem}"
    )


def quoted(text: str) -> str:
    return f"`{one_line(text.replace('`', chr(39)), MAX_QUOTED_CHARS)}`"
