"""What code can tell about a project's Python files without running them."""

import ast
import sys
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from tercet_roles.handoffs.project import Design
from tercet_tools.syntax import Function, bound_names, parse_module

_DECLARES = ast.Import | ast.ImportFrom | ast.ClassDef | Function


def module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def first_fault(files: Mapping[str, str], design: Design) -> str | None:
    """A file that is missing, an import of the project's own that does not resolve, or an entry point that is none."""
    if missing := [name for name in design.parts if name not in files]:
        return f"{', '.join(missing)} {'was' if len(missing) == 1 else 'were'} not written."
    if stale := deleted_import(files, design):
        return stale
    trees = _trees(files)
    offered = {module_name(path): _offered(tree) for path, tree in trees.items()}
    offered = {module_name(str(folder)): set[str]() for path in trees for folder in _folders(path)} | offered
    for path, tree in trees.items():
        for line, module, name in _wanted(path, tree):
            if module.partition(".")[0] not in offered:
                twin = next((known for known in offered if known.endswith(f".{module}")), None)
                if twin and module not in sys.stdlib_module_names:
                    return f"{path} imports `{module}` on line {line}, which from the project's folder is `{twin}`."
            elif module not in offered:
                return f"{path} imports `{module}` on line {line}, and the project has no such file."
            elif name and not {name, "*", "__getattr__"} & offered[module] and f"{module}.{name}" not in offered:
                return f"{path} takes `{name}` from `{module}` on line {line}, which does not define it."
    entry = trees.get(design.entry)
    if entry and not any(_runs(node) for node in entry.body):
        return f'{design.entry} is the entry point, and starts nothing under `if __name__ == "__main__":`.'
    return None


def deleted_import(files: Mapping[str, str], design: Design) -> str | None:
    """The sandbox would take it for a package that is not installed, which is no failure."""
    deleted = {module_name(name): name for name in design.deleted}
    for path, tree in _trees(files).items() if deleted else ():
        for line, module, name in _wanted(path, tree):
            if gone := deleted.get(module) or deleted.get(f"{module}.{name}"):
                return f"{path} imports {gone} on line {line}, which was deleted."
    return None


def foreign_imports(files: Mapping[str, str]) -> dict[str, str]:
    """The packages that are neither standard nor the project's, each with a file that imports it."""
    own = {module_name(path).partition(".")[0] for path in files} | sys.stdlib_module_names
    found = {
        module.partition(".")[0]: path for path, tree in _trees(files).items() for _, module, _ in _wanted(path, tree)
    }
    return {package: path for package, path in found.items() if package not in own and package.isidentifier()}


def outline(files: Mapping[str, str]) -> dict[str, str]:
    """What each Python file offers, without the bodies of its functions."""
    outlines = {}
    for path, tree in _trees(files).items():
        declared = (node for node in tree.body if isinstance(node, ast.ClassDef | Function | ast.Assign))
        tree.body = [node for node in declared if not getattr(node, "name", "").startswith("_")]
        for node in ast.walk(tree):
            if isinstance(node, Function):
                node.body = node.body[:1] if ast.get_docstring(node) else [ast.Expr(ast.Constant(...))]
        outlines[path] = ast.unparse(tree)
    return outlines


def _trees(files: Mapping[str, str]) -> dict[str, ast.Module]:
    return {path: tree for path, text in files.items() if path.endswith(".py") and (tree := parse_module(text))}


def _folders(path: str) -> list[PurePosixPath]:
    return list(PurePosixPath(path).parents)[:-1]


def _offered(tree: ast.Module) -> set[str]:
    names = {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    for node in tree.body:
        names |= {node.name} if isinstance(node, ast.ClassDef | Function) else bound_names(node)
    return names | {"__name__", "__file__", "__doc__", "__path__", "__dict__", "__package__", "__spec__"}


def _wanted(path: str, tree: ast.Module) -> Iterator[tuple[int, str, str]]:
    """Line, module and name, also inside functions. An import with an `except ImportError` may fail."""
    tries = (node for node in ast.walk(tree) if isinstance(node, ast.Try))
    guarded = (node for node in tries if any("Import" in ast.dump(handler) for handler in node.handlers))
    optional = {part for node in guarded for part in ast.walk(node)}
    aliases: dict[str, str] = {}
    for node in (node for node in ast.walk(tree) if node not in optional):
        if isinstance(node, ast.Import):
            aliases |= {alias.asname or alias.name: alias.name for alias in node.names}
            yield from ((node.lineno, alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.split("/")[: -node.level] if node.level else []
            module = ".".join([*package, *filter(None, [node.module])])
            yield from ((node.lineno, module, alias.name.strip("*")) for alias in node.names)
    rebound = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    rebound |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id=alias), ctx=ast.Load()) if alias in aliases.keys() - rebound:
                yield node.lineno, aliases[alias], node.attr


def _runs(node: ast.stmt) -> bool:
    return not isinstance(node, _DECLARES) and any(isinstance(part, ast.Call) for part in ast.walk(node))
