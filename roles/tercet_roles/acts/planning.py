"""The planner's act: a plan, or an answer when no code is asked for, or one question."""

import asyncio
import re

from tercet_roles.acts.diagnosing import diagnose
from tercet_roles.acts.replies import read_question
from tercet_roles.acts.reproducing import reproduce
from tercet_roles.acts.running import run
from tercet_roles.artifacts import Question, Words
from tercet_roles.brief import Brief
from tercet_roles.checks.example import Example
from tercet_roles.checks.reading import grounded, read_examples
from tercet_roles.intent import intent_of, labelled
from tercet_roles.prompts import task
from tercet_roles.turn import Turn
from tercet_tools.models.gateway import Reply

SMALL_PLAN_TOKENS = 96
MAX_APPROACHES = 3
RETRY_TEMPERATURE = 0.7

_PROPOSED = re.compile(r"^\W{0,200}+STATED:\W*+(\w.*?)(?<!`)`*+$", re.MULTILINE)
_HAS_VALUES = re.compile(r"\d|(?<!\w)['\"“‘`]")
_FENCE = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.MULTILINE | re.DOTALL)


async def plan(turn: Turn) -> None:
    await reproduce(turn)
    brief = turn.brief
    if brief.case:
        await diagnose(turn, brief.case)
        return
    if brief.new_checks and not turn.effort.thorough and not brief.request.approve_plan:
        await turn.publish(turn.artifact("plan"))
        return
    await turn.announce()
    reply = await _ask(turn)
    if not reply.text.strip() and intent_of(brief) == "question":
        reply = await _ask(turn.at("again"), temperature=RETRY_TEMPERATURE)
    kind, text = _read(reply.text, brief)
    question, options = read_question(text)
    if kind == "question" and len(options) > 1 and not turn.pool.of("question"):
        await turn.publish(turn.artifact("question", question, body=Question(options=options), reply=reply))
    elif _is_an_answer(kind, text, brief):
        if reply.cut_off:
            await turn.notice("The answer was cut off at the model's length limit.")
        await turn.publish(turn.artifact("answer", text, reply=reply))
    else:
        await _take_examples(turn, text)
        await turn.publish(turn.artifact("plan", _steps(text, reply.cut_off) if kind == "plan" else "", reply=reply))


async def _take_examples(turn: Turn, reply: str) -> None:
    """An example that the planner read in prose is the person's only if code finds its values in their text."""
    brief = turn.brief
    if not await turn.roomy():
        return
    known = {example.key for example in (*brief.examples, *brief.contradicted)}

    def find() -> tuple[Example, ...]:
        proposed = read_examples("\n".join(_PROPOSED.findall(reply)), language=brief.language).examples
        new = (each for each in proposed if each.key not in known and each.name not in brief.retracted)
        return tuple(each for each in new if grounded(each, brief.text))

    if examples := await asyncio.to_thread(find):
        await turn.publish(turn.artifact("examples", body=Words(examples=examples)))
        if turn.brief.supplied:
            await turn.publish(*await run(turn, turn.brief.supplied))


async def _ask(turn: Turn, temperature: float = 0.0) -> Reply:
    """A small model follows one instruction, not a choice of three, so rules choose for it where they can."""
    brief, roomy = turn.brief, await turn.roomy()
    max_tokens = None
    if brief.new_checks or (intent_of(brief) == "code" and not roomy):
        instruction = task("plan", roomy=roomy, approaches=MAX_APPROACHES if roomy and turn.effort.agreeing > 1 else 1)
        max_tokens = None if roomy else SMALL_PLAN_TOKENS
    elif intent_of(brief) == "question" and not roomy:
        instruction = task("answer")
    else:
        instruction = task("plan_or_answer", roomy=roomy, may_ask=roomy and not turn.pool.of("question"))
    if roomy and _HAS_VALUES.search(brief.text):
        instruction += f"\n{task('stated')}"
    return await turn.ask(turn.view(), instruction, max_tokens=max_tokens, temperature=temperature)


def _read(reply: str, brief: Brief) -> tuple[str, str]:
    """What kind of reply it is, and its text."""
    label, text = labelled(reply)
    intent = intent_of(brief)
    is_plan = intent in ("code", "likely code") or (intent == "unclear" and "```" in reply)
    return label or ("plan" if is_plan else "answer"), text


def _is_an_answer(kind: str, text: str, brief: Brief) -> bool:
    if kind == "plan" or brief.new_checks:
        return False
    if not text:
        return intent_of(brief) == "question"  # The job ends with no answer, which no coder could make up for.
    return intent_of(brief) in ("question", "unclear") or (kind == "answer" and "```" not in text)


def _steps(text: str, cut_off: bool) -> str:
    """A plan without its code, which nobody has run, and without a half-written last line."""
    if cut_off:
        text = text.rpartition("\n")[0]
    lines = _PROPOSED.sub("", _FENCE.sub("", text)).strip().splitlines()
    while lines and (not lines[-1].strip() or lines[-1].rstrip().endswith(":")):
        lines.pop()
    return "\n".join(lines)
