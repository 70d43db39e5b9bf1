"""Gives an `assert` in a sentence a line of its own, where it is read whole, as Python, or else listed as unread."""

import re
from itertools import islice

from tercet_roles.checks.reading.values import MAX_TERMS, MAX_VALUE_CHARS, read_value, straightened
from tercet_tools.syntax import parse_module

_ASSERT = re.compile(r"(?<![^\s:])assert (?:not )?")
_OPERATOR = re.compile(r"(?: ?(?:[=!<>]=|\*\*|//|[<>+*/%]) ?| (?:and|or|is|in|not in) | - (?=\d|\w+\())(?:not )?")
# Any other words may qualify the value, as "within 0.1" does, and are left to the reader of prose.
_END = re.compile(r"""[ \t]*$|[.;!?](?=\s|$)|,(?= ['"“]| assert | and | then )|(?= (?:and )?assert )""", re.M)
_IN_CODE = re.compile(r"^\s|>>>|\w\([^()]*$")


def with_asserts_apart(text: str, max_asserts: int) -> str:
    pieces, done = [], 0
    for found in islice(_ASSERT.finditer(text), max_asserts):
        end = _end_of_test(text, found.end()) if found.start() >= done else None
        if end and (mark := _END.match(text, end)) and _in_sentence(text, found.start()):
            pieces += [text[done : found.start()].strip(" "), text[found.start() : end]]
            done = mark.end()
    return "\n".join(filter(None, [*pieces, text[done:].lstrip(" ")])) if pieces else text


def _end_of_test(text: str, start: int) -> int | None:
    position = start
    for _ in range(MAX_TERMS):
        span = read_value(text, position)
        if span is None or span.end - start > MAX_VALUE_CHARS:
            return None
        if not (operator := _OPERATOR.match(text, span.end)):
            return span.end if "(" in text[start : span.end] else None
        position = operator.end()
    return None


def _in_sentence(text: str, start: int) -> bool:
    lead = text[text.rfind("\n", 0, start) + 1 : start]
    if len(lead) > MAX_VALUE_CHARS or not re.search(r"[^\W\d]", lead) or _IN_CODE.search(lead):
        return False
    line = lead + text[start : start + MAX_VALUE_CHARS].partition("\n")[0]
    is_quoted = lead.count("`") % 2 or lead.count('"') % 2
    return not is_quoted and parse_module(straightened(line)) is None
