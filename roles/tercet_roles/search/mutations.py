"""More inputs, made by code from the known ones, on which drafts can be compared."""

import ast
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tercet_roles.checks.example import as_python, verbatim_parts
from tercet_tools.languages.catalog import PYTHON, Language
from tercet_tools.languages.expressions import WORD
from tercet_tools.languages.spelling import spelled
from tercet_tools.sandbox.outcomes import Call
from tercet_tools.syntax import expression_of

MAX_MUTATIONS = 16
MAX_CALL_CHARS = 400


@dataclass(frozen=True)
class LiteralCall:
    function: str
    arguments: tuple[Any, ...]
    language: Language

    @property
    def source(self) -> str:
        source = f"{self.function}({', '.join(map(repr, self.arguments))})"
        return spelled(source, self.language) or source


def literal_call(expression: str, language: Language = PYTHON) -> LiteralCall | None:
    """`f(1, 'a')` as data, or None for anything else."""
    if len(expression) > MAX_CALL_CHARS:
        return None
    try:
        match expression_of(as_python(expression, language)):
            case ast.Call(func=ast.Name(id=function), args=arguments, keywords=[]):
                call = LiteralCall(function, tuple(map(ast.literal_eval, arguments)), language)
                is_data = not language.grammar or all(map(WORD.fullmatch, verbatim_parts(repr(call.arguments))))
                return call if is_data else None
    except (SyntaxError, ValueError, TypeError, RecursionError):
        pass
    return None


def mutate(calls: Sequence[Call], language: Language = PYTHON) -> list[Call]:
    """Small changes that keep each argument's type and sign, so that most stay inside what the request covers."""
    seeds = [seed for call in calls if not call.setup and (seed := literal_call(call.expression, language))]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*map(_variants, seeds)))
    known = {seed.source for seed in seeds}
    sources = dict.fromkeys(variant.source for variant in in_turn if variant and variant.source not in known)
    return [Call(expression=source) for source in itertools.islice(sources, MAX_MUTATIONS)]


def _variants(seed: LiteralCall) -> Iterator[LiteralCall]:
    changes = [[(index, value) for value in _near(argument)] for index, argument in enumerate(seed.arguments)]
    for index, value in filter(None, itertools.chain.from_iterable(itertools.zip_longest(*changes))):
        yield replace(seed, arguments=(*seed.arguments[:index], value, *seed.arguments[index + 1 :]))


def _near(value: Any) -> list[Any]:
    match value:
        case bool():
            return [not value]
        case int() | float():
            step = -1 if value < 0 else 1
            return [value + step, value * 2, *([value - step] if abs(value) > 1 else []), value * 3 + step]
        case str() if value:
            return [value + value, value[1:] or value, value[::-1], value[: len(value) // 2 + 1], value.swapcase()]
        case list() | tuple() if _is_record(value):
            fields = ((index, near) for index, field in enumerate(value) for near in _near(field)[:1])
            return [type(value)([*value[:index], near, *value[index + 1 :]]) for index, near in fields]
        case list() | tuple() if value:
            changed = [type(value)([*value[:-1], last]) for last in _near(value[-1])[:1]]
            return [value[::-1], type(value)([*value, value[0]]), value[1:] or value, *changed, value[:1]]
        case dict() if value:
            return [dict(reversed(value.items())), dict(list(value.items())[:1])]
    return []


def _is_record(value: Sequence[Any]) -> bool:
    """Such as `('ann', 3)`, which right code need not accept reversed or shortened."""
    types = {float if type(item) is int else type(item) for item in value}
    return len(types) > 1 and (isinstance(value, tuple) or len(value) == 2)
