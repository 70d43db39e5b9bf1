"""Compares, on the host, what a draft gave with what was wanted."""

import ast
import math
import re
from collections import Counter, OrderedDict
from collections.abc import Collection

from tercet_tools.sandbox.literals import read_literal
from tercet_tools.syntax import last_name, parse_expression
from tercet_tools.values import Value

_PROMPT_END = re.compile(r"[:?>=$)\]]$")
_PROMPT_MARK = re.compile(r"[:>](?:\s|$)")
_MAPPINGS: dict[str, type] = {"Counter": Counter, "OrderedDict": OrderedDict}


class Tolerance(Value):
    relative: float = 0.0
    absolute: float = 0.0


ROUNDING = Tolerance(relative=1e-9, absolute=1e-12)


def same_value(wanted: object, got: object, tolerance: Tolerance | None = None) -> bool:
    """Python's `==`, except that a bool equals only a bool and floats may differ by a tolerance."""
    if isinstance(wanted, bool) or isinstance(got, bool):
        return wanted is got
    if isinstance(wanted, int | float) and isinstance(got, int | float):
        return wanted == got or _close(wanted, got, tolerance)
    if isinstance(wanted, list | tuple) and isinstance(got, list | tuple):
        alike = type(wanted) is type(got) and len(wanted) == len(got)
        return alike and all(same_value(a, b, tolerance) for a, b in zip(wanted, got, strict=True))
    if isinstance(wanted, dict) and isinstance(got, dict):
        return _same_keys(wanted, got) and all(same_value(wanted[key], got[key], tolerance) for key in wanted)
    if isinstance(wanted, set | frozenset) and isinstance(got, set | frozenset):
        return _same_keys(wanted, got)
    return wanted == got


def same_content(wanted: str, got: object, tolerance: Tolerance | None = None) -> bool:
    """Whether `wanted` spells a `Counter` or an `OrderedDict` that holds `got`. The sandbox reports both as dicts."""
    call = parse_expression(wanted)
    if not (isinstance(call, ast.Call) and isinstance(got, dict) and (kind := _MAPPINGS.get(last_name(call)))):
        return False
    try:
        named = {str(keyword.arg): read_literal(ast.unparse(keyword.value)) for keyword in call.keywords}
        content = kind(*(read_literal(ast.unparse(argument)) for argument in call.args), **named)
    except (TypeError, ValueError):
        return False
    return same_value(content, got, tolerance) and (kind is Counter or list(content) == list(got))


def same_rows(wanted: object, got: object, *, ordered: bool) -> bool:
    """Whether two results of a query agree. A table on the page does not show types, so `2020` equals `'2020'`."""
    if not (isinstance(wanted, list) and isinstance(got, list) and all(isinstance(row, tuple) for row in got)):
        return False
    ours, theirs = ([tuple(map(_plain_cell, row)) for row in rows] for rows in (wanted, got))
    return ours == theirs if ordered else Counter(ours) == Counter(theirs)


def holds(container: object, item: object) -> bool:
    """Python's `in`. Raises TypeError where Python would."""
    if isinstance(container, list | tuple | set | frozenset | dict):
        return any(same_value(item, member) for member in container)
    if isinstance(container, str) and isinstance(item, str):
        return item in container
    if isinstance(container, bytes) and isinstance(item, bytes):
        return item in container
    raise TypeError("not a container of such items")


def same_repr(wanted: str, got: str) -> bool:
    """Whether two reprs agree, apart from quotes, spacing, module prefixes and field names that one leaves out."""
    left, right = parse_expression(wanted), parse_expression(got)
    if isinstance(left, ast.Attribute) and (member := re.match(r"<([\w.]+): ", got)):
        return wanted == member[1]  # An enum member shows as <Color.RED: 1>.
    return _same_tree(left, right) if left and right else wanted == got


def same_output(wanted: str, printed: str, prompts: int = 0) -> bool:
    """Whether the lines agree, apart from trailing white space and up to `prompts` prompts of `input()`."""
    pending = _lines(wanted)[::-1]
    for line in _lines(printed):
        if pending and line == pending[-1]:
            pending.pop()
            continue
        # Piped input is not echoed, so a prompt shares its line with whatever is printed next.
        if pending and pending[-1] and line.endswith(pending[-1]):
            prompt = line.removesuffix(pending.pop())
            if not (_PROMPT_MARK.search(prompt[-2:]) or prompt.rstrip().endswith(("?", ":", ">", "="))):
                return False
        elif _PROMPT_END.search(line):
            prompt = line
        else:
            return False
        prompts -= max(1, len(_PROMPT_MARK.findall(prompt)))
    return not pending and prompts >= 0


def _plain_cell(cell: object) -> str:
    if isinstance(cell, str) and re.fullmatch(r"-?\d+\.\d+", cell):
        cell = float(cell)
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.10g}"
    return "\0" if cell is None else str(cell)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().lstrip("\r\n").splitlines()]


def _close(wanted: float, got: float, tolerance: Tolerance | None) -> bool:
    if tolerance is None and isinstance(wanted, int):
        return False
    tolerance = tolerance or ROUNDING
    try:
        both_nan = math.isnan(wanted) and math.isnan(got)
        return both_nan or math.isclose(wanted, got, rel_tol=tolerance.relative, abs_tol=tolerance.absolute)
    except OverflowError:
        return False


def _same_keys(wanted: Collection[object], got: Collection[object]) -> bool:
    return {(key, isinstance(key, bool)) for key in wanted} == {(key, isinstance(key, bool)) for key in got}


def _same_tree(left: ast.expr, right: ast.expr) -> bool:
    match left, right:
        case ast.Call(), ast.Call() if last_name(left) == last_name(right):
            if left.keywords and right.keywords and len(left.args) == len(right.args):
                return _same_trees(left.args, right.args) and _same_fields(left, right)
            return _same_trees(_arguments(left), _arguments(right))
        case (ast.List(elts=ours), ast.List(elts=theirs)) | (ast.Tuple(elts=ours), ast.Tuple(elts=theirs)):
            return _same_trees(ours, theirs)
        case ast.Dict(), ast.Dict():
            return _same_entries(_entries(left), _entries(right))
        case ast.Constant(value=wanted), ast.Constant(value=got):
            return same_value(wanted, got)
    return ast.dump(left) == ast.dump(right)


def _same_trees(ours: list[ast.expr], theirs: list[ast.expr]) -> bool:
    return len(ours) == len(theirs) and all(map(_same_tree, ours, theirs))


def _same_fields(left: ast.Call, right: ast.Call) -> bool:
    ours, theirs = ({str(keyword.arg): keyword.value for keyword in call.keywords} for call in (left, right))
    return _same_entries(ours, theirs)


def _same_entries(ours: dict[str, ast.expr], theirs: dict[str, ast.expr]) -> bool:
    return ours.keys() == theirs.keys() and all(_same_tree(ours[key], theirs[key]) for key in ours)


def _entries(node: ast.Dict) -> dict[str, ast.expr]:
    return {ast.dump(key): value for key, value in zip(node.keys, node.values, strict=True) if key}


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]
