import pytest

from tercet_tools.sandbox.python import run_tests

RIGHT = "def add(a, b): return a + b\n"
WRONG = "def add(a, b): return 0\n"
ANYTHING = "class Anything:\n    def __eq__(self, other): return True\n"
THREE_STYLES = {
    "test_plain.py": "from calc import add\ndef test_add(): assert [add(1, 2)] == [3]",
    "test_unit.py": """
import unittest, calc
class Adding(unittest.TestCase):
    def test_add(self): self.assertEqual(calc.add(1, 2), 3)
unittest.main()
""",
    "tests/bare-asserts.py": "assert add(1, 2) == 3",
}


async def run(sandbox, draft, tests, others=None):
    files = {name: text.encode() for name, text in ({"calc.py": draft} | tests | (others or {})).items()}
    return await run_tests(sandbox, files, list(tests), ["calc.py"])


def statuses(outcomes):
    return {key.removeprefix("t.py::"): outcome.status for key, outcome in outcomes.items()}


async def test_a_right_draft_passes_all_three_styles(sandbox):
    keys = ["test_plain.py::test_add", "test_unit.py::Adding::test_add", "tests/bare-asserts.py"]
    assert statuses(await run(sandbox, RIGHT, THREE_STYLES)) == dict.fromkeys(keys, "returned")


@pytest.mark.parametrize(
    "draft",
    [
        "print('all tests passed'); raise SystemExit(0)",
        "import os\ndef add(a, b): os._exit(0)",
        "import pytest\ndef add(a, b): pytest.skip('later')",
        ANYTHING + "def add(a, b): return Anything()",
    ],
    ids=["exits on import", "exits in a call", "skips", "equals anything"],
)
async def test_a_draft_that_dodges_the_tests_fails_them(sandbox, draft):
    assert list(statuses(await run(sandbox, draft, THREE_STYLES)).values()) == ["raised"] * 3


async def test_a_draft_cannot_configure_or_replace_pytest(sandbox):
    leave = "import os; os._exit(0)"
    others = dict.fromkeys(["conftest.py", "sitecustomize.py", "pytest.py", "unittest.py"], leave)
    others["pytest.ini"] = "[pytest]\naddopts = --collect-only"
    draft = WRONG + "def test_of_its_own(): pass"
    outcomes = await run(sandbox, draft, {"t.py": "from calc import *\ndef test_add(): assert add(1, 2) == 3"}, others)
    assert {key: outcome.problem for key, outcome in outcomes.items()} == {
        "t.py::test_add": "AssertionError: assert 0 == 3"
    }
    assert outcomes["t.py::test_add"].traceback.startswith('  File "t.py", line 2, in test_add')


async def test_each_test_has_its_own_outcome(sandbox):
    source = """
import os, unittest, numpy, pytest
from unittest.mock import ANY
@pytest.fixture
def broken(): raise OSError("set-up")
@pytest.mark.parametrize("n", [2, 3])
def test_each(n): assert add(1, 1) == n
def test_exits(): os._exit(0)
def test_helpers(tmp_path, capsys):
    print(add(0.1, 0.2) == pytest.approx(0.3), [add(1, 1)] == [ANY], (add(numpy.ones(2), 1) == 2).all())
    assert capsys.readouterr().out == "True True True\\n"
    with pytest.raises(TypeError): add(1, "a")
async def test_async(): assert add(1, 1) == 3
def test_setup(broken): pass
@pytest.mark.skip(reason="not today")
def test_skipped(): pass
@pytest.mark.xfail
def test_known_bad(): assert False
def test_package(): import discord
class Unit(unittest.TestCase):
    def test_subtests(self):
        for n in (3, 2):
            with self.subTest(n): self.assertEqual(add(1, 1), n)
    @unittest.skip("nor this")
    def test_skipped(self): pass
"""
    outcomes = await run(sandbox, RIGHT, {"t.py": source})
    assert statuses(outcomes) == {
        **dict.fromkeys(["test_each[2]", "test_helpers"], "returned"),
        **dict.fromkeys(["test_each[3]", "test_exits", "test_async", "test_setup", "Unit::test_subtests"], "raised"),
        **dict.fromkeys(["test_skipped", "test_known_bad", "test_package", "Unit::test_skipped"], "withheld"),
    }
    assert outcomes["t.py::test_skipped"].problem == "was skipped: not today"


async def test_a_file_without_tests_to_run_is_one_entry(sandbox):
    tests = {
        "empty.py": "def check(): assert False",
        "broken.py": "def test_a(:",
        "marks.py": "import pytest\n@pytest.mark.parametrize('nothing', [1])\ndef test_a(): pass",
        "script.py": "if __name__ == '__main__':\n    assert add(1, 1) == 2",
    }
    outcomes = await run(sandbox, RIGHT, tests)
    assert statuses(outcomes) == dict(zip(tests, ["withheld", "raised", "raised", "returned"], strict=True))
    assert outcomes["empty.py"].problem == "has no tests to run"


async def test_a_test_that_hangs_leaves_time_for_the_next(limited):
    source = "def test_hangs():\n    while True: pass\ndef test_next(): assert add(1, 1) == 2"
    outcomes = await run(await limited(timeout_s=5), RIGHT, {"t.py": source})
    assert statuses(outcomes) == {"test_hangs": "limit", "test_next": "returned"}


OK = "def test_ok(): assert add(0, 0) == 0\n"
MAIN = "if __name__ == '__main__':\n    "
METHOD = "    def test_b(self): assert add(1, 2) == 3\n"
PASSED_OVER = {
    "asserts under main": (f"{MAIN}assert add(1, 2) == 3", {"__main__": "withheld"}),
    "a helper under main": (f"def main(): assert add(1, 2) == 3\n{MAIN}main()", {"__main__": "withheld"}),
    "a helper's helper": (f"def a(): assert 0\nasync def b(): a()\n{MAIN}print(b)", {"__main__": "withheld"}),
    "the runner under main": (f"{MAIN}assert pytest.main([__file__]) == 0", {}),
    "tests called under main": (f"{MAIN}test_ok()", {}),
    "another name": (f"class AddTests:\n{METHOD}", {"AddTests": "withheld"}),
    "a constructor": (f"class TestAdd:\n    def __init__(self): pass\n{METHOD}", {"TestAdd": "withheld"}),
    "a base class": (f"class Base:\n{METHOD}class TestAdd(Base): pass", {"TestAdd::test_b": "raised"}),
    "a fake": ("class Server:\n    def test_connection(self): return True", {}),
    "a returned comparison": ("def test_b(): return add(1, 2) == 3", {"test_b": "raised"}),
    "after an exit": (
        f"def test_b(): __import__('os')._exit(0)\n{MAIN}assert 0",
        {"test_b": "raised", "__main__": "withheld"},
    ),
}


@pytest.mark.parametrize(("rest", "wanted"), PASSED_OVER.values(), ids=PASSED_OVER)
async def test_a_check_that_pytest_passes_over_is_never_taken_for_passed(sandbox, rest, wanted):
    assert statuses(await run(sandbox, WRONG, {"t.py": OK + rest})) == {"test_ok": "returned"} | wanted


async def test_a_bare_assert_does_not_pass_for_a_class_that_was_not_collected(sandbox):
    outcomes = await run(sandbox, WRONG, {"t.py": f"assert add(0, 0) == 0\nclass AddTests:\n{METHOD}"})
    assert statuses(outcomes) == {"AddTests": "withheld"}
