"""What the roles say in the thread: only what a person wants to know. The rest is in the transcript."""

from tercet_bot.discord.drawing.outcome import code, failure
from tercet_bot.discord.markdown import clip, plain, to_discord
from tercet_bot.discord.posts import Action, Button, Post
from tercet_roles.artifacts import PERSON, Artifact, Draft, Pool, Probes
from tercet_roles.events import Asked, Settled
from tercet_roles.handoffs.case import Case
from tercet_roles.request import Request
from tercet_roles.wording import counted, without_claims

MAX_REMARK_UNITS = 700
MAX_QUESTION_UNITS = 1500
MAX_SHOWN_INPUTS = 3
MAX_SHOWN_FILES = 5
UNRUN = "This code was not run."
REFUSED_QUESTION = "The team has a question, whose text Discord refused. The transcript has it."


def remark(artifact: Artifact, before: Pool, request: Request) -> str:
    """What to say about an artifact, given those before it. Often nothing."""
    if artifact.role in ("", PERSON) or artifact.kind in ("answer", "question", "summary"):
        return ""
    if artifact.kind in ("plan", "draft") and before.holding(Case):
        return ""  # The result leads with the cause and the change.
    said = clip(to_discord(artifact.text), MAX_REMARK_UNITS)
    match artifact.body:
        case Draft() as draft:
            return _about_draft(draft, artifact.text, before, request)
        case Probes(examples=examples, inputs=inputs):
            calls = [*(example.call.expression for example in examples), *(call.expression for call in inputs)]
            more = f" and {len(calls) - MAX_SHOWN_INPUTS} more" if len(calls) > MAX_SHOWN_INPUTS else ""
            return f"Trying {', '.join(map(code, calls[:MAX_SHOWN_INPUTS]))}{more}." if calls else ""
    if artifact.kind in ("solution", "position", "rebuttal") and "```" in said:  # A pair and a debate only talk.
        return f"{said}\n-# {UNRUN}"
    if artifact.kind == "review":
        if before.split("steer")[-1].of("review"):
            return ""
        report = before.last("repair")
        return "\n".join(filter(None, (failure(report.text.partition("\n")[0]) if report else "", said)))
    return "" if artifact.kind == "plan" and request.approve_plan else said  # The question shows that plan.


def _about_draft(draft: Draft, words: str, before: Pool, request: Request) -> str:
    """The first draft is announced, and a change is explained. Further fresh drafts only count up on the card."""
    earlier = [each for _, each in before.split("steer")[-1].holding(Draft) if each.files]
    if not draft.files or any(each.fingerprint == draft.fingerprint for each in earlier):
        return ""
    names = ", ".join(map(code, list(draft.files)[:MAX_SHOWN_FILES]))
    if draft.repairs or (not earlier and request.earlier and request.earlier.delivered):
        return clip(to_discord(without_claims(words)), MAX_REMARK_UNITS) or f"Reworked {names}."
    lines = sum(len(text.splitlines()) for text in draft.files.values())
    return "" if earlier else f"Drafted {names} in {counted(lines, 'line')}."


def question(job: str, number: int, asked: Asked) -> Post:
    """`number` is the event's, which binds an answer to exactly what was shown."""
    buttons = [
        Button(option, Action("answer", job, f"{number}.{index}"), "primary" if index == asked.default else "secondary")
        for index, option in enumerate(asked.options)
    ]
    taken = f"“{plain(asked.options[asked.default])}” <t:{int(asked.until)}:R>"
    default = f"-# Or reply in your own words. With no answer, the team takes {taken}."
    return Post(f"{clip(to_discord(asked.text), MAX_QUESTION_UNITS)}\n{default}", rows=[buttons])


def closed_question(asked: Asked, settled: Settled | None) -> Post:
    if settled is None:
        ending = "The job ended before an answer."
    elif settled.option is None:
        ending = "Answered in a message."
    else:
        how = "No answer came, so the team took" if settled.by_default else "Answered:"
        ending = f"{how} “{plain(asked.options[settled.option])}”."
    return Post(f"{clip(to_discord(asked.text), MAX_QUESTION_UNITS)}\n-# {ending}")
