"""Removes the calls and asserts with which a model shows off a function at the end of its file."""

import ast
from collections.abc import Collection

from tercet_roles.drafts.fragments import Definition
from tercet_tools.syntax import bound_names, last_name, names_in, parse_module

MAX_TRAILING_STATEMENTS = 200

_CONSOLE = {"print", "pprint", "input"}


def without_demonstration(text: str, wanted: Collection[str], before_text: str) -> str:
    tree = parse_module(text)
    defined = [node for node in tree.body if isinstance(node, Definition)] if tree else []
    if tree is None or not any(node.name in wanted for node in defined):
        return text
    start = tree.body.index(defined[-1]) + 1
    members = {ast.dump(node) for node in (parse_module(before_text) or ast.Module([], [])).body}
    tail = [node for node in tree.body[start:][:MAX_TRAILING_STATEMENTS] if ast.dump(node) not in members]
    needed = set(wanted).union(*(_outer_names(node) for node in defined))
    doomed = _demonstration([node for node in tail if not _changes(node) & needed], wanted)
    kept = [node for node in tree.body[start:] if node not in doomed]
    lost = {name for node in doomed for name in bound_names(node)}
    if not doomed or any(lost & (names_in(node) - bound_names(node)) for node in kept):
        return text
    shorter = _without(text, doomed, kept, defined[-1].end_lineno or 0, before_text)
    return shorter if parse_module(shorter) else text


def _demonstration(tail: list[ast.stmt], wanted: Collection[str]) -> list[ast.stmt]:
    """The statements that show something, and those that prepare their values."""
    doomed: list[ast.stmt] = []
    used: set[str] = set()
    for node in reversed(tail):
        if _shows(node, wanted) or _changes(node) & used:
            doomed.append(node)
            used |= names_in(node)
    return doomed


def _shows(node: ast.stmt, wanted: Collection[str]) -> bool:
    match node:
        case ast.If(test=test) if "__name__" in names_in(test):
            return False  # It does not run when the checks load the file.
        case ast.Assert():
            return True
        case ast.Assign(targets=targets, value=value):  # What is left of a reply that was ended before its `print`.
            is_result = last_name(targets[0]) in ("result", "output") and last_name(value) in wanted
            return is_result or "input" in names_in(value)
        case ast.Expr(value=ast.Call() | ast.Compare() as value):
            name = last_name(value.left if isinstance(value, ast.Compare) else value)
            return name in _CONSOLE or name in wanted or name.startswith("test") or name == "check"
        case ast.For() | ast.If() | ast.Try() | ast.With():
            inner = (part for part in ast.walk(node) if isinstance(part, ast.Expr | ast.Assert))
            return bool(names_in(node) & set(wanted)) and any(_shows(part, wanted) for part in inner)
    return False


def _changes(node: ast.stmt) -> set[str]:
    """The names that a statement binds, or whose objects it may alter."""
    names = bound_names(node)
    for part in ast.walk(node):
        match part:
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner))):
                names |= names_in(owner)
            case ast.Subscript(value=owner, ctx=ast.Store()) | ast.Attribute(value=owner, ctx=ast.Store()):
                names |= names_in(owner)
    return names


def _outer_names(node: Definition) -> set[str]:
    declared = {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}
    return (names_in(node) - bound_names(node)) | declared


def _without(text: str, doomed: list[ast.stmt], kept: list[ast.stmt], floor: int, before_text: str) -> str:
    lines, members = text.split("\n"), set(before_text.splitlines()) - {""}
    staying = {number for node in kept for number in range(node.lineno - 1, node.end_lineno or 0)}
    going: set[int] = set()
    for node in doomed:
        start, end = node.lineno - 1, node.end_lineno or 0
        while start > floor and lines[start - 1][:1] in ("", "#") and lines[start - 1] not in members:
            start -= 1  # Its caption, such as "# Example usage".
        while end < len(lines) and lines[end].startswith("#") and lines[end] not in members:
            end += 1  # Its output.
        going.update(range(start, end))
    going -= staying
    return "\n".join(line for number, line in enumerate(lines) if number not in going).rstrip() + "\n"
