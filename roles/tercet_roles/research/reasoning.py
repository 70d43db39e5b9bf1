"""One step of reasoning about the passages that a search gave. It keeps quotations, and may name the next search."""

import asyncio
import re
from collections.abc import Sequence
from typing import NamedTuple

from tercet_roles.acts.replies import whole_lines
from tercet_roles.acts.using import show_notes
from tercet_roles.handoffs.research import Inquiry, Quotation
from tercet_roles.prompts import Section, task
from tercet_roles.research.citing import as_text, with_misquotes_marked, without_citations
from tercet_roles.research.gathering import Gathered
from tercet_roles.research.prompting import MAX_QUERY_CHARS, all_asked, as_section, ask, question_of
from tercet_roles.research.sources import Passage, Source, best_sentences, beyond, checked
from tercet_roles.turn import Turn
from tercet_roles.wording import one_line
from tercet_tools.memory.keywords import terms
from tercet_tools.memory.notes import Note
from tercet_tools.models.gateway import Reply
from tercet_tools.web.links import find_links

MAX_QUOTATIONS = {True: 4, False: 2}  # For one step, by whether the model has room.
SMALL_THOUGHT_TOKENS = 50
MAX_THOUGHT_CHARS = 400

_LABELLED = re.compile(r"^[ \t>*_#-]*(QUOTE|NOTE|NEXT)[ \[(]*(\d{0,3})[\])*_ ]*:[*_]* *(.*)", re.I | re.MULTILINE)
_NOTHING = re.compile(r"\W*(?:none|done|planned|nothing|n/a|no)?\W*", re.IGNORECASE)


class Step(NamedTuple):
    quotations: Sequence[Quotation] = ()
    thought: str = ""
    next: str = ""
    dropped: int = 0
    reply: Reply | None = None
    is_enough: bool = False  # What else was planned is not needed.


async def reason(turn: Turn, inquiry: Inquiry, query: str, passages: list[Passage], gathered: Gathered) -> Step:
    sources = list(dict.fromkeys(passage.source for passage in passages))
    await show_notes(turn, _among(gathered.notes, [source.note for source in sources]))
    unread = [hit for hit in gathered.hits if gathered.untried([hit.url])]
    sections = [
        Section("Your notes so far", "\n".join(inquiry.thoughts)),
        as_section(inquiry.quotations, numbered=False),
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
    reply = await ask(turn, sections, instruction)
    if not (lines := _LABELLED.findall(whole_lines(reply))):
        picked = await asyncio.to_thread(best_sentences, passages, query)
        return Step(beyond(inquiry.quotations, picked[: MAX_QUOTATIONS[False]]), reply=reply)
    is_enough = any(label.upper() == "NEXT" and text.strip(" *.").upper() == "DONE" for label, _, text in lines)
    lines = [(label.upper(), number, text.strip()) for label, number, text in lines if not _NOTHING.fullmatch(text)]

    def check(number: str, words: str) -> Quotation | None:
        named = sources[int(number or 1) - 1 :][:1]
        return checked(re.sub(r'^["“]([^"“”]*)["”]\.?$', r"\1", words), [*named, *sources])

    quoted = [(number, text) for label, number, text in lines if label == "QUOTE"][: MAX_QUOTATIONS[True]]
    found = await asyncio.to_thread(lambda: [check(*each) for each in quoted])
    said = {label: text for label, _, text in reversed(lines)}
    thought, following = one_line(without_citations(said.get("NOTE", "")), MAX_THOUGHT_CHARS), said.get("NEXT", "")
    thought = await asyncio.to_thread(with_misquotes_marked, thought, [Source("", all_asked(turn)), *sources])
    following = next(iter(find_links(following)), one_line(following, MAX_QUERY_CHARS))
    return Step(list(dict.fromkeys(filter(None, found))), thought, following, found.count(None), reply, is_enough)


async def skim(turn: Turn, inquiry: Inquiry, query: str, passages: list[Passage], gathered: Gathered) -> Step:
    """Code does the quoting for a small model. If that leaves a gap, its reasoning leads to the next search (IRCoT)."""
    best, found = await asyncio.to_thread(best_sentences, passages, query), {hit.url for hit in gathered.hits}
    if not (best or inquiry.quotations or inquiry.open[1:]):  # As for "Sum this up", which names nothing in the file.
        theirs = [each for each in passages if not each.source.note and each.source.url not in found]
        best = await asyncio.to_thread(best_sentences, theirs, "")
    if not (quotations := beyond(inquiry.quotations, best[: MAX_QUOTATIONS[False]])):
        return Step()
    await show_notes(turn, _among(gathered.notes, [each.note for each in quotations]))
    held = set(terms(" ".join(f"{each.title} {each.text}" for each in (*inquiry.quotations, *quotations))))
    said = f"“{as_text(quotations[0].text)}”"  # The model's own sentence is too often wrong to be shown.
    if not (lacking := _words(query, among=set(terms(query)) - held)):
        return Step(quotations, said)
    sections, instruction = [as_section(quotations, numbered=False)], task("research/skim", query=query)
    reply = await turn.ask(sections, instruction, max_tokens=SMALL_THOUGHT_TOKENS, stop=["\n"], about_request=False)
    learnt = _words(reply.text[:MAX_THOUGHT_CHARS], among=held - set(terms(f"{question_of(turn)} {query}")))
    names = [word for word in learnt if not word.isdigit()]
    return Step(quotations, said, " ".join([*names, *lacking]) if names else "", reply=reply)


def _among(notes: Sequence[Note], ids: Sequence[str]) -> list[Note]:
    return [note for note in notes if note.id in ids]


def _words(text: str, among: set[str]) -> list[str]:
    return [word for word in dict.fromkeys(re.findall(r"\w+", text)) if among.intersection(terms(word))]
