"""Runs the person's code as it was supplied, before a model is asked."""

import ast
import asyncio
import builtins
import re
from difflib import get_close_matches

from tercet_roles.acts.running import run
from tercet_roles.artifacts import Pool
from tercet_roles.brief import brief_of
from tercet_roles.debugging.dodges import MISSPELT, SYNTAX
from tercet_roles.debugging.judging import with_wants
from tercet_roles.debugging.reading import read_case
from tercet_roles.debugging.telling import report
from tercet_roles.debugging.tracebacks import error_of
from tercet_roles.handoffs.case import Case, Trial
from tercet_roles.runs.attempts import crashed
from tercet_roles.runs.running import run_draft
from tercet_roles.turn import Turn
from tercet_tools.languages.standard_names import STANDARD_NAMES
from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.syntax import bound_names, parse_module

_EXCERPT = {"NameError", "ReferenceError", "ImportError", *SYNTAX}
_HANGS = re.compile(r"\b(?:hang|freez|stuck|forever|infinite|endless|never|slow|memory|stop|finish|spam)", re.I)


async def reproduce(turn: Turn) -> None:
    """Opens a case if the request is one. A later message that brings other code or another error opens it anew."""
    brief = brief_of(turn.job.request, Pool(each for each in turn.pool if not isinstance(each.body, Case)))
    said = [artifact.text for artifact in turn.pool.of("request", "steer", "reply")]
    if not (found := await asyncio.to_thread(read_case, brief, said)):
        return
    case, calls = found
    known = turn.brief.case
    if known and (known.files, known.shown, [each.call for each in known.trials]) == (case.files, case.shown, calls):
        return

    async def effect() -> Case:
        trials: list[Trial] = []
        for call in calls:
            ran = await run_draft(turn.job.tools.sandbox, brief.about(case), case.files, [call], with_tests=False)
            outcome = with_wants(ran.calls[0][1])
            if not any(outcome.traceback == each.outcome.traceback != "" for each in trials):  # It never got that far.
                is_fault = await asyncio.to_thread(_is_fault, case, call, outcome)
                trials.append(Trial(call=call, outcome=outcome, is_fault=is_fault))
        tried = case.model_copy(update={"trials": tuple(trials)})
        return tried.model_copy(update={"report": report(tried)})

    if calls:
        await turn.at("case").announce("running your code")
    opened = await turn.job.journal.step("reproduce", Case, effect)
    await turn.publish(turn.artifact("case", opened.report, body=opened))
    if case.pasted and brief.has_checks:
        await turn.publish(*await run(turn.at("case"), case.files))


def _is_fault(case: Case, call: Call, outcome: Outcome) -> bool:
    kind, shown = error_of(outcome).kind, case.shown.kind if case.shown else ""
    if outcome.status == "limit":
        may_be_meant = bool(shown) or "while True" in case.files[call.script]
        return not may_be_meant or bool(_HANGS.search(case.words)) or shown in ("KeyboardInterrupt", "MemoryError")
    if outcome.status == "raised" and _lacks_its_surroundings(case, outcome.problem):
        return False
    if outcome.status != "raised" or kind == shown:
        return outcome.status == "raised"
    if call.expression:
        return not shown and crashed(outcome)  # Another error may be how it refuses that input.
    # Their own run got further than this one, so this is an excerpt, or for another version of the language.
    return not (shown and shown not in SYNTAX and kind in _EXCERPT)


def _lacks_its_surroundings(case: Case, problem: str) -> bool:
    """In a pasted part of a program, `bot` is not defined. A typo or a missing import is a fault of its own."""
    code = "\n".join(case.files.values())
    if not case.pasted or (case.shown and case.shown.problem.partition(". Did")[0] in problem and case.shown.problem):
        return False
    if re.match(r"SyntaxError: '\w+' outside function", problem):
        return "def " not in code
    if not (undefined := re.match(r"NameError: name '(\w+)'", problem)):
        return False
    name, bound = undefined[1], bound_names(parse_module(code) or ast.Module([], []))
    known = [each.lower() for each in (*bound, *dir(builtins))]
    return name not in STANDARD_NAMES and not get_close_matches(name.lower(), known, 1, MISSPELT)
