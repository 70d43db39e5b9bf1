"""Reads a plain value back from its Python source, without running anything."""

import ast
import math

from tercet_tools.syntax import expression_of

MAX_LITERAL_CHARS = 256 * 1024
MAX_LITERAL_DEPTH = 64

_NAMES = {"inf": math.inf, "nan": math.nan}


def read_literal(text: str) -> object:
    """The built-in data that `text` spells, or ValueError.

    Beyond what `ast.literal_eval` takes, this reads `inf`, `nan`, `float('inf')`, `complex(1, 2)` and `frozenset({1})`.
    """
    if len(text) > MAX_LITERAL_CHARS:
        raise ValueError(f"A literal may have {MAX_LITERAL_CHARS} characters at most.")
    try:
        return _read(expression_of(text.strip()), 0)
    except (SyntaxError, TypeError, OverflowError, RecursionError, MemoryError) as error:
        raise ValueError(f"Not a literal: {error}") from None


def _read(node: ast.expr | None, depth: int) -> object:
    if depth > MAX_LITERAL_DEPTH:
        raise ValueError(f"A literal may be {MAX_LITERAL_DEPTH} levels deep at most.")
    depth += 1
    match node:
        case ast.Constant(value) if value is not ...:
            return value
        case ast.List(items):
            return [_read(item, depth) for item in items]
        case ast.Tuple(items):
            return tuple(_read(item, depth) for item in items)
        case ast.Set(items):
            return {_read(item, depth) for item in items}
        case ast.Dict(keys, values):
            return {_read(key, depth): _read(value, depth) for key, value in zip(keys, values, strict=True)}
        case ast.Call(ast.Name("set" | "frozenset" as kind), [] | [ast.Set() | ast.List() | ast.Tuple()] as args, []):
            members = {_read(item, depth) for arg in args for item in getattr(arg, "elts", ())}
            return members if kind == "set" else frozenset(members)
        case ast.Call(ast.Name("complex"), [real, imaginary], []):
            return complex(_signed(real), _signed(imaginary))
        case ast.BinOp(real, ast.Add() | ast.Sub() as sign, ast.Constant(complex() as imaginary)):
            return _signed(real) + imaginary if isinstance(sign, ast.Add) else _signed(real) - imaginary
    return _signed(node)


def _signed(node: ast.expr | None) -> complex:
    match node:
        case ast.UnaryOp(ast.USub(), operand):
            return -_number(operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            return _number(operand)
    return _number(node)


def _number(node: ast.expr | None) -> complex:
    match node:
        case ast.Constant(int() | float() | complex() as number) if not isinstance(number, bool):
            return number
        case ast.Name(name) if name in _NAMES:
            return _NAMES[name]
        case ast.Call(ast.Name("float"), [ast.Constant(str(name))], []):
            return float(name)
    raise ValueError("Not a literal: only numbers, text, bytes, None and built-in containers of them are read.")


def is_literal(text: str) -> bool:
    try:
        read_literal(text)
    except ValueError:
        return False
    return True
