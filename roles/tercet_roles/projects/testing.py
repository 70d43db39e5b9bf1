"""The tester's act: tests for the criteria that have none, or one second look at tests that fail."""

import asyncio
from collections.abc import Mapping
from functools import partial

from tercet_roles.acts.running import evidence_of
from tercet_roles.acts.talking import ask_for
from tercet_roles.artifacts import Draft
from tercet_roles.drafts.blocks import split_blocks
from tercet_roles.drafts.fences import render_files
from tercet_roles.files import is_module, is_test_file
from tercet_roles.handoffs.project import Requirements
from tercet_roles.projects import suites
from tercet_roles.projects.building import CONTEXT_SHARE, documents_for, failure_sections
from tercet_roles.projects.state import changed_criteria, code_of, requirements_of, standing_files, suite_of, unburdened
from tercet_roles.projects.structure import outline
from tercet_roles.prompts import Section, task
from tercet_roles.runs.attempts import failed
from tercet_roles.search.making import as_draft
from tercet_roles.search.openings import FENCE_END
from tercet_roles.turn import Turn
from tercet_roles.wording import counted
from tercet_tools.models.gateway import Reply

SMALL_TESTS_TOKENS = 384


async def cover(turn: Turn) -> None:
    """The tester sees interfaces and no bodies, so that it cannot copy the code's mistake."""
    if turn.pool.of(*turn.role.wakes)[-1].kind == "retest":
        await _correct(turn)
        return
    brief, roomy, path = turn.brief, await turn.roomy(), suite_of(turn.brief)
    best = None if turn.pool.split("steer")[-1].of("part") else (await evidence_of(turn)).deliverable
    files, stale = standing_files(brief, turn.pool, best), changed_criteria(brief, turn.pool)
    suite = files.get(path, "")
    others = [text for name, text in brief.files.items() if is_test_file(name) and name != path]
    covered = _covered(suite) | (_covered(*others) - stale)
    wanted = [each for each in (requirements_of(brief, turn.pool) or Requirements()).criteria if each not in covered]
    # What the tester once left out is put to it again only beside something new, or on "Try harder".
    is_due = not stale.isdisjoint(wanted) or not covered or not brief.text
    if wanted and is_due and any(map(is_module, files)):
        await turn.announce()
        code, known = code_of(brief.workspace(files)), suites.tests_in(suite)
        sections = [
            *documents_for(turn, roomy),
            Section("What the code offers", render_files(outline(code_of(files)))),
            Section("The tests so far", render_files({path: suite}) if known and roomy else "", bulk=True),
        ]
        prefill = "" if roomy else f"```python\ndef test_ac{wanted[0]}"
        more, reply = await ask_for(
            unburdened(turn),
            sections,
            task("projects/cover", roomy=roomy, wanted=_named(wanted), first=wanted[0], exists=bool(known)),
            partial(_read, code=code, suite=suite),
            max_tokens=(await turn.model()).context_tokens // CONTEXT_SHARE if roomy else SMALL_TESTS_TOKENS,
            prefill=prefill,
            stop=[FENCE_END] if prefill else [],
            theirs=[Section("The code", render_files(code_of(files)), bulk=True)],
        )
        suite = suites.joined(suite, suites.without_tests(more, known.__contains__)) if more else suite
        await turn.publish(turn.artifact("remark", _about(suite, len(known), wanted), reply=reply))
    files = files | {path: suite} if suites.tests_in(suite) or path in files else files
    await turn.publish(turn.artifact(turn.role.produces, body=await asyncio.to_thread(as_draft, brief, files)))


async def _correct(turn: Turn) -> None:
    """Only a test that fails can be replaced, and none can be removed. The result names each that was."""
    evidence, roomy, path = await evidence_of(turn), await turn.roomy(), suite_of(turn.brief)
    if not (best := evidence.best):
        return
    await turn.announce("looking again at the tests that fail")
    files, last = best.draft.files, evidence.attempts[-1]
    failing, suite = {suites.name_of(check.name) for check in failed(best.teams)}, files.get(path, "")
    sections = [
        *documents_for(turn, roomy),
        Section("What the code offers", render_files(outline(code_of(files)))),
        *([Section("The tests", render_files({path: suite}))] if "" in failing else []),
        *failure_sections(turn, best),
        Section("The engineer says", "" if last.draft.files else last.remarks),
    ]
    tokens = (await turn.model()).context_tokens // CONTEXT_SHARE if roomy else SMALL_TESTS_TOKENS
    reply = await unburdened(turn).ask(sections, task("projects/correct"), max_tokens=tokens)
    more = await asyncio.to_thread(_read, reply, code_of(turn.brief.workspace(files)), "" if "" in failing else suite)
    if more and "" not in failing:  # Else the file does not even load, and is replaced whole.
        more = suites.joined(suite, suites.without_tests(more, lambda name: name not in failing))
    draft = await asyncio.to_thread(as_draft, turn.brief, {**files, path: more}) if more else Draft(files={})
    blocks, after = split_blocks(reply.text, cut_off=reply.cut_off)
    said = " ".join([*(block.lead for block in blocks), after]).strip()
    await turn.publish(
        turn.artifact("correction", said, body=draft.model_copy(update={"repairs": best.key}), reply=reply)
    )


def _read(reply: Reply, code: Mapping[str, str], suite: str) -> str | None:
    return suites.read_tests(reply.text, code, cut_off=reply.cut_off, beside=suite)


def _covered(*texts: str) -> set[int]:
    return {number for text in texts for name in suites.tests_in(text) for number in suites.criteria_of(name)}


def _named(numbers: list[int]) -> str:
    return ", ".join(f"AC{number}" for number in numbers)


def _about(suite: str, had: int, wanted: list[int]) -> str:
    written, left = len(suites.tests_in(suite)) - had, [each for each in wanted if each not in _covered(suite)]
    if not written:
        return "I wrote no test that could be used."
    return f"Wrote {counted(written, 'test')} from the criteria." + (f" None covers {_named(left)}." if left else "")
