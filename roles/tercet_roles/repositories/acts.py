"""The acts of the team `repository`: run its tests, plan or answer, reproduce, mend, and run them again."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tercet_roles.artifacts import Artifact, Draft, Standing, Tested
from tercet_roles.drafts.blocks import split_blocks
from tercet_roles.drafts.inspection import fingerprint
from tercet_roles.effort import EffortName
from tercet_roles.files import LONG_PASTE, is_test_file
from tercet_roles.intent import labelled
from tercet_roles.prompts import Section, task
from tercet_roles.repositories.bench import Bench
from tercet_roles.repositories.codebase import Changes
from tercet_roles.repositories.edits import apply_reply
from tercet_roles.repositories.flaws import flaw_of
from tercet_roles.repositories.judging import Dossier
from tercet_roles.repositories.showing import View, baseline_sections, draft_sections, report, tally, view_of
from tercet_roles.repositories.tools import looking_tools, working_tools
from tercet_roles.repositories.trials import try_changes
from tercet_roles.runs.attempts import failed
from tercet_roles.turn import Turn
from tercet_roles.wording import named
from tercet_tools.errors import BudgetError
from tercet_tools.excerpts import excerpt
from tercet_tools.models.gateway import Reply
from tercet_tools.models.loop import Loop, Tool, Used
from tercet_tools.repositories.suite import WHOLE

MAX_DRAFTS: dict[EffortName, int] = {"quick": 2, "normal": 4, "deep": 8}
MAX_STEPS: dict[EffortName, int] = {"quick": 8, "normal": 16, "deep": 30}
MAX_LOOKING_STEPS = 6
TOKENS_FACTOR = 3  # Of the effort's tokens, since each step of a loop pays for all steps before it.
MIN_TOOL_CONTEXT_TOKENS = 8000
SAMPLING_TEMPERATURE = 0.7
MAX_NOTED_CHARS = 1500
NO_REPOSITORY = "This team works on existing code. Send it as a zip, a tar or a link to a git repository."
NOT_REPRODUCED = "The team wrote a test to show the fault, but it did not fail on the code as it was sent."

_ORDERS = re.compile(
    r"(?i)(?:^|[.?!,:;]\s|\b(?:please|you|and) )\W{0,4}(?:fix|mend|repair|add|make|implement|change|refactor|rename"
    r"|remove|update|write|create|correct|replace)\b"
)
_ASKS = re.compile(r"(?i)\W*(?:what|where|which|who|how|is|are|does|explain|tell|describe|summari[sz]e|review)\b")
_QUESTION = re.compile(r"(?i)^\W*(?:what|where|which|who|how|is|are|does)\b[^?\n,;]{0,300}(?=\?)")
_COMPLAINS = re.compile(r"(?i)\b(?:fail|bug|wrong|broken|crash|not work)|Error\b")
_KEEPS_BEHAVIOUR = re.compile(
    r"(?i)\b(?:refactor|rename|tidy|typo|readme|docstrings?|type hints|(?:add|write) (?:\w+ ){0,2}(?:tests|comments))\b"
)
_DOING = {"list": "looking round", "search": "searching", "read": "reading", "edit": "editing", "run": "trying it"}


async def survey(turn: Turn) -> None:
    """Runs the repository's tests before anything is spent."""
    await turn.announce()
    dossier = await _dossier(turn)
    if not dossier.codebase.files:
        await turn.publish(turn.artifact("answer", NO_REPOSITORY))
        return
    is_first = dossier.baseline is None
    dossier = await _try(turn, dossier, {})
    if is_first and (dossier.before.passed or dossier.before.failed):
        showing = [name for name in dossier.reproduced if name != WHOLE]
        shown = f" The fault shows in {named(showing, 2)}." if showing else ""
        said = turn.artifact("baseline", f"Your tests before any change: {tally(dossier.before)}{shown}")
        await turn.publish(said.model_copy(update={"role": turn.speaker}))
    if dossier.brief.request.carry_on and dossier.codebase.start and not dossier.best:
        await turn.publish(await _draft(turn, dossier, dossier.codebase.start))
    else:
        await turn.publish(turn.artifact("task"))


async def locate(turn: Turn) -> None:
    """Answers a question about the code. A plain order needs no plan from one who has not read as the coder will."""
    dossier, roomy = await _dossier(turn), await turn.roomy()
    text = (turn.pool.last("steer") or turn.pool.of("request")[0]).text
    is_order = bool(_ORDERS.search(_QUESTION.sub("", text)))
    is_question = not is_order and bool(_ASKS.match(text)) and not _COMPLAINS.search(text)
    if not dossier.brief.request.approve_plan and (is_order or not (roomy or is_question)):
        await turn.publish(turn.artifact("plan"))
        return
    await turn.announce()
    bench = Bench(dossier.codebase, _so_far(dossier))
    view = await _view(turn, dossier, bench.changes)
    small = task("answer") if is_question else task("plan", roomy=False, approaches=1)
    instruction = task("repositories/locate", is_question=is_question) if roomy else small
    reply = await _ask(turn, [*view.sections, *baseline_sections(dossier)], instruction, looking_tools(bench))
    label, said = labelled(reply.text)
    is_answer = is_question or (label == "answer" and not is_order)
    await turn.publish(turn.artifact("answer" if is_answer else "plan", said, reply=reply))


async def reproduce(turn: Turn) -> None:
    """Where no check of the person's shows the fault, a new test must fail before the coder starts."""
    dossier = await _dossier(turn)
    can_run = WHOLE not in dossier.before.failed and any(path.endswith(".py") for path in dossier.codebase.files)
    if (
        dossier.reproduced
        or not can_run
        or not turn.job.tools.sandbox.backend
        or _KEEPS_BEHAVIOUR.search(dossier.brief.text)
    ):
        await turn.publish(turn.artifact(turn.role.produces))
        return
    await turn.announce()
    bench = Bench(dossier.codebase, _so_far(dossier))
    view = await _view(turn, dossier, bench.changes)
    path = await asyncio.to_thread(_new_test, bench, view)
    sections = [*view.sections, *turn.background()]
    reply = await _ask(turn, sections, task("repositories/reproduce", path=path), looking_tools(bench))
    blocks, _ = await asyncio.to_thread(split_blocks, reply.text, cut_off=reply.cut_off)
    tests = [block.text for block in blocks if block.closed and "def test" in block.text]
    changes = {**bench.changes, path: tests[0]} if tests else {}
    tested = (await _try(turn, dossier, changes)).tested(changes) if tests else None
    # A test that cannot even be collected for a slip of its own would fail whatever the coder does.
    problems = tested.ours.problems if tested else {}
    if any(key.startswith(path) and _shows_fault(key, each.status, each.problem) for key, each in problems.items()):
        await turn.publish(await _draft(turn, dossier, changes, reply=reply))
    else:
        if tests:
            await turn.notice(NOT_REPRODUCED)
        await turn.publish(turn.artifact(turn.role.produces, reply=reply))


async def mend(turn: Turn) -> None:
    """One draft: by tool calls if the model makes them, and by the edits in its last reply."""
    dossier, roomy = await _dossier(turn), await turn.roomy()
    await turn.announce()
    best, tries = dossier.best, [each for each in dossier.drafts if each.artifact.kind == turn.role.produces]
    sections, start = baseline_sections(dossier), _so_far(dossier)
    if best and tries and best.changes_code and (best.draft.flaw or (best.broken and not best.mended)) and not roomy:
        # A small model does better to start again than to undo its own damage.
        start = next((each.draft.files for each in dossier.drafts if each not in tries), dossier.codebase.start)
    elif best:
        sections += await asyncio.to_thread(draft_sections, dossier, best, "Changed so far, and already in the files")
    if tries and tries[-1].draft.files != start and tries[-1].draft.files:
        sections += await asyncio.to_thread(draft_sections, dossier, tries[-1], "A later change, which was undone")
    slips = turn.pool.split("repair")[-2].last("slips") if tries and turn.pool.of("repair") else None
    sections.append(Section("Edits of your last reply that were not made", slips.text if slips else ""))
    hints = "\n".join([*(each.artifact.text for each in tries[-1:]), report(best) if best else ""])
    view, bench = await _view(turn, dossier, start, hints), Bench(dossier.codebase, start)
    instruction = task(
        "repositories/mend", roomy=roomy, tools=await _offers_tools(turn), path=next(iter(view.paths), "")
    )
    tools = working_tools(bench, dossier, turn.job.tools.sandbox)
    sections = [*view.sections, *turn.background(), *sections]
    try:
        reply = await _ask(
            turn, sections, instruction, tools, steps=MAX_STEPS[dossier.brief.request.effort], tries=len(tries)
        )
    except BudgetError:
        await turn.publish(await _draft(turn, dossier, bench.changes))
        raise
    # After edits by tool calls, code in the last reply only tells of them, and may be the code as it was.
    target = bench if bench.changes == start else Bench(dossier.codebase, start)
    prose, problems = await asyncio.to_thread(apply_reply, target, reply.text, view.paths, cut_off=reply.cut_off)
    for path, reason in bench.refused.items():
        await turn.notice(f"The team's change to {path} was not taken: {reason}.")
    if problems and target is bench:
        await turn.publish(turn.artifact("slips", excerpt("\n".join(problems), MAX_NOTED_CHARS)))
    await turn.publish(await _draft(turn, dossier, bench.changes if bench.changes != start else {}, prose, reply))


async def retest(turn: Turn) -> None:
    await turn.announce()
    dossier = await _try(turn, await _dossier(turn), {})
    for changes in [each.draft.files for each in dossier.drafts if each.draft.files]:
        dossier = await _try(turn, dossier, changes)
    tries = [each for each in dossier.drafts if each.artifact.kind == "draft"]
    if not tries:
        return  # All drafts predate the last message, and the planner says what that calls for.
    best, last = dossier.best, tries[-1]
    checks = [*best.persons, *best.teams] if best else []
    is_settled = best and best.artifact.kind == "draft" and not best.draft.flaw and not failed(checks)
    in_circles = any(each.draft.fingerprint == last.draft.fingerprint for each in tries[:-1])
    is_spent = len(tries) >= MAX_DRAFTS[dossier.brief.request.effort] or _tokens_left(turn) <= 0
    standing = Standing(drafts=len(tries), passed=sum(check.passed is True for check in checks), checks=len(checks))
    move = "done" if is_settled or in_circles or is_spent else "repair"
    await turn.publish(turn.artifact(move, report(best) if best else "", body=standing))


async def _dossier(turn: Turn) -> Dossier:
    def weigh() -> Dossier:
        dossier = Dossier(turn.brief, turn.pool)
        _ = dossier.reproduced, dossier.drafts, dossier.best  # Worked out here, off the event loop.
        return dossier

    return await asyncio.to_thread(weigh)


async def _try(turn: Turn, dossier: Dossier, changes: Changes) -> Dossier:
    """Runs what these exact changes have not met yet."""
    known, digest = dossier.tested(changes), dossier.codebase.digest(changes)
    if known and {example.call for example in dossier.brief.examples} <= dict(known.calls).keys():
        return dossier
    turn, sandbox = turn.at(digest[:16]), turn.job.tools.sandbox
    tested = await turn.job.journal.step("run", Tested, lambda: try_changes(sandbox, dossier, changes))
    runs = {"The repository's tests": tested.theirs, "The team's tests": tested.ours}
    lines = (f"{whose}: {tally(run)}" for whose, run in runs.items() if run.passed or run.problems)
    await turn.publish(turn.artifact("run", "\n".join(lines), body=tested))
    return await _dossier(turn)


async def _draft(
    turn: Turn, dossier: Dossier, changes: Changes, prose: str = "", reply: Reply | None = None
) -> Artifact:
    def inspect() -> Draft:
        flaw = flaw_of(dossier.codebase, changes, dossier.before, dossier.targets)
        repairs = "the repository" if turn.role.produces == "draft" else None
        return Draft(files=dict(changes), fingerprint=fingerprint(changes), flaw=flaw, repairs=repairs)

    return turn.artifact(turn.role.produces, prose, body=await asyncio.to_thread(inspect), reply=reply)


async def _view(turn: Turn, dossier: Dossier, changes: Changes, hints: str = "") -> View:
    context_tokens, roomy = (await turn.model()).context_tokens, await turn.roomy()
    hints = "\n".join([hints, *(plan.text for plan in turn.pool.of("plan")[-1:])])
    return await asyncio.to_thread(view_of, dossier, changes, context_tokens, roomy=roomy, hints=hints)


async def _ask(
    turn: Turn,
    sections: Sequence[Section],
    instruction: str,
    tools: Sequence[Tool[Any]],
    *,
    steps: int = MAX_LOOKING_STEPS,
    tries: int = 0,
) -> Reply:
    request = turn.job.request

    async def watch(used: Used) -> None:
        step, path = turn.at(used.step), getattr(used.arguments, "path", "")
        where = f" {path}" if used.name in ("read", "edit") and path in request.files else ""
        await step.announce(_DOING.get(used.name, "working") + where)
        call = f"{used.name} {used.arguments.model_dump_json(exclude_defaults=True) if used.arguments else ''}"
        noted = f"{excerpt(call, MAX_NOTED_CHARS)}\n````\n{excerpt(used.result, MAX_NOTED_CHARS)}\n````"
        await step.publish(step.artifact("step", noted))

    # The sections show what was chosen of the files.
    loose = {path: text for path, text in request.files.items() if path == LONG_PASTE}
    bare = replace(turn, job=replace(turn.job, request=request.model_copy(update={"files": loose, "originals": {}})))
    loop = Loop(tools, steps, _tokens_left(turn) // 2, watch) if await _offers_tools(turn) else None
    sampling = tries > 0 or request.carry_on
    temperature, seed = (SAMPLING_TEMPERATURE, len(turn.pool)) if sampling else (0.0, None)
    max_tokens = (await turn.model()).context_tokens // 5
    return await bare.ask(sections, instruction, max_tokens=max_tokens, temperature=temperature, seed=seed, loop=loop)


async def _offers_tools(turn: Turn) -> bool:
    return (await turn.model()).context_tokens >= MIN_TOOL_CONTEXT_TOKENS


def _tokens_left(turn: Turn) -> int:
    return TOKENS_FACTOR * turn.effort.max_tokens - sum(artifact.tokens for artifact in turn.pool.split("steer")[-1])


def _so_far(dossier: Dossier) -> Changes:
    return dossier.best.draft.files if dossier.best else dossier.codebase.start


def _shows_fault(key: str, status: str, problem: str) -> bool:
    is_slip = problem.startswith("NameError") if "::" in key else not problem.startswith("ImportError")
    return status != "withheld" and not is_slip


def _new_test(bench: Bench, view: View) -> str:
    """Beside the nearest test, where the same fixtures apply."""
    near = view.test if is_test_file(view.test) else next(iter(bench.codebase.test_files), "")
    folder = near[: near.rfind("/") + 1]
    stem = re.sub(r"\W+|_+", "_", next(iter(view.paths), "change").rpartition("/")[2].partition(".")[0]).strip("_")
    names = (f"{folder}test_{stem}_regression{number if number > 1 else ''}.py" for number in range(1, 1000))
    return next(name for name in names if name not in bench.files)
