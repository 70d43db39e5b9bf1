"""Finds a function that only looks up the examples' answers.

A false alarm fails right code, so whatever could be a real table or a base case is let through.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from http import HTTPStatus
from itertools import islice, product
from typing import NamedTuple

from tercet_roles.checks.example import Example
from tercet_tools.sandbox.literals import read_literal
from tercet_tools.syntax import Function, bound_names, last_name, names_in, parse_expression

MAX_BASE_CASE = 3  # Recursions and prime tests name the numbers up to here.
MAX_CASES = 500

_UNKNOWN = object()
_TRUTH_WORDS = {
    **dict.fromkeys(("yes", "y", "true", "on", "1"), True),
    **dict.fromkeys(("no", "n", "false", "off", "0"), False),
}
_STATUS_NAMES: dict[object, str] = {status.value: status.name.lower() for status in HTTPStatus}
_PLUMBING = {"get", "tuple", "list", "str", "repr", "dict", "items", "lower", "strip"}


class _Case(NamedTuple):
    inputs: tuple[object, ...]
    answer: object


def looks_up(tree: ast.Module, name: str, examples: Sequence[Example], request: str = "") -> bool:
    function = next((node for node in tree.body[::-1] if isinstance(node, Function) and node.name == name), None)
    ours = [example.bound(name) for example in examples if example.unnamed or f"{name}(" in example.expression]
    known = [case for example in ours if (case := _example_case(example, name))]
    if function is None or not known:
        return False
    nodes = [part for node in _reachable(tree, function) for part in ast.walk(node)]
    cases = list(islice((case for node in nodes for case in _cases(node) if case.answer is not _UNKNOWN), MAX_CASES))
    computes = _computes(nodes)
    defaults = _defaults(nodes)
    hits = [case for case in cases if any(_answers(case, example) for example in known)]
    missed = [example for example in known if not any(_answers(hit, example) for hit in hits)]
    if not all(_is_base_case(one) if computes else one.answer in defaults for one in missed):
        return False
    if not hits:
        parameters = {argument.arg for argument in function.args.args}
        return bool(parameters) and not computes and not parameters & names_in(function)
    # Words that name the other examples' values too only tell the examples again.
    asked = all(_is_asked_for(hit, name, request) for hit in hits)
    if asked and not any(_is_named(value, name, request) for one in missed for value in one.inputs):
        return False
    if all(_is_convention(hit, name) for hit in hits):
        return False
    telling = [hit for hit in hits if not _is_base_case(hit)]
    if any(_is_particular(value) for hit in telling for value in hit.inputs):
        return not computes or len(cases) <= 2 * len(hits)
    if any(case not in hits and not _is_base_case(case) for case in cases) or _could_be_whole(hits):
        return False
    if not computes:
        return bool(telling) or (cases == hits and _is_all_there_is(hits))
    return len(telling) >= (3 if all(isinstance(hit.inputs[0], str) for hit in telling) else 2)


def _is_asked_for(case: _Case, name: str, request: str) -> bool:
    """Whether the request's own words make it a rule, as "true only for 200" does."""
    values = case.inputs if isinstance(case.answer, bool) else (*case.inputs, case.answer)
    return all(_is_named(value, name, request) for value in values)


def _is_named(value: object, name: str, request: str) -> bool:
    if not isinstance(value, int | float | str) or _is_small(value):
        return False
    word = re.compile(rf"(?<![\w.]){re.escape(str(value))}(?!\w|\.\d)", re.I)
    example = re.compile(rf"""\b{re.escape(name)}\(\s*(?:\w+ ?= ?)?[-\d'"“‘\[{{(][^\n)]*\)?[^,;\n]*""")
    prose = example.sub("", re.sub(r"(?s)```.*?```", "", request))
    # An example that is not written as a call is still in the prose, and takes one mention.
    as_call = any(word.search(written) for written in example.findall(request))
    return len(word.findall(prose)) > (0 if as_call else 1)


def _is_convention(case: _Case, name: str) -> bool:
    """Whether the value means its answer by custom, so that there is nothing to work out."""
    match case:
        case _Case((str(word),), bool(answer)):
            return _TRUTH_WORDS.get(word.lower()) is answer
        case _Case((int(code),), True) if code in _STATUS_NAMES:
            return f"_{_STATUS_NAMES[code]}_" in f"_{name.lower()}_"
    return False


def _example_case(example: Example, name: str) -> _Case | None:
    call = parse_expression(example.expression)
    if not isinstance(call, ast.Call) or last_name(call) != name:
        return None
    inputs = tuple(_value(node) for node in (*call.args, *(keyword.value for keyword in call.keywords)))
    answers = {"==": _value(parse_expression(example.expected)), "truthy": True, "falsy": False}
    answer = answers.get(example.relation, _UNKNOWN)
    return _Case(inputs, answer) if inputs and _UNKNOWN not in (answer, *inputs) else None


def _value(node: ast.AST | None) -> object:
    """A literal's value, with lists as tuples, since a table's key has to be one."""
    try:
        return _frozen(read_literal(ast.unparse(node))) if node else _UNKNOWN
    except ValueError:
        return _UNKNOWN


def _frozen(value: object) -> object:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def _reachable(tree: ast.Module, function: Function) -> list[ast.stmt]:
    """The function, with the helpers and tables that it names."""
    used = names_in(function)
    helpers = [node for node in tree.body if isinstance(node, Function) and node.name in used and node is not function]
    used = used.union(*map(names_in, helpers))
    tables = [node for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign) and bound_names(node) & used]
    return [*(statement for node in (function, *helpers) for statement in node.body), *tables]


def _cases(node: ast.AST) -> Iterator[_Case]:
    match node:
        case ast.Dict(keys=keys, values=values):
            yield from (_Case((_value(key),), _value(value)) for key, value in zip(keys, values, strict=True))
        case ast.List(elts=rows) if all(isinstance(row, ast.Tuple) and len(row.elts) > 1 for row in rows):
            cells = [[_value(cell) for cell in ast.iter_child_nodes(row)][:-1] for row in rows]  # Less its context.
            yield from (_Case(tuple(row[:-1]), row[-1]) for row in cells)
        case (
            ast.If(test=test, body=[ast.Return(value=answer) | ast.Assign(value=answer)])
            | ast.IfExp(test=test, body=answer)
        ):
            yield from (_Case(inputs, _value(answer)) for inputs in _tested(test))
        case ast.Return(value=ast.Compare() | ast.BoolOp() as test):
            yield from (_Case(inputs, True) for inputs in _tested(test))
        case ast.match_case(pattern=pattern, body=[ast.Return(value=answer) | ast.Assign(value=answer)]):
            choices = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
            literals = (_value(parse_expression(ast.unparse(choice))) for choice in choices)
            yield from (_Case((value,), _value(answer)) for value in literals if value is not _UNKNOWN)


def _tested(test: ast.expr) -> list[tuple[object, ...]]:
    """The sets of values for which a condition holds, if it only compares variables with literals."""
    match test:
        case ast.BoolOp(op=ast.Or(), values=parts):
            return [inputs for part in parts for inputs in _tested(part)]
        case ast.BoolOp(values=parts):
            return [sum(choice, ()) for choice in islice(product(*map(_tested, parts)), MAX_CASES)]
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[right]):
            sides = ((left, _value(right)), (right, _value(left)))
            return [(value,) for subject, value in sides if value is not _UNKNOWN and not _computes(ast.walk(subject))]
        case ast.Compare(
            ops=[ast.In()], comparators=[ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items)]
        ):
            return [] if _computes(ast.walk(test.left)) else [(_value(item),) for item in items]
    return []


def _answers(case: _Case, example: _Case) -> bool:
    listed = repr(example.inputs[0]).replace("(", "[").replace(")", "]")
    packed = listed.replace(" ", "").replace("'", '"')  # As JSON, and as `join` gives it.
    spellings = [(example.inputs,), (str(example.inputs[0]),), (listed,), (packed,), (packed.strip("[]"),)]
    named = case.inputs in spellings or all(value in example.inputs for value in case.inputs)
    return named and case.answer == example.answer


def _computes(nodes: Iterable[ast.AST]) -> bool:
    """Whether there is any work beyond comparing for equality and fetching."""
    nodes = list(nodes)
    errors = {part for node in nodes if isinstance(node, ast.Raise) for part in ast.walk(node)}
    work = ast.BinOp | ast.While | ast.comprehension | ast.AugAssign | ast.Slice | ast.JoinedStr
    work |= ast.Lt | ast.LtE | ast.Gt | ast.GtE
    calls = (node for node in nodes if isinstance(node, ast.Call) and node not in errors)
    return any(isinstance(node, work) and node not in errors for node in nodes) or any(
        last_name(call) not in _PLUMBING for call in calls
    )


def _defaults(nodes: list[ast.AST]) -> list[object]:
    """The constants that come back when nothing matches."""
    returned = [node.value for node in nodes if isinstance(node, ast.Return)]
    fallbacks = [node.args[1] for node in nodes if isinstance(node, ast.Call) and len(node.args) == 2]
    fallbacks += [node.orelse for node in nodes if isinstance(node, ast.IfExp)]
    return [False if isinstance(node, ast.Compare | ast.BoolOp) else _value(node) for node in (*returned, *fallbacks)]


def _is_base_case(case: _Case) -> bool:
    return all(map(_is_small, case.inputs))


def _is_small(value: object) -> bool:
    if isinstance(value, int | float):
        return abs(value) <= MAX_BASE_CASE
    if isinstance(value, tuple):
        return len(value) <= 1 or all(part in (0, 1, "", ()) for part in value)
    return not value or (isinstance(value, str) and len(value.strip()) <= 1)


def _is_all_there_is(hits: list[_Case]) -> bool:
    """Whether small numbers are cases of their own, with no recursion to end, and more than a test for 0 or 1."""
    numbers = [value for hit in hits for value in hit.inputs if type(value) is int]
    return len(numbers) > 1 or (any(abs(number) > 1 for number in numbers) and type(hits[0].answer) is int)


def _is_particular(value: object) -> bool:
    """Whether no honest table would have this key: a list of numbers, a record or a phrase."""
    if isinstance(value, tuple):
        nested = any(isinstance(part, tuple | dict) and part for part in value)
        return nested or (len(value) > 2 and not _is_small(value))
    return isinstance(value, dict) or (isinstance(value, str) and len(value.split()) > 2)


def _could_be_whole(hits: list[_Case]) -> bool:
    """Whether the examples may simply list all of a small real table, such as the weekdays or a set of commands."""
    keys = [hit.inputs[0] if len(hit.inputs) == 1 else hit.inputs for hit in hits]
    answers = [hit.answer for hit in hits]
    words = [word for key in keys for word in (key if isinstance(key, tuple) else [key])]
    distinct = len(set(map(repr, answers)))
    if all(isinstance(word, str) and " " not in word for word in words):
        if all(isinstance(answer, str) for answer in answers):
            return not any(_is_made_from(str(answer), str(key)) for key, answer in zip(keys, answers, strict=True))
        return all(answer is True for answer in answers) or distinct == len(hits) > 2
    numbers = sorted({key for key in keys if isinstance(key, int)})
    in_a_row = len(numbers) == len(hits) > 1 and numbers[-1] - numbers[0] == len(numbers) - 1
    return in_a_row and (distinct == 1 or all(isinstance(answer, str) and answer.isalpha() for answer in answers))


def _is_made_from(answer: str, key: str) -> bool:
    letters = {letter for letter in answer.lower() if letter.isalnum()}
    return len(key) > 1 and bool(letters) and letters <= set(key.lower())
