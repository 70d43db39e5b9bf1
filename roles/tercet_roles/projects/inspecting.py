"""The act that runs a project's drafts, and says what comes next. It calls no model."""

import asyncio
from collections.abc import Mapping
from typing import Literal

from tercet_roles.acts.running import evidence_of, run
from tercet_roles.artifacts import Pool, Run, Standing
from tercet_roles.effort import Effort
from tercet_roles.files import is_module
from tercet_roles.handoffs.project import Design, Start
from tercet_roles.projects.documents import design_document
from tercet_roles.projects.state import code_of, design_of, suite_of
from tercet_roles.projects.structure import first_fault, foreign_imports
from tercet_roles.projects.suites import is_own_fault
from tercet_roles.runs.attempts import Attempt, failed
from tercet_roles.runs.programs import RUNS
from tercet_roles.search.evidence import Evidence
from tercet_roles.turn import Turn
from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.sandbox.python import Calls, run_calls

DRAFTS_PER_REPAIR = 2  # A repair of a project costs more than a draft of a function.


async def inspect(turn: Turn) -> None:
    """What is wrong with the project as a whole is recorded as the way in which it loads."""
    await turn.announce()
    evidence = await evidence_of(turn)
    handed = {artifact.key for artifact in turn.pool.of(*turn.role.wakes)}
    drafts = [attempt for attempt in evidence.attempts if attempt.key in handed]
    for files in (attempt.draft.files for attempt in drafts if attempt.draft.files):
        each = turn.at(turn.brief.digest(files)[:16])
        for artifact in await run(each, files):
            if isinstance(artifact.body, Run) and (fault := await _fault(each, files, artifact.body.load)):
                artifact = artifact.model_copy(update={"body": artifact.body.model_copy(update={"load": fault})})
            await turn.publish(artifact)
    evidence = await evidence_of(turn)
    if best := evidence.best:
        checks = [*best.persons, *best.teams]
        standing = Standing(
            drafts=len(drafts), passed=sum(check.passed is True for check in checks), checks=len(checks)
        )
        move = _next_move(evidence, best, turn.pool, turn.effort)
        await turn.publish(turn.artifact(move, best.report(), body=standing))


async def _fault(turn: Turn, files: Mapping[str, str], load: Outcome) -> Outcome | None:
    brief, sandbox = turn.brief, turn.job.tools.sandbox
    design, code = design_of(brief, turn.pool) or Design(), code_of(brief.workspace(files))
    if fault := await asyncio.to_thread(first_fault, code, design):
        return Outcome(status="raised", problem=fault)
    if load.status in ("raised", "limit") or sandbox.backend is None:
        return None
    foreign = await asyncio.to_thread(foreign_imports, code)
    named = "\n".join([design_document(design), brief.text, *brief.asked_earlier]).lower()
    unnamed = [package for package in foreign if package.lower() not in named]

    async def try_out(modules: list[str], calls: list[Call]) -> Calls:
        return await run_calls(sandbox, await asyncio.to_thread(brief.contents, files), modules, calls)

    if unnamed:  # An import inside a function is not met by loading the file.
        calls = [Call(setup=f"import {package}", expression="True") for package in unnamed]
        tried = await turn.job.journal.step("imports", Calls, lambda: try_out([], calls))
        for package, outcome in zip(unnamed, tried.outcomes, strict=True):
            if f"`{package}" in outcome.problem:
                problem = f"{foreign[package]} imports `{package}`, which is neither in the project nor in the design."
                return Outcome(status="raised", problem=problem)
    if not is_module(design.entry):
        return None
    outcome = (await turn.job.journal.step("start", Calls, lambda: try_out([design.entry], [Call()]))).outcomes[0]
    start = Start(digest=brief.digest(files), outcome=outcome)
    await turn.publish(turn.artifact("start", body=start))
    if start.started or outcome.status == "withheld":
        return None
    return outcome.model_copy(update={"problem": f"`{design.command}` ends in {outcome.problem}"})


def _next_move(evidence: Evidence, best: Attempt, pool: Pool, effort: Effort) -> Literal["repair", "retest", "done"]:
    """Repair goes on while it gains. The tester looks again once: when a test is broken, or a repair gained nothing."""
    if not best.report():
        return "done"
    now = pool.split("steer")[-1]
    repairs = [attempt for attempt in evidence.attempts if attempt.draft.repairs]
    lineage = {attempt.draft.repairs for attempt in repairs} | {best.key}
    idle = [attempt for attempt in repairs if attempt.key not in lineage]
    spent = sum(artifact.tokens for artifact in now if artifact.key in {attempt.key for attempt in repairs})
    if spent >= effort.max_tokens or len(repairs) >= effort.max_drafts // DRAFTS_PER_REPAIR:
        return "done"
    has_failing_test = any(check.name != RUNS for check in failed(best.teams))
    if has_failing_test and not (best.flaw or failed(best.persons) or now.of("retest")):
        digest, path = evidence.brief.digest(best.draft.files), suite_of(evidence.brief)
        outcomes = [each for _, run in pool.holding(Run) if run.digest == digest for each in run.tests.values()]
        if idle or all(is_own_fault(outcome, path) for outcome in outcomes if outcome.status in ("raised", "limit")):
            return "retest"
    return "repair" if len(idle) < effort.max_idle_repairs + len(now.of("retest")) else "done"
