"""Finds where a value or a call ends in running text, and reads it as data."""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from tercet_tools.sandbox import literals
from tercet_tools.syntax import last_name, parse_expression

MAX_VALUE_CHARS = 4_000
MAX_NESTING = 20
MAX_OPERAND = 10**30  # With MAX_EXPONENT, keeps arithmetic such as `2 ** 64` cheap.
MAX_EXPONENT = 100
MAX_TERMS = 20

NUMBER = r"[-+−]?(?:0[xXbBoO][\da-fA-F_]+|(?:\d[\d_]*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?j?)"
STRING = (
    r"""'''(?s:.*?)'''|\"\"\"(?s:.*?)\"\"\"|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|"""
    r"""(?P<curly>[“”„][^“”\n]*[“”]|[“”][^"\n]*"|[‘’].*?[’‘'](?!\w))"""
)
_PIECE = re.compile(rf"{STRING}|\#[^\n]*|(?P<open>[(\[{{])|(?P<close>[)\]}}])|(?P<stray>['\"“‘`])|[\w ,.:]+|(?s:.)")
_ATOM = re.compile(rf"[rbRB]?(?:{STRING})|{NUMBER}|-?[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*")
_TRAILER = re.compile(r"(?:\.[A-Za-z_]\w*)+|(?=[(\[])")
GROUPED = r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?(?!,?\d)"  # As in 1,000.
_OPERATOR = re.compile(r" ?(?:\*\*|//|[+*/]) ?| [-%] ")
_FOREIGN = {"true": True, "false": False, "null": None, "none": None, "nil": None}
_INFINITIES = {"inf": math.inf, "infinity": math.inf, "math.inf": math.inf}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_Tree = TypeVar("_Tree", bound=ast.AST)


class Span(NamedTuple):
    node: ast.expr
    end: int


class _Pythonise(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        foreign = node.id.lower() in _FOREIGN and isinstance(node.ctx, ast.Load)
        return ast.Constant(_FOREIGN[node.id.lower()]) if foreign else node


def pythonised(tree: _Tree) -> _Tree:
    """With `true`, `false` and `null` read as Python's constants."""
    changed: _Tree = _Pythonise().visit(tree)
    return changed


def straightened(text: str) -> str:
    """Code with a phone's curly quotes made straight, except inside a string."""
    return _PIECE.sub(_straight, text[:MAX_VALUE_CHARS])


def parse_typed(text: str) -> ast.expr | None:
    """An expression as a person typed it."""
    node = parse_expression(straightened(text)) if len(text) <= MAX_VALUE_CHARS else None
    return node and pythonised(node)


def read_span(text: str, start: int) -> Span | None:
    """The literal, name or call that starts at `start`, with any `.method()` or `[index]` after it."""
    limit = start + MAX_VALUE_CHARS
    atom = _ATOM.match(text, start, limit)
    end = atom.end() if atom else closing(text, start)
    while end and (trailer := _TRAILER.match(text, end, limit)):
        if not trailer[0]:
            end = closing(text, end, limit)
        elif re.match(r"\.[A-Z]", trailer[0]) or (not text.startswith("(", trailer.end()) and text[end - 1] != ")"):
            break  # A full stop with no space after it.
        else:
            end = trailer.end()
    node = parse_typed(text[start:end]) if end else None
    return Span(node, end) if node and end else None


def read_value(text: str, start: int, *, arithmetic: bool = True) -> Span | None:
    """As `read_span`, but `1,000` is a number, and constant arithmetic such as `2**10` is read to its end."""
    if grouped := re.match(GROUPED, text[start : start + MAX_VALUE_CHARS]):
        node = parse_typed(grouped[0].replace(",", ""))
        return Span(node, start + grouped.end()) if node else None
    first = last = read_span(text, start)
    for _ in range(MAX_TERMS if arithmetic else 0):
        if not last or not (sign := _OPERATOR.match(text, last.end)):
            break
        last = read_span(text, sign.end())
    whole = parse_typed(text[start : last.end]) if last and last is not first else None
    return Span(whole, last.end) if last and whole and value_source(whole) else first


def closing(text: str, start: int, limit: int | None = None) -> int | None:
    """Where the bracket that opens at `start` has closed."""
    if not text.startswith(("(", "[", "{"), start):
        return None
    depth = 0
    for piece in _PIECE.finditer(text, start, limit or start + MAX_VALUE_CHARS):
        depth += bool(piece["open"]) - bool(piece["close"])
        if piece["stray"] or depth > MAX_NESTING:
            return None
        if depth == 0:
            return piece.end()
    return None


def is_literal(node: ast.expr) -> bool:
    return literals.is_literal(ast.unparse(node))


def value_source(node: ast.expr) -> str | None:
    """Canonical source if `node` spells a value: a literal, short arithmetic, or an object such as `Point(1, 2)`."""
    node = _folded(node)
    if (infinity := _INFINITIES.get(ast.unparse(node).lower())) is not None:
        return repr(infinity)
    return ast.unparse(node) if _is_data(node) else None


def as_number(node: ast.expr | None) -> float | None:
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            return number
        case ast.UnaryOp(op=ast.USub(), operand=operand) if (inner := as_number(operand)) is not None:
            return -inner
        case ast.BinOp() if type(node.op) in _ARITHMETIC:
            return _calculated(node)
    return None


def _folded(node: ast.expr) -> ast.expr:
    """With constant arithmetic worked out, as far as the results stay small."""
    match node:
        case ast.BinOp() | ast.UnaryOp() if (number := as_number(node)) is not None:
            return parse_expression(repr(number)) or node
        case ast.BinOp():
            return _joined(_folded(node.left), node.op, _folded(node.right)) or node
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return type(node)([_folded(item) for item in items])
        case ast.Dict(keys=keys, values=values):
            return ast.Dict(keys, [_folded(value) for value in values])
    return node


def _joined(left: ast.expr, op: ast.operator, right: ast.expr) -> ast.expr | None:
    """Strings or lists, added or repeated."""
    if not isinstance(op, ast.Add | ast.Mult) or not (is_literal(left) and is_literal(right)):
        return None
    sources = [ast.unparse(left), ast.unparse(right)]
    values = [literals.read_literal(source) for source in sources]
    sizes = [abs(value) if type(value) is int else len(source) for value, source in zip(values, sources, strict=True)]
    if (math.prod(sizes) if isinstance(op, ast.Mult) else sum(sizes)) > MAX_VALUE_CHARS:
        return None
    try:
        return parse_expression(repr(_ARITHMETIC[type(op)](*values)))
    except (TypeError, ArithmeticError):
        return None


def _calculated(node: ast.BinOp) -> float | None:
    left, right = as_number(node.left), as_number(node.right)
    if left is None or right is None or max(abs(left), abs(right)) > MAX_OPERAND:
        return None
    if isinstance(node.op, ast.Pow) and (abs(right) > MAX_EXPONENT or left < 0):
        return None
    try:
        number: float = _ARITHMETIC[type(node.op)](left, right)
    except ArithmeticError:
        return None
    return number


def _is_data(node: ast.expr | None) -> bool:
    match node:
        case None:
            return False
        case _ if is_literal(node):
            return True
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return all(map(_is_data, items))
        case ast.Dict():
            return all(map(_is_data, [*node.keys, *node.values]))
        case ast.Attribute(value=ast.Name(id=owner), attr=member):
            return owner[0].isupper() and member.isupper()
        case ast.Call() if re.fullmatch(r"[A-Z]\w*[a-z]\w*|UUID|date|time|datetime|timedelta|deque", last_name(node)):
            return all(map(_is_data, [*node.args, *(keyword.value for keyword in node.keywords)]))
    return False


def _straight(piece: re.Match[str]) -> str:
    if piece["curly"]:
        return '"' + re.sub(r'(?<!\\)"', r'\\"', piece["curly"][1:-1]) + '"'
    return "-" if piece[0] == "−" else piece[0]
