"""Reads calls in running text, such as `f(2) -> 4` and "f(2) gives 5, but should be 4"."""

import ast
import re
from collections.abc import Iterator
from itertools import islice

from tercet_roles.checks.example import Example
from tercet_roles.checks.reading.claims import claims, expectation
from tercet_roles.checks.reading.clauses import (
    MAX_TAIL_CHARS,
    Clause,
    correction,
    is_conditional,
    only_reported,
    read_clause,
)
from tercet_roles.checks.reading.message import MAX_CANDIDATES, Found, Message
from tercet_roles.checks.reading.values import read_span, read_value
from tercet_tools.syntax import last_name, parse_expression

CALL = re.compile(r"(?<![\w.])[A-Za-z_][\w.]{0,80}\(")
IN_CODE = re.compile(r"(?:\bdef|[`:;] ?(?:return|if|elif|while)|^\s*(?:return|elif|while)|[\w)] [-+*/%]) $")
COMPARED = re.compile(r" ?(?P<code>[=!<>]=(?!>)|[<>]) ?")
_OF_A_CLASS = re.compile(r"\bclass\b[^.!?]*\b(?:whose|its|method|abstract|with an?) `?$", re.I)
_LISTED = re.compile(r"[ `]*(?:,? and |, )[ `]*")
_NEXT_LINE = re.compile(r"[ `]*\n(?=[ \t]*(?:#|//|[-=]+>|→|(?i:returns|output|result|expected|should)\b))")
_VALUE_START = re.compile(r"(?:^\s*(?:[-*•] )?|[,:;.)] |`|\b(?:and|so|that|like|assert) )")
_VALUE_FIRST = re.compile(
    r"\b(?P<want>(?:expect|want|should)\w*) .{1,80}? (?P<link>for|from|on|when (?:I |you )?call(?:ing)?) `?$", re.I
)


def read_prose(message: Message) -> Iterator[Found]:
    text, done = message.text, 0
    listed: list[ast.expr] = []  # Calls that wait for the "should both be" after the last of them.
    for start in islice((call.start() for call in CALL.finditer(text)), MAX_CANDIDATES):
        line = message.line_at(start)
        lead = text[max(message.starts[line], start - MAX_TAIL_CHARS) : start]
        span = read_span(text, start) if start >= done else None
        if span is None:
            continue
        done = span.end
        # In "a class whose area() raises", there is no function `area` to call.
        is_method = isinstance(span.node, ast.Call) and isinstance(span.node.func, ast.Name) and not span.node.args
        if IN_CODE.search(lead) or (is_method and _OF_A_CLASS.search(lead)):
            continue
        clause = _clause(message, span.node, start, span.end)
        shared = listed if clause and re.match(r"[ `\w]{0,20}\b(?:both|all)\b", text[done : done + 30]) else []
        listed = [*listed, span.node] if not clause and _LISTED.match(text, done) else []
        if COMPARED.match(text, done) and (clause is None or lead.endswith("assert not ")):
            continue  # A part of an asserted comparison would be a wrong example, so it is left unread.
        for call in (*shared, span.node):
            for example in _examples(without_print(call), clause, lead):
                if complete := message.context.complete(example, line):
                    yield Found(line, complete, firm=clause is None or clause.voice == "want")
        if clause and not clause.example.expected[:1].isalpha():
            done = max(done, clause.end)


def without_print(call: ast.expr) -> ast.expr:
    return call.args[0] if isinstance(call, ast.Call) and last_name(call) == "print" and len(call.args) == 1 else call


def _clause(message: Message, call: ast.expr, start: int, end: int) -> Clause | None:
    text, source = message.text, ast.unparse(call)
    printed = last_name(call) == "print"
    below = _NEXT_LINE.match(text, end)
    first = read_clause(text, below.end() if below else end, call=source, printed=printed)
    if first and first.voice == "want":
        return None if is_conditional(text, first.end) else first
    if corrected := correction(text, first.end if first else end, source):
        return corrected
    lead = text[max(0, start - MAX_TAIL_CHARS) : start]
    if first is None:
        if mirrored := _mirrored(message, lead, end):
            return mirrored
        before = _VALUE_FIRST.search(lead)
        return read_clause(lead[: before.start("link")], before.start("want")) if before else None
    if first.voice == "report" or is_conditional(text, first.end):
        return None
    if message.line_at(start) in message.docstring_lines:
        return first
    suspect = message.complains and first.voice == "verb"
    return None if only_reported(lead, text[first.end : first.end + MAX_TAIL_CHARS], suspect=suspect) else first


def _mirrored(message: Message, lead: str, end: int) -> Clause | None:
    """The `3 ==` before a call that ends at `end`."""
    line, tail = lead.rpartition("\n")[2].rstrip(), message.text[end : end + MAX_TAIL_CHARS]
    if not line.endswith("==") or re.match(r" ?[-+*/%]", tail) or is_conditional(tail, 0):
        return None
    line = line.removesuffix("==").rstrip()
    for start in _VALUE_START.finditer(line):
        span = read_value(line, start.end())
        if span and span.end == len(line) and (value := expectation(span.node)):
            stated = Clause(Example(expected=value[0], tolerance=value[1]), "symbol", end)
            return None if only_reported(lead, tail, suspect=False) else stated
    return None


def _examples(call: ast.expr, clause: Clause | None, lead: str) -> list[Example]:
    if clause is None:
        if asserted := re.search(r"\bassert( not)? $", lead):
            return claims(ast.UnaryOp(ast.Not(), call) if asserted[1] else call)
        return claims(call) if last_name(call) == "isclose" else []
    stated = clause.example
    if stated.relation in ("<", "<=") and (
        test := parse_expression(f"{ast.unparse(call)} {stated.relation} {stated.expected}")
    ):
        return claims(test)  # It may be `abs(f(x) - y) < eps`.
    if isinstance(call, ast.Compare):
        return claims(call) if stated.expected == "True" else []
    return [stated.model_copy(update={"expression": ast.unparse(call)})]
