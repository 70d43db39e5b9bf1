"""Reads doctests and pasted interpreter sessions.

The standard parser refuses a whole text for one uneven indent, which chat messages are full of.
"""

import ast
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tercet_roles.checks.example import Example
from tercet_roles.checks.reading.claims import claims
from tercet_roles.checks.reading.clauses import MAX_TAIL_CHARS, correction, only_reported, read_outcome
from tercet_roles.checks.reading.context import Context
from tercet_roles.checks.reading.message import GONE, MAX_CANDIDATES, Found, Message
from tercet_roles.checks.reading.values import MAX_VALUE_CHARS, pythonised, read_span, straightened
from tercet_tools.syntax import last_name, parse_module

_PROMPT = re.compile(r"( *)>>> ?(.*)")
_END = re.compile(rf"\s*(?:$|>>>|```|{GONE})")
_DOCSTRING_END = re.compile("(?:'''|\"\"\")\\s*$")
_ERROR_LINE = re.compile(r"^(?:\w+\.)*([A-Z]\w+)(?::|$)", re.M)


class _Entry(NamedTuple):
    line: int
    end: int  # The line after its last.
    node: ast.stmt | None
    want: str


def read_doctests(message: Message) -> Iterator[Found]:
    prompts = (number for number, line in enumerate(message.lines) if _PROMPT.match(line))
    entries = [_entry(message, line) for line in islice(prompts, MAX_CANDIDATES)]
    answered = {last_name(entry.node.value) for entry in entries if entry.want and isinstance(entry.node, ast.Expr)}
    context, used, first, end = message.new_context(), set[int](), 0, 0
    for entry in entries:
        between = message.lines[end : entry.line]
        if not end or any(line.strip() for line in between):
            first = entry.line
        if any(line == GONE or "```" in line for line in between):
            context = message.new_context()
        end = entry.end
        examples, end_of_want = _examples(entry, context, answered)
        if examples or (entry.node and not isinstance(entry.node, ast.Expr)):
            used.update(range(entry.line, entry.end if end_of_want is None else entry.line + 1 + end_of_want))
        if entry.want and not examples and not message.complains:
            message.unread_doctests[entry.line] = entry.want
        for example in examples:
            complete = context.complete(example, entry.line)
            if complete and (found := _as_meant(message, complete, entry, first)):
                yield found
        if entry.node and not any(example.relation == "raises" for example in examples):
            _remember(context, entry.line, entry.node, examples)
    message.hide(used)


def _entry(message: Message, line: int) -> _Entry:
    indent, _, first = message.lines[line].partition(">>>")
    source, want, end = [first.strip()], list[str](), line + 1
    closed = line in message.docstring_lines and line + 1 not in message.docstring_lines
    while not closed and end < len(message.lines) and not _END.match(text := message.lines[end]):
        text = text.removeprefix(indent) if text.startswith(indent) else text.lstrip()
        if end in message.docstring_lines and (closed := bool(_DOCSTRING_END.search(text))):
            text = _DOCSTRING_END.sub("", text)
        if not want and text.startswith("... "):
            source.append(text[4:])
        elif want or text.strip() != "...":
            want.append("" if text.strip() == "<BLANKLINE>" else text)
        end += 1
    code, wanted = "\n".join(source), "\n".join(want).rstrip()
    if end in message.long_lines and not closed and ">>>" not in message.long_lines[end]:
        wanted += message.long_lines[end]
    fits = max(len(code), len(wanted)) <= MAX_VALUE_CHARS and "+SKIP" not in code
    is_partial = "+ELLIPSIS" in code and "..." in wanted and not wanted.startswith("Traceback")
    tree = parse_module(straightened(code)) if fits and not is_partial else None
    if tree and not wanted and "#" in code and isinstance(tree.body[0] if tree.body else None, ast.Expr):
        tree = tree if isinstance(getattr(tree.body[0], "value", None), ast.Compare) else None  # Left to read as prose.
    return _Entry(line, end, pythonised(tree.body[0]) if tree and len(tree.body) == 1 else None, wanted)


def _examples(entry: _Entry, context: Context, answered: set[str]) -> tuple[list[Example], int | None]:
    """The entry's examples, and how many lines of its output they take if prose may follow."""
    if isinstance(entry.node, ast.Assert):
        return claims(context.inlined(entry.node.test, entry.line)), 0
    if not isinstance(entry.node, ast.Expr):
        return [], 0
    node, want = entry.node.value, entry.want
    expression = ast.unparse(node)
    if want.startswith("Traceback") or re.match(r"\w+Error: ", want):
        errors = _ERROR_LINE.findall(want)
        return [Example(expression=expression, relation="raises", expected=errors[0])] if errors else [], None
    if isinstance(node, ast.Compare):
        test = context.inlined(node, entry.line)
        return claims(ast.UnaryOp(ast.Not(), test) if want.startswith("False") else test), 0
    if not want:
        # Silence means None, but only from a function that is seen to answer; others are called for their effect.
        asks = isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in answered
        return [Example(expression=expression, expected="None")] if asks else [], None
    stated = read_outcome(want, 0) if read_span(want, len(want) - len(want.lstrip())) else None
    if stated and last_name(node) != "print" and _is_whole(want[stated[1] :]):
        typed = want[: stated[1]]
        return [stated[0].model_copy(update={"expression": expression, "output": typed})], typed.count("\n") + 1
    if "..." in want:
        return [], None  # Part of the output is left out.
    return [Example(expression=expression, relation="prints", output=want)], None


def _is_whole(rest: str) -> bool:
    """Whether a value is all of the output: only a remark or a sentence follows it."""
    same_line, _, below = rest.partition("\n")
    remark = re.match(r"\s*(?:$|#|<-|←|\.\.\.$)", same_line)
    return bool(remark) and (not below or bool(re.match(r"\s*[A-Za-z]\S*(?: \S+){2}|\s*\w+:\s*$", below, re.M)))


def _as_meant(message: Message, example: Example, entry: _Entry, first: int) -> Found | None:
    """A pasted session may show the bug, with the wanted value in the words after it."""
    if entry.line in message.docstring_lines or not entry.want:
        return Found(entry.line, example)
    below = message.starts[entry.line + 1]
    end = below + len(message.lines[entry.line + 1].partition("#")[0].partition("<-")[0])
    if example.relation != "==" or "\n" in (example.output or ""):
        end = message.starts[entry.end] - 1
    if wanted := correction(message.text, end):
        return Found(
            entry.line, wanted.example.model_copy(update={"expression": example.expression, "setup": example.setup})
        )
    start = message.starts[first]
    lead = message.text[max(0, start - MAX_TAIL_CHARS) : start].rstrip("`python\n ")
    reported = only_reported(lead, message.text[end : end + MAX_TAIL_CHARS], suspect=message.complains)
    return None if reported else Found(entry.line, example, firm=False)


def _remember(context: Context, line: int, node: ast.stmt, examples: list[Example]) -> None:
    if isinstance(node, ast.Assert):
        return
    if not isinstance(node, ast.Expr):
        context.add(line, node)
    elif isinstance(call := node.value, ast.Call) and last_name(call) != "print":
        # A call that shows nothing or takes nothing, like `reset()` or `next_id()`, lives on hidden state.
        context.add(
            line, node, always=isinstance(call.func, ast.Name) and not (examples and (call.args or call.keywords))
        )
