"""Acts that wait for a person."""

import asyncio
import time
from collections.abc import Sequence

from tercet_roles.artifacts import PERSON, Artifact, Question
from tercet_roles.events import DO_NOT, GO_AHEAD, Asked, Settled
from tercet_roles.job import Halted, Waiting
from tercet_roles.messages.words import read_words
from tercet_roles.request import Answer, Steer
from tercet_roles.turn import Turn

NO_PLAN = "The planner gave no plan. Shall the team go ahead without one?"


async def ask(turn: Turn) -> None:
    """Puts the question that woke the role to the person."""
    question = turn.pool.of(*turn.role.wakes)[-1]
    options = question.body.options if isinstance(question.body, Question) else ("Use your judgement",)
    choice = await choose(turn, question.text, options, default=0)
    if choice is None and turn.depth == 0:
        return  # They wrote a message, which reaches the team as a steer.
    text = options[choice or 0]
    if choice is None:  # A nested team hears no steer, so the message is its reply.
        text = next(entry.text for entry in await turn.job.mailbox.read(turn.heard) if isinstance(entry, Steer))
    words = await asyncio.to_thread(read_words, text, {}, turn.job.request)
    # A default is the team's guess, so an example in it is no check of the person's.
    chosen = words if choice != 0 else words.model_copy(update={"examples": ()})
    reply = Artifact(key=turn.job.journal.key("reply"), kind=turn.role.produces, role=PERSON, text=text, body=chosen)
    await turn.publish(reply)


async def approve(turn: Turn) -> None:
    """Holds the plan that woke the role for the person's approval, where the server asks for that."""
    plan = turn.pool.of(*turn.role.wakes)[-1]
    request = turn.job.request
    if request.approve_plan and request.attended:
        options = (GO_AHEAD, DO_NOT)
        text = f"{plan.text}\n\nShall the team go ahead with this plan?" if plan.text else NO_PLAN
        choice = await choose(turn, text, options, default=1)
        if choice is None and turn.depth == 0:
            return
        if choice is None or options[choice] == DO_NOT:
            raise Halted("Stopped: the plan was not approved.")
    await turn.publish(turn.artifact(turn.role.produces))


async def choose(turn: Turn, text: str, options: Sequence[str], default: int) -> int | None:
    """The option that the person took, or None if they wrote a message instead."""
    job, key = turn.job, turn.job.journal.key("asked")
    if not job.request.attended:
        await turn.notice(f"{text} Nobody could be asked, so the team took “{options[default]}”.")
        return default

    async def show() -> Asked:
        until = time.time() + job.tools.question_timeout_s
        return Asked(question=key, text=text, options=tuple(options), default=default, until=until)

    async def settle() -> Settled:
        for entry in await job.mailbox.read(turn.heard):
            if isinstance(entry, Answer) and entry.question == key and 0 <= entry.option < len(asked.options):
                return Settled(question=key, option=entry.option)
            if isinstance(entry, Steer):
                return Settled(question=key, option=None)
        if time.time() < asked.until:
            raise Waiting(asked.until)
        return Settled(question=key, option=default, by_default=True)

    asked = await job.journal.step("asked", Asked, show)
    await job.mailbox.emit(key, asked)
    settled = await job.journal.step("settled", Settled, settle)
    await job.mailbox.emit(job.journal.key("settled"), settled)
    return settled.option
