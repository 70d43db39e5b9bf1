"""Acts on memory: trying a skill, summarising a long thread, and reflecting on what has gathered."""

import asyncio
import re

from tercet_roles.acts.running import run
from tercet_roles.acts.using import show_notes
from tercet_roles.artifacts import Draft, Insight, Run, Summary
from tercet_roles.brief import Brief
from tercet_roles.drafts.fences import render_files
from tercet_roles.notes.skills import skill_in
from tercet_roles.prompts import Section, task
from tercet_roles.runs.attempts import examine
from tercet_roles.search.making import as_draft
from tercet_roles.turn import Turn
from tercet_roles.wording import one_line
from tercet_tools.memory.notes import Note
from tercet_tools.memory.relevance import subject_of
from tercet_tools.models.tokens import estimate_tokens

MIN_CHECKS_FOR_SKILL = 2
SMALL_VERDICT_TOKENS = 40
MIN_SENTENCE_WORDS = 4
THREAD_SHARE = 4  # Earlier messages are summarised once they take this fraction of the model's context.
MAX_UNSUMMARISED_MESSAGES = 12
MAX_SUMMARY_TOKENS = 400
MIN_NOTES_TO_REFLECT = 4
MAX_NOTES_TO_SIFT = 200
MAX_NOTES_TO_REFLECT = 20
MAX_INSIGHTS = 3
MIN_SOURCES = 2
MAX_INSIGHT_CHARS = 300

_NOTHING_LACKS = re.compile(r"\W*+((the code|this code|it) is )?\W*+complete[*`]*(\.|!|$)", re.IGNORECASE)
_CITED = re.compile(r"[\[(](\d{1,3}(?:\s*,\s*\d{1,3})*)[\])]")


async def reuse(turn: Turn) -> None:
    """Delivers a recalled skill that passes every check and lacks nothing. Otherwise hands the request on."""
    if _may_reuse(turn) and (found := await _passing_skill(turn)):
        note, draft = found
        await turn.announce()
        await turn.use([note])
        code, roomy = render_files(draft.files), await turn.roomy()
        reply = await turn.ask(
            [Section("The code", code)], task("lacks"), max_tokens=None if roomy else SMALL_VERDICT_TOKENS
        )
        is_complete = _NOTHING_LACKS.match(reply.text.strip().partition("\n")[0])
        if is_complete or (
            not roomy and await asyncio.to_thread(_is_idle_talk, reply.text, turn.brief, f"{note.text}\n{code}")
        ):
            if await turn.job.journal.step("remembered", bool, lambda: turn.remembered(note)):
                await turn.publish(turn.artifact("skill", body=draft.model_copy(update={"skill": note.id})))
                return
        else:
            await turn.publish(turn.artifact("gap", reply.text.partition("```")[0].strip(), reply=reply))
    await turn.publish(turn.artifact(turn.role.produces))


async def summarise(turn: Turn) -> None:
    """Checks and decisions are kept apart from the messages, so they stay word for word."""
    earlier = turn.job.request.earlier
    if not earlier or len(earlier.asked) < 2:
        return
    too_long = estimate_tokens("\n".join(earlier.asked)) > (await turn.model()).context_tokens // THREAD_SHARE
    if too_long or len(earlier.asked) > MAX_UNSUMMARISED_MESSAGES:
        await turn.announce()
        messages = Section("Messages", "\n\n".join(earlier.asked))
        reply = await turn.ask([messages], task("summarise"), max_tokens=MAX_SUMMARY_TOKENS, about_request=False)
        if reply.text.strip():
            await turn.publish(turn.artifact("summary", reply.text.strip(), body=Summary(), reply=reply))


async def reflect(turn: Turn) -> None:
    """An insight is kept only if it cites notes that it was really shown."""

    async def gather() -> list[Note]:
        place = turn.job.request.place
        notes = await turn.job.tools.memory.readable(place, kinds=("episode", "lesson"), limit=MAX_NOTES_TO_SIFT)
        shared = [note for note in notes if not note.member]  # An insight is for every member.
        return shared[:MAX_NOTES_TO_REFLECT][::-1]

    notes = await turn.job.journal.step("notes", list[Note], gather)
    await turn.publish(turn.artifact("reflection"))
    if len(notes) < MIN_NOTES_TO_REFLECT:
        await turn.publish(turn.artifact("answer", "Too little has gathered here to reflect on."))
        return
    await turn.announce()
    await show_notes(turn, notes)
    listed = "\n".join(f"[{number}] {' '.join(note.text.split())}" for number, note in enumerate(notes, 1))
    reply = await turn.ask([Section("Notes", listed)], task("reflect", count=MAX_INSIGHTS), about_request=False)
    insights = [insight for line in reply.text.splitlines() if (insight := _insight(line, notes))][:MAX_INSIGHTS]
    for number, (text, cited) in enumerate(insights):
        body = Insight(cited=cited, shown=tuple(note.id for note in notes))
        await turn.publish(turn.at(str(number)).artifact("insight", text, body=body))
    answer = "\n".join(f"- {text}" for text, _ in insights) or "Nothing general stood out."
    await turn.publish(turn.artifact("answer", answer, reply=reply))


def _may_reuse(turn: Turn) -> bool:
    """A follow-up, a steer or the person's own code asks for work on something else, and `deep` for agreement."""
    brief = turn.brief
    fresh = not (brief.request.earlier or brief.sources or turn.pool.of("steer", "gap"))
    return fresh and brief.has_checks and not (brief.contradicted or brief.unread) and turn.effort.agreeing == 1


async def _passing_skill(turn: Turn) -> tuple[Note, Draft] | None:
    for note in turn.notes:
        if skill := skill_in(note):
            draft = await asyncio.to_thread(as_draft, turn.brief, skill.files)
            await turn.publish(*await run(turn.at(note.id), draft.files))
            if _passes_all(turn.brief, draft, [each for _, each in turn.pool.holding(Run)]):
                return note, draft
    return None


def _is_idle_talk(reply: str, brief: Brief, skill: str) -> bool:
    """A small model finds fault with anything. So its objection counts only if it names something newly asked."""
    known = "\n".join((skill, *(example.name for example in brief.examples)))
    newly_asked = subject_of(f"{brief.request.quoted}\n{brief.text}").key_words - subject_of(known).key_words
    is_sentence = len(reply.split()) >= MIN_SENTENCE_WORDS  # An unreadable reply approves nothing.
    return is_sentence and newly_asked.isdisjoint(subject_of(reply).key_words)


def _passes_all(brief: Brief, draft: Draft, runs: list[Run]) -> bool:
    attempt = examine("", "", draft, brief, runs)
    return attempt.passes and not attempt.blind and len(attempt.persons) >= MIN_CHECKS_FOR_SKILL


def _insight(line: str, notes: list[Note]) -> tuple[str, tuple[str, ...]] | None:
    numbers = {int(number) for cited in _CITED.findall(line) for number in cited.split(",")}
    sources = tuple(note.id for number, note in enumerate(notes, 1) if number in numbers)
    text = re.sub(r"^\W*(\d\.)?\s*|[\s,]+(?=\.?$)", "", _CITED.sub("", line))
    return (one_line(text, MAX_INSIGHT_CHARS), sources) if text and len(sources) >= MIN_SOURCES else None
