"""The coder's act: one repair, or a wave of fresh drafts that differ on purpose."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from typing import NamedTuple

from tercet_roles.acts.race import race
from tercet_roles.acts.running import evidence_of, run
from tercet_roles.artifacts import Artifact
from tercet_roles.brief import Brief
from tercet_roles.drafts.fences import render_files
from tercet_roles.prompts import Section, task
from tercet_roles.runs.attempts import Attempt
from tercet_roles.search.evidence import Evidence, weigh
from tercet_roles.search.making import read_draft
from tercet_roles.search.moves import wave_size
from tercet_roles.search.openings import endings, opening, signatures, terse_opening
from tercet_roles.turn import Turn
from tercet_tools.models.tokens import estimate_tokens

SAMPLING_TEMPERATURE = 0.8
MAX_EARLIER_ATTEMPTS = 3

_OTHER_WAY = re.compile(r"^\W{0,200}+Or:\W*", re.MULTILINE)


@dataclass(frozen=True)
class _Order:
    """What one draft is written from."""

    sections: Sequence[Section]
    instruction: str
    base: Mapping[str, str]
    temperature: float = 0.0
    seed: int | None = None
    repairs: str | None = None
    opening: str = ""  # In place of the usual one.


class _Way(NamedTuple):
    """What sets a fresh draft apart from the others."""

    plan: str = ""
    opening: str = ""


async def search(turn: Turn) -> None:
    evidence, roomy = await evidence_of(turn), await turn.roomy()
    woken_by = turn.pool.of(*turn.role.wakes)[-1]
    if woken_by.kind == "review" and evidence.best:
        await turn.announce("repairing the draft")
        orders = [_repair(turn, evidence, evidence.best, woken_by, roomy)]
    else:
        count, fresh = wave_size(evidence, turn.effort), sum(not each.draft.repairs for each in evidence.attempts)
        more = f"writing {count} more drafts" if count > 1 else "writing another draft"
        await turn.announce(more if fresh else "writing the code")
        is_led = not roomy and not evidence.steered_from and (await turn.model()).continues
        terse = terse_opening(turn.brief, evidence.best.draft.files if evidence.best else {}) if is_led else ""
        orders = [_fresh(turn, evidence, fresh + index, roomy, terse) for index in range(count)]
    max_tokens = await _room(turn, evidence)
    had_none = not evidence.passing

    def enough() -> bool:
        return had_none and turn.effort.agreeing == 1 and bool(weigh(turn.brief, turn.pool).passing)

    being_run: set[str] = set()
    racers = [
        partial(_write, turn.apart(str(index)), order, max_tokens, being_run) for index, order in enumerate(orders)
    ]
    await race(turn, racers, enough)


async def _write(turn: Turn, order: _Order, max_tokens: int, being_run: set[str]) -> list[Artifact]:
    brief = turn.brief
    prefill = "" if await turn.roomy() else order.opening or opening(brief)
    reply = await turn.ask(
        [*order.sections, Section("Language", "" if brief.case else brief.language.advice)],
        order.instruction,
        max_tokens=max_tokens,
        temperature=order.temperature,
        seed=order.seed,
        prefill=prefill,
        stop=endings(brief) if prefill else [],
    )
    draft, remarks = await asyncio.to_thread(read_draft, brief, reply.text, cut_off=reply.cut_off, base=order.base)
    artifact = turn.artifact(
        turn.role.produces, remarks, body=draft.model_copy(update={"repairs": order.repairs}), reply=reply
    )
    await turn.publish(artifact)  # Before its run, so that a Stop meanwhile still delivers it.
    digest = brief.digest(draft.files)
    if not draft.files or digest in being_run:
        return [artifact]
    being_run.add(digest)
    return [artifact, *await run(turn, draft.files)]


def _fresh(turn: Turn, evidence: Evidence, number: int, roomy: bool, terse: str) -> _Order:
    """The first draft follows the plan, and the second ignores it. Later ones take each way in turn, by sampling.

    Most get no plan: drafts from one plan are alike, and share the mistake that made more of them necessary.
    """
    brief, plan = evidence.brief, turn.pool.last("plan")
    plans = [way.strip() for way in _OTHER_WAY.split(plan.text)] if plan and "plan" in turn.role.reads else []
    planned, plain, short = [_Way(plan=each) for each in plans], _Way(), _Way(opening=terse)
    later = [short, plain, short] if terse else [plain, plain]
    ways = [*planned[:1], plain, *planned[1:], *later] if any(plans) else [plain, short]
    *taken, way = islice(cycle(ways), number + 1)
    sections = [*turn.background("plan"), Section("Plan", way.plan)]
    base = brief.delivered
    if evidence.steered_from:
        base = evidence.steered_from.draft.files
        sections.insert(0, Section("The code so far", render_files(base)))
    if evidence.best and evidence.probed and not brief.has_checks:  # The team's checks call an earlier draft's names.
        sections.append(Section("Keep these names", signatures(evidence.best.draft.files)))
    instruction = task("fix" if brief.case else "draft", roomy=roomy, name=_expected_name(brief))
    if way not in taken and not brief.request.carry_on:
        return _Order(sections, instruction, base, opening=way.opening)
    earlier_jobs = len(brief.request.earlier.jobs) if brief.request.earlier else 0
    seed = 1000 * earlier_jobs + taken.count(way)
    return _Order(sections, instruction, base, SAMPLING_TEMPERATURE, seed, opening=way.opening)


def _repair(turn: Turn, evidence: Evidence, best: Attempt, review: Artifact, roomy: bool) -> _Order:
    partner = next((other for other in evidence.ranked if best.complements(other)), None) if roomy else None
    earlier = (
        [other for other in evidence.ranked if other not in (best, partner)][:MAX_EARLIER_ATTEMPTS] if roomy else []
    )
    shown = [*reversed(earlier), *([partner] if partner else []), best]  # Worst first.
    sections = turn.background("plan")
    for attempt in shown:
        sections += attempt_sections(attempt, "The code" if attempt is best else "An earlier attempt")
    sections.append(Section("The critic says", review.text))
    instruction = task("fix" if evidence.brief.case else "repair", roomy=roomy, merge=bool(partner))
    return _Order(sections, instruction, best.draft.files, repairs=best.key)


def attempt_sections(attempt: Attempt, heading: str) -> list[Section]:
    return [
        Section(heading, render_files(attempt.draft.files)),
        Section("When it was run", attempt.report(traceback=True)),
    ]


def _expected_name(brief: Brief) -> str:
    return brief.file_name() if brief.language.runs and (brief.has_checks or len(brief.sources) == 1) else ""


async def _room(turn: Turn, evidence: Evidence) -> int:
    """Tokens for one draft: a share of the context, more for code to rewrite, and twice that while all are cut off."""
    share = (await turn.model()).context_tokens // 8 + estimate_tokens("".join(evidence.brief.sources.values()))
    cut_off = len(evidence.attempts) if all(attempt.draft.cut_off for attempt in evidence.attempts) else 0
    return share << min(cut_off, 2)
