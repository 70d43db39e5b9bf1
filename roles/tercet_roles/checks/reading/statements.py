"""Reads lines that are Python: asserts, bare comparisons, `pytest.raises`, and the set-up before them."""

import ast
import re
from collections.abc import Iterator
from itertools import islice

from tercet_roles.checks.example import Example
from tercet_roles.checks.reading.claims import claims, raising, unittest_claims
from tercet_roles.checks.reading.clauses import MAX_TAIL_CHARS, correction, only_reported
from tercet_roles.checks.reading.message import MAX_CANDIDATES, Found, Message
from tercet_roles.checks.reading.values import GROUPED, MAX_VALUE_CHARS, closing, pythonised, straightened
from tercet_tools.syntax import last_name, names_in, parse_expression, parse_module

MAX_SPANS_PER_LINE = 20
MAX_BRACKETS = 30  # Side by side in one statement. Else each line of a long chain would read all the rest.

_MAYBE_CODE = re.compile(r"[(=]|^\s*(?:import|from|assert) ")
_BULLET = re.compile(r"\s*(?:[-*•] |\d+[.)] )?")
_INLINE = re.compile(r"`(assert [^`\n]+|[\d'\"\[({TFN-][^`\n]* (?:==|in) \w+\([^`\n]*\)|\w+ = [^`\n]+)`")


def read_statements(message: Message) -> Iterator[Found]:
    used: set[int] = set()
    candidates = (number for number, line in enumerate(message.lines) if _MAYBE_CODE.search(line))
    done = 0
    for line in islice(candidates, MAX_CANDIDATES):
        if line < done:
            continue
        code = _logical_line(message, line)
        if tree := _parse(code):
            done = line + code.count("\n") + 1
            # A comment may hold the real example, as in `f(2) == 5  # should be 4`.
            if not any(isinstance(node, ast.Assert) for node in tree.body) and _disowned(message, line, done, code):
                continue
            found = [one for node in tree.body for one in _read(message, node, line, remark="#" in code)]
            used.update(range(line, done) if found or isinstance(tree.body[0], ast.Assert) else ())
            yield from found
        else:
            yield from _read_inline(message, line)
    message.hide(used)


def _read_inline(message: Message, line: int) -> Iterator[Found]:
    for span in islice(_INLINE.finditer(message.lines[line]), MAX_SPANS_PER_LINE):
        tree = _parse(span[1])
        for node in tree.body if tree else ():
            # An assignment serves the rest of its own line.
            if found := list(_read(message, node, line - isinstance(node, ast.Assign), remark=False)):
                message.lines[line] = message.lines[line].replace(span[0], " " * len(span[0]))
                yield from found


def _read(message: Message, node: ast.stmt, line: int, *, remark: bool) -> Iterator[Found]:
    examples = _examples(message, node, line)
    complete = [done for example in examples if (done := message.context.complete(example, line))]
    yield from (Found(line, example) for example in complete)
    for example in complete:
        call = parse_expression(example.expression)
        if example.setup and example.relation != "raises" and isinstance(call, ast.Call):
            message.context.add(line, ast.Expr(call))  # It may have changed an object that the next one reads.
    plain_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and "print" not in names_in(node)
    gives_value = isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Import | ast.ImportFrom)
    if not examples and (gives_value or (plain_call and not remark)):
        message.context.add(line, node)


def _examples(message: Message, node: ast.stmt, line: int) -> list[Example]:
    match node:
        case ast.Assert(test=test) | ast.Expr(value=ast.Compare() as test):
            return claims(message.context.inlined(test, line))
        case ast.Expr(value=ast.Call() as call):
            return unittest_claims(call)
        case ast.With(
            items=[ast.withitem(context_expr=ast.Call(args=[error, *_]) as guard)], body=[ast.Expr() as body]
        ):
            return raising(body.value, error) if last_name(guard).lower().endswith(("raises", "raisesregex")) else []
    return []


def _disowned(message: Message, line: int, after: int, code: str) -> bool:
    start, end = message.starts[line], message.starts[after] - 1
    if "==" not in code or line in message.docstring_lines:
        return False
    end -= len(code.rpartition("#")[2]) if "#" in code else 0
    lead, tail = message.text[max(0, start - MAX_TAIL_CHARS) : start], message.text[end : end + MAX_TAIL_CHARS]
    return bool(correction(message.text, end)) or only_reported(lead, tail, suspect=False)


def _logical_line(message: Message, line: int) -> str:
    """The line without its bullet, together with the lines that its open brackets or its `with` run on to."""
    bullet = _BULLET.match(message.lines[line])
    start = position = message.starts[line] + (bullet.end() if bullet else 0)
    if re.match(r"with .*:\s*$", message.lines[line].strip()) and line + 1 < len(message.lines):
        position = message.starts[line + 1]
    limit, brackets = start + MAX_VALUE_CHARS, 0
    for mark in re.finditer(r"""\\\n|'[^'\n]*'|"[^"\n]*"|#[^\n]*|[(\[{\n]""", message.text[start:limit]):
        if start + mark.start() < position:
            continue
        if mark[0] == "\n":
            return message.text[start : start + mark.start()]
        if mark[0] in "([{":
            position, brackets = closing(message.text, start + mark.start(), limit) or 0, brackets + 1
            if not position or brackets > MAX_BRACKETS:
                return ""
    return message.text[start:] if len(message.text) <= limit else ""


def _parse(code: str) -> ast.Module | None:
    # To Python, `assert f(3) == 1,000` wants 1, with 000 as its message.
    code = re.sub(rf"== ?{GROUPED}(?=\s*(?:$|#))", lambda number: number[0].replace(",", ""), code)
    tree = parse_module(straightened(code))
    return pythonised(tree) if tree and tree.body else None
