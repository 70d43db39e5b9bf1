"""Reads one turn of a pair, and names the ways in which two models stop working when they talk to each other."""

import re
from collections.abc import Iterable
from typing import Literal

Part = Literal["instruction", "solution"]
Slip = Literal["swapped", "idle", "repeats"]

MAX_READ_CHARS = 40_000

_LABEL = re.compile(r"^[ \t#*_>]{0,12}(instruction|solution)(?: \d+)?[*_ ]{0,4}:[*_ ]{0,4}", re.I | re.MULTILINE)
_DONE = re.compile(r"^[^\w\n]{0,8}(?:TASK[ _])?DONE[^\w\n]{0,8}$", re.MULTILINE)
_SENTENCE = re.compile(r"\w(?:(?!, (?:and )?(?:now|next|then|but)\b)[^.!?\n。！？])*")  # "Thanks, now add…" is two.
_COURTESY = re.compile(
    r"(?:many |and )?thank(?:s| ?you)|you(?:['’]re| are) (?:\w+ )?welcome|(?:my |it was a )pleasure|no problem"
    r"|(?:i['’]m |i am )?(?:always )?(?:glad|happy) |(?:great|good|nice|excellent) (?:job|work|luck)|well done"
    r"|have a (?:great|good|nice|wonderful)|(?:please )?(?:let me know|feel free|don['’]t hesitate)|you too"
    r"|(?:good)?bye\b|take care(?! of (?!yourself))|i appreciate"
    r"|if you (?:have|need) any|is there anything else|(?:sure|ok|okay|great|perfect|certainly|of course|done)$"
    r"|gracias|de nada|merci|de rien|danke|vielen dank|gern geschehen|obrigad|grazie"
    r"|спасибо|谢谢|不客气|ありがとう|감사",
    re.IGNORECASE,
)
_SERVES = re.compile(
    r"(?:sure|certainly|of course)\b|here(?:['’]s| is| are)\b|i(?:['’]ll| will| have)\b|how (?:can|may) i\b"
    r"|what would you like",
    re.IGNORECASE,
)
_ORDERS = re.compile(
    r"(?:(?:now|next|first),? )?(?:please|your (?:next |first )?task|i (?:want|need) you|(?:can|could) you)\b",
    re.IGNORECASE,
)
_PROMISES = re.compile(r"(?:(?:sure|ok|okay),? )?(?:i(?:['’]ll| will| am going to)|let me)\b[^:]*$", re.IGNORECASE)


def read_turn(reply: str, part: Part, earlier: Iterable[str]) -> tuple[str, Slip | None]:
    """What the speaker said in its own part, and what is wrong with that."""
    reply = reply[:MAX_READ_CHARS]
    labels = [label for label in _LABEL.finditer(reply) if reply.count("```", 0, label.start()) % 2 == 0]
    own = next((label for label in labels if label[1].lower() == part), None)
    start = own.end() if own else 0
    # A model that plays both parts is cut off where the other's begins.
    end = next((label.start() for label in labels if label[1].lower() != part and label.start() >= start), None)
    text = reply[start:end].strip()
    if part == "instruction" and (done := _DONE.search(text)):
        text = text[: done.start()].strip() if own else ""
    said = [each for each in map(str.strip, _SENTENCE.findall(text)) if not _COURTESY.match(each)]
    if not said:
        return text, "idle" if end is None else "swapped"
    if part == "instruction" and (_SERVES.match(said[0]) or ("```" in text and not own) or text.startswith("```")):
        return text, "swapped"
    if part == "solution" and "```" not in text and all(map(_ORDERS.match, said)):
        return text, "swapped"
    if part == "solution" and all(map(_PROMISES.match, said)):
        return text, "idle"
    return text, "repeats" if _bare(text) in map(_bare, earlier) else None


def _bare(text: str) -> list[str]:
    return text.casefold().rstrip(".!").split()
