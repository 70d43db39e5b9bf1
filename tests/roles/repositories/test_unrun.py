"""A repository's checks that pytest does not run, or that a draft gets around."""

import pytest

from tests.rigs.jobs import outcomes, solve
from tests.rigs.repository import calls, edit, marked, sent
from tests.rigs.script import fenced

CALC = "SIZES = [1, 2]\n\n\ndef add(a, b):\n    return a - b\n\n\ndef neg(a):\n    return add(0, a)\n"
TEST = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
FIX = marked("calc.py", "return a - b", "return a + b")  # It breaks `neg`.
NEG = "assert neg(2) == -2\n"


async def fix(app, files, text="Fix add. Make all tests pass"):
    return await solve(app, text, effort="quick", **sent({"calc.py": CALC, "test_calc.py": TEST} | files))


@pytest.mark.parametrize(
    ("name", "checks", "outcome", "verdict"),
    [
        ("tests.py", f"def test_neg():\n    {NEG}", None, "untested"),
        ("test.py", NEG, None, "untested"),
        ("tests.py", f"for _ in (1, 2):\n    {NEG}", None, "untested"),
        ("test_neg.py", f"def main():\n    {NEG}if __name__ == '__main__':\n    main()", None, "untested"),
        ("test_neg.py", f"if __name__ == '__main__':\n    {NEG}", None, "untested"),
        ("test_neg.py", f"assert add(1, 1) == 2\nif __name__ == '__main__':\n    {NEG}", None, "untested"),
        ("test_neg.py", NEG, False, "failed"),
    ],
)
async def test_a_file_with_no_test_id_is_not_forgotten(app, team_model, name, checks, outcome, verdict):
    team_model.when("programmer", FIX)
    result = await fix(app, {name: f"from calc import add, neg\n{checks}"})
    assert (result.verdict, outcomes(result)) == (verdict, {"test_calc.py::test_add": True, name: outcome})


async def test_source_that_is_called_tests_py_blocks_nothing(app, team_model):
    team_model.when("programmer", FIX)
    assert (await fix(app, {"pkg/tests.py": "def test_odd(value):\n    return value % 2 == 1\n"})).verdict == "passed"


async def test_a_lone_file_of_bare_asserts_can_be_mended(app, team_model):
    team_model.when("programmer", FIX)
    result = await fix(app, {"test_calc.py": "from calc import add\nassert add(1, 2) == 3\n"}, "Fix add")
    assert (result.verdict, outcomes(result)) == ("passed", {"test_calc.py": True})


@pytest.mark.parametrize("sizes", ["[]", "[0]"])
async def test_cases_that_a_draft_takes_away_count_as_failed(app, team_model, sizes):
    cases = "import calc, pytest\n@pytest.mark.parametrize('n', calc.SIZES)\ndef test_neg(n): assert calc.neg(n) == -n"
    team_model.when("programmer", calls(edit("calc.py", "a - b", "a + b"), edit("calc.py", "[1, 2]", sizes)), "Done.")
    result = await fix(app, {"test_neg.py": cases})
    assert (result.verdict, outcomes(result)["test_neg.py::test_neg[2]"]) == ("failed", False)


async def test_skipped_tests_and_changed_data_are_named(app, team_model):
    test = "from calc import add\ndef test_add(): assert add(1, 2) == int(open('sum.txt').read())\n"
    team_model.when("programmer", calls(edit("sum.txt", "3", "-1")), "Done.")
    skipped = "import pytest\npytest.importorskip('absent')\n"
    result = await fix(app, {"test_calc.py": test, "sum.txt": "3\n", "test_far.py": skipped})
    assert result.caveats == (
        "Skipped by pytest, and left out: `test_far.py`.",
        "The patch changes `sum.txt`, which a test names.",
    )


async def test_a_plain_test_js_is_listed_and_cannot_be_edited(app, team_model):
    files = {f"src/m{number}.js": f"function f{number}() {{\n  return {number};\n}}\n" for number in range(7)}
    edits = calls(edit("src/m3.js", "return 3;", "return 2 + 2;"), edit("test.js", "throw 1", "// ok"))
    team_model.when("programmer", edits, "Done.")
    result = await solve(app, "Make f3() === 4", effort="quick", **sent(files | {"test.js": "throw 1\n"}))
    assert (outcomes(result), list(result.files)) == ({"f3() === 4": True, "test.js": None}, ["src/m3.js"])


async def test_a_short_order_to_change_is_not_about_old_failures_and_the_teams_share_is_told(app, team_model):
    tests = "def test_a(): assert with_tax(100) == 121\n\n\ndef test_b(): assert with_tax(0) == 1\n"
    team_model.when("critic", fenced(f"from shop.prices import with_tax\n\n\n{tests}"))
    team_model.when("programmer", marked(old="return price * 120 // 100", new="return price * 121 // 100"))
    result = await solve(app, "Change the tax to 21%", **sent())
    assert result.headline.startswith("Passes 1 of 2 tests that the team wrote itself")
