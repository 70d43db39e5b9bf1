"""Acts that use the sandbox and no model."""

import asyncio
from collections.abc import Mapping, Sequence

from tercet_roles.artifacts import Artifact, Probes, Question, Run, Standing
from tercet_roles.runs.attempts import Attempt
from tercet_roles.runs.programs import program_calls
from tercet_roles.runs.running import bind, run_draft
from tercet_roles.search.evidence import Evidence, weigh
from tercet_roles.search.making import as_draft
from tercet_roles.search.moves import next_move
from tercet_roles.search.mutations import mutate
from tercet_roles.turn import Turn
from tercet_tools.sandbox.outcomes import Call

NEITHER = "Leave them out"
MAX_CHOICES = 3
MAX_QUESTIONS = 3


async def prepare(turn: Turn) -> None:
    """Does what needs no model, before anything is spent."""
    brief = turn.brief
    asked = {question.text for question in turn.pool.of("question")}
    for key in dict.fromkeys(example.key for example in brief.contradicted):
        names = [example.name for example in brief.contradicted if example.key == key][:MAX_CHOICES]
        text = f"These examples of yours contradict each other: `{'` and `'.join(names)}`. Which is right?"
        if len(names) > 1 and text not in asked and len(asked) < MAX_QUESTIONS:
            await turn.publish(turn.artifact("question", text, body=Question(options=(NEITHER, *names))))
            return
    if brief.request.carry_on and brief.delivered and not turn.pool.of("draft"):
        draft = await asyncio.to_thread(as_draft, brief, brief.delivered)
        await turn.publish(turn.artifact("draft", body=draft))
        return
    if brief.supplied and brief.has_checks:
        await turn.publish(*await run(turn, brief.supplied))
    await turn.publish(turn.artifact("brief"))


async def judge(turn: Turn) -> None:
    """Completes the record of every draft that matters, then says what comes next."""
    await turn.announce()
    await _run_checks(turn)
    await _run_inputs(turn)
    evidence = await evidence_of(turn)
    if not evidence.attempts:
        return  # All drafts predate the last message, and the planner says what that calls for.
    best = evidence.best
    checks = (best.persons or best.teams) if best else []
    passed = sum(check.passed is True for check in checks)
    standing = Standing(drafts=len(evidence.attempts), passed=passed, checks=len(checks))
    await turn.publish(turn.artifact(next_move(evidence, turn.effort), best.report() if best else "", body=standing))


async def evidence_of(turn: Turn) -> Evidence:
    return await asyncio.to_thread(weigh, turn.brief, turn.pool)


async def run(turn: Turn, files: Mapping[str, str], inputs: Sequence[Call] = ()) -> list[Artifact]:
    """Runs whatever of the person's checks and `inputs` these exact files have not met yet."""
    brief = turn.brief
    digest, examples = await asyncio.to_thread(lambda: (brief.digest(files), bind(brief, files)))
    earlier = [run for _, run in turn.pool.holding(Run) if run.digest == digest]
    known = {call for run in earlier for call, _ in run.calls}
    wanted = [*(example.call for example in examples), *await asyncio.to_thread(program_calls, brief, files), *inputs]
    calls = [call for call in dict.fromkeys(wanted) if call not in known]
    trials = [trial.call for trial in brief.case.trials if trial.call not in known] if brief.case else []
    runs = [await _run_once(turn.at(f"trial.{index}"), files, [call]) for index, call in enumerate(trials)]
    if calls or not (earlier or runs):
        runs.append(await _run_once(turn, files, calls, with_tests=not earlier))
    return runs


async def _run_once(
    turn: Turn, files: Mapping[str, str], calls: Sequence[Call], *, with_tests: bool = False
) -> Artifact:
    async def effect() -> Run:
        return await run_draft(turn.job.tools.sandbox, turn.brief, files, calls, with_tests=with_tests)

    return turn.artifact("run", body=await turn.job.journal.step("run", Run, effect))


async def _run_checks(turn: Turn) -> None:
    evidence = await evidence_of(turn)
    await _run_each(turn.at("checks"), evidence.attempts)
    if evidence.steered_from:  # It may yet be delivered.
        written = [example.call for _, probes in turn.pool.holding(Probes) for example in probes.examples]
        await _run_each(turn.at("earlier"), [evidence.steered_from], written)


async def _run_inputs(turn: Turn) -> None:
    evidence = await evidence_of(turn)
    known = [*(example.call for example in evidence.brief.examples), *evidence.probed]
    more = mutate(known, evidence.brief.language) if len(evidence.passing) > 1 else []
    await _run_each(turn.at("inputs"), evidence.passing, [*evidence.probed, *more])


async def _run_each(turn: Turn, attempts: Sequence[Attempt], inputs: Sequence[Call] = ()) -> None:
    for files in (attempt.draft.files for attempt in attempts if attempt.draft.files):
        await turn.publish(*await run(turn.at(turn.brief.digest(files)[:16]), files, inputs))
