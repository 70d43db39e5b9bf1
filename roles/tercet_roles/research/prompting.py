"""What the roles of a research team are shown of the request."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from tercet_roles.artifacts import Artifact, Pool, Recalled, Words
from tercet_roles.handoffs.research import Quotation
from tercet_roles.prompts import Section
from tercet_roles.research.citing import without_citations, without_sources
from tercet_roles.turn import Turn
from tercet_roles.wording import one_line
from tercet_tools.models.gateway import Reply

MAX_QUERY_CHARS = 200
MAX_NAMED_FILES = 20


async def ask(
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
        answer = without_citations(without_sources(earlier.answer))
        earlier = earlier.model_copy(update={"answer": answer, "examples": ()})
    job = replace(turn.job, request=request.model_copy(update={"files": {}, "earlier": earlier}))
    pool = Pool(bare(each) for each in turn.pool if rules or not isinstance(each.body, Recalled))
    if roomy:
        date, files = await job.journal.step("today", str, today), ", ".join(list(turn.brief.files)[:MAX_NAMED_FILES])
        sections = [Section("Attached files", files), Section("Today", date), *sections]
    tokens = turn.profile.max_tokens if roomy else small_tokens
    asking = replace(turn, job=job, pool=pool)
    return await asking.ask([*turn.background(), *sections], instruction, max_tokens=tokens, prefill=prefill)


def all_asked(turn: Turn) -> str:
    brief = turn.brief
    return "\n".join(
        [*brief.asked_earlier[-1:], brief.request.quoted, brief.text, *(each.text for each in turn.assignment)]
    )


def question_of(turn: Turn) -> str:
    """As a query. The latest words come first, since a long one is cut."""
    said = [
        *turn.brief.asked_earlier[-1:],
        turn.job.request.quoted,
        *(each.text for each in turn.pool.of("request", "steer")),
    ]
    text = turn.assignment[-1].text if turn.assignment else " ".join(reversed(said))
    return one_line(re.sub(r"<?https?://\S+", "", text), MAX_QUERY_CHARS) or one_line(text, MAX_QUERY_CHARS)


def as_section(quotations: Sequence[Quotation], numbered: bool) -> Section:
    rows = (
        f"[{n}] {each.title}: {each.text}" if numbered else f"- {each.text}" for n, each in enumerate(quotations, 1)
    )
    return Section("Quotations", "\n".join(rows))
