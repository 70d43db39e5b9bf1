"""Finds what is plainly a check and yet gave no example, so that it is never dropped in silence."""

import ast
import builtins
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from tercet_roles.checks.reading.clauses import ARROW, MAX_TAIL_CHARS, correction, is_conditional, only_reported
from tercet_roles.checks.reading.message import GONE, MAX_CANDIDATES, MAX_NAME_CHARS, Found, Message
from tercet_roles.checks.reading.prose import CALL, COMPARED, IN_CODE, without_print
from tercet_roles.checks.reading.values import parse_typed, pythonised, read_span, straightened
from tercet_tools.syntax import last_name, parse_module

_ASSERT = re.compile(r"(?:\s*(?:[-*•] |\d+[.)] |>>> |(?:for|if) [^`]*: )?|.*`)(assert [^`]+)")
_UNITTEST = re.compile(r"\s*(?:self\.)?assert[A-Z]\w*\(")
# Any word may follow an arrow or `=` as a description, so there only the start of a value counts.
_CLAIM = re.compile(rf"""[ `]*(?:(?P<code>==(?!>)|!=) ?|(?:{ARROW}|=) ?`?(?=-?\d|['"“‘\[{{]))""")
_CLAIM_END = re.compile(rf"[`\n{GONE}]|(?:[,;]| and| \d+[.)]) \w+\(|\. |$")
_CALL_ASSERTED = re.compile(r"""assert (?:not )?(?:[-\d'"\[({].* )?[\w.]+\(""")
# For text that is too long to parse. An arrow before a block or a name is a function.
CHECK_MARK = re.compile(
    rf"(?:\bassert|>>>) (?:not )?[\w.]{{1,100}}\(|\)`? ?(?:==|{ARROW}(?! ?[{{(a-z])|should |must |returns |gives )"
)
_BARRED_LINE = re.compile(r"\|.*")
_SUPPOSED = re.compile(r"\b(?:if|elif|while|when|unless|until) (?:not )?`?$", re.I)


def unread_checks(message: Message, found: Sequence[Found]) -> list[str]:
    """Each much as it was written."""
    examples_on = Counter(one.line for one in found)
    asserts = dict(_asserts(message, examples_on)) | dict(_unittest_asserts(message, examples_on))
    text = "\n".join(GONE if number in asserts else line for number, line in enumerate(message.as_written))
    read = "\n".join(one.example.expression for one in found)
    names = [*asserts.values(), *_comparisons(message, text, read, examples_on), *_doctests(message, examples_on)]
    for number, line in message.long_lines.items():
        start = line.strip().removeprefix(">>> ")[:MAX_NAME_CHARS]
        if CHECK_MARK.search(line) and not examples_on[number] and not any(name[:20] in start for name in names):
            names.append(start)
    names += _past_the_places_tried(message, examples_on)
    return list(dict.fromkeys(name[:MAX_NAME_CHARS].strip() for name in names))


def _past_the_places_tried(message: Message, examples_on: Counter[int]) -> Iterator[str]:
    text = "\n".join(message.as_written)
    calls = [f"{signature.name}(" for signature in message.signatures if signature.asked_for]
    for place in (CALL, _BARRED_LINE):
        if untried := next(islice(place.finditer(text), MAX_CANDIDATES, None), None):
            first = text.count("\n", 0, untried.start())
            rest = "\n".join(line for n, line in enumerate(message.as_written[first:], first) if not examples_on[n])
            if CHECK_MARK.search(rest) or any(call in rest for call in calls):
                yield f"the checks after the first {MAX_CANDIDATES:,} calls or rows"


def _asserts(message: Message, examples_on: Counter[int]) -> Iterator[tuple[int, str]]:
    lines = ((number, line) for number, line in enumerate(message.as_written) if "assert " in line)
    for number, line in islice(lines, MAX_CANDIDATES):
        written = _ASSERT.match(line)
        match written and parse_module(straightened(written[1])):
            case ast.Module(body=[ast.Assert(test=test), *_]) if written:
                parts = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
                if sum(_calls_draft(message, part) for part in parts) > examples_on[number]:
                    yield number, f"assert {ast.unparse(pythonised(test))}"
            case None if written and not examples_on[number] and _CALL_ASSERTED.match(written[1]):
                yield number, written[1]


def _unittest_asserts(message: Message, examples_on: Counter[int]) -> Iterator[tuple[int, str]]:
    lines = ((number, line) for number, line in enumerate(message.as_written) if _UNITTEST.match(line))
    for number, line in islice(lines, MAX_CANDIDATES):
        call = parse_typed(line.strip())
        if isinstance(call, ast.Call) and not examples_on[number] and _calls_draft(message, ast.Tuple(call.args)):
            yield number, ast.unparse(call)


def _doctests(message: Message, examples_on: Counter[int]) -> Iterator[str]:
    for number, want in message.unread_doctests.items():
        code = message.as_written[number].partition(">>>")[2].strip()
        call = parse_typed(code.partition("  #")[0])
        if call and _calls_draft(message, call) and not examples_on[number] and "+SKIP" not in code:
            yield f"{ast.unparse(call)} -> {' '.join(want.split())}"


def _comparisons(message: Message, text: str, read: str, examples_on: Counter[int]) -> Iterator[str]:
    done = 0
    for start in islice((call.start() for call in CALL.finditer(text)), MAX_CANDIDATES):
        span = read_span(text, start) if start >= done else None
        if span is None:
            continue
        done, call = span.end, without_print(span.node)
        lead, tail = text[max(0, start - MAX_TAIL_CHARS) : start], text[done : done + MAX_TAIL_CHARS]
        line = lead.rpartition("\n")[2]
        is_asserted = line.endswith(("assert ", "assert not ")) and not examples_on[text.count("\n", 0, start)]
        claim = _CLAIM.match(tail) or (COMPARED.match(tail) if is_asserted else None)
        if not claim or not isinstance(call, ast.Call) or IN_CODE.search(line) or _SUPPOSED.search(line):
            continue
        bare = ast.unparse(ast.Call(ast.Name(last_name(call)), call.args, call.keywords))
        if _has_placeholder(call) or not _calls_draft(message, call) or re.search(rf"(?<!\w){re.escape(bare)}", read):
            continue
        value = read_span(tail, claim.end())
        after = value.end if value else claim.end()
        if only_reported(lead, tail[after:], suspect=False) or correction(tail, after):
            continue
        if (claim["code"] or not is_conditional(tail, after)) and (end := _CLAIM_END.search(tail, after)):
            yield " ".join((ast.unparse(call) + tail[: end.start()]).replace("`", "").split())


def _has_placeholder(call: ast.Call) -> bool:
    """Whether it is a rule such as `f(n) = f(n-1) + f(n-2)`, and no single case."""
    parts = [part for argument in (*call.args, *call.keywords) for part in ast.walk(argument)]
    called = {part.func for part in parts if isinstance(part, ast.Call)}
    dots = any(isinstance(part, ast.Constant) and part.value is ... for part in parts)
    return dots or any(isinstance(part, ast.Name) and part not in called for part in parts)


def _calls_draft(message: Message, node: ast.expr) -> bool:
    own = {signature.name for signature in message.signatures if signature.asked_for}
    for call in ast.walk(node):
        match call:
            case ast.Call(func=ast.Name(id=name)) if name in own or not hasattr(builtins, name):
                return True
            case ast.Call(func=ast.Attribute(value=ast.Name(id=owner))):
                if owner not in sys.stdlib_module_names and not hasattr(builtins, owner):
                    return True
    return False
