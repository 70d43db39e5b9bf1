"""Acts that hand text on: one voice, several side by side or in turn, or a whole team."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from tercet_roles.acts.race import race
from tercet_roles.artifacts import Artifact, Draft, Pool, Probes, Recalled, Run, Words
from tercet_roles.prompts import Section, task
from tercet_roles.turn import Turn
from tercet_roles.wording import one_line
from tercet_tools.models.gateway import Reply

T = TypeVar("T")

VOICES_SHARE = 12  # Of a small model's context, for one round of voices, since all rounds must fit a later prompt.
MIN_VOICE_TOKENS = 64
MAX_QUERY_CHARS = 400
MAX_CLARIFICATION_TOKENS = 256
RETRY_TEMPERATURE = 0.7

_QUERY = re.compile(r"[\s#*_`]*question[*_`]*:[*_`]*\s*(\S.*)", re.IGNORECASE | re.DOTALL)
_WHOLE_SENTENCES = re.compile(r".*(?:(?<!\d)[.!?](?=\s|$)|[。！？])", re.DOTALL)


async def say(turn: Turn) -> None:
    await turn.announce()
    await turn.publish(*await _speak(turn))


async def fan_out(turn: Turn) -> None:
    """Each voice sees the pool as it was before any of them spoke."""
    voices = [turn.apart(f"{voice}.{index}", profile=voice) for index, voice in enumerate(turn.role.voices)]
    for voice in voices:
        await voice.announce()
    await race(turn, [partial(_speak, voice) for voice in voices])


async def go_round(turn: Turn) -> None:
    """One voice after another. If the role reads what it produces, each hears those before it."""
    for index, name in enumerate(turn.role.voices):
        voice = turn.apart(f"{name}.{index}", profile=name)
        await voice.announce()
        await turn.publish(*await _speak(voice))


async def delegate(turn: Turn) -> None:
    """Another team works on the request and this role's view. Its evidence and its last word come back."""
    pool = Pool(artifact for artifact in turn.pool if isinstance(artifact.body, Words | Recalled))
    given = len(pool)
    await turn.announce()
    await turn.convene(turn.job, turn.job.tools.library.team(turn.role.team or ""), pool, turn.view())
    made = list(pool)[given:]
    for artifact in made:
        if isinstance(artifact.body, Draft | Run | Probes):
            turn.pool.add(artifact)
    last_word = next((artifact.text for artifact in reversed(made) if artifact.text), "")
    await turn.publish(turn.artifact(turn.role.produces, last_word))


async def ask_for(
    turn: Turn,
    sections: Sequence[Section],
    instruction: str,
    read: Callable[[Reply], T | None],
    *,
    max_tokens: int,
    prefill: str = "",
    stop: Sequence[str] = (),
    theirs: Sequence[Section] = (),
) -> tuple[T | None, Reply]:
    """A hand-off that `read` accepts. A reply in the wrong form costs one retry, and after that there is none.

    `theirs` is what only the role that this one `asks` may see.
    """
    reply, sections = await _consulting(turn, sections, instruction, max_tokens, prefill, stop, theirs)
    if (value := await asyncio.to_thread(read, reply)) is None:
        reply = await turn.at("again").ask(
            sections,
            f"{instruction}\n{task('again', cut_off=reply.cut_off)}",
            max_tokens=max_tokens * 2 if reply.cut_off else max_tokens,
            temperature=RETRY_TEMPERATURE,
            prefill=prefill,
            stop=stop,
        )
        value = await asyncio.to_thread(read, reply)
    return value, reply


async def _consulting(
    turn: Turn,
    sections: Sequence[Section],
    instruction: str,
    max_tokens: int,
    prefill: str = "",
    stop: Sequence[str] = (),
    theirs: Sequence[Section] = (),
) -> tuple[Reply, Sequence[Section]]:
    """A role that lacks something may put one question to the profile that it `asks`. The answer joins its sections."""
    whom = turn.role.asks
    offer = task("may_ask", whom=_spoken(whom)) if whom and await turn.roomy() else ""  # A small model always would.
    offered = f"{instruction}\n{offer}".strip()
    reply = await turn.ask(sections, offered, max_tokens=max_tokens, prefill=prefill, stop=stop)
    if not whom or not (query := _QUERY.match(reply.text)):
        return reply, sections
    question, other = one_line(query[1], MAX_QUERY_CHARS), turn.apart("asked", profile=whom)
    await turn.publish(turn.artifact("query", f"To the {_spoken(whom)}: {question}", reply=reply))
    await other.announce(f"answering the {_spoken(turn.speaker)}")
    asked = task("clarify", who=_spoken(turn.speaker), question=question)
    answer = await other.ask([*sections, *theirs], asked, max_tokens=MAX_CLARIFICATION_TOKENS)
    await turn.publish(other.artifact("clarification", answer.text.strip(), reply=answer))
    sections = [*sections, Section(f"You asked the {_spoken(whom)}", question), Section("The answer", answer.text)]
    answered = turn.at("answered")
    await answered.announce()
    return await answered.ask(sections, instruction, max_tokens=max_tokens, prefill=prefill, stop=stop), sections


def _spoken(profile: str) -> str:
    return profile.replace("_", " ")


def finished(reply: Reply) -> str:
    """Its text, without a sentence that the length limit cut in two."""
    whole = _WHOLE_SENTENCES.match(reply.text) if reply.cut_off and "```" not in reply.text else None
    return (whole[0] if whole else reply.text).strip()


def _as_heard_by(speaker: str, section: Section) -> Section:
    """A persona's prompt need not give its name, so it could not tell its own words from the others'."""
    kind, _, author = section.heading.partition(" from the ")
    return replace(section, heading=f"Your own {kind.lower()}" if author == speaker else _spoken(section.heading))


async def _speak(turn: Turn) -> list[Artifact]:
    """A task of several parts takes a call for each, so that no model can leave one out."""
    role, max_tokens = turn.role, turn.profile.max_tokens
    sections: Sequence[Section] = [_as_heard_by(turn.speaker, section) for section in turn.view()]
    if role.voices and not await turn.roomy():
        max_tokens = max((await turn.model()).context_tokens // VOICES_SHARE // len(role.voices), MIN_VOICE_TOKENS)
    parts: list[str] = []
    tokens = 0
    for index, (heading, instruction) in enumerate(
        role.task.items() if isinstance(role.task, dict) else [("", role.task)]
    ):
        part = turn.at(f"part.{index}") if index else turn
        reply, sections = await _consulting(part, sections, instruction.strip(), max_tokens)
        tokens += reply.prompt_tokens + reply.completion_tokens
        text = (
            re.sub(rf"(?i)\A[#* ]*{re.escape(heading)}\**[:\n]\**\s*", "", finished(reply))
            if heading
            else finished(reply)
        )
        if reply.cut_off and role.produces == "answer":
            await turn.notice("The answer was cut off at the model's length limit.")
        if text:
            sections = [*sections, Section(f"You wrote under “{heading}”", text)]
            parts.append(f"**{heading}**\n{text}" if heading else text)
        elif heading:
            await turn.notice(f"The model gave nothing for “{heading}”.")
    said = turn.artifact(role.produces, await turn.disclaimed("\n\n".join(parts)))
    return [said.model_copy(update={"role": turn.speaker, "tokens": tokens})]
