"""What a result says of a draft that was run as a program: how far it got, and what it made."""

import re
from typing import NamedTuple

from tercet_roles.brief import Brief
from tercet_roles.runs.attempts import Attempt
from tercet_roles.runs.programs import PROGRAM, RUNS, is_picture
from tercet_roles.tables import is_about_a_table, tables_named, tables_of
from tercet_roles.wording import named
from tercet_tools.sandbox.outcomes import Outcome

MAX_INLINE_CHARS = 700
MAX_NAMED = 4
PRINTED_FILE = "printed.txt"

_LINE = re.compile(r'File "([^"]+)", line (\d+)')


class AboutProgram(NamedTuple):
    headline: str  # Empty where checks say more.
    caveats: list[str]
    printed: str
    made: dict[str, bytes]


def about_program(best: Attempt, brief: Brief) -> AboutProgram:
    """`best` holds only runs of the delivered bytes, so nothing that another draft made can come back."""
    headline, caveats, text = "", list[str](), ""
    if (outcome := best.outcomes.get(PROGRAM)) is None:
        return AboutProgram(headline, caveats, text, {})
    has_ended, checks = outcome.status == "returned", (*best.persons, *best.teams)
    made = dict(outcome.made) if has_ended or outcome.how_far else {}
    read = tables_named(brief, best.draft.files)
    tables = {name: found for name, found in tables_of(brief).items() if name in read}
    if [check.name for check in checks] == [RUNS] and not best.flaw:
        passed, on = checks[0].passed, f" on {named(tables, MAX_NAMED)}" if tables else ""
        what = f", and made {named(made, MAX_NAMED)}" if made else ""
        headline = f"Ran{on} to its end{what}." if passed else "Fails when it is run."
        shows = "the picture shows what you meant" if any(map(is_picture, made)) else "the result is right"
        caveats += [f"Not checked: whether {shows}."] if passed else []
        caveats += ["It does not read your table."] if passed and is_about_a_table(brief) and not read else []
    elif outcome.status == "withheld" and not best.flaw:
        headline = "" if checks else f"Not tested: it {outcome.problem.removesuffix('.')}."
        caveats += _how_far(outcome)
    # A debugging result says by itself what the code now prints.
    if has_ended and tables and not brief.case and (printed := outcome.printed.strip("\n")):
        if len(printed) <= MAX_INLINE_CHARS and "```" not in printed:
            text = f"It printed:\n```\n{printed}\n```"
        elif PRINTED_FILE not in brief.workspace(best.draft.files):
            made.setdefault(PRINTED_FILE, outcome.printed.encode())
    caveats += [f"Not sent back: {line}." for line in outcome.left_out[:MAX_NAMED]]
    caveats += [doubt for found in tables.values() for table in found for doubt in table.doubts]
    return AboutProgram(headline, caveats, text, made)


def _how_far(outcome: Outcome) -> list[str]:
    if outcome.how_far:
        return [f"Run as a program, it {outcome.how_far}."]
    places = _LINE.findall(outcome.traceback)[-1:]
    return [f"Run as a program, it got to line {line} of {name}, where it {outcome.problem}." for name, line in places]
