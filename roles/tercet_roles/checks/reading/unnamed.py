"""Makes an example from an input and an outcome that name no function."""

import ast
import re
from typing import NamedTuple

from tercet_roles.checks.example import Example
from tercet_roles.checks.reading.clauses import read_outcome, shown
from tercet_roles.checks.reading.message import Found, Message, Signature
from tercet_roles.checks.reading.values import is_literal, parse_typed, read_span
from tercet_tools.syntax import parse_expression

MAX_ARGUMENTS = 12

_NAME = re.compile(r"[\s`]*(?:([A-Za-z_]\w*) ?[=:](?![=>]) ?)?[ `]*")
_SEPARATOR = re.compile(r"`?(?: ?,(?: and)?| and(?: then)?| then|;| *(?=\n *\w+ ?[=:]))")
_DESCRIPTION = re.compile(
    r"\b(?:lists?|arrays?|str|strings?|ints?|integers?|numbers?|floats?|bool|boolean|dict\w*|tuples?|lines?|files?"
    r"|values?|contains?|containing|separated|whether|path|csv|json)\b|^[a-z]$|^<.*>$|\.\.\.|…",
    re.I,
)
_DESCRIBED_RESULT = re.compile(r"(?:the|an?|its|their|same|true if|true or) \D*$", re.I)


class Argument(NamedTuple):
    name: str | None
    node: ast.expr


def read_arguments(text: str, start: int) -> tuple[list[Argument], int]:
    """The run of values at `start`, such as `[1, 2], k = 3`, and where it ends."""
    arguments: list[Argument] = []
    end = position = start
    while len(arguments) < MAX_ARGUMENTS and (label := _NAME.match(text, position)):
        span = read_span(text, label.end())
        if span is None or not is_literal(span.node):
            break
        arguments.append(Argument(label[1], span.node))
        end = span.end
        if not (separator := _SEPARATOR.match(text, end)):
            break
        position = separator.end()
    return arguments, end


def from_texts(message: Message, line: int, given: str, wanted: str) -> Found | None:
    """The example for an input and an output as they were typed, with or without quotes."""
    outcome = outcome_of(wanted)
    if outcome is None:
        return None
    if isinstance(call := parse_typed(given), ast.Call) and not is_literal(call):
        complete = message.context.complete(outcome.model_copy(update={"expression": ast.unparse(call)}), line)
        return Found(line, complete) if complete else None
    arguments, end = read_arguments(given, 0)
    if arguments and not given[end:].strip(" `,.;\n"):
        return from_arguments(message, line, arguments, outcome, typed=given)
    signature = message.subject(line)
    parameters = (signature and signature.parameters) or ()
    if not given or _DESCRIPTION.search(given) or given in parameters or _DESCRIBED_RESULT.match(wanted):
        return None
    words = [parse_typed(word) for word in given.split()[: MAX_ARGUMENTS + 1]]
    values = [Argument(None, word) for word in words if word and is_literal(word)]
    if len(values) == len(words) == len(parameters):
        return from_arguments(message, line, values, outcome)
    if "\n" in given or (len(values) == len(words) and not signature):
        return None if signature else program(line, given, outcome)
    if re.match(r"\w+ ?=|[(\[{]", given):
        return None  # Data that could not be read, which as a string would be a wrong example.
    return from_arguments(message, line, [Argument(None, ast.Constant(given))], outcome)


def outcome_of(wanted: str) -> Example | None:
    """The outcome in a cell or after "Output:": a value, an error, or else the text itself."""
    stated = read_outcome(wanted, 0)
    if stated and stated[0].relation == "raises":
        return stated[0] if stated[0].expected != "Exception" or stated[1] == len(wanted) else _as_text(wanted)
    if stated and (stated[0].tolerance or re.match(r"[ `*]*(?:[.,;]?$|#|//|\(|because|since)", wanted[stated[1] :])):
        typed, node = wanted[: stated[1]], parse_expression(stated[0].expected)
        quoted = isinstance(node, ast.Constant) and isinstance(node.value, str)
        return stated[0].model_copy(update={"output": shown(node) if node and quoted else typed})
    unreadable = not wanted or re.match(r"[\[{]", wanted) or _DESCRIBED_RESULT.match(wanted) or "..." in wanted
    return None if unreadable or (_DESCRIPTION.search(wanted) and not re.search(r"\d", wanted)) else _as_text(wanted)


def from_arguments(
    message: Message, line: int, arguments: list[Argument], outcome: Example, typed: str | None = None
) -> Found | None:
    signature = message.subject(line)
    stdin = "\n".join(shown(argument.node) for argument in arguments)
    if typed and not re.search(r"""['"“‘=:`]""", typed):
        stdin = typed
    if outcome.output is None and (value := parse_expression(outcome.expected)) and outcome.relation == "==":
        outcome = outcome.model_copy(update={"output": shown(value)})
    if message.wants_program and not (signature and signature.asked_for):
        return program(line, stdin, outcome)
    nodes = _in_order(arguments, signature)
    if nodes is None:
        return None
    source = ", ".join(map(ast.unparse, nodes))
    example = outcome.model_copy(update={"arguments": source, "stdin": stdin + "\n"})
    return Found(line, example.bound(signature.name) if signature else example)


def program(line: int, stdin: str | None, outcome: Example) -> Found:
    stdin = None if stdin is None else stdin + "\n"
    if outcome.relation == "raises":
        return Found(line, outcome.model_copy(update={"stdin": stdin}))
    return Found(line, Example(stdin=stdin, relation="prints", output=outcome.output))


def _as_text(wanted: str) -> Example:
    return Example(expected=repr(wanted), output=wanted)


def _in_order(arguments: list[Argument], signature: Signature | None) -> list[ast.expr] | None:
    """The values as the function takes them, or None if they do not fit it."""
    nodes = [argument.node for argument in arguments]
    if signature is None or signature.parameters is None:
        return nodes
    named = {argument.name: argument.node for argument in arguments}
    leading = signature.parameters[: len(nodes)]
    if set(named) == set(leading):
        nodes = [named[name] for name in leading]
    elif len(nodes) == 1 < signature.required and isinstance(nodes[0], ast.Tuple):
        nodes = nodes[0].elts
    return nodes if signature.required <= len(nodes) <= len(signature.parameters) else None
