"""Reads and edits a file of tests that a model wrote, keeping only tests that could fail because of the code."""

import ast
import builtins
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from tercet_roles.drafts.blocks import PYTHON, split_blocks
from tercet_roles.drafts.fragments import merged
from tercet_roles.drafts.mending import mend
from tercet_roles.drafts.naming import language
from tercet_roles.drafts.pieces import bare_code, definitions
from tercet_roles.projects.structure import module_name
from tercet_tools.sandbox.outcomes import Outcome
from tercet_tools.syntax import Function, bound_names, first_line, last_name, names_in, parse_module

MAX_TESTS = 40  # From one reply.

_CRITERION = re.compile(r"(?:(?<![a-zA-Z])ac|(?<![A-Z])AC)_?(\d{1,3})(?!\d)")
_FRAME = re.compile(r'^  File "(.+?)", line (\d+)', re.MULTILINE)
_TOP_LEVEL = re.compile(r"\n(?=def |async def |class |@)")


def read_tests(
    reply: str, code: Mapping[str, str], *, cut_off: bool, beside: str = "", must_assert: bool = True
) -> str | None:
    """The reply's tests of `code`, or None if it has none. They may use the helpers of the file `beside` them."""
    blocks, _ = split_blocks(reply.replace("\r\n", "\n"), cut_off=cut_off)
    texts = [block.text for block in blocks if language(block) in ("", *PYTHON) and "def test" in block.text]
    text = "\n\n".join(texts) if blocks else bare_code(reply)[0]
    if cut_off and not (blocks and blocks[-1].closed):
        text = "\n".join(_TOP_LEVEL.split(text)[:-1])
        text = re.sub(r"(?:\n@.*+){1,20}+\s*+\Z", "", text)
    homes = {name: module_name(path) for path in code if path.endswith(".py") for name in definitions(code[path])}
    if not (tree := parse_module(text := mend({"test.py": text}, before=code, wanted=homes)["test.py"])):
        return None
    # A copy of the code inside the test file would be tested in its place.
    copies = [node for node in tree.body if isinstance(node, Function | ast.ClassDef) and node.name in homes]
    scope = [*(parse_module(beside) or tree).body, *(node for node in tree.body if node not in copies)]
    subjects = {*homes, *(part for path in code for part in module_name(path).split("."))}
    kept: dict[str, Function] = {}
    scope = [node for node in scope if not (isinstance(node, Function) and node.name.startswith("test"))]
    for name, test in islice(_tests(tree), MAX_TESTS):
        if not _always_fails(test) and _can_fail(test, scope, subjects, must_assert):
            kept.setdefault(name, test)
    gone = {node.lineno for node in copies} | {test.lineno for name, test in _tests(tree) if test is not kept.get(name)}
    text = _without(text, lambda _, node: node.lineno in gone)
    return _with_imports(text, homes, code, beside) if kept else None


def tests_in(text: str) -> dict[str, str]:
    """The source of each test, by its name as pytest gives it."""
    tree, lines = parse_module(text), text.split("\n")
    return {name: "\n".join(lines[first_line(node) - 1 : node.end_lineno]) for name, node in _tests(tree)}


def without_tests(text: str, unwanted: Callable[[str], bool]) -> str:
    return _without(text, lambda name, _: bool(name) and unwanted(name))


def joined(before: str, more: str) -> str:
    return (merged(before, more) or before) if before.strip() else more


def name_of(check: str) -> str:
    """`test_a` for `tests/x.py::test_a[1]`, and nothing for a whole file."""
    return check.partition("::")[2].partition("[")[0]


def criteria_of(test: str) -> set[int]:
    return {int(number) for number in _CRITERION.findall(test)}


def last_frame(outcome: Outcome) -> tuple[str, int]:
    frames = _FRAME.findall(outcome.traceback)
    return (frames[-1][0], int(frames[-1][1])) if frames else ("", 0)


def is_own_fault(outcome: Outcome, path: str) -> bool:
    """Whether a test broke in its own lines, and not at an assertion: a wrong import, name or call."""
    asserted = not {"AssertionError", "Failed"}.isdisjoint(outcome.error_types)
    return outcome.status in ("raised", "limit") and not asserted and last_frame(outcome)[0] in (path, "")


def _tests(tree: ast.Module | None) -> Iterator[tuple[str, Function]]:
    for node in tree.body if tree else ():
        prefix, members = (f"{node.name}::", node.body) if isinstance(node, ast.ClassDef) else ("", [node])
        tests = (each for each in members if isinstance(each, Function) and each.name.startswith("test"))
        yield from ((prefix + test.name, test) for test in tests)


def _without(text: str, unwanted: Callable[[str, ast.stmt], bool]) -> str:
    """`unwanted` is asked about each test with its name, and about each top-level statement with none."""
    if not (tree := parse_module(text)):
        return text
    tests = {node: unwanted(name, node) for name, node in _tests(tree)}
    gone: list[ast.stmt] = [node for node, is_unwanted in tests.items() if is_unwanted]
    for node in tree.body:
        members = [tests[each] for each in getattr(node, "body", ()) if each in tests]
        if unwanted("", node) or (members and all(members)):
            gone.append(node)
    lines = {number for node in gone for number in range(first_line(node), (node.end_lineno or 0) + 1)}
    rest = "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number not in lines)
    return re.sub(r"(?<!\n)\n{4,}+(?=def |async def |class |@)", "\n\n\n", rest).strip("\n") + "\n" if gone else text


def _can_fail(test: Function, scope: list[ast.stmt], subjects: set[str], must_assert: bool) -> bool:
    """It asserts something, and names the code, by itself or through the helpers and fixtures that it uses."""
    owner = next((node for node in scope if test in getattr(node, "body", ())), None)
    helpers = [each for each in getattr(owner, "body", ()) if not getattr(each, "name", "").startswith("test")]
    reached: list[ast.stmt] = [test, *helpers]
    words: set[str] = set()
    for node in reached:  # It grows meanwhile.
        words |= set(re.findall(r"\w+", ast.unparse(node).replace(getattr(node, "name", " "), " ", 1)))
        reached += [each for each in scope if each not in reached and words & _given_by(each)]
    asserts = any(_asserts(part) for node in reached for part in ast.walk(node))
    return not words.isdisjoint(subjects) and (asserts or not must_assert)


def _always_fails(test: Function) -> bool:
    for node in test.body:
        match node:
            case ast.Assert(test=ast.Constant(value=False | 0 | None)) | ast.Raise():
                return True
            case ast.Expr(value=ast.Call() as call) if last_name(call) == "fail":
                return True
    return False


def _given_by(node: ast.stmt) -> set[str]:
    return {node.name} if isinstance(node, Function | ast.ClassDef) else bound_names(node)


def _asserts(node: ast.AST) -> bool:
    if isinstance(node, ast.Assert):
        return bool(names_in(node.test))
    return isinstance(node, ast.Call) and last_name(node).startswith(("assert", "raises", "warns", "fail"))


def _with_imports(text: str, homes: Mapping[str, str], code: Mapping[str, str], beside: str) -> str:
    """The sandbox lends a test the code's names, and plain pytest does not."""
    tree, other = parse_module(text), parse_module(beside)
    if tree is None or "*" in (bound := bound_names(tree) | (bound_names(other) if other else set())):
        return text
    known = {"pytest": "import pytest"} | {name: f"from {home} import {name}" for name, home in homes.items()}
    known = {module_name(path): f"import {module_name(path)}" for path in code if path.endswith(".py")} | known
    missing = sorted(known[name] for name in names_in(tree) - bound - set(vars(builtins)) if name in known)
    return merged(text, "\n".join(missing)) or text if missing else text
