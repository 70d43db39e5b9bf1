"""Three acts: split a question, look one part up and reason about it, and answer with citations."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from tercet_roles.acts.using import show_notes
from tercet_roles.artifacts import Artifact, Pool, Recalled, Words
from tercet_roles.events import Published
from tercet_roles.handoffs.research import Inquiry, Quotation
from tercet_roles.prompts import Section, task
from tercet_roles.research import citing
from tercet_roles.research.citing import SOURCES, UNBACKED, Citing, as_text, listed, without_citations
from tercet_roles.research.gathering import Gathered, gather
from tercet_roles.research.sources import Passage, best_sentences, checked, ranked
from tercet_roles.turn import Turn
from tercet_roles.wording import counted, one_line
from tercet_tools.memory.keywords import terms
from tercet_tools.memory.notes import Note
from tercet_tools.models.gateway import Reply
from tercet_tools.web.links import find_links

LEAD = "lead"  # There is more to look up.
MAX_PARTS = {"quick": 2, "normal": 3, "deep": 5}
MAX_STEPS = {"quick": 2, "normal": 5, "deep": 10}
MAX_PASSAGES = 16
MAX_QUOTATIONS = {True: 4, False: 2}  # For one step, by whether the model has room.
MAX_HELD = {True: 40, False: 6}  # For the answer.
SMALL_SPLIT_TOKENS, SMALL_THOUGHT_TOKENS, SMALL_ANSWER_TOKENS = 60, 50, 160
MAX_QUERY_CHARS = 200
MAX_THOUGHT_CHARS = 400
MAX_NAMED_FILES = 20
MAX_UNCITED = 4

NO_SOURCE = "**The team found nothing to quote, so this is only what the model believes.**"
CHECKED = "Code found each quotation in its source. Whether it bears out the sentence is the model's reading."
MATCHED = "Code found each quotation in its source, and matched it to a sentence by their words alone. Compare them."

_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(.+)")
_LABELLED = re.compile(r"^[ \t>*_#-]*(QUOTE|NOTE|NEXT)[ \[(]*(\d{0,3})[\])*_ ]*:[*_]* *(.*)", re.I | re.MULTILINE)
_UNFINISHED = re.compile(r"(?<=[.!?\]。\n])[^.!?\]。\n]*+\Z")
_NOTHING = re.compile(r"\W*(?:none|done|nothing|n/a|no)?\W*", re.IGNORECASE)


class _Step(NamedTuple):
    quotations: Sequence[Quotation] = ()
    thought: str = ""
    next: str = ""
    dropped: int = 0
    reply: Reply | None = None


async def split(turn: Turn) -> None:
    """Gives the questions to look up. If the reply holds none, the request itself is the one."""
    await turn.announce()
    roomy, most = await turn.roomy(), MAX_PARTS[turn.job.request.effort]
    reply = await _ask(
        turn, [], task("research/split", most=most, roomy=roomy), SMALL_SPLIT_TOKENS, prefill="" if roomy else "1."
    )
    lines = (reply.text.rpartition("\n")[0] if reply.cut_off else reply.text).splitlines()
    items = [item[1] if (item := _ITEM.fullmatch(line)) else line * line.endswith(("?", "？")) for line in lines]
    parts = [one_line(item.replace("**", ""), MAX_QUERY_CHARS) for item in items if not find_links(item)]
    if not roomy:  # A small model drifts off, or answers in place of asking.
        asked = set(terms(_said(turn)))
        parts = [part for part in parts if part.endswith(("?", "？")) and asked.intersection(terms(part))]
    parts = _fresh(parts, ())[:most]
    inquiry = _inquiry(turn).model_copy(
        update={"open": tuple(parts or [_question(turn)]), "done": (), "refused": False}
    )
    said = "\n".join(["To find out:", *(f"{number}. {as_text(part)}" for number, part in enumerate(parts, 1))])
    await turn.publish(turn.artifact(turn.role.produces, said * (len(parts) > 1), body=inquiry, reply=reply))


async def look_up(turn: Turn) -> None:
    """One search and one step of reasoning, which may name the next search. Gives a `lead` if there is more to do."""
    inquiry, roomy = _inquiry(turn), await turn.roomy()
    query, *rest = inquiry.open or (_question(turn),)
    await turn.announce()
    gathered = await gather(turn, inquiry, query, _question(turn))
    background = " ".join([_question(turn), *inquiry.thoughts[-1:]])
    passages = (await asyncio.to_thread(ranked, gathered.sources, query, background))[:MAX_PASSAGES]
    step = await (_reason if roomy else _skim)(turn, inquiry, query, passages, gathered) if passages else _Step()
    offered = tuple(dict.fromkeys([*inquiry.offered, *(hit.url or "" for hit in gathered.hits)]))
    # An address of the model's own making could carry off what it has read.
    following = step.next if not find_links(step.next) or step.next in offered else ""
    done = (*inquiry.done, query)
    steps_left = min(MAX_STEPS[turn.job.request.effort], turn.role.turns) - len(done)
    ahead = [following, *rest] if roomy and len(rest) < steps_left else [*rest, following]
    inquiry = Inquiry(
        open=tuple(_fresh(ahead, done)),
        done=done,
        thoughts=tuple(dict.fromkeys(filter(None, (*inquiry.thoughts, step.thought)))),
        quotations=tuple(dict.fromkeys([*inquiry.quotations, *step.quotations])),
        dropped=inquiry.dropped + step.dropped,
        offered=offered,
        fetched=tuple(gathered.fetched),
        read=tuple(gathered.pages),
        refused=gathered.refused,
    )
    goes_on = inquiry.open and steps_left > 0 and LEAD in turn.role.wakes
    said = _told(query, step)
    await turn.publish(turn.artifact(LEAD if goes_on else "finding", said, body=inquiry, reply=step.reply))
    if inquiry.quotations:  # For a job that is stopped now. It stays out of the pool, and so wakes nobody.
        so_far = turn.artifact("answer", f"**Found so far**\n{listed(inquiry.quotations)}")
        await turn.job.mailbox.emit(turn.job.journal.key("so_far"), Published(artifact=so_far))
    if not goes_on:
        if inquiry.open and roomy:
            await turn.notice(f"Not looked up at this effort: {'; '.join(inquiry.open)}")
        await turn.publish(turn.artifact(turn.role.produces, listed(inquiry.quotations)))


async def cite(turn: Turn) -> None:
    """The model sees only checked quotations. Code checks its answer against them, and lists the sources."""
    await turn.announce()
    inquiry, roomy = _inquiry(turn), await turn.roomy()
    quotations = inquiry.quotations[-MAX_HELD[roomy] :]
    sections = [Section("The researcher's notes", "\n".join(inquiry.thoughts) * roomy), _held(quotations, roomy)]
    instruction = task("research/cite", roomy=roomy, any=bool(quotations))
    reply = await _ask(turn, sections, instruction, SMALL_ANSWER_TOKENS, rules=True)
    written = _UNFINISHED.sub("", reply.text) if reply.cut_off else reply.text
    check = Citing(quotations, _said(turn), by_words=not roomy or not citing.has_citations(written))
    answer = await asyncio.to_thread(check.check, written)
    if check.cited:
        text = f"{answer}\n\n{SOURCES}\n{listed(check.cited)}"
    elif quotations:
        text = (
            f"{answer or 'The model gave no answer.'}\n\n**Found, but not cited**\n{listed(quotations[:MAX_UNCITED])}"
        )
    else:
        text = answer and f"{NO_SOURCE}\n{answer}"
    notices = {
        MATCHED if check.by_words else CHECKED: check.cited,
        f"{UNBACKED} No quotation backs this sentence, or a figure or link in it.": check.unbacked,
        f"Dropped {counted(inquiry.dropped, 'quotation')} that the sources do not hold.": inquiry.dropped,
        "The model ran out of room before it finished its answer.": reply.cut_off,
    }
    for sentence in filter(notices.get, notices):
        await turn.notice(sentence)
    await turn.publish(turn.artifact(turn.role.produces, text, reply=reply))


async def _reason(turn: Turn, inquiry: Inquiry, query: str, passages: list[Passage], gathered: Gathered) -> _Step:
    sources = list(dict.fromkeys(passage.source for passage in passages))
    await show_notes(turn, _among(gathered.notes, [source.note for source in sources]))
    unread = [hit for hit in gathered.hits if gathered.untried([hit.url])]
    sections = [
        Section("Your notes so far", "\n".join(inquiry.thoughts)),
        _held(inquiry.quotations, numbered=False),
        *(
            Section(
                f"Source {number}, {source.title}{source.url and f' ({source.url})'}",
                "\n[…]\n".join(sorted((each.text for each in passages if each.source is source), key=source.text.find)),
                bulk=True,
            )
            for number, source in enumerate(sources, 1)
        ),
        Section("Other results, not read", "\n".join(f"{hit.url} {hit.title}: {hit.snippet}" for hit in unread)),
    ]
    instruction = task("research/look_up", query=query, done=inquiry.done, later=inquiry.open[1:], unread=bool(unread))
    reply = await _ask(turn, sections, instruction)
    if not (lines := _LABELLED.findall(reply.text.rpartition("\n")[0] if reply.cut_off else reply.text)):
        picked = await asyncio.to_thread(best_sentences, passages, query)
        return _Step(picked[: MAX_QUOTATIONS[False]], reply=reply)
    lines = [(label.upper(), number, text.strip()) for label, number, text in lines if not _NOTHING.fullmatch(text)]

    def check(number: str, words: str) -> Quotation | None:
        named = sources[int(number or 1) - 1 :][:1]
        return checked(re.sub(r'^["“]([^"“”]*)["”]\.?$', r"\1", words), [*named, *sources])

    quoted = [(number, text) for label, number, text in lines if label == "QUOTE"][: MAX_QUOTATIONS[True]]
    found = await asyncio.to_thread(lambda: [check(*each) for each in quoted])
    said = {label: text for label, _, text in reversed(lines)}
    thought, following = one_line(without_citations(said.get("NOTE", "")), MAX_THOUGHT_CHARS), said.get("NEXT", "")
    following = next(iter(find_links(following)), one_line(following, MAX_QUERY_CHARS))
    return _Step(list(dict.fromkeys(filter(None, found))), thought, following, found.count(None), reply)


async def _skim(turn: Turn, inquiry: Inquiry, query: str, passages: list[Passage], gathered: Gathered) -> _Step:
    """Code does the quoting for a small model. Its one sentence of reasoning leads to the next search, as in IRCoT."""
    best = await asyncio.to_thread(best_sentences, passages, query)
    if not (quotations := [each for each in best[: MAX_QUOTATIONS[False]] if each not in inquiry.quotations]):
        return _Step()
    await show_notes(turn, _among(gathered.notes, [each.note for each in quotations]))
    sections, instruction = [_held(quotations, numbered=False)], task("research/skim", query=query)
    reply = await turn.ask(sections, instruction, max_tokens=SMALL_THOUGHT_TOKENS, stop=["\n"], about_request=False)
    thought, question = one_line(reply.text.strip().partition("\n")[0], MAX_THOUGHT_CHARS), _question(turn)
    if reply.cut_off or not citing.matching(thought, quotations, query):
        return _Step(quotations, reply=reply)
    held = set(terms(" ".join(each.text for each in (*inquiry.quotations, *quotations))))
    learnt = _words(thought, among=held - set(terms(f"{question} {query}")))
    lacking = _words(question, among=set(terms(question)) - held)
    return _Step(quotations, thought, " ".join([*learnt, *lacking]) if learnt and lacking else "", reply=reply)


async def _ask(
    turn: Turn,
    sections: Sequence[Section],
    instruction: str,
    small_tokens: int = 0,
    *,
    prefill: str = "",
    rules: bool = False,
) -> Reply:
    """Files reach a prompt only as passages, and an earlier answer loses its numbers, which now mean others.

    Only the answer gets the server's rules and the member's preferences. After those, every search needs a press.
    """

    def bare(artifact: Artifact) -> Artifact:
        return artifact.model_copy(update={"body": Words()}) if isinstance(artifact.body, Words) else artifact

    async def today() -> str:
        return f"{datetime.now(UTC):%Y-%m-%d}"

    request, roomy = turn.job.request, await turn.roomy()
    if earlier := request.earlier:
        answer = without_citations(citing.without_sources(earlier.answer))
        earlier = earlier.model_copy(update={"answer": answer, "examples": ()})
    job = replace(turn.job, request=request.model_copy(update={"files": {}, "earlier": earlier}))
    pool = Pool(bare(each) for each in turn.pool if rules or not isinstance(each.body, Recalled))
    if roomy:
        date, files = await job.journal.step("today", str, today), ", ".join(list(turn.brief.files)[:MAX_NAMED_FILES])
        sections = [Section("Attached files", files), Section("Today", date), *sections]
    tokens = turn.profile.max_tokens if roomy else small_tokens
    asking = replace(turn, job=job, pool=pool)
    return await asking.ask([*turn.background(), *sections], instruction, max_tokens=tokens, prefill=prefill)


def _inquiry(turn: Turn) -> Inquiry:
    return next((inquiry for _, inquiry in reversed(turn.pool.holding(Inquiry))), Inquiry())


def _said(turn: Turn) -> str:
    return "\n".join([*turn.brief.asked_earlier[-1:], turn.brief.text, *(each.text for each in turn.assignment)])


def _question(turn: Turn) -> str:
    """As a query. The latest words come first, since a long one is cut."""
    said = [*turn.brief.asked_earlier[-1:], *(each.text for each in turn.pool.of("request", "steer"))]
    text = turn.assignment[-1].text if turn.assignment else " ".join(reversed(said))
    return one_line(re.sub(r"<?https?://\S+", "", text), MAX_QUERY_CHARS) or one_line(text, MAX_QUERY_CHARS)


def _fresh(queries: Sequence[str], done: Sequence[str]) -> list[str]:
    """Each once, however it is worded. That is what ends a model that only repeats itself."""
    seen, fresh = {frozenset(terms(query)) for query in ("", *done)}, []
    for query in queries:
        if (key := frozenset(terms(query))) not in seen:
            seen.add(key)
            fresh.append(query)
    return fresh


def _held(quotations: Sequence[Quotation], numbered: bool) -> Section:
    rows = (
        f"[{n}] {each.title}: {each.text}" if numbered else f"- {each.text}" for n, each in enumerate(quotations, 1)
    )
    return Section("Quotations", "\n".join(rows))


def _among(notes: Sequence[Note], ids: Sequence[str]) -> list[Note]:
    return [note for note in notes if note.id in ids]


def _words(text: str, among: set[str]) -> list[str]:
    return [word for word in dict.fromkeys(re.findall(r"\w+", text)) if among.intersection(terms(word))]


def _told(query: str, step: _Step) -> str:
    titles = ", ".join(dict.fromkeys(as_text(each.title) for each in step.quotations))
    kept = f"{counted(len(step.quotations), 'quotation')} from {titles}" if titles else "Nothing to quote"
    heading = f"<{query}>" if find_links(query) == [query] else f"**{as_text(query)}**"
    return "\n".join(filter(None, (heading, step.thought, f"*{kept}.*")))
