"""Finds the checks of a test file that pytest passes over, so that they are listed and never taken for passed."""

import ast
from collections.abc import Collection, Iterator

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_RUNS_THE_TESTS = ("pytest.main(", ".wasSuccessful(")


def uncollected(tree: ast.Module, classes: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each one's name, and why it is not run. `classes` are those that pytest took tests from."""
    helpers = {node.name: node for node in tree.body if isinstance(node, _Function) and not _is_test(node)}
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.name not in classes:
            if any(_is_test(method) and _asserts(method) for method in node.body):
                yield node.name, "is a class that pytest passes over: name it `Test…`, and give it no `__init__`"
        elif _is_main(node) and any(map(_asserts, _with_helpers(node, dict(helpers)))):
            yield "__main__", "holds asserts that pytest passes over: move them into a test function"


def _with_helpers(node: ast.AST, unseen: dict[str, _Function]) -> Iterator[ast.AST]:
    yield node
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and each.id in unseen:
            yield from _with_helpers(unseen.pop(each.id), unseen)


def _is_main(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _is_test(node: ast.AST) -> bool:
    return isinstance(node, _Function) and node.name.startswith("test")


def _asserts(node: ast.AST) -> bool:
    return any(
        (isinstance(each, ast.Assert) and not any(runner in ast.unparse(each) for runner in _RUNS_THE_TESTS))
        or (isinstance(each, ast.Attribute) and each.attr.startswith("assert"))
        for each in ast.walk(node)
    )
