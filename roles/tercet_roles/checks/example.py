"""One example of what a draft must do. The sandbox gets the call; the expected value stays on the host."""

import ast
import builtins
import operator
from collections.abc import Callable
from typing import Any, Literal, Self

from tercet_roles.checks.comparing import Tolerance, holds, same_content, same_output, same_repr, same_rows, same_value
from tercet_tools.languages.catalog import LANGUAGES, PYTHON, Language
from tercet_tools.languages.expressions import read_expression
from tercet_tools.languages.spelling import spelled
from tercet_tools.sandbox.literals import is_literal, read_literal
from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.syntax import bound_names, parse_expression, parse_module
from tercet_tools.values import Value

Source = Literal["person", "team"]
Relation = Literal[
    "==",
    "!=",
    "<",
    "<=",
    ">",
    ">=",
    "in",
    "not in",
    "contains",
    "lacks",
    "truthy",
    "falsy",
    "agree",
    "raises",
    "prints",
    "rows",
    "ordered rows",
]

ANY_ERROR = "Exception"
NOTHING = ("None", "b'undefined'")  # What a function gives that only prints.
MAX_NAMED_ROWS_CHARS = 300

_TESTS: dict[Relation, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda got, wanted: holds(wanted, got),
    "not in": lambda got, wanted: not holds(wanted, got),
    "contains": holds,
    "lacks": lambda got, wanted: not holds(got, wanted),
}
# For each relation, the example's name and the words for what it wants.
_WORDING: dict[Relation, tuple[str, str]] = {
    "==": ("{call} == {value}", "{value}"),
    "!=": ("{call} != {value}", "anything but {value}"),
    "<": ("{call} < {value}", "less than {value}"),
    "<=": ("{call} <= {value}", "at most {value}"),
    ">": ("{call} > {value}", "more than {value}"),
    ">=": ("{call} >= {value}", "at least {value}"),
    "in": ("{call} in {value}", "one of {value}"),
    "not in": ("{call} not in {value}", "none of {value}"),
    "contains": ("{value} in {call}", "a value that contains {value}"),
    "lacks": ("{value} not in {call}", "a value without {value}"),
    "truthy": ("{call}", "a true value"),
    "falsy": ("not {call}", "a false value"),
    "agree": ("{call} are equal", "two equal values"),
    "raises": ("{call} raises {value}", "{value} to be raised"),
    "prints": ("{call} prints {value}", "the output {value}"),
    "rows": ("the query gives {value}, in any order", "{value}"),
    "ordered rows": ("the query gives {value}", "{value}"),
}
# The names that differ, by the language's runner.
_OWN_WORDING: dict[str, dict[Relation, str]] = {
    "node": {
        "==": "{call} === {value}",
        "!=": "{call} !== {value}",
        "falsy": "!{call}",
        "raises": "{call} throws {value}",
    },
    "lua": {"!=": "{call} ~= {value}"},
}


class Example(Value):
    """Its call and its value are kept in Python's syntax, and spelled in its `language` for people and the sandbox."""

    source: Source = "person"
    language: str = PYTHON.name
    expression: str = ""  # Empty for a program, and until `bound` names the function.
    setup: str = ""
    stdin: str | None = None
    arguments: str | None = None  # Set while the function has no name. Until then the example runs as a program.
    relation: Relation = "=="
    expected: str = ""  # Python source, or the name of an error.
    output: str | None = None  # Printed text that satisfies the example.
    tolerance: Tolerance | None = None

    @classmethod
    def equal(cls, expression: str, value_source: str, source: Source = "person", language: Language = PYTHON) -> Self:
        call, value = (_canonical(as_python(text, language)) for text in (expression, value_source))
        return cls(source=source, language=language.name, expression=call, expected=value)

    @property
    def name(self) -> str:
        if self.unnamed:
            return f"{self._spelled(f'f({self.arguments})')[2:-1]} -> {self.wanted}"
        runner, call = LANGUAGES[self.language].runner, self._spelled(self.expression)
        if runner == "regex":
            return f"{call.partition('(')[2][:-1]} {'matches' if self.expected == 'True' else 'does not match'}"
        call = call or (f"input {self.stdin.rstrip()!r}" if self.stdin else "the program")
        wording = _OWN_WORDING.get(runner, {}).get(self.relation, _WORDING[self.relation][0])
        if runner == "node" and self.expected.startswith(("[", "{", "Map(", "set(")):  # No two objects are `===`.
            wording = wording.replace("===", "equals").replace("!==", "should not equal")
        claim, setup = wording.format(call=call, value=self._value), self._spelled(self.setup).splitlines()
        flat = runner != "sql" and not any(line.startswith(" ") for line in setup)
        return "; ".join([*setup, claim]) if flat else claim

    @property
    def wanted(self) -> str:
        return _WORDING[self.relation][1].format(value=self._value)

    @property
    def call(self) -> Call:
        # Only the sandbox can tell whether an object of the draft's own is true.
        expression = f"bool({self.expression})" if self.relation in ("truthy", "falsy") else self.expression
        setup = self._spelled(self.setup)
        if self.language == PYTHON.name and hasattr(builtins, name := self.function or ""):
            # Else Python's own `sum` would pass for a draft that lacks one.
            setup += f'\nif {name!r} not in globals(): raise NameError("name {name!r} is not defined")'
        return Call(expression=self._spelled(expression), setup=setup, stdin=self.stdin)

    @property
    def unnamed(self) -> bool:
        """Whether it waits for `bound`."""
        return self.arguments is not None

    @property
    def function(self) -> str | None:
        return called_function(self.expression, self.setup, LANGUAGES[self.language])

    @property
    def key(self) -> str:
        return repr((self.setup, self.expression, self.arguments, None if self.unnamed else self.stdin))

    def bound(self, function: str) -> Self:
        """This example as a call of `function`. One that has a name already, or is a program's, stays as it is."""
        if not self.unnamed:
            return self
        call = f"{function}({self.arguments})"
        return self.model_copy(update={"expression": call, "arguments": None, "stdin": None, "output": None})

    def in_language(self, language: Language) -> Self | None:
        """This example for code in `language`, or None if it cannot be put in that language."""
        own, language = LANGUAGES[self.language], language if language.runs else PYTHON
        if own.runner == language.runner:
            return self
        sources = (self.setup, self.expression, self.arguments or "", self.expected)
        if own.embedded or language.embedded or any(spelled(source, language) is None for source in sources):
            return None
        if any(map(verbatim_parts, sources)):
            return None
        expected = ANY_ERROR if self.relation == "raises" else as_python(spelled(self.expected, language), language)
        return self.model_copy(update={"language": language.name, "expected": expected})

    def accepts(self, outcome: Outcome) -> bool:
        if self.relation == "raises":
            return self._accepts_error(outcome)
        if outcome.status != "returned":
            return False
        if self.relation == "prints" or not self.expression:
            return self._accepts_output(outcome)
        return self._accepts_value(outcome) or (outcome.value in NOTHING and self._accepts_output(outcome))

    @property
    def _value(self) -> str:
        if self.relation == "prints":
            return repr(self.output)
        if self.relation.endswith("rows") and len(self.expected) > MAX_NAMED_ROWS_CHARS:
            return f"{self.expected[:MAX_NAMED_ROWS_CHARS]}…"
        if self.relation == "raises" and self.language != PYTHON.name:
            return "an error" if self.expected == ANY_ERROR else self.expected
        if self.tolerance is None:
            return self._spelled(self.expected)
        if self.tolerance.absolute >= self.tolerance.relative:
            return f"{self.expected} ± {self.tolerance.absolute:g}"
        return f"{self.expected} ± {self.tolerance.relative * 100:g}%"

    def _spelled(self, source: str) -> str:
        return spelled(source, LANGUAGES[self.language]) or source

    def _accepts_error(self, outcome: Outcome) -> bool:
        # A draft that lacks the function raises NameError, which is not the error that anyone meant.
        broken = self.expected == ANY_ERROR and {"NameError", "ImportError"} & set(outcome.error_types)
        return outcome.status == "raised" and self.expected in outcome.error_types and not broken

    def _accepts_output(self, outcome: Outcome) -> bool:
        if self.output is None:
            return False
        echo = outcome.value if self.expression and outcome.value not in NOTHING else ""  # As a doctest shows it.
        return same_output(self.output, outcome.printed + echo, prompts=len((self.stdin or "").splitlines()))

    def _accepts_value(self, outcome: Outcome) -> bool:
        if self.relation in ("==", "!="):
            return self._equals(outcome) == (self.relation == "==")
        if not outcome.plain:
            return False
        try:
            got = read_literal(outcome.value)
            if self.relation in ("truthy", "falsy"):
                return bool(got) == (self.relation == "truthy")
            if self.relation.endswith("rows"):
                return same_rows(read_literal(self.expected), got, ordered=self.relation != "rows")
            if self.relation == "agree":
                return isinstance(got, tuple) and len(got) == 2 and same_value(got[0], got[1], self.tolerance)
            return _TESTS[self.relation](got, read_literal(self.expected))
        except (TypeError, ValueError):
            return False

    def _equals(self, outcome: Outcome) -> bool:
        if not outcome.plain:
            return not is_literal(self.expected) and same_repr(self.expected, outcome.value)
        try:
            got = read_literal(outcome.value)
        except ValueError:
            return False
        if not is_literal(self.expected):
            return same_content(self.expected, got, self.tolerance)
        wanted = read_literal(self.expected)
        if self.language == "lua" and isinstance(got, tuple) and not isinstance(wanted, tuple):
            got = got[0]  # Lua's `==` sees only the first of several results.
        return same_value(wanted, got, self.tolerance)


def called_function(expression: str, setup: str = "", language: Language = PYTHON) -> str | None:
    """The outermost name that is called and is neither built in nor made by the set-up."""
    trees = [tree for text in (expression, setup) if (tree := parse_module(text))]
    given = {name for tree in trees for name in bound_names(tree)}
    nodes = (node for tree in trees for node in ast.walk(tree))
    if language.grammar:  # There `Stack.new()` and `M.slug(text)` are common, and `Stack` is the draft's name.
        functions = (getattr(node.func, "value", node.func) for node in nodes if isinstance(node, ast.Call))
        names = (function.id for function in functions if isinstance(function, ast.Name))
        return next((name for name in names if name not in {*given, *language.builtins.split()}), None)
    called = [node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
    called = [name for name in called if name not in given]
    # A member may ask for their own `sum` or `filter`, so a built-in counts when nothing else is called.
    return next((name for name in called if not hasattr(builtins, name)), called[-1] if called else None)


def verbatim_parts(source: str) -> list[str]:
    """What stands word for word in another language, as Python has no form for it."""
    nodes = ast.walk(tree) if (tree := parse_module(source)) else ()
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [value.decode(errors="replace") for value in values if isinstance(value, bytes)]


def as_python(expression: str | None, language: Language) -> str:
    """An expression of `language` in the syntax in which examples are kept."""
    node = read_expression(expression, language.grammar) if expression and language.grammar else None
    return ast.unparse(node) if node else expression or ""


def _canonical(text: str) -> str:
    node = parse_expression(text)
    return ast.unparse(node) if node else text.strip()
