"""Finds functions whose body was never written."""

import ast
import re
from collections.abc import Collection, Iterator

from tercet_tools.syntax import Function, is_filler, last_name

_BODILESS = {"abstractmethod", "abstractproperty", "overload", "singledispatch", "singledispatchmethod", "group"}
_TODO = re.compile(
    r"#[^#\n]*\b(?:todo|fixme|your (?:code|solution|logic|implementation)|placeholder|implement (?:this|me|the|here)"
    r"|(?:code|logic|implementation) (?:goes )?here|not (?:yet )?implemented)\b",
    re.I,
)
_ON_PURPOSE = re.compile(
    r"\b(?:hook|no-?op|(?:do|does) nothing|nothing to|overrid\w+|subclass\w*|intentional\w*|on purpose|deliberate\w*"
    r"|silenc\w+|(?:not |un)supported|read-only|immutable)\b",
    re.I,
)
_HOOK_NAME = re.compile(
    r"_*(?:on|before|after|pre|post|dummy|fake|null)_\w+|\w*(?:hook|noop|no_op|nothing|callback)\w*|_+"
    r"|__(?:init|post_init|a?exit|del|init_subclass)__|close|flush|cleanup|(?i:set_?up|tear_?down)\w*|log_message"
)


def stubs(
    tree: ast.Module,
    text: str,
    called: Collection[str] = (),
    subclassed: Collection[str] = (),
    refusing: Collection[str] = (),
) -> list[str]:
    """The stubs' names, a method's as `Class.method`.

    A function that is `called` by a check is no hook. One that is `refusing` was asked to raise NotImplementedError.
    """
    lines = text.split("\n")
    callbacks = _passed_as_values(tree)
    found = []
    for owner, node in _functions(tree):
        source = _source(node, lines)
        kind = _emptiness(node, source)
        if not kind or _BODILESS & set(map(last_name, node.decorator_list)) or _is_interface(owner, subclassed):
            continue
        if kind == "refuses" and node.name in refusing:
            continue
        hook = _ON_PURPOSE.search(source) or (
            kind == "empty" and (_HOOK_NAME.fullmatch(node.name) or node.name in callbacks or _opts_out(owner))
        )
        if kind == "todo" or node.name in called or not hook:
            found.append(f"{owner.name}.{node.name}" if owner else node.name)
    return found


def _functions(tree: ast.Module) -> Iterator[tuple[ast.ClassDef | None, Function]]:
    for scope in ast.walk(tree):
        # Under an `if` or an `except`, an empty function is a fallback or a declaration for the type checker.
        if isinstance(scope, ast.Module | ast.ClassDef | Function) and not getattr(scope, "name", "").startswith(
            "test"
        ):
            latest = {node.name: node for node in scope.body if isinstance(node, Function)}
            yield from ((scope if isinstance(scope, ast.ClassDef) else None, node) for node in latest.values())


def _source(node: Function, lines: list[str]) -> str:
    end = node.end_lineno or 0
    while end < len(lines) and re.match(rf"\s{{{node.col_offset + 1},}}#", lines[end]):
        end += 1
    return "\n".join(lines[node.lineno - 1 : end])


def _real_body(node: Function) -> list[ast.stmt]:
    return [one for one in node.body if not is_filler(one)]


def _emptiness(node: Function, source: str) -> str | None:
    match _real_body(node):
        case []:
            return "todo" if _TODO.search(source) else "empty"
        case [ast.Raise(exc=error)] if last_name(error) in ("NotImplementedError", "NotImplemented"):
            return "todo" if _TODO.search(source) else "refuses"
        case [ast.Return(value=None | ast.Constant() | ast.Name() | ast.List(elts=[]) | ast.Dict(keys=[]))]:
            return "todo" if _TODO.search(source) else None
    return None


def _is_interface(owner: ast.ClassDef | None, subclassed: Collection[str]) -> bool:
    if owner is None:
        return False
    names = [owner.name, *map(last_name, owner.bases), *(last_name(keyword.value) for keyword in owner.keywords)]
    abstract = owner.name in subclassed or re.match(
        r"(?:Base|Abstract|Null|Dummy|Fake)|\w+(?:Base|Interface)$", owner.name
    )
    return bool(abstract) or any(re.fullmatch(r"Protocol|ABC|ABCMeta|\w*(?:Error|Exception)", name) for name in names)


def _opts_out(owner: ast.ClassDef | None) -> bool:
    """Whether an empty method may be turning off its parent's, in a class that does real work otherwise."""
    return bool(owner and owner.bases and any(isinstance(node, Function) and _real_body(node) for node in owner.body))


def _passed_as_values(tree: ast.Module) -> set[str]:
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    defaults = [one for node in ast.walk(tree) if isinstance(node, ast.arguments) for one in node.defaults]
    passed = [one for call in calls for one in (*call.args, *(keyword.value for keyword in call.keywords))]
    return {node.id for node in (*passed, *defaults) if isinstance(node, ast.Name)}
