"""The writer's act: the README, for the code as it was delivered."""

import re

from tercet_roles.acts.running import evidence_of
from tercet_roles.acts.talking import ask_for
from tercet_roles.drafts.fences import render_files
from tercet_roles.handoffs.project import README
from tercet_roles.projects.building import documents_for
from tercet_roles.projects.state import code_of, suite_of, unburdened
from tercet_roles.projects.structure import outline
from tercet_roles.prompts import Section, task
from tercet_roles.turn import Turn
from tercet_tools.models.gateway import Reply

SMALL_README_TOKENS = 256
MIN_README_WORDS = 8

# Narrower than a verdict's, since a README may well speak of a password check or a verified address.
_CLAIM = re.compile(
    r"\b(?:(?:fully|thoroughly|well|been|is|was)[ -]tested|tests? (?:\w+ ){0,2}pass(?:e[sd]|ing)?)\b", re.I
)
_WRAPPED = re.compile(r"(?:[^\n`#]*\n)*?(`{3,})(?:markdown|md)?\n(#.*)\n\1[^`]*", re.DOTALL)


async def describe(turn: Turn) -> None:
    brief, roomy, best = turn.brief, await turn.roomy(), (await evidence_of(turn)).deliverable
    written = turn.pool.last(turn.role.produces)
    before = written.text if written else brief.files.get(README, "")
    if not best or (before and not brief.text):
        return
    code = code_of(best.draft.files)
    if before and not roomy:  # A small model would lose more of it than it adds.
        await turn.notice(f"{README} was not brought up to date.")
        return
    await turn.announce()

    def read(reply: Reply) -> str | None:
        if before and re.fullmatch(r"\W*UNCHANGED\W*", reply.text):
            return before
        return None if before and reply.cut_off else _readme(reply)

    sections = [
        *documents_for(turn, roomy=False),
        Section("The code", render_files(code if roomy else outline(code)), bulk=True),
        Section("", render_files({README: before}) if before else ""),
    ]
    instruction = task(
        "projects/describe", roomy=roomy, exists=bool(before), tested=suite_of(brief) in best.draft.files
    )
    tokens = turn.profile.max_tokens if roomy else SMALL_README_TOKENS
    text, _ = await ask_for(unburdened(turn), sections, instruction, read, max_tokens=tokens)
    if text:
        await turn.publish(turn.artifact(turn.role.produces, text))
    else:
        await turn.notice(f"{README} was not brought up to date." if before else f"The model wrote no {README}.")


def _readme(reply: Reply) -> str | None:
    """Without a fence around the whole, a half-written end, or a claim that something was tested."""
    text = reply.text.strip()
    text = wrapped[2] if (wrapped := _WRAPPED.fullmatch(text)) else text
    text = text.rpartition("\n\n")[0] if reply.cut_off else text
    parts = text.split("```")
    parts = parts if len(parts) % 2 else parts[:-1]
    for index in range(0, len(parts), 2):
        sentences = re.split(r"(?<=[.!\n])", parts[index])
        parts[index] = "".join(re.sub(r".+", "", each) if _CLAIM.search(each) else each for each in sentences)
    text = "```".join(parts).strip()
    return f"{text}\n" if len(set(text.split())) >= MIN_README_WORDS else None
