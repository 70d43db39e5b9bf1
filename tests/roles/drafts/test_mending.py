import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from tercet_roles.drafts.fragments import vanished
from tercet_roles.drafts.mending import mend

CODE = "def twice(n):\n    return 2 * n\n"
BEFORE = """\
# My sums.
import math

LIMIT = 10  # Keep it low.


def twice(n):
    return n


# Rounds down.
def root(n):
    return math.isqrt( n )


class Tally:
    def add(self):
        return 1

    def clear(self):
        return 0


print(root(LIMIT))
"""


def mended(text, wanted=("twice",), before=None):
    return mend({"a.py": text}, wanted=wanted, before={"a.py": before} if before else {})["a.py"]


@pytest.mark.parametrize(
    "text",
    [
        CODE.rstrip(),
        CODE.replace("\n", "\r\n"),
        'def twice(n):\n    """Doubles a number.\n\n    >>> twice(1)\n    2\n    """\n    return 2 * n\n',
        "def twice(string, re):\n    return string.lower() + re.sub\n",
        "from numpy import *\n\ndef twice(n):\n    return sqrt(n)\n",
        CODE + "\nif __name__ == '__main__':\n    print(twice(2))\n",
        "def twice(n):\n    return TABLE[n]\n\nTABLE = {}\nfor n in range(9):\n    TABLE[n] = 2 * n\n",
        CODE + "\nFOUR = twice(2)\nbot.run(twice)\n",
    ],
)
def test_right_code_comes_back_byte_for_byte(text):
    assert mended(text) == text


def test_missing_standard_imports_are_added_below_the_docstring():
    body = "def f(xs: List[int]) -> Optional[int]:\n    return math.floor(Counter(xs)[1])\n"
    imports = "import math\nfrom collections import Counter\nfrom typing import List, Optional\n"
    assert mended(f'"""Sums."""\n{body}') == f'"""Sums."""\n{imports}\n\n{body}'


@pytest.mark.parametrize(
    ("use", "statement"),
    [("datetime.now()", "from datetime import datetime"), ("datetime.date(1, 1, 1)", "import datetime")],
)
def test_the_use_decides_between_a_module_and_its_class(use, statement):
    assert mended(f"x = {use}\n").startswith(f"{statement}\n")


def test_a_function_that_was_asked_for_is_never_imported():
    assert mended("x = gcd(4, 6)\n", wanted=["gcd"]) == "x = gcd(4, 6)\n"


@pytest.mark.parametrize(
    "text",
    [
        f"Here's the function you asked for:\n\n{CODE}\nIt doubles `n`, and that is all.\n",
        f"python\n{CODE}",
        f"{CODE}\n>>> twice(2)\n4\n>>> twice(3)\n6\n",
        f"{CODE}\nExample usage:\nprint(twice(2))\n\nOutput:\n4\n",
        f"{CODE}\n\n# Try it\nxs = [1, 2]\nxs.append(3)\nfor x in xs:\n    print(twice(x))\n# 2, 4, 6\n",
        f"{CODE}\nassert twice(2) == 5\nprint('All tests passed')\n",
        f"{CODE}\nn = int(input())\nresult = twice(n)\nprint(result)\n",
        f"{CODE}\nn = int(input())\n",
        f"{CODE}\nn = int(input())\nresult = twice(n)\n",
        "    def twice(n):\n        return 2 * n\n",
    ],
)
def test_prose_and_demonstrations_are_removed(text):
    assert mended(text) == CODE


@pytest.mark.parametrize("line", ["for x in range(3) print(x)", "total = 1 +", "print 'a b c'", "    go on then"])
def test_broken_code_is_not_mistaken_for_prose(line):
    assert mended(f"{CODE}{line}\n") == f"{CODE}{line}\n"


def test_a_script_and_the_members_own_lines_are_kept():
    script = f"{CODE}\nprint(twice(2))\n"
    assert mended(script, wanted=()) == script
    assert mended(f"{script}print(twice(3))\n", before=script.replace("2 * n", "n")) == script


@pytest.mark.parametrize(
    "fragment",
    [
        CODE,
        f"# ... existing code ...\n{CODE}\n# The rest of the file is unchanged\n",
        f"{CODE}\ndef root(n):\n    # unchanged\n\nclass Tally:\n    ...\n",
        f"import math\n{CODE}\ndef root(n):\n    return math.isqrt(n)\n",
    ],
)
def test_a_fragment_is_merged_into_the_members_file(fragment):
    assert mended(fragment, before=BEFORE) == BEFORE.replace("    return n\n", "    return 2 * n\n")


@pytest.mark.parametrize(
    "fragment", ["class Tally:\n    def add(self):\n        return 2\n", "def add(self):\n    return 2\n"]
)
def test_one_method_is_merged_into_its_class(fragment):
    assert mended(fragment, before=BEFORE) == BEFORE.replace("return 1", "return 2")


def test_new_imports_and_helpers_land_before_their_use():
    text = mended("import re\nK = 2\ndef by(n):\n    return K * n\ndef twice(n):\n    return by(n)\n", before=BEFORE)
    places = [text.index(part) for part in ("import math", "import re", "K = 2", "def by", "def twice", "# Rounds")]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{CODE}def old():\n    return 1\n", CODE),
        (f"{CODE}def old():\n    return 1\n", f"{CODE}def new():\n    return 1\n"),
        ("def by(n):\n    return n\ndef twice(n):\n    return by(n)\n", CODE),
    ],
)
def test_a_deletion_a_renaming_and_an_inlining_stand(before, after):
    assert mended(after, before=before) == after


def test_a_function_that_moved_to_another_file_is_not_brought_back():
    files = {"a.py": CODE, "b.py": "def old():\n    return 1\n"}
    assert mend(files, before={"a.py": "def twice(n):\n    return n\n" + files["b.py"]}) == files


def test_vanished_names_functions_classes_and_methods():
    assert vanished(BEFORE, CODE) == ["root", "Tally"]
    assert vanished(BEFORE, BEFORE.replace("clear", "reset")) == ["Tally.clear"]


LINES = st.sampled_from(
    [*BEFORE.splitlines(), ">>> twice(1)", "Some more words.", "# unchanged", "x = re.I; y = 1", "'''"]
)
TEXTS = st.lists(LINES | st.just(CODE) | st.text(max_size=5), max_size=10).map("\n".join)


@seed(5)
@settings(max_examples=400, deadline=None, database=None)
@given(TEXTS, TEXTS | st.just(BEFORE))
def test_any_text_is_mended_and_other_files_are_untouched(text, before):
    files = mend({"a.py": text, "a.md": text}, wanted=["twice"], before={"a.py": before})
    assert list(files) == ["a.py", "a.md"]
    assert files["a.md"] == text
