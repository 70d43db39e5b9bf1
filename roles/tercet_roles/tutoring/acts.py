"""The tutor's acts. A model's reply stays in the journal, which no member can open. Only a hint is published."""

import asyncio

from tercet_roles.acts.running import run
from tercet_roles.acts.talking import RETRY_TEMPERATURE, finished
from tercet_roles.artifacts import Pool
from tercet_roles.brief import Brief, brief_of
from tercet_roles.debugging.reading import MAX_MESSAGE_CHARS, calls_of
from tercet_roles.handoffs.case import Case, Trial
from tercet_roles.prompts import Section, task
from tercet_roles.runs.running import run_draft
from tercet_roles.turn import Turn
from tercet_roles.tutoring.attempts import latest_attempt
from tercet_roles.tutoring.hints import sift
from tercet_roles.tutoring.results import ONLY_PART, START_SMALL, TRACE_IT, TRIAL, WITHHELD, code_of, report

SMALL_HINT_TOKENS = 80


async def try_out(turn: Turn) -> None:
    """Runs the learner's latest code: as a program, with the calls that they show, and against their checks."""
    brief = brief_of(turn.job.request, Pool(each for each in turn.pool if not isinstance(each.body, Case)))
    case, is_part = await asyncio.to_thread(latest_attempt, brief, turn.pool)
    if is_part:
        await turn.notice(ONLY_PART)
    if case.files:
        await turn.announce()
        tried = await turn.job.journal.step("trials", Case, lambda: _tried(turn, brief, case))
        await turn.publish(turn.artifact("case", body=tried))
    if turn.brief.has_checks and (files := code_of(turn.brief)):
        checking = turn.apart("checks")
        if case.files:  # Without its trials, which would be run again.
            checking.pool.add(checking.artifact("case", body=case))
        await turn.publish(*await run(checking, files))
    await turn.publish(turn.artifact(TRIAL, await asyncio.to_thread(report, turn.brief, turn.pool)))


async def hint(turn: Turn) -> None:
    """A reply that holds a solution costs one retry. After that, what came before the solution has to do."""
    await turn.announce()
    brief, roomy, trial = turn.brief, await turn.roomy(), turn.pool.last(TRIAL)
    request, ran = brief.request, trial.text if trial else ""
    theirs = "\n".join([*brief.files.values(), *brief.asked_earlier, request.quoted, brief.text, ran])
    sections = [*turn.background(TRIAL), Section("When their code was run", ran)]
    text, is_cut = "", False
    for again, attempt in enumerate((turn, turn.at("again"))):
        reply = await attempt.ask(
            sections,
            task("tutoring/hint", roomy=roomy, has_code=bool(code_of(brief)), again=again),
            max_tokens=None if roomy else SMALL_HINT_TOKENS,
            temperature=RETRY_TEMPERATURE if again else 0.0,
            prefill="" if roomy else "Hint: Look at" if code_of(brief) else "Hint: Think about",
        )
        kept, is_cut = await asyncio.to_thread(sift, finished(reply), theirs)
        text = kept or text
        if kept and not is_cut:
            break
    if is_cut:
        await turn.notice(WITHHELD)
    stock = TRACE_IT if code_of(brief) else START_SMALL
    await turn.publish(turn.artifact(turn.role.produces, text or stock, reply=reply))


async def _tried(turn: Turn, brief: Brief, case: Case) -> Case:
    own, trials = brief.about(case), list[Trial]()
    checked = {example.expression for example in own.examples}
    said = f"{own.request.quoted}\n{own.text}"[:MAX_MESSAGE_CHARS]
    for call in await asyncio.to_thread(calls_of, case, said):
        if not call.expression or call.expression not in checked:
            ran = await run_draft(turn.job.tools.sandbox, own, case.files, [call], with_tests=False)
            outcome = ran.calls[0][1]
            if not any(outcome.traceback == each.outcome.traceback != "" for each in trials):  # It never got that far.
                trials.append(Trial(call=call, outcome=outcome))
    return case.model_copy(update={"trials": tuple(trials)})
