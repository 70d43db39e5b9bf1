"""The reviewer's act: reads the material, in parts if it is long, and reports faults."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from tercet_roles.acts.race import race
from tercet_roles.acts.replies import whole_lines
from tercet_roles.acts.talking import ask_for
from tercet_roles.artifacts import Artifact, Pool, Words
from tercet_roles.drafts.blocks import split_blocks
from tercet_roles.drafts.fences import render_files
from tercet_roles.handoffs.review import Findings
from tercet_roles.prompts import MAX_PROMPT_TOKENS, Section, task
from tercet_roles.reviews.material import Source, listing, material_of, parts_of
from tercet_roles.reviews.reading import read_findings
from tercet_roles.reviews.results import so_far
from tercet_roles.turn import Turn
from tercet_roles.wording import shortened
from tercet_tools.models.gateway import Reply

MAX_ASKED, MAX_TAKEN = {True: 8, False: 3}, {True: 12, False: 4}  # For one part, by whether the model has room.
SMALL_FINDINGS_TOKENS = 200
MAX_ASKED_CHARS = 1000
MAX_NAMED_FILES = 5


async def find(turn: Turn) -> None:
    material, linted = await asyncio.to_thread(material_of, turn.brief), so_far(turn.pool)
    if not material:
        return
    await turn.announce()
    room = min((await turn.model()).context_tokens, MAX_PROMPT_TOKENS) // 2
    parts, most, known = await asyncio.to_thread(parts_of, material, room), turn.effort.max_drafts // 2, len(turn.pool)
    await race(
        turn, [partial(_read, turn.apart(str(n)), material, part, linted) for n, part in enumerate(parts[:most])]
    )
    gaps = []
    if parts[most:]:
        gaps.append(f"Too long to read at this effort, and so not reviewed: {_named(parts[most:], material)}.")
    if len(turn.pool) - known < len(parts[:most]):
        gaps.append("The budget ran out before all of it was read.")
    await turn.publish(turn.artifact(turn.role.produces, body=so_far(turn.pool) | Findings(gaps=tuple(gaps))))


def without_material(turn: Turn) -> Turn:
    """For a model call. The prompt holds the person's words, and of the code only what the act puts there."""

    def words(text: str) -> str:
        blocks, after = split_blocks(text, cut_off=False)
        prose = "\n".join([*(block.lead for block in blocks), after])
        return shortened(prose.partition("\ndiff --git")[0].partition("\n--- ")[0].strip(), MAX_ASKED_CHARS)

    def bare(artifact: Artifact) -> Artifact:
        said = {"text": words(artifact.text), "body": Words()}
        return artifact.model_copy(update=said) if isinstance(artifact.body, Words) else artifact

    request = turn.job.request.model_copy(
        update={"files": {}, "quoted": words(turn.job.request.quoted), "earlier": None}
    )
    return replace(turn, job=replace(turn.job, request=request), pool=Pool(map(bare, turn.pool)))


async def _read(
    turn: Turn, material: Mapping[str, Source], part: dict[str, list[int]], linted: Findings
) -> list[Artifact]:
    roomy, shown = await turn.roomy(), {name: material[name] for name in part}
    known = [each for each in linted.findings if each.line in part.get(each.file, ())]
    sections = [
        *(Section("", render_files({name: listing(material[name], numbers)})) for name, numbers in part.items()),
        Section("Already found by ruff", "\n".join(f"{each.file}:{each.line} {each.text}" for each in known if roomy)),
    ]
    is_change = any(source.added is not None for source in shown.values())
    instruction = task("reviews/find", roomy=roomy, change=is_change, most=MAX_ASKED[roomy], one=len(part) == 1)

    def read(reply: Reply) -> Findings | None:
        if (found := read_findings(whole_lines(reply), shown)) is None:
            return None
        findings, misplaced = found
        return Findings(findings=tuple(findings[: MAX_TAKEN[roomy]]), read=tuple(part), misplaced=misplaced)

    tokens = turn.profile.max_tokens if roomy else SMALL_FINDINGS_TOKENS
    prefill = "" if roomy else "- Line" if len(part) == 1 else "-"
    findings, _ = await ask_for(without_material(turn), sections, instruction, read, max_tokens=tokens, prefill=prefill)
    unread = Findings(gaps=(f"The model's reply could not be read, so it did not review {_named([part], material)}.",))
    return [turn.artifact("part", body=findings or unread)]


def _named(parts: list[dict[str, list[int]]], material: Mapping[str, Source]) -> str:
    lines: dict[str, list[int]] = {}
    for name, numbers in (entry for part in parts for entry in part.items()):
        lines.setdefault(name, []).extend(numbers)
    names = [
        name if len(numbers) == len(material[name].lines) else f"{name} (lines {numbers[0]} to {numbers[-1]})"
        for name, numbers in lines.items()
    ]
    more = f" and {len(names) - MAX_NAMED_FILES} more" if len(names) > MAX_NAMED_FILES else ""
    return ", ".join(names[:MAX_NAMED_FILES]) + more
