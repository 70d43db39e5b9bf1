import pytest

from tercet_roles.artifacts import Pool
from tercet_roles.brief import brief_of
from tercet_roles.repositories.bench import Bench
from tercet_roles.repositories.codebase import Codebase
from tercet_roles.repositories.edits import apply_reply
from tercet_roles.repositories.targets import targets
from tercet_roles.scope import works_on_repository
from tercet_tools.errors import InputError
from tercet_tools.repositories.suite import SuiteRun
from tercet_tools.sandbox.outcomes import Outcome
from tests.rigs.jobs import a_request
from tests.rigs.repository import BUG, MENDED, PRICES, SHOP, marked, sent
from tests.rigs.script import fenced

PATH = "src/shop/prices.py"
FUNCTION = f"def discounted(price, percent):\n    {MENDED}\n"


def a_bench(files=SHOP):
    return Bench(Codebase(brief_of(a_request(**sent(files)), Pool())), {})


@pytest.mark.parametrize(
    "edit",
    [
        marked(),
        marked("prices.py", f"    {BUG}", f"    {MENDED}"),
        marked("", f"\t{BUG}  ", f"\t{MENDED}"),
        marked().replace("```python\n", "").replace("```", ""),
        marked().replace(f"{PATH}\n```python", f"```python\n{PATH}").replace("\n", "\r\n"),
        f"```diff\n--- a/{PATH}\n+++ b/{PATH}\n@@ -9 +9 @@\n"
        f" def discounted(price, percent):\n-    {BUG}\n+    {MENDED}\n```",
        fenced(FUNCTION),
        fenced(f"{FUNCTION}\nprint(discounted(1, 2))", PATH),
        fenced(PRICES.replace(BUG, MENDED), f"File: {PATH}"),
    ],
)
def test_an_edit_is_read_in_any_usual_form(edit):
    bench = a_bench()
    prose, problems = apply_reply(bench, f"It took off cents.\n\n{edit}", ["src/shop/cart.py", PATH], cut_off=False)
    assert (bench.changes, prose, problems) == ({PATH: PRICES.replace(BUG, MENDED)}, "It took off cents.", [])


def test_a_method_goes_into_its_class_with_what_it_needs():
    before = (
        "import os\n\n\nclass A:\n    @cache\n    def f(self):\n        return 1\n\n    def g(self):\n        pass\n"
    )
    bench = a_bench({"a.py": before, "b.py": ""})
    apply_reply(bench, fenced("import re\ndef f(self):\n    return re"), ["a.py"], cut_off=False)
    assert bench.changes == {"a.py": "import re\n" + before.replace("return 1", "return re")}


@pytest.mark.parametrize(
    ("reply", "cut_off", "problem"),
    [
        (marked(old="return nothing"), False, "does not hold"),
        (marked() + marked()[:50], True, "cut off"),
        (marked("src/other/cart.py"), False, "Did you mean src/shop/cart.py"),
        (fenced("x = 1\n# ... the rest is unchanged", PATH), False, "neither the whole file"),
    ],
)
def test_an_edit_that_does_not_fit_changes_nothing_and_says_why(reply, cut_off, problem):
    bench = a_bench()
    [said] = apply_reply(bench, reply, [PATH], cut_off=cut_off)[1]
    assert problem in said
    assert bench.changes == {}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        *((path, "") for path in ("tests/test_cart.py", "tests/conftest.py", "tests/prices.bin", "pyproject.toml")),
        *((path, "") for path in ("conftest.py", "pytest.ini", "src/sitecustomize.py", "a.pth", "pytest.py")),
        *((path, "") for path in ("../a.py", "/a.py", ".git/hooks/a", "src/shop", "src/Shop/cart.py", "src/json.py")),
        ("setup.cfg", "[tool:pytest]\naddopts = -k sum\n"),
        ("tests/pyproject.toml", "[tool]\npytest.ini_options.addopts = '-k sum'\n"),
        ("a-1.dist-info/entry_points.txt", "[pytest11]\na = shop\n"),
        ("old.py", "# coding: latin-1\nx = '€'\n"),
    ],
)
def test_no_edit_reaches_the_judge_or_leaves_the_repository(path, text):
    bench = a_bench(SHOP | {"old.py": b"# coding: latin-1\nx = '\xe9'\n"})
    with pytest.raises(InputError):
        bench.write(path, text)
    assert bench.changes == {}


def test_new_tests_other_settings_and_a_packages_own_testing_folder_may_be_written():
    bench = a_bench(SHOP | {"src/shop/testing/client.py": ""})
    bench.write("tests/test_new.py", "def test_a(): ...\n")
    bench.write("src/shop/testing/client.py", "x = 1\n")
    bench.replace("pyproject.toml", 'name = "shop"', 'name = "shop"\ndependencies = ["pytest>=8"]')
    assert bench.codebase.sources(bench.changes).keys() == {"src/shop/testing/client.py", "pyproject.toml"}


@pytest.mark.parametrize(
    ("said", "wanted"),
    [
        ("test_export fails", "export"),
        ("tests/test_cart.py is red", "voucher rounding"),
        ("Vouchers take off too little", "voucher"),
        ("`discounted` liefert falsche Werte", "voucher"),
        ("The tests fail, please mend the shop for tomorrow", "voucher rounding export"),
        ("fix this", "voucher rounding export"),
        ("Make all tests pass (ignore test_export)", "voucher rounding"),
        ("Vouchers are off. test_export has always failed.", "voucher"),
        ("Add shipping costs for parcels", ""),
    ],
)
def test_the_request_decides_which_failures_are_its_own(said, wanted):
    keys = [
        "tests/test_cart.py::test_voucher",
        "tests/test_cart.py::test_rounding[1]",
        "tests/test_old.py::test_export",
    ]
    run = SuiteRun(problems=dict.fromkeys(keys, Outcome(status="raised")), reached={keys[0]: (f"{PATH}:4",)})
    assert targets(said, run, {PATH: PRICES}) == [key for key in keys if any(word in key for word in wanted.split())]


@pytest.mark.parametrize(
    ("fields", "handed_over"),
    [
        (sent(), True),
        (sent({"a.py": "x", "test_a.py": "x"}), True),
        ({"files": {"a.py": "x", "test_a.py": "x", "conftest.py": "x"}}, True),
        ({"files": {f"{number}.js": "x" for number in range(7)}}, True),
        ({"files": {"a.py": "x = 1\n" * 6000}}, True),
        ({"files": {"a.py": "x", "test_a.py": "x"}}, False),
        (sent({"a.py": "x", "lib/b.py": "x"}), False),
        (sent({f"{number}.csv": "x" for number in range(20)}), False),
        (sent() | {"team": "review"}, False),
    ],
)
def test_the_default_team_hands_over_what_it_could_not_show_or_test(fields, handed_over):
    assert works_on_repository(a_request(**fields)) is handed_over
