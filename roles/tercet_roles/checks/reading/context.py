"""The statements that come before an example, from which its set-up is cut."""

import ast
import builtins
import copy
import sys
from bisect import bisect_left, insort
from collections.abc import Collection
from typing import NamedTuple

from tercet_roles.checks.example import Example
from tercet_roles.checks.reading.values import is_literal
from tercet_tools.languages.catalog import Language
from tercet_tools.languages.standard_names import standard_import
from tercet_tools.syntax import attributes_of, bound_names, names_in, parse_expression, parse_module

MAX_EARLIER_STATEMENTS = 60
MAX_CALL_CHARS = 8_000  # With its set-up.

_LIBRARIES = sys.stdlib_module_names | {"numpy", "pandas", "pytest"}
_OUTSIDE_WORLD = {"input", "open", "exit", "quit"}
_DATES = ("date", "timedelta")


class _Statement(NamedTuple):
    line: int
    node: ast.stmt
    binds: set[str]
    reads: set[str]
    always: bool


class _Substitute(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr], modules: Collection[str] = ()) -> None:
        self.values, self.modules = values, modules

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.values.get(node.id, node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        ours = isinstance(node.value, ast.Name) and node.value.id in self.modules
        return ast.Name(node.attr, ast.Load()) if ours else self.generic_visit(node)


class Context:
    def __init__(self, own_functions: Collection[str], language: Language) -> None:
        self._own_functions = own_functions
        self._language = language
        self._own_modules: set[str] = set()
        self._statements: list[_Statement] = []

    def add(self, line: int, node: ast.stmt, *, always: bool = False) -> None:
        """Record a statement. With `always` it joins every later set-up, as it may change the draft's state."""
        # The draft's names are in scope already, whatever its file is called.
        if isinstance(node, ast.Import) and node.names[0].name.partition(".")[0] not in _LIBRARIES:
            self._own_modules |= bound_names(node)
        elif not isinstance(node, ast.ImportFrom) or (node.module or "").partition(".")[0] in _LIBRARIES:
            node = _Substitute({}, self._own_modules).visit(copy.deepcopy(node))
            reads = {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and type(name.ctx) is ast.Load}
            insort(self._statements, _Statement(line, node, bound_names(node), reads, always), key=_line)

    def inlined(self, test: ast.expr, line: int) -> ast.expr:
        """`f(x) == expected` with the variable's value in its place, so that it stays out of the set-up."""
        if not isinstance(test, ast.Compare):
            return test
        values: dict[str, ast.expr] = {}
        for statement in self._before(line):
            values = {name: value for name, value in values.items() if name not in statement.binds | statement.reads}
            match statement.node:
                case ast.Assign(targets=[ast.Name(id=name)], value=value) if is_literal(value):
                    values[name] = value
        operands = [test.left, *test.comparators]
        operands = [values.get(node.id, node) if isinstance(node, ast.Name) else node for node in operands]
        return ast.Compare(operands[0], test.ops, operands[1:])

    def complete(self, example: Example, line: int) -> Example | None:
        """The example with its set-up, or None if it has unknown names or calls nothing of the draft's."""
        node = parse_expression(example.expression)
        if node is None or any(isinstance(part, ast.Constant) and part.value is ... for part in ast.walk(node)):
            return None
        node = _Substitute({}, self._own_modules).visit(node)
        setup = [ast.unparse(statement) for statement in self._needed(names_in(node), line)]
        source = "\n".join([*setup, ast.unparse(node)])
        tree = parse_module(source) if len(source) <= MAX_CALL_CHARS else None
        imports = self._imports(tree) if tree else None
        if imports is None:
            return None
        call = {"expression": ast.unparse(node), "setup": "\n".join([*imports, *setup])}
        done = example.model_copy(update={**call, "language": self._language.name})
        function = done.function
        is_pythons = function not in self._own_functions and not self._language.grammar
        return done if function and not (is_pythons and hasattr(builtins, function)) else None

    def _before(self, line: int) -> list[_Statement]:
        end = bisect_left(self._statements, line, key=_line)
        return self._statements[max(0, end - MAX_EARLIER_STATEMENTS) : end]

    def _needed(self, names: set[str], line: int) -> list[ast.stmt]:
        earlier = self._before(line)
        made = [statement for statement in earlier if not isinstance(statement.node, ast.Import | ast.ImportFrom)]
        variables = {name for statement in made for name in statement.binds}
        needed = []
        for _, node, binds, reads, always in reversed(earlier):
            may_change = isinstance(node, ast.Expr) or any(map(_changes_in_place, ast.walk(node)))
            if always or names & binds or (may_change and names & reads & variables):
                needed.append(node)
                names = (names if isinstance(node, ast.AugAssign) else names - binds) | reads
        return needed[::-1]

    def _imports(self, tree: ast.Module) -> list[str] | None:
        """Imports for the standard names that are used, or None if a name can only be a placeholder."""
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
        called = {call.func.id for call in calls if isinstance(call.func, ast.Name)}
        passed = {name for call in calls for argument in (*call.args, *call.keywords) for name in names_in(argument)}
        has_data = any(isinstance(node, ast.Constant | ast.List | ast.Dict) for node in ast.walk(tree))
        imports = []
        for name in sorted(
            names_in(tree) - bound_names(tree) - {*self._own_functions, *self._language.builtins.split()}
        ):
            attributes = attributes_of(name, tree)
            # A bare `gcd(4, 6)` is the function that is asked for, not the one in `math`.
            standard = attributes or (name in passed & called and (name[0].isupper() or name.startswith(_DATES)))
            if standard and (statement := standard_import(name, attributes)):
                imports.append(statement)
            elif name in _OUTSIDE_WORLD or not (
                name in called or (attributes and name[0].isupper()) or (has_data and hasattr(builtins, name))
            ):
                return None
        return imports


def _line(statement: _Statement) -> int:
    return statement.line


def _changes_in_place(node: ast.AST) -> bool:
    stored = isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load)
    return stored or isinstance(node, ast.Call)
