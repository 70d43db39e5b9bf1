"""The act of using tools, and the loop with which any act reaches those that its role is granted."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tercet_roles.acts.asking import choose
from tercet_roles.artifacts import Artifact, Recalled
from tercet_roles.calls.examples import recall_examples, worded
from tercet_roles.calls.privacy import call_key, note_key, what_is_private
from tercet_roles.events import Published
from tercet_roles.handoffs.call import Called
from tercet_roles.prompts import Section, task
from tercet_roles.turn import Turn
from tercet_roles.wording import one_line
from tercet_tools.excerpts import excerpt
from tercet_tools.journal import Journal
from tercet_tools.memory.notes import Note
from tercet_tools.models.gateway import Reply
from tercet_tools.models.loop import Loop, tokens_of
from tercet_tools.models.tokens import estimate_tokens
from tercet_tools.toolbox.box import Offer
from tercet_tools.toolbox.dispatch import DECLINED, UNKNOWN, Guard
from tercet_tools.toolbox.text_form import read_call
from tercet_tools.toolbox.tool import Caller, Tool, Used

MAX_STEPS = {"quick": 4, "normal": 8, "deep": 12}
TOOLS_SHARE = 4  # The tools' descriptions get this fraction of the context at most, and as much is kept for results.
EXAMPLES_SHARE = 10
MAX_NOTED_CHARS = 3000
MAX_QUOTED_CHARS = 300
ALLOW, REFUSE = "Allow this call", "Do not allow"
NO_TOOL = "No tool gave a result, so this answer is the model's word alone."


async def use_tools(turn: Turn) -> None:
    await turn.announce()
    # The step is called `notes`, so that its copies go when a note is forgotten.
    recall = partial(recall_examples, turn.job.tools.memory, turn.job.request)
    examples = await turn.job.journal.step("notes", list[Note], recall)
    loop = await equip(turn, examples)
    reply = await turn.ask([await _as_section(turn, examples, loop), *turn.view()], _task_of(turn), loop=loop)
    if loop.used and not reply.text.strip():
        reply = await _conclude(turn, loop, reply)
    if turn.role.produces == "answer" and not any(used.worked for used in loop.used):
        await turn.notice(NO_TOOL)
    if reply.cut_off and turn.role.produces == "answer":
        await turn.notice("The answer was cut off at the model's length limit.")
    await turn.publish(turn.artifact(turn.role.produces, await turn.disclaimed(reply.text.strip()), reply=reply))


async def equip(turn: Turn, examples: Sequence[Note] = ()) -> Loop:
    """A call may wait for a press, so make them one after another, and none inside a race."""
    job, grants, toolbox = turn.job, turn.role.tools, turn.job.tools.toolbox
    files = await asyncio.to_thread(turn.brief.contents, {})
    caller = Caller(
        job.request.place, job.request.author, files, job.tools.sandbox, job.tools.memory, partial(show_notes, turn)
    )
    about = "\n".join(
        [turn.brief.text, *(each.text for each in (*turn.assignment, *turn.view())), *turn.brief.asked_earlier[-1:]]
    )
    offer = await job.journal.step("offer", Offer, lambda: toolbox.offer(grants, caller, about))
    for sentence in offer.unusable:
        await turn.notice(sentence)
    share = (await turn.model()).context_tokens // TOOLS_SHARE
    tools, tokens = await asyncio.to_thread(_fitting, toolbox.tools(grants, caller, offer), share)
    return Loop(
        tools,
        MAX_STEPS[job.request.effort],
        turn.effort.max_tokens,
        partial(_watch, turn, examples),
        guard=Guard(partial(what_is_private, job), partial(_press, turn)),
        reads_text=True,
        reserved_tokens=tokens + share,
    )


async def show_notes(turn: Turn, notes: Sequence[Note]) -> None:
    """Tells the person of notes that a search has found. From then on, the job has read them."""
    for note in notes:
        artifact = Artifact(key=note_key(note.id), kind="note", role="", text=note.text, body=Recalled(note=note))
        await turn.job.mailbox.emit(artifact.key, Published(artifact=artifact))


def _fitting(tools: Sequence[Tool[Any]], room_tokens: int) -> tuple[list[Tool[Any]], int]:
    fitting: list[Tool[Any]] = []
    tokens = 0
    for tool in tools:
        if tokens + (size := tokens_of(tool)) <= room_tokens or not fitting:
            fitting.append(tool)
            tokens += size
    return fitting, tokens


def _task_of(turn: Turn) -> str:
    """A table of tasks is asked as one, since the calls serve them all."""
    given = turn.role.task
    return given.strip() if isinstance(given, str) else "\n".join(f"{name}: {text}" for name, text in given.items())


async def _as_section(turn: Turn, notes: Sequence[Note], loop: Loop) -> Section:
    examples = worded(notes, [tool.name for tool in loop.tools])
    room = (await turn.model()).context_tokens // EXAMPLES_SHARE
    while estimate_tokens("\n".join(examples)) > room:
        examples.pop()
    return Section("Calls that worked for other requests, as examples of the form", "\n".join(examples))


async def _conclude(turn: Turn, loop: Loop, spent: Reply) -> Reply:
    """The model was still calling when the loop ended. If it has no words even now, the last result is the answer."""
    results = dict.fromkeys(
        f"{used.name} {json.dumps(used.given, ensure_ascii=False)}\n{used.result}" for used in loop.used
    )
    reply = await turn.at("concluding").ask(
        [*turn.view(), *(Section("You called", text) for text in results)],
        f"{_task_of(turn)}\n{task('calls/conclude')}".lstrip(),
    )
    text = reply.text.strip()
    call = await asyncio.to_thread(read_call, text, loop.find)
    if call or not text:
        last = next((used for used in reversed(loop.used) if used.worked), loop.used[-1])
        text = f"The model gave no answer. Its call of {last.name} gave: {one_line(_kept(last), MAX_QUOTED_CHARS)}"
    tokens = {name: getattr(reply, name) + getattr(spent, name) for name in ("prompt_tokens", "completion_tokens")}
    return reply.model_copy(update={"text": text, **tokens})


async def _press(turn: Turn, journal: Journal, question: str) -> bool:
    if not turn.job.request.attended:
        return False
    asking = replace(turn, job=replace(turn.job, journal=journal))
    return await choose(asking, question, (ALLOW, REFUSE), default=1) == 0


async def _watch(turn: Turn, examples: Sequence[Note], used: Used) -> None:
    """What was not done is said by code, whatever the model goes on to claim."""
    tool, given = used.tool, used.given
    if used.declined:
        why = "it was not allowed" if turn.job.request.attended else "it needs a person's press, and nobody is there"
        why = why if used.result == DECLINED else "it needs a press, and is too long to show"
        await turn.notice(f"A call of {used.name} was not made: {why}.")
    elif used.result == UNKNOWN:
        await turn.notice(f"Tercet was interrupted during a call of {used.name}. Check whether it was done.")
    written = json.dumps(given, ensure_ascii=False)
    is_whole = len(written) <= MAX_NOTED_CHARS
    has_run = used.arguments is not None and not used.declined
    may_be_copied = worded(examples, [used.name])  # Kept again, an example would outlive its own job.
    called = Called(
        tool=used.name,
        arguments=given if is_whole else {"arguments": excerpt(written, MAX_NOTED_CHARS)},
        result=excerpt(_kept(used), MAX_NOTED_CHARS),
        ending="worked" if used.worked else "declined" if used.declined else "failed",
        is_example=used.worked and is_whole and not may_be_copied and not await what_is_private(turn.job),
        private_to=tool.sends_to if tool and tool.is_private and has_run else "",
    )
    text = f"{used.name} {excerpt(written, MAX_NOTED_CHARS)}\n````\n{called.result}\n````"
    key = call_key(turn.job.journal.key(used.step), called.private_to)
    await turn.publish(Artifact(key=key, kind="step", role="", text=text, body=called))


def _kept(used: Used) -> str:
    """Of a search of memory, only the count. Notes have events of their own, which go blank when one is forgotten."""
    return used.result.partition("\n")[0] if used.name == "memory" else used.result
