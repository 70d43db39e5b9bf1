"""Three acts: split a question, look one part up and reason about it, and answer with citations."""

import asyncio
import re
from collections.abc import Sequence

from tercet_roles.acts.replies import whole_lines
from tercet_roles.events import Published
from tercet_roles.handoffs.research import Inquiry
from tercet_roles.prompts import Section, task
from tercet_roles.research.citing import MAX_ANSWER_CHARS, SOURCES, UNBACKED, Citing, as_text, has_citations, listed
from tercet_roles.research.gathering import QUOTED_KINDS, gather
from tercet_roles.research.prompting import MAX_QUERY_CHARS, all_asked, as_section, ask, question_of
from tercet_roles.research.reasoning import Step, reason, skim
from tercet_roles.research.sources import ranked
from tercet_roles.turn import Turn
from tercet_roles.wording import NO_ANSWER, counted, one_line
from tercet_tools.memory.keywords import terms
from tercet_tools.web.links import find_links

LEAD = "lead"  # There is more to look up.
MAX_PARTS = {"quick": 2, "normal": 3, "deep": 5}
MAX_STEPS = {"quick": 2, "normal": 5, "deep": 10}
MAX_PASSAGES = 16
MAX_HELD = {True: 40, False: 6}  # For the answer.
SMALL_SPLIT_TOKENS, SMALL_ANSWER_TOKENS = 60, 160
MAX_UNCITED = 4
MAX_ASKED_CHARS = 4000

NO_SOURCE = "**The team found nothing to quote, so this is only what the model believes.**"
CHECKED = "Code found each quotation in its source. Whether it bears out the sentence is the model's reading."
MATCHED = "Code found each quotation in its source, and matched it to a sentence by their words alone. Compare them."

_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(.+)")
_UNFINISHED = re.compile(r"(?<=[.!?\]。\n])[^.!?\]。\n]*+\Z")


async def split(turn: Turn) -> None:
    """Gives the questions to look up. If the reply holds none, the request itself is the one."""
    await turn.announce()
    roomy, most = await turn.roomy(), MAX_PARTS[turn.job.request.effort]
    instruction = task("research/split", most=most, roomy=roomy)
    reply = await ask(turn, [], instruction, SMALL_SPLIT_TOKENS, prefill="" if roomy else "1.")
    lines = whole_lines(reply).splitlines()
    items = [item[1] if (item := _ITEM.fullmatch(line)) else line * line.endswith(("?", "？")) for line in lines]
    parts = [one_line(item.replace("**", ""), MAX_QUERY_CHARS) for item in items if not find_links(item)]
    if not roomy:  # A small model drifts off, or answers in place of asking.
        asked = set(terms(all_asked(turn)))
        parts = [part for part in parts if part.endswith(("?", "？")) and asked.intersection(terms(part))]
    parts = _fresh(parts, ())[:most]
    inquiry = _inquiry(turn).model_copy(
        update={"open": tuple(parts or [question_of(turn)]), "done": (), "refused": False}
    )
    said = "\n".join(["To find out:", *(f"{number}. {as_text(part)}" for number, part in enumerate(parts, 1))])
    await turn.publish(turn.artifact(turn.role.produces, said * (len(parts) > 1), body=inquiry, reply=reply))


async def look_up(turn: Turn) -> None:
    """One search and one step of reasoning, which may name the next search. Gives a `lead` if there is more to do."""
    inquiry, roomy = _inquiry(turn), await turn.roomy()
    query, *rest = inquiry.open or (question_of(turn),)
    await turn.announce()
    gathered = await gather(turn, inquiry, query, question_of(turn))
    background = " ".join([question_of(turn), *inquiry.thoughts[-1:]])
    passages = (await asyncio.to_thread(ranked, gathered.sources, query, background))[:MAX_PASSAGES]
    step = await (reason if roomy else skim)(turn, inquiry, query, passages, gathered) if passages else Step()
    offered = tuple(dict.fromkeys([*inquiry.offered, *(hit.url or "" for hit in gathered.hits)]))
    # An address of the model's own making could carry off what it has read.
    following = step.next if not find_links(step.next) or step.next in offered else ""
    if step.is_enough:  # Memory is searched with the last of the planned queries.
        rest = rest[-1:] * any(note.kind in QUOTED_KINDS for note in turn.notes)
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
    told = turn.artifact(LEAD if goes_on else "finding", _told(query, step), body=inquiry, reply=step.reply)
    await turn.publish(told.model_copy(update={"role": turn.speaker}) if step.quotations else told)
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
    sections = [Section("The researcher's notes", "\n".join(inquiry.thoughts) * roomy), as_section(quotations, roomy)]
    instruction = task("research/cite", roomy=roomy, any=bool(quotations))
    reply = await ask(turn, sections, instruction, SMALL_ANSWER_TOKENS, rules=True)
    written = _UNFINISHED.sub("", reply.text) if reply.cut_off else reply.text
    asked = all_asked(turn)[-MAX_ASKED_CHARS:]
    check = Citing(quotations, asked, by_words=not roomy or not has_citations(written))
    answer = await asyncio.to_thread(check.check, written)
    if check.cited:
        text = f"{answer}\n\n{SOURCES}\n{listed(check.cited)}"
    elif quotations:
        text = f"{answer or NO_ANSWER}\n\n**Found, but not cited**\n{listed(quotations[:MAX_UNCITED])}"
    else:
        text = answer and f"{NO_SOURCE}\n{answer}"
    notices = {
        MATCHED if check.by_words else CHECKED: check.cited,
        f"{UNBACKED} No quotation backs this sentence, or a figure or link in it.": check.unbacked,
        f"Dropped {counted(inquiry.dropped, 'quotation')} that the sources do not hold.": inquiry.dropped,
        "The model ran out of room before it finished its answer.": reply.cut_off,
        f"The answer is cut at {MAX_ANSWER_CHARS:,} characters.": len(written) > MAX_ANSWER_CHARS,
    }
    for sentence in filter(notices.get, notices):
        await turn.notice(sentence)
    await turn.publish(turn.artifact(turn.role.produces, text, reply=reply))


def _inquiry(turn: Turn) -> Inquiry:
    return next((inquiry for _, inquiry in reversed(turn.pool.holding(Inquiry))), Inquiry())


def _fresh(queries: Sequence[str], done: Sequence[str]) -> list[str]:
    """Each once, however it is worded. That is what ends a model that only repeats itself."""
    seen, fresh = {frozenset(terms(query)) for query in ("", *done)}, []
    for query in queries:
        if (key := frozenset(terms(query))) not in seen:
            seen.add(key)
            fresh.append(query)
    return fresh


def _told(query: str, step: Step) -> str:
    titles = "; ".join(dict.fromkeys(as_text(each.title) for each in step.quotations))
    kept = f"{counted(len(step.quotations), 'quotation')} from {titles}" if titles else "Nothing new to quote"
    heading = f"<{query}>" if find_links(query) == [query] else f"**{as_text(query)}**"
    return "\n".join(filter(None, (heading, step.thought, f"*{kept}.*")))
