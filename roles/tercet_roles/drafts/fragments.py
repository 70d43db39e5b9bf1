"""Notices that a file was rewritten as a fragment, and merges it into the text that it came from."""

import ast
import builtins
import re
from collections.abc import Collection
from typing import NamedTuple

from tercet_tools.syntax import Function, bound_names, first_line, is_filler, last_name, names_in, parse_module

MAX_MERGED_STATEMENTS = 500  # Each is placed against all the others.

Definition = Function | ast.ClassDef

_ELISION = re.compile(
    r"^(?P<indent>[ \t]*)(?:(?:\.\.\.|pass)[ \t]*)?(?:#|//)[ .…(\[]*(?:"
    r"(?:the |all |your |keep )*(?:rest|remainder) of (?:the |your )?(?:code|file|class|function|methods?|script)"
    r"(?: here| (?:goes|stays?|remains?|is|are|unchanged|as)\b.{0,30})?[ .…)\]]*$"
    r"|(?:the |all |your |keep )*(?:existing|previous|original|other|remaining) (?:code|functions|methods|imports)"
    r"(?: here| (?:go|stay|remain|are|is|unchanged|as)\w*\b.*)?[ .…)\]]*$"
    r"|(?:the )?(?:rest|everything else) (?:(?:is|stays|remains|the) )*(?:unchanged|same|as before|as is)"
    r"|(?:unchanged|same as (?:before|above)|no changes?(?: here| needed)?)[ .…)\]]*$"
    r"|\w+(?:\(\))? (?:is |remains |stays )unchanged[ .…)\]]*$).*",
    re.I | re.M,
)


class _Edit(NamedTuple):
    start: int
    end: int
    lines: list[str]


def has_elision(text: str) -> bool:
    """Whether a comment stands in for code, as in "# ... the rest is unchanged"."""
    return bool(elisions(text))


def elisions(text: str) -> set[str]:
    return {found[0].strip() for found in _ELISION.finditer(text)}


def vanished(before_text: str, after_text: str) -> list[str]:
    """The functions, classes and methods (as `Class.method`) that are gone."""
    before, after = parse_module(before_text), _parse_fragment(after_text)[1]
    if before is None or after is None:
        return []
    kept = _definitions(after).keys() | {name for node in after.body for name in _assigned(node)}
    gone = [name for name in _definitions(before) if name not in kept]
    return [name for name in gone if name.rpartition(".")[0] not in gone]


def is_fragment(before_text: str, after_text: str, wanted: Collection[str]) -> bool:
    """Whether parts were left out to save words, as opposed to deleted, renamed or inlined."""
    before, after = parse_module(before_text), _parse_fragment(after_text)[1]
    if before is None or after is None:
        return False
    old, new, gone = _definitions(before), _definitions(after), vanished(before_text, after_text)
    given = {name for node in before.body for name in _assigned(node)} | old.keys()
    needed = ((names_in(after) - set(dir(builtins))) | set(wanted)) - bound_names(after)
    if elisions(after_text) - elisions(before_text) or needed & given:
        return True
    if all(
        name in old and ast.dump(node) == ast.dump(old[name])
        for name, node in new.items()
        if isinstance(node, Function)
    ):
        return False  # Leaving something out is the only change, so it was the point.
    renamed = {_body(node) for name, node in new.items() if name not in old}
    inlined = {last_name(part) for name in new if isinstance(old.get(name), Function) for part in ast.walk(old[name])}
    lost = [name for name in gone if _body(old[name]) not in renamed and name.rpartition(".")[2] not in inlined]
    return bool(lost) or (_runs_something(before) and not _runs_something(after))


def merged(before_text: str, fragment_text: str) -> str | None:
    """`before_text` with the fragment's definitions in place of its own, or None if they do not fit."""
    before, (fragment_text, fragment) = parse_module(before_text), _parse_fragment(fragment_text)
    if before is None or fragment is None or max(_size(before), _size(fragment)) > MAX_MERGED_STATEMENTS:
        return None
    lines = before_text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    for edit in sorted(_edits(before.body, fragment.body, fragment_text.split("\n")), key=lambda one: one[:2])[::-1]:
        lines[edit.start : edit.end] = edit.lines
    text = "\n".join([*lines, ""]).replace("\n", "\r\n" if "\r\n" in before_text else "\n")
    return text if parse_module(text) else None


def _size(scope: ast.Module | ast.ClassDef) -> int:
    return sum(_size(node) if isinstance(node, ast.ClassDef) else 1 for node in scope.body)


def _parse_fragment(text: str) -> tuple[str, ast.Module | None]:
    if tree := parse_module(text):
        return text, tree
    filled = _ELISION.sub(lambda found: f"{found['indent']}... # unchanged", text)  # A comment alone is no body.
    return filled, parse_module(filled)


def _edits(old: list[ast.stmt], new: list[ast.stmt], source: list[str]) -> list[_Edit]:
    edits: list[_Edit] = []
    known = {ast.dump(node) for node in old}
    slots = _slots(old)
    for index, node in enumerate(new):
        twin = slots.get(_slot(node)) or _method(old, node)
        if ast.dump(node) in known or is_filler(node) or (twin and _is_hollow(node)):
            continue
        if isinstance(node, ast.ClassDef) and isinstance(twin, ast.ClassDef) and twin.body[0].lineno > twin.lineno:
            edits += _edits(twin.body, node.body, source)
        elif twin and all(edit.end != twin.end_lineno or edit.start == edit.end for edit in edits):
            edits.append(_Edit(first_line(twin) - 1, twin.end_lineno or 0, _moved(node, source, twin.col_offset)))
        elif old:
            successor = next((slots[slot] for later in new[index + 1 :] if (slot := _slot(later)) in slots), None)
            edits.append(_insertion(old, node, successor, _moved(node, source, old[0].col_offset)))
    return edits


def _insertion(old: list[ast.stmt], node: ast.stmt, successor: ast.stmt | None, lines: list[str]) -> _Edit:
    """New code goes in after a statement, so that comments stay with what they describe."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        above = [one for one in old[:1] if is_filler(one)] + [
            one for one in old if type(one) in (ast.Import, ast.ImportFrom)
        ]
        gap = []
    else:
        last = max((index for index, one in enumerate(old) if isinstance(one, Definition)), default=len(old) - 1)
        declares = isinstance(node, Definition | ast.Assign | ast.AnnAssign)
        above = old[: old.index(successor)] if successor else old[: last + 1] if declares else old
        gap = [""] if node.col_offset or not isinstance(node, Definition) else ["", ""]
    if above:
        return _Edit(above[-1].end_lineno or 0, above[-1].end_lineno or 0, [*gap, *lines])
    return _Edit(first_line(old[0]) - 1, first_line(old[0]) - 1, [*lines, *(gap or [""])])


def _moved(node: ast.stmt, source: list[str], indent: int) -> list[str]:
    lines = source[first_line(node) - 1 : node.end_lineno]
    if indent == node.col_offset:
        return lines
    return [" " * indent + line.removeprefix(" " * node.col_offset) if line else line for line in lines]


def _slots(body: list[ast.stmt]) -> dict[str, ast.stmt]:
    return {slot: node for node in body if (slot := _slot(node))}


def _slot(node: ast.stmt) -> str:
    """What two statements share if one is a new version of the other."""
    if isinstance(node, Definition):
        accessor = [last_name(one) for one in node.decorator_list if last_name(one) in ("setter", "deleter")]
        return ".".join([node.name, *accessor])
    if isinstance(node, ast.If) and "__name__" in names_in(node.test):
        return "__main__"
    if isinstance(node, ast.Expr) and last_name(node.value) in ("run", "main", "mainloop"):
        return f"{last_name(node.value)}()"
    return ",".join(sorted(_assigned(node))) if isinstance(node, ast.Assign | ast.AnnAssign) else ""


def _method(old: list[ast.stmt], node: ast.stmt) -> ast.stmt | None:
    """The method that `node` rewrites, if it was given without its class."""
    if not isinstance(node, Function) or [argument.arg for argument in node.args.args[:1]] != ["self"]:
        return None
    found = [twin for owner in old if isinstance(owner, ast.ClassDef) and (twin := _slots(owner.body).get(_slot(node)))]
    return found[0] if len(found) == 1 else None


def _definitions(tree: ast.Module) -> dict[str, Definition]:
    found = {node.name: node for node in tree.body if isinstance(node, Definition)}
    classes = [node for node in found.values() if isinstance(node, ast.ClassDef)]
    return found | {
        f"{owner.name}.{node.name}": node for owner in classes for node in owner.body if isinstance(node, Function)
    }


def _assigned(node: ast.stmt) -> set[str]:
    return bound_names(node) if isinstance(node, ast.Assign | ast.AnnAssign | ast.Import | ast.ImportFrom) else set()


def _body(node: Definition) -> str:
    return ast.dump(ast.Module(node.body, [])).replace(repr(node.name), "")


def _is_hollow(node: ast.stmt) -> bool:
    return isinstance(node, Definition) and all(map(is_filler, node.body))


def _runs_something(tree: ast.Module) -> bool:
    return any(isinstance(node, ast.If | ast.For | ast.While | ast.Expr) and not is_filler(node) for node in tree.body)
