"""Finds the checks of a test file that pytest passes over, so that they are listed and never taken for passed."""

import ast
from collections.abc import Collection, Iterator


def uncollected(tree: ast.Module, classes: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each one's name, and why it is not run. `classes` are those that pytest took tests from."""
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    helpers = {node.name for node in functions if not _is_test(node) and _asserts(node)}
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.name not in classes:
            if any(_is_test(method) and _asserts(method) for method in node.body):
                yield node.name, "is a class that pytest passes over: name it `Test…`, and give it no `__init__`"
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            named = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            if _asserts(node) or named & helpers:
                yield "__main__", "holds asserts that pytest passes over: move them into a test function"


def _is_test(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test")


def _asserts(node: ast.AST) -> bool:
    return any(
        isinstance(each, ast.Assert) or (isinstance(each, ast.Attribute) and each.attr.startswith("assert"))
        for each in ast.walk(node)
    )
