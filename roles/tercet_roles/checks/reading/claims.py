"""Turns a Python condition, such as the test of an `assert`, into examples."""

import ast
from itertools import pairwise

from tercet_roles.checks.comparing import Tolerance
from tercet_roles.checks.example import Example, Relation
from tercet_roles.checks.reading.values import as_number, value_source
from tercet_tools.syntax import last_name

MAX_TOLERANCE = 1e30
MAX_PLACES = 30

# The relation with the call on the left, and with the call on the right.
_RELATIONS: dict[type, tuple[Relation, Relation]] = {
    ast.Eq: ("==", "=="),
    ast.Is: ("==", "=="),
    ast.NotEq: ("!=", "!="),
    ast.IsNot: ("!=", "!="),
    ast.Lt: ("<", ">"),
    ast.LtE: ("<=", ">="),
    ast.Gt: (">", "<"),
    ast.GtE: (">=", "<="),
    ast.In: ("in", "contains"),
    ast.NotIn: ("not in", "lacks"),
}
_OPPOSITES: dict[Relation, Relation] = {"==": "!=", "in": "not in", "contains": "lacks", "truthy": "falsy"}
_OPPOSITES |= {after: before for before, after in _OPPOSITES.items()}
# Each function's own defaults.
_CLOSENESS = {
    "approx": Tolerance(relative=1e-6, absolute=1e-12),
    "isclose": Tolerance(relative=1e-9),
    "allclose": Tolerance(relative=1e-5, absolute=1e-8),
}
_UNITTEST: dict[str, ast.cmpop] = {
    "assertEqual": ast.Eq(),
    "assertListEqual": ast.Eq(),
    "assertDictEqual": ast.Eq(),
    "assertTupleEqual": ast.Eq(),
    "assertSetEqual": ast.Eq(),
    "assertIs": ast.Is(),
    "assertIsNot": ast.IsNot(),
    "assertNotEqual": ast.NotEq(),
    "assertIn": ast.In(),
    "assertNotIn": ast.NotIn(),
    "assertLess": ast.Lt(),
    "assertLessEqual": ast.LtE(),
    "assertGreater": ast.Gt(),
    "assertGreaterEqual": ast.GtE(),
}


def claims(test: ast.expr) -> list[Example]:
    """What `test` says, split so that no expected value is left in an expression."""
    match test:
        case ast.BoolOp(op=ast.And(), values=parts):
            return [example for part in parts for example in claims(part)]
        case ast.UnaryOp(op=ast.Not(), operand=inner):
            found = claims(inner)
            opposite = _OPPOSITES.get(found[0].relation) if len(found) == 1 else None
            return [found[0].model_copy(update={"relation": opposite})] if opposite else []
        case ast.Compare():
            return _chain(test)
        case ast.Call(args=[left, right]) if last_name(test) in ("isclose", "allclose"):
            return _compare(left, ast.Eq(), right, _tolerance(test))
        case ast.Call() | ast.Attribute() | ast.Subscript() | ast.Name():
            return [Example(expression=ast.unparse(test), relation="truthy")]
    return []


def unittest_claims(call: ast.Call) -> list[Example]:
    match last_name(call), call.args:
        case name, [left, right, *_] if name in _UNITTEST:
            return _compare(left, _UNITTEST[name], right)
        case "assertAlmostEqual", [left, right, *more]:
            given = {keyword.arg: as_number(keyword.value) for keyword in call.keywords}
            places = as_number(more[0]) if more else given.get("places")
            absolute = given.get("delta") or 0.5 * 10.0 ** -_places(places)
            return _compare(left, ast.Eq(), right, tolerance(absolute=absolute))
        case "assertTrue", [test, *_]:
            return claims(test)
        case "assertFalse", [test, *_]:
            return claims(ast.UnaryOp(ast.Not(), test))
        case "assertIsNone", [subject, *_]:
            return _compare(subject, ast.Is(), ast.Constant(None))
        case "assertIsNotNone", [subject, *_]:
            return _compare(subject, ast.IsNot(), ast.Constant(None))
        case "assertRaises" | "raises", [error, ast.Lambda(body=subject)]:
            return raising(subject, error)
        case "assertRaises" | "raises", [error, function, *arguments]:
            return raising(ast.Call(function, arguments, call.keywords), error)
    return []


def raising(subject: ast.expr, error: ast.expr) -> list[Example]:
    name = last_name(error)
    return [Example(expression=ast.unparse(subject), relation="raises", expected=name)] if name else []


def expectation(node: ast.expr) -> tuple[str, Tolerance | None] | None:
    """The value that `node` spells, with its tolerance if it is wrapped in `approx`."""
    if isinstance(node, ast.Call) and last_name(node) == "approx" and node.args:
        source = value_source(node.args[0])
        return (source, _tolerance(node)) if source else None
    source = value_source(node)
    return (source, None) if source else None


def tolerance(*, relative: float | None = None, absolute: float | None = None) -> Tolerance:
    relative, absolute = (min(abs(size or 0), MAX_TOLERANCE) for size in (relative, absolute))
    return Tolerance(relative=relative, absolute=absolute)


def _places(stated: float | None) -> int:
    return stated if isinstance(stated, int) and 0 <= stated <= MAX_PLACES else 7


def _chain(test: ast.Compare) -> list[Example]:
    operands = [test.left, *test.comparators]
    match test:
        case ast.Compare(
            left=ast.Call(args=[ast.BinOp(op=ast.Sub()) as gap]), ops=[ast.Lt() | ast.LtE()], comparators=[limit]
        ) if last_name(test.left) in ("abs", "fabs"):
            size = as_number(limit)
            return _compare(gap.left, ast.Eq(), gap.right, tolerance(absolute=size)) if size else []
    if all(isinstance(op, ast.Eq) for op in test.ops) and expectation(operands[-1]):
        return [example for operand in operands[:-1] for example in _compare(operand, ast.Eq(), operands[-1])]
    links = zip(pairwise(operands), test.ops, strict=True)
    return [example for (left, right), op in links for example in _compare(left, op, right)]


def _compare(left: ast.expr, op: ast.cmpop, right: ast.expr, within: Tolerance | None = None) -> list[Example]:
    for subject, other, relation in zip((left, right), (right, left), _RELATIONS[type(op)], strict=True):
        # `Point(1, 2)` could be either side, so the left is the call unless it is plainly data.
        if (value := expectation(other)) and (isinstance(subject, ast.Call) or not expectation(subject)):
            expression = ast.unparse(subject)
            return [Example(expression=expression, relation=relation, expected=value[0], tolerance=within or value[1])]
    if isinstance(op, ast.Eq) and _has_call(left) and _has_call(right):
        return [Example(expression=ast.unparse(ast.Tuple([left, right])), relation="agree", tolerance=within)]
    return []


def _has_call(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _has_call(node.left) or _has_call(node.right)
    return isinstance(node, ast.Call)


def _tolerance(call: ast.Call) -> Tolerance:
    given = {str(keyword.arg)[0]: as_number(keyword.value) for keyword in call.keywords}  # rel, rel_tol, rtol; abs...
    default = _CLOSENESS[last_name(call)]
    if last_name(call) == "approx" and len(call.args) > 1:
        given["r"] = as_number(call.args[1])
    relative = given.get("r") or (0 if last_name(call) == "approx" and given.get("a") else default.relative)
    return tolerance(relative=relative, absolute=given.get("a") or default.absolute)
