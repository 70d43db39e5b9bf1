"""Whether a request asks for code, by its wording. This decides where a model is too small to, or does not say."""

import re
from typing import Literal

from tercet_roles.brief import Brief
from tercet_roles.tables import is_about_a_table

Intent = Literal["code", "likely code", "question", "unclear"]

MAX_READ_CHARS = 4000

_POLITE = r"(?:(?:hey|hi|yo|so|ok|please|pls|(?:can|could|would|will) (?:you|u|someone|anyone))\W+){0,8}"
_MAKE = r"(?:write|make|create|implement|build|generate|code|fix|debug|refactor|add|rewrite|port|plot)"
_CODE = r"(?:\b(?:function|func|script|program|class|method|bot|code|cli|module|tests?|decorator|app|in python)\b|\w\()"
_PROSE = r"\b(?:poem|haiku|limerick|story|essay|e-?mail|letter|joke|tips|advice|ideas|summary|explanation|reasons)\b"
_ASKING = r"(?:what|why|who|when|where|which|how|is|are|does|do (?:i|you|we)|should|explain|tell|review|describe)"

_ASKS_ABOUT = re.compile(rf"\W*{_POLITE}{_ASKING}\b", re.IGNORECASE)
_HOW_TO_MAKE = re.compile(rf"\W*how (?:do|can|would) (?:i|you|we) {_MAKE} an? [^.?!\n]{{0,30}}{_CODE}", re.IGNORECASE)
_ORDER = re.compile(rf"(?:^|[.?!,]\s)\W{{0,8}}{_POLITE}{_MAKE}\b", re.IGNORECASE | re.MULTILINE)
_NAMES_CODE = re.compile(
    rf"\b(?:{_MAKE}|give|need|want)\b[^.?!\n]{{0,80}}{_CODE}|^\W{{0,8}}def \w+\(", re.I | re.MULTILINE
)
_NAMES_PROSE = re.compile(rf"\b(?:{_MAKE}|give|need|want)(?: (?!{_CODE})\w+){{0,4}} {_PROSE}", re.IGNORECASE)
_LABEL = re.compile(r"[\s#*_`]*(plan|answer|question)[*_`]*[ \t]*(?::[*_`]*|\n)", re.IGNORECASE)


def labelled(reply: str) -> tuple[str, str]:
    """What the planner says that its reply is, if it does, and the rest of the reply."""
    label = _LABEL.match(reply)
    return (label[1].lower(), reply[label.end() :].strip()) if label else ("", reply.strip())


def intent_of(brief: Brief) -> Intent:
    text = brief.text[:MAX_READ_CHARS]
    if brief.case:
        return "code" if brief.case.files else "question"
    if brief.new_checks or _HOW_TO_MAKE.match(text) or is_about_a_table(brief):
        return "code"
    if _NAMES_PROSE.search(text) or (_ASKS_ABOUT.match(text) and not _ORDER.search(text)):
        return "question"
    if _NAMES_CODE.search(text):
        return "code"
    if _ORDER.search(text) or brief.supplied:
        return "likely code"
    return "question" if brief.text.endswith(("?", "？")) else "unclear"
