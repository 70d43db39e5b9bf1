"""The messages and their readings are model-written and model-labelled."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from tercet_roles.checks.example import Example
from tercet_roles.checks.reading import MAX_EXAMPLES, grounded, merge, read_examples
from tercet_tools.sandbox.outcomes import Call, Outcome


def names(text):
    return [example.name for example in read_examples(text).examples]


@pytest.mark.parametrize(
    "text",
    [
        *(f"twice(2) {link} 4" for link in ("==", "=", "->", "=>", "-->", "==>", "→", "➞", "===", "is", "equals")),
        *(f"so twice(2) {link} 4." for link in ("returns", "gives", "should give", "should be", "must return")),
        "twice(2): 4",
        "`twice(2)` should obviously give me `4`, thanks",
        "**twice(2)** -> **4**",
        "1. twice(2)=4",
        "> twice(2) -> 4",
        "twice(2)  # 4",
        "twice(2)  # => 4",
        "print(twice(2))  # Output: 4",
        "print(twice(2))\n# Expected: 4",
        "twice(2) // 4",
        "twice(2)\nExpected: 4\nGot: 5",
        "I want twice(2) to return 4",
        "I expect 4 from twice(2)",
        "twice(2) -> 2 + 2 = 4",
        "twice(2) == 2 * 2",
        "twice(2) should be 4, not 5",
        "twice(2) should return 4 instead of 5",
        "twice(2) returns 4 because it doubles",
        "twice(2) returns 4, and it should return 0 for an empty list",
        "assert 4 == twice(2), 'doubles'",
        "it has to pass `assert twice(2) == 4` please",
        "make `4 == twice(2)` hold",
        "```py assert twice(2) == 4```",
        "```>>> twice(2)\n4```",
        "expected = 4\nassert twice(2) == expected",
        "self.assertEqual(twice(2), 4)",
        "Your code should pass: assert twice(2) == 4, 'doubles'",
        "It is currently slow. It must pass assert 4 == twice(2). Thanks",
        "def test_twice():\n    assert twice(2) == 4",
        "import maths\nassert maths.twice(2) == 4",
        ">>> from maths import twice\n>>> twice(2)\n4\nand make it fast please",
        ">>> twice(2) == 4\nTrue",
        ">>> twice(2)  # 4",
        "it should work like this\n```\n>>> twice(2)\n4\n```\nmine is broken",
        'def twice(n):\n    """Doubles.\n\n    >>> twice(2)\n    4"""\n    return n',
        'def twice(n):\n    """Doubles: twice(2) -> 4."""',
        "write twice(n)\nInput: 2\nOutput: 4",
        "write twice(n). input: n = 2, output: 4",
        "write twice(n)\n**Input:** `2`\n**Output:** `4`\n**Explanation:** 2 and 2",
        "write twice(n)\nInput: 2\nOutput: 5\nExpected: 4",
        "write twice(n), e.g. 2 -> 4",
        "write twice(n). For n = 2 the result should be 4",
        "a function called twice. Given 2, it should return 4",
        "| call | result |\n|---|---|\n| `twice(2)` | `4` |",
        "| n | twice(n) |\n|---|---|\n| 2 | 4 |",
        "twice(n)\n\nn | actual | expected | note\n--|--|--|--\n2 | 5 | 4 | off by one",
        "twice(2) -> 4\ntwice( 2 ) == 4",
    ],
)
def test_every_way_of_typing_an_example_reads_the_same(text):
    assert names(text) == ["twice(2) == 4"]


@pytest.mark.parametrize(
    "text",
    [
        "twice(2) gives 5, but should be 4",
        "twice(2) returns 5 instead of 4",
        "twice(2) gives 5 when it should give 4",
        "twice(2) returned 5. It should be 4",
        "twice(2) is giving me 5, expected 4",
        "when I call twice(2) I get 5 but I expected 4",
        "twice(2) crashes, it should return 4",
        "twice(2) raises TypeError but it's supposed to give 4",
        "twice(2) -> 5 (should be 4)",
        "twice(2) returns 5 but the answer is 4",
        "twice(2) -> 4 (right now it gives 5)",
        "twice(2) == 5  # should be 4",
        "print(twice(2))  # prints 5, want 4",
        "twice(2) gives 5. The correct answer is 4",
        "there is a bug: twice(2) -> 5\nso twice(2) should be 4",
        "```\n>>> twice(2)\n5\n```\nthat should be 4",
        ">>> twice(2)\n5  # should be 4",
    ],
)
def test_the_wanted_value_wins_over_the_reported_one(text):
    assert names(text) == ["twice(2) == 4"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f(1) -> 2, f(2) -> 3; f(3) -> 4", ["f(1) == 2", "f(2) == 3", "f(3) == 4"]),
        ("odd(1) and odd(3) should both be true", ["odd(1) == True", "odd(3) == True"]),
        ("assert f(1) == f(2) == 3", ["f(1) == 3", "f(2) == 3"]),
        ("assert f(1, 2) == f(2, 1)", ["(f(1, 2), f(2, 1)) are equal"]),
        ("assert odd(1) and not odd(2)", ["odd(1)", "not odd(2)"]),
        ("assert f(1) is None\nassert f(2) is not None", ["f(1) == None", "f(2) != None"]),
        ("assert 'a' in f(1)\nassert f(2) not in (1, 2)", ["'a' in f(1)", "f(2) not in (1, 2)"]),
        ("assert 1 <= roll(6) < 7", ["roll(6) >= 1", "roll(6) < 7"]),
        ("self.assertSetEqual(f(1), {1})\nself.assertIsNotNone(f(2))", ["f(1) == {1}", "f(2) != None"]),
        ("Write a function that passes: assert sum(10, 15) == 6", ["sum(10, 15) == 6"]),
        ("it must pass assert area(1) == 3.14 within 0.1", ["area(1) == 3.14 ± 0.1"]),
        ("""count("x assert f(1) == 2.") == 1, please""", ["count('x assert f(1) == 2.') == 1"]),
        ("f(1) should not be 0", ["f(1) != 0"]),
        ("assert len(f(3)) == 3", ["len(f(3)) == 3"]),
        ("assert abs(area(1) - 3.14) < 0.01", ["area(1) == 3.14 ± 0.01"]),
        ("so abs(area(1) - 3.14) < 0.01 must hold", ["area(1) == 3.14 ± 0.01"]),
        ("assert math.isclose(area(1), 3.14, abs_tol=0.1)", ["area(1) == 3.14 ± 0.1"]),
        ("assert area(1) == pytest.approx(3.14, rel=0.01)", ["area(1) == 3.14 ± 1%"]),
        ("self.assertAlmostEqual(area(1), 3.14, places=2)", ["area(1) == 3.14 ± 0.005"]),
        ("area(1) ≈ 3.14, area(2) is about 12.6", ["area(1) == 3.14 ± 0.01", "area(2) == 12.6 ± 0.1"]),
        ("area(1) -> 3.14 (+/- 0.05)", ["area(1) == 3.14 ± 0.05"]),
        ("third(1) = 0.333...", ["third(1) == 0.333 ± 0.001"]),
        ("f('x') raises ValueError", ["f('x') raises ValueError"]),
        ("f('x') -> KeyError, f('') should throw an error", ["f('x') raises KeyError", "f('') raises Exception"]),
        ("pay(-1) must raise NotEnough", ["pay(-1) raises NotEnough"]),
        ("it should raise ValueError for f(-1)", ["f(-1) raises ValueError"]),
        ("with pytest.raises(ValueError):\n    f('x')", ["f('x') raises ValueError"]),
        (">>> f(0)\nTraceback (most recent call last):\n  ...\nKeyError: 0", ["f(0) raises KeyError"]),
        ("f(“it’s”) → ‘don’t’", ["f('it’s') == 'don’t'"]),
        ("""f("say “hi”") == 'say “hi”'""", ["f('say “hi”') == 'say “hi”'"]),
        ('f({"a": null}) -> [true, "false"]', ["f({'a': None}) == [True, 'false']"]),
        ("f(−1) → −2", ["f(-1) == -2"]),
        ("f(')', '#') -> '(' and more", ["f(')', '#') == '('"]),
        ("grid(2) == [\n  [0, 1],  # top\n  [1, 0],\n]", ["grid(2) == [[0, 1], [1, 0]]"]),
        ("grid(1) should return:\n```\n[[0],\n [1]]\n```", ["grid(1) == [[0], [1]]"]),
        ("f([]) should return an empty list", ["f([]) == []"]),
        ("slug('A b') -> a-b\nclock(65) -> 1m 5s", ["slug('A b') == 'a-b'", "clock(65) == '1m 5s'"]),
        ("clock(65) -> 1:05", ["clock(65) == '1:05'"]),
        ("price('1.5') == Decimal('1.5')", ["price('1.5') == Decimal('1.5')"]),
        ("week(date(2024, 1, 1)) -> 1", ["from datetime import date; week(date(2024, 1, 1)) == 1"]),
        ("write my own sum(xs). sum([1, 2]) == 3", ["sum([1, 2]) == 3"]),
        ("halves(7) -> 3, 4", ["halves(7) == (3, 4)"]),
        ("f(0) → error", ["f(0) raises Exception"]),
        ("odd(1) true, odd(2) false", ["odd(1) == True", "odd(2) == False"]),
        ("write fizz(n): 3 -> Fizz, 5 -> Buzz", ["fizz(3) == 'Fizz'", "fizz(5) == 'Buzz'"]),
        ("my bot crashes, so I need a new function. div(1, 0) returns None", ["div(1, 0) == None"]),
        ("gcd(4, 6) -> 2", ["gcd(4, 6) == 2"]),
        ("apply(lambda x: x + 1, [1]) -> [2]", ["apply(lambda x: x + 1, [1]) == [2]"]),
        ("xs = [2, 1]\nys = 3\ntidy(xs)\nassert xs == [1, 2]", ["xs = [2, 1]; tidy(xs); xs == [1, 2]"]),
        ("got = f(2)\nassert got == 4", ["got = f(2); got == 4"]),
        (">>> f([])\n>>> f([1])\n1", ["f([]) == None", "f([1]) == 1"]),
        (">>> greet('Al')\nHello, Al", ["greet('Al') prints 'Hello, Al'"]),
        (">>> count(2)\n1\n2", ["count(2) prints '1\\n2'"]),
        (">>> ticket()\n1\n>>> ticket()\n2", ["ticket() == 1", "ticket(); ticket() == 2"]),
        ("join(a, b)\nInput: b = 'y', a = 'x'\nOutput: 'xy'", ["join('x', 'y') == 'xy'"]),
        ("flip(text)\nInput: hello world\nOutput: world hello", ["flip('hello world') == 'world hello'"]),
        ("add(a, b)\n| a | b | returns |\n|-|-|-|\n| 1 | 2 | 3 |", ["add(1, 2) == 3"]),
        ('"A b" -> "a-b"\n"x  y" -> "x-y"', ["'A b' -> 'a-b'", "'x  y' -> 'x-y'"]),
        ("f('ab') -> 2, and 'abc' -> 3", ["f('ab') == 2", "f('abc') == 3"]),
        ("a program that adds.\nInput:\n3\n4\nOutput:\n7", ["input '3\\n4' prints '7'"]),
        ("Sample Input\n```\n1 2\n```\nSample Output\n```\nsum 3\nok\n```", ["input '1 2' prints 'sum 3\\nok'"]),
        ("a script that asks for a number. entering 5 should print 120", ["input '5' prints '120'"]),
        ("a script to count.\nExpected output:\n```\n1\n2\n```", ["the program prints '1\\n2'"]),
        ("buggy: f(1) gives 1 which is right, but f(2) gives 9", ["f(1) == 1"]),
        ("fix it so that f(2) returns 4", ["f(2) == 4"]),
    ],
)
def test_each_kind_of_example_is_read(text, expected):
    assert names(text) == expected


@pytest.mark.parametrize(
    "test",
    [
        "f((3, 4), (4, 5)) == (4,)",
        "set(f([1, 1])) == set([1])",
        "f('aab') == {'a': [2], 'b': {(1, -2.5e-3)}}",
        "math.isclose(f(10), -4188.79, rel_tol=0.001)",
        "3 in f(1)",
        "not f(1) == 2",
        "0 <= f(1) < 3",
        "f(3) == list(range(3))",
        "f(3) == f(2) + 1",
        "f(2) == 2*math.pi",
        "f(1) == 2 or f(1) == 3",
    ],
)
def test_an_assert_in_a_sentence_reads_as_on_a_line_of_its_own(test):
    alone = read_examples(f"assert {test}")
    assert alone.examples or alone.unread
    assert read_examples(f"Write a function. Your code should pass: assert {test}. Keep it short") == alone


@pytest.mark.parametrize(
    "text",
    [
        "def f(x) -> int",
        "def f() -> None: ...",
        "slug(text) -> str",
        "now() -> datetime",
        "f(list) -> 3",
        "valid(password) returns True if it is long",
        "f(1) returns True if the door is open",
        "fib(n) = fib(n - 1) + fib(n - 2)",
        "f(3) = f(2) + 1",
        "f(3) = 1 + n",
        "f(...) -> 3",
        "f(3) -> [1, 2, ...]",
        "f(3) returns 3 items",
        "coin(1) returns 0 or 1",
        "f(3) returns a list",
        "f(3) -> whatever you like",
        "f(3) is slow",
        "f(3)  # crashes",
        "it must be O(1) = constant, or O(n) -> 5 seconds",
        "I know len('abc') == 3 and round(2.5) gives 2",
        "math.floor(2.5) == 2 and 'a b'.split() -> ['a', 'b']",
        ">>> sorted([2, 1])\n[1, 2]",
        "def f(n):\n    assert g(1) == 2\n    if g(0) == 1:\n        return g(2) == 3",
        "for n in range(3):\n    assert f(n) == 1",
        "if ready() == True:\n    go()",
        "n = int(input())\nassert f(n) == 1",
        'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    assert f(1) == 2\nAssertionError',
        "f(2) gave 5",
        "f(2) currently returns 5",
        "f(2) -> 5 right now",
        "currently f(2) -> 5",
        "f(2) returns 5, which is wrong",
        "why does f(2) give 5?",
        "my code is broken. f([]) raises IndexError",
        "this is wrong:\n```\n>>> f(2)\n5\n```",
        "f(2) should not raise ValueError",
        "Input: a list of numbers\nOutput: their sum",
        "f(n)\nInput: n\nOutput: the nth prime",
        "| item | price |\n|---|---|\n| tea | 2 |",
        "leet(text): replace 'a' -> '4' and 'ck' -> 'x'",
        "I moved from 3.9 -> 3.12 last week",
        "level 2 should be 100 points",
    ],
)
def test_no_example_is_invented(text):
    reading = read_examples(text)
    assert (reading.examples, reading.contradictions) == ((), ())


def test_a_doctest_replays_what_came_before_it():
    first, second = read_examples(">>> s = Stack()\n>>> s.push(1)\n>>> s.pop()\n1\n>>> s.size()\n0").examples
    assert first.call == Call(expression="s.pop()", setup="s = Stack()\ns.push(1)")
    assert second.call.setup == "s = Stack()\ns.push(1)\ns.pop()"
    assert second.function == "Stack"


@pytest.mark.parametrize(
    "text",
    [
        "want = 9731\nassert f(1) == want",
        "assert abs(9731 - f(1)) < 0.1",
        "assert not f(1) != 9731",
        "assert 9731 in f(1)",
        ">>> f(1) == 9731\nTrue",
        "Input: 1\nOutput: 9731",
    ],
)
def test_the_expected_value_stays_out_of_the_call(text):
    (example,) = read_examples(text).examples
    assert "9731" in example.wanted
    assert "9731" not in example.call.model_dump_json()


def test_reading_runs_nothing(tmp_path):
    marker = tmp_path / "ran"
    assert names(f"f(1) == open({str(marker)!r}, 'w').write('x')\nf(2) == 9 ** 9 ** 9 ** 9") == []
    assert not marker.exists()


def test_an_unnamed_example_serves_a_program_or_a_function():
    (example,) = read_examples("Input: 3\nOutput: 6").examples
    assert example.function is None
    assert example.call == Call(stdin="3\n")
    assert example.accepts(Outcome(status="returned", printed="6\n"))
    assert example.bound("twice") == Example.equal("twice(3)", "6")


@pytest.mark.parametrize("other", ["f(1) == 3", "f(1) raises ValueError", "assert f(1) > 2", "assert not f(1)"])
def test_contradictions_are_set_aside(other):
    reading = read_examples(f"f(1) == 2\nf(5) == 6\n{other}")
    assert [example.name for example in reading.examples] == ["f(5) == 6"]
    assert [first.name for first, _ in reading.contradictions] == ["f(1) == 2"]


@pytest.mark.parametrize("other", ["f(1) == 2.0", "assert f(1) > 1", "assert f(1)", "f(1) is about 2.01"])
def test_examples_that_can_both_hold_are_kept(other):
    assert len(names(f"f(1) == 2\n{other}")) == 2


def test_a_later_example_replaces_the_one_for_its_call():
    earlier = read_examples("f(1) == 2, f(2) == 3, f(3) == 4").examples
    later = (*read_examples("f( 1 ) should be 5").examples, *read_examples("2 -> 7").examples)
    assert [example.name for example in merge(earlier, later)] == ["f(3) == 4", "f(1) == 5", "2 -> 7"]


def test_the_source_is_recorded():
    assert [example.source for example in read_examples("f(1) == 2", "team").examples] == ["team"]


@pytest.mark.parametrize(
    ("call", "value", "text", "expected"),
    [
        ("slug('A b')", "'a-b'", "the title A b ends up as a-b", True),
        ("total([1, 2, 3])", "6.0", "with 1, 2 and 3 in the cart you pay 6.", True),
        ("find([])", "None", "an empty list has nothing", True),
        ("total([1, 2, 3])", "7", "with 1, 2 and 3 in the cart you pay 6", False),
        ("tidy([2, 1])", "[2, 1]", "2, 1 is to come out as 1, 2", False),
        ("f(1)", "2", "12 goes to 2.5", False),
        ("f(5)", "5", "try it with 5", False),
        ("f(2)", "5", "f(2) gives 5 but should be 4", False),
        ("f(2)", "4", "2" + " and so on" * 100 + " 4", False),
    ],
)
def test_a_proposal_is_grounded_only_in_what_the_person_wrote(call, value, text, expected):
    assert grounded(Example.equal(call, value, "team"), text) is expected


def test_the_number_of_examples_is_limited():
    assert len(names("\n".join(f"f({n}) == {n}" for n in range(500)))) == MAX_EXAMPLES


@pytest.mark.parametrize(
    "piece", ["f(", "f([", "“", "'", " ", "| ", ">>> f(\n", "Input: ", "1 + ", "assert ", "a.", "1, "]
)
def test_a_flood_of_openings_reads_as_nothing(piece):
    assert names(("f(1) x " + piece * 500 + "\n") * 40) == []


PIECES = st.sampled_from(
    [
        *("f(1)", "f(", "g('a', [2])", "x", "s.pop()", " == ", " -> ", " = ", " < ", " in ", " should be ", " gives "),
        *("assert ", "not ", ">>> ", "... ", "\n", "\n    ", "def f(n):", '"""', "```", "`", "Input: ", "Output: "),
        *("| ", "1", "1e999", "-2.5", " ± ", "[", "]", ")", ", ", "“", "”", "'", "# ", "true", "ValueError", "approx("),
        *(" raises ", "abs(", " - ", "print(", "with raises(E):", "import a", "\ud800", "\0", "\r", "but ", "script "),
    ]
)


@seed(1)
@settings(max_examples=500, deadline=None, database=None)
@given(st.lists(PIECES | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_gives_examples_that_can_be_stored_and_judged(text):
    for example in read_examples(text).examples:
        assert Example.model_validate_json(example.model_dump_json()) == example
        assert example.name
        assert not example.accepts(Outcome(status="limit"))
        assert grounded(example, text) in (True, False)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@seed(2)
@settings(max_examples=300, deadline=None, database=None)
@given(VALUES, VALUES, st.sampled_from(["so f({!r}) -> {!r}", "assert f({!r}) == {!r}", ">>> f({!r})\n{!r}"]))
def test_any_literal_is_read_back_exactly(argument, value, form):
    (example,) = read_examples(form.format(argument, value)).examples
    assert example.key == Example.equal(f"f({argument!r})", "0").key
    assert example.accepts(Outcome(status="returned", value=repr(value), plain=True))
