"""The notes that a finished job leaves: an episode, and perhaps a lesson and a skill. No model is called."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from tercet_roles.artifacts import Insight, Pool, Standing
from tercet_roles.calls import examples
from tercet_roles.notes.skills import MAX_SKILL_CHARS, Skill
from tercet_roles.request import Request, Sources
from tercet_roles.result import Result
from tercet_roles.scope import works_on_repository
from tercet_roles.search.openings import signatures
from tercet_roles.wording import one_line
from tercet_tools.memory.notes import USUAL_IMPORTANCE, Note

MAX_PART_CHARS = 240  # Whatever is recalled goes into later prompts.
TELLING_IMPORTANCE = 0.7
THUMB_IMPORTANCE = 0.2
RATED = "\nRated: "

_brief = partial(one_line, max_chars=MAX_PART_CHARS)


@dataclass(frozen=True)
class Ended:
    job: str
    request: Request
    result: Result
    pool: Pool
    sources: Sources


def notes_of(ended: Ended, shown: Collection[str], *, personal: bool) -> list[Note]:
    """`shown` holds the ids of the notes that reached a prompt. `personal`: a member's own note shaped the work."""
    request, result = ended.request, ended.result
    if result.verdict in ("stopped", "error"):
        return []
    if ended.pool.of("reflection"):
        return _insights(ended)
    shared: dict[str, Any] = {
        "author": request.author,
        "audience": request.place.audience,
        "member": request.author if personal else "",
        "source": request.link or ended.job,
        "messages": tuple(sorted(ended.sources.messages)),
        "inherited": tuple(sorted(ended.sources.audiences)),
        # What was recalled may be repeated in a model's words or code, so it takes these notes with it.
        "parents": tuple(sorted({*ended.sources.notes, *shown})),
    }
    asked = f"Asked: {_brief(request.text or ', '.join(result.files))}"
    notes = [_episode(Note(id=ended.job, kind="episode", text=asked, **shared), result)]
    if lesson := _lesson(ended):
        text = f"{asked}\n{lesson}"
        notes.append(Note(id=f"{ended.job}.lesson", kind="lesson", text=text, importance=TELLING_IMPORTANCE, **shared))
    if calls := examples.examples_in(ended.pool):
        notes.append(Note(id=f"{ended.job}.{examples.KIND}", kind=examples.KIND, text=f"{asked}\n{calls}", **shared))
    if skill := _skill(ended):
        text = f"{asked}\n{_brief(signatures(skill.files))}"
        notes.append(
            Note(id=skill_id(ended.job, request), kind="skill", text=text, data=skill.model_dump_json(), **shared)
        )
    return notes


def skill_id(job: str, request: Request) -> str:
    """One for each workspace, so that a follow-up's code replaces the earlier."""
    return f"{request.earlier.jobs[0] if request.earlier else job}.skill"


def rated(episode: Note, up: int, down: int) -> Note:
    importance = min(max(USUAL_IMPORTANCE + THUMB_IMPORTANCE * (up - down), 0), 1)
    text = f"{episode.text.partition(RATED)[0]}{RATED}{up} 👍, {down} 👎"
    return episode.model_copy(update={"text": text, "importance": importance})


def _episode(asked: Note, result: Result) -> Note:
    if result.verdict == "answered":
        return asked.model_copy(update={"text": f"{asked.text}\nAnswered: {_brief(result.text)}"})
    # It holds none of a model's words but the files' names, so it outlives what was recalled.
    delivered = f"Delivered: {_brief(', '.join(result.files)) or 'nothing'} ({result.verdict.replace('_', '-')})"
    inherited = {*asked.inherited, *(audience for note in result.recalled for audience in note.audiences)}
    text = f"{asked.text}\n{delivered}"
    return asked.model_copy(update={"text": text, "parents": (), "member": "", "inherited": tuple(inherited)})


def _lesson(ended: Ended) -> str:
    """What went wrong and what put it right, in the words of the run, the critic and the person."""
    request, result, pool = ended.request, ended.result, ended.pool
    if result.verdict not in ("passed", "self_tested"):
        return ""
    failures = [
        each.text for each, standing in pool.holding(Standing) if each.text and standing.passed < standing.checks
    ]
    review = pool.last("review")
    lines = []
    if failures and (result.verdict == "passed" or review):
        lines.append(f"A draft went wrong: {_brief(failures[0])}")
        lines += [f"Why: {_brief(review.text)}"] if review and review.text else []
    drafted = (any(each.kind == "draft" for each in stretch) for stretch in pool.split("steer"))
    corrections = [steer.text for steer, after_a_draft in zip(pool.of("steer"), drafted, strict=False) if after_a_draft]
    if request.earlier and request.earlier.delivered and result.diff and not request.carry_on:
        corrections.append(request.text)
    return "\n".join([*lines, *(f"The person corrected the team: {_brief(text)}" for text in corrections[-1:])])


def _skill(ended: Ended) -> Skill | None:
    result = ended.result
    if result.verdict != "passed" or result.reused or sum(map(len, result.files.values())) > MAX_SKILL_CHARS:
        return None
    if works_on_repository(ended.request):  # A changed file is of no use without the rest.
        return None
    return Skill(files=result.files, checks=tuple(check.name for check in result.checks if check.source == "person"))


def _insights(ended: Ended) -> list[Note]:
    return [
        Note(
            id=f"{ended.job}.insight{number}",
            kind="insight",
            text=artifact.text,
            audience=ended.request.place.audience,
            source=f"notes {', '.join(insight.cited)}",
            parents=insight.shown,
            importance=TELLING_IMPORTANCE,
        )
        for number, (artifact, insight) in enumerate(ended.pool.holding(Insight), 1)
    ]
