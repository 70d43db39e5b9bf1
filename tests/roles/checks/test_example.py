import pytest

from tercet_roles.checks.example import Example
from tercet_roles.checks.reading import read_examples
from tercet_tools.sandbox.outcomes import Call, Outcome
from tests.rigs.jobs import solve
from tests.rigs.script import fenced


def example(text):
    (found,) = read_examples(text).examples
    return found


def returned(value, *, plain=True, printed=""):
    return Outcome(status="returned", value=value, plain=plain, printed=printed)


def raised(*error_types):
    return Outcome(status="raised", error_types=(*error_types, "Exception", "BaseException"))


def test_an_example_is_canonical_however_it_was_spelt():
    made = Example.equal('slug( "A b" )', '"a-b"', "team")
    assert (made.name, made.wanted, made.function) == ("slug('A b') == 'a-b'", "'a-b'", "slug")
    assert made.call == Call(expression="slug('A b')")
    assert made.key == Example.equal("slug('A b')", "1").key != Example.equal("slug('A')", "1").key


def test_the_function_is_the_drafts_and_not_a_built_in_around_it():
    assert Example.equal("sorted(primes(int('9')))", "[2]").function == "primes"


@pytest.mark.parametrize(("name", "verdict"), [("sum", "passed"), ("my_sum", "failed")])
async def test_a_built_in_does_not_pass_for_the_function_that_was_asked_for(app, team_model, name, verdict):
    team_model.when("programmer", fenced(f"def {name}(xs):\n    return xs[0] + {name}(xs[1:]) if xs else 0", "own.py"))
    assert (await solve(app, "write my own sum(xs). sum([1, 2]) == 3", effort="quick")).verdict == verdict


def test_binding_leaves_named_examples_and_programs_alone():
    for one in (example("f(1) == 2"), example("a program\nInput: 1\nOutput: 2")):
        assert one.bound("g") == one


@pytest.mark.parametrize(
    ("claim", "good", "bad"),
    [
        ("f(0) == True", "True", "1"),
        ("f(0) == 1", "1.0", "True"),
        ("f(0) == {'a': [0]}", "{'a': [0]}", "{'a': [False]}"),
        ("f(0) == {1, 2}", "{2, 1}", "{True, 2}"),
        ("f(0) == Counter({'a': 2, 'b': 1})", "{'b': 1, 'a': 2}", "{'a': 2}"),
        ("f(0) == OrderedDict([('a', 2), ('b', 1)])", "{'a': 2, 'b': 1}", "{'b': 1, 'a': 2}"),
        ("f(0) == [1]", "[1]", "(1,)"),
        ("f(0) == [0.3]", "[0.30000000000000004]", "[0.3001]"),
        ("f(0) == 10 ** 12", "1000000000000", "1000000000001"),
        ("f(0) == 1.5", "1.5", "9" * 400),
        ("f(0) == float('inf')", "inf", "1e308"),
        ("f(0) == approx(3.14, abs=0.01)", "3.1416", "3.2"),
        ("f(0) != 1", "2", "1"),
        ("f(0) < 2", "1", "'1'"),
        ("f(0) in (1, 2)", "2", "True"),
        ("'a' in f(0)", "'cat'", "None"),
        ("'a' not in f(0)", "['b']", "3"),
        ("f(0)", "True", "False"),
        ("not f(0)", "False", "True"),
        ("f(0) == f(1)", "([1], [1])", "(1, 2)"),
    ],
)
def test_values_are_compared_on_the_host(claim, good, bad):
    assert example(f"assert {claim}").accepts(returned(good))
    assert not example(f"assert {claim}").accepts(returned(bad))


def test_an_object_never_passes_for_a_plain_value():
    for text in ("f(0) == 5", ">>> f(0)\n5", "assert f(0) > 1"):
        assert not example(text).accepts(returned("5", plain=False))


@pytest.mark.parametrize(
    ("wanted", "good", "bad"),
    [
        ('Decimal("1.5")', "Decimal('1.5')", "Decimal('1.6')"),
        ("date(2024, 1, 2)", "datetime.date(2024, 1, 2)", "datetime.date(2024, 2, 1)"),
        ("[Point(1, 2)]", "[Point(x=1, y=2)]", "[Pair(x=1, y=2)]"),
        ("Point(y=2, x=1)", "Point(x=1, y=2)", "Point(x=2, y=1)"),
        ("Colour.RED", "<Colour.RED: 1>", "<Colour.BLUE: 2>"),
    ],
)
def test_a_value_that_is_no_literal_is_compared_by_repr(wanted, good, bad):
    one = example(f"f(0) == {wanted}")
    assert one.accepts(returned(good, plain=False))
    assert not one.accepts(returned(bad, plain=False))


def test_the_named_error_or_a_subclass_must_be_raised():
    one = example("f(0) raises LookupError")
    assert one.accepts(raised("KeyError", "LookupError"))
    assert not one.accepts(raised("ValueError"))
    assert not one.accepts(returned("None"))


def test_a_missing_function_is_not_the_error_that_was_asked_for():
    one = example("f(0) should raise an error")
    assert one.accepts(raised("ValueError"))
    assert not one.accepts(raised("NameError"))


@pytest.mark.parametrize("status", ["raised", "limit", "withheld"])
def test_only_a_call_that_returned_has_a_value(status):
    assert not example("f(0) == 1").accepts(Outcome(status=status, value="1", plain=True))


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("7\n", True),
        ("7  \r\n\n", True),
        ("First: Second: 7\n", True),
        ("First number?\n> 7\n", True),
        ("17\n", False),
        ("-7\n", False),
        ("First: 3 7\n", False),
        ("7\n7\n", False),
        ("debug\n7\n", False),
        ("a: b: c: 7\n", False),
        ("", False),
    ],
)
def test_a_programs_output_is_compared_without_its_prompts(printed, expected):
    assert example("Input:\n3\n4\nOutput:\n7").accepts(returned("", printed=printed)) is expected


def test_a_doctest_accepts_a_value_that_was_printed():
    assert example(">>> f(0)\n1").accepts(returned("None", printed="1\n"))
    assert not example("f(0) == 1").accepts(returned("None", printed="1\n"))
