"""The planner's turn in a case: the cause, or an answer where there is no code to change."""

import re
from pathlib import PurePosixPath

from tercet_roles.handoffs.case import Case, Error
from tercet_roles.intent import labelled
from tercet_roles.prompts import task
from tercet_roles.turn import Turn

SMALL_CAUSE_TOKENS = 80
SMALL_ANSWER_TOKENS = 160
MAX_ASKED_PLACES = 3

_FENCE = re.compile(r"^[ \t]*```[^\n]*\n(.*?)(?:^[ \t]*```|\Z)", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"(?:\$ )?(?:pip3?|python3?|py|npm|node|conda|sudo|apt|brew)\s")


async def diagnose(turn: Turn, case: Case) -> None:
    await turn.announce("finding the cause")
    roomy = await turn.roomy()
    if not case.files:
        reply = await turn.ask(
            turn.view(), task("explain", roomy=roomy), max_tokens=None if roomy else SMALL_ANSWER_TOKENS
        )
        text = _whole_sentences(reply.text) if reply.cut_off else reply.text
        await turn.publish(turn.artifact("answer", _explained(text, case.shown), reply=reply))
        return
    # A small model cannot choose, so it only answers where code can tell that no edit would help.
    lacks_package = not case.faults and case.shown is not None and case.shown.kind == "ModuleNotFoundError"
    may_answer = roomy and not turn.brief.new_checks and (not case.faults or bool(turn.pool.of("steer")))
    must_answer = lacks_package and not roomy
    reply = await turn.ask(
        turn.view(),
        task("answer") if must_answer else task("diagnose", may_answer=may_answer, steered=bool(turn.pool.of("steer"))),
        max_tokens=None if roomy else SMALL_ANSWER_TOKENS if must_answer else SMALL_CAUSE_TOKENS,
    )
    label, text = labelled(reply.text)
    if text and (must_answer or (may_answer and label == "answer")):
        await turn.publish(turn.artifact("answer", text, reply=reply))
    else:
        cause, fence, _ = text.partition("```")  # Its code has not been run.
        await turn.publish(
            turn.artifact("plan", _whole_sentences(cause) if fence or reply.cut_off else cause, reply=reply)
        )


def _whole_sentences(text: str) -> str:
    found = re.match(r".*[.!?。](?=\s|$)", text, re.DOTALL)
    return found[0] if found else ""


def _explained(reply: str, error: Error | None) -> str:
    """An answer to a traceback alone: with no program of a model's invention, and asking for the lines it names."""
    frames = error.frames if error else ()
    quoted = {"", *(frame.source for frame in frames)}

    def kept(fence: re.Match[str]) -> str:
        lines = (line.strip() for line in fence[1].split("\n"))
        return fence[0] if all(line in quoted or _COMMAND.match(line) for line in lines) else "\0"

    text = re.sub(r"[^.!?\n]{0,400}:\s*+\0|\0", "", _FENCE.sub(kept, reply))  # With the words that announced it.
    places = [
        f"line {frame.line} of `{PurePosixPath(frame.file).name}`"
        + (f" (in `{frame.function}`)" if frame.function[:1] not in ("", "<") else "")
        for frame in frames[::-1]
        if not frame.file.startswith("<")
    ]
    wanted = " and ".join(list(dict.fromkeys(places))[:MAX_ASKED_PLACES])
    ask = f"Send the code around {wanted}, or the whole file," if wanted else "Send the code that you ran,"
    return re.sub(r"\n{3,}", "\n\n", f"{text.strip()}\n\n{ask} and the team will run it.").strip()
