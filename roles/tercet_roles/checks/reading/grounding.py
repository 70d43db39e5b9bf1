"""Checks that an example which a model proposed was really stated by the person."""

import ast
import re
from collections.abc import Iterator

from tercet_roles.checks.example import ANY_ERROR, Example
from tercet_roles.checks.reading.message import MAX_TEXT_CHARS
from tercet_tools.syntax import parse_module

MAX_SPREAD_CHARS = 400  # The values of one example stand near each other.
MAX_PLACES_TRIED = 50

_STRAIGHT = str.maketrans("“”‘’−", "\"\"''-")
_WORDS = {
    "True": r"true|yes",
    "False": r"false|\bno\b(?! \w)",
    "None": r"none|null|nil|nothing",
    "''": r"''|\"\"|empty|blank",
    "[]": r"\[ ?\]|empty",
    "{}": r"\{ ?\}|empty",
    "()": r"\( ?\)|empty",
    "0": r"zero",
}


def values_stated(example: Example, text: str) -> bool:
    """Whether the arguments and the expected value are all in one passage of `text`, each in a place of its own."""
    text = text[:MAX_TEXT_CHARS].translate(_STRAIGHT)
    given = [example.setup, example.expression or f"f({example.arguments or ''})"]
    patterns = [pattern for source in given for pattern in _patterns(source)]
    if not example.expression and not example.unnamed:
        patterns = [_text(word) for word in (example.stdin or "").split()]
    wanted = list(_wanted(example))
    if not wanted:
        return False
    reach = MAX_SPREAD_CHARS + len(example.name)
    places = [found.start() for found in re.finditer(wanted[0], text)][:MAX_PLACES_TRIED]
    return any(_all_in(wanted + patterns, text, max(0, place - reach), place + reach) for place in places)


def _all_in(patterns: list[str], text: str, start: int, end: int) -> bool:
    taken: set[int] = set()
    # Longer values first, so that '1' does not take the place of '1 2'.
    for pattern in sorted(patterns, key=len, reverse=True):
        places = (range(*found.span()) for found in re.compile(pattern).finditer(text, start, end))
        free = next((place for place in places if taken.isdisjoint(place)), None)
        if free is None:
            return False
        taken.update(free)
    return True


def _wanted(example: Example) -> Iterator[str]:
    if example.relation == "raises":
        yield r"(?i:error|exception|raise|throw)" if example.expected == ANY_ERROR else _text(example.expected)
    elif example.relation == "prints":
        yield from (_text(line.strip()) for line in (example.output or "").splitlines() if line.strip())
    elif example.relation in ("truthy", "falsy"):
        yield from _patterns(str(example.relation == "truthy"))
    else:
        yield from _patterns(example.expected)


def _patterns(source: str) -> Iterator[str]:
    tree = parse_module(source)
    yield from _leaves(tree) if tree else ["(?!)"]


def _leaves(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(value=str(text)) if text:
            yield f"(?:{_text(text)}|{_text(repr(text)[1:-1])})"
        case (
            ast.Constant()
            | ast.UnaryOp(operand=ast.Constant())
            | ast.List(elts=[])
            | ast.Tuple(elts=[])
            | ast.Dict(keys=[])
        ):
            yield _spelt(ast.unparse(node))
        case ast.List(elts=items) | ast.Tuple(elts=items):
            # In order and side by side, or any arrangement of the same numbers would be found.
            parts = [pattern for item in items for pattern in _leaves(item)]
            yield r"(?:\W{1,12}?(?:and\W{1,3}?|then\W{1,3}?)?)".join(parts)
        case ast.Dict():
            yield from (
                leaf
                for pair in zip(node.keys, node.values, strict=True)
                for part in pair
                if part
                for leaf in _leaves(part)
            )
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _leaves(child)


def _spelt(source: str) -> str:
    if not re.match(r"-?\d", source):
        return rf"(?<!\w)(?i:{_WORDS.get(source, re.escape(source))})(?!\w)"
    number = re.escape(source.removesuffix(".0")) + (r"0*" if "." in source.removesuffix(".0") else r"(?:\.0+)?")
    return rf"(?<![\w.-])(?:{number}|{_WORDS.get(source, '(?!)')})(?!\.?\d)"


def _text(text: str) -> str:
    return rf"(?<!\w){re.escape(text.translate(_STRAIGHT))}(?!\w)"
