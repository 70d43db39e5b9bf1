import json
from importlib.resources import files

import pytest

from tercet_roles.checks.reading import MAX_EXAMPLES, MAX_UNREAD, read_examples
from tests.rigs.jobs import solve, solved
from tests.rigs.script import ASK

LONG = [7] * 3000


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("write p: p(0) == 1, p(10) == 2**10", ["p(0) == 1", "p(10) == 1024"]),
        ("so f('ab') == 'ab' * 2", ["f('ab') == 'abab'"]),
        ("assert f(2) == [0] * 2 + [2**3]", ["f(2) == [0, 0, 8]"]),
        ("so f(4) == 1/4", ["f(4) == 0.25"]),
        ("assert f(3) == f(2) + 1", ["(f(3), f(2) + 1) are equal"]),
        ("write add, 3 == add(1,2)", ["add(1, 2) == 3"]),
        ("1) f(1) == 2 2) f(2) == 4", ["f(1) == 2", "f(2) == 4"]),
        ("f(10) == 1,000", ["f(10) == 1000"]),
        ("assert f(10) == 1,000", ["f(10) == 1000"]),
        ("f(0) = 0 and f(n) = f(n-1) + f(n-2)", ["f(0) == 0"]),
        ("right now f(2) == 5, which is wrong", []),
        ("def g(x):\n    assert f(x) == 1\n    return x", []),
        ("write a base class Shape whose area() raises NotImplementedError", []),
        ("note that len('ab') == 2", []),
        (">>> f(1)\n2\n>>> f(2)  # doctest: +SKIP\n3", ["f(1) == 2"]),
        pytest.param(f"f(1) == 2\ndata = {LONG}", ["f(1) == 2"], id="long data"),
        pytest.param("f(1) == 2\n" + "g(0) runs | 3 ms\n" * 1100, ["f(1) == 2"], id="long log"),
        pytest.param("f(1) == 2\n" + "map((a)=>a+1)." * 700, ["f(1) == 2"], id="minified code"),
    ],
)
def test_what_can_be_read_is_read_and_not_flagged(text, names):
    reading = read_examples(text)
    assert ([example.name for example in reading.examples], reading.unread) == (names, ())


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("so f(2) == LIMIT + 1, f(1) == 1", "f(2) == LIMIT + 1"),
        ("so f(2) == 9**9**9", "f(2) == 9**9**9"),
        ("so f(2) == 'a' * 10**12", "f(2) == 'a' * 10**12"),
        ("so f(2) == 2*pi", "f(2) == 2*pi"),
        ("pass assert f(2) < LIMIT please", "f(2) < LIMIT please"),
        ("pass assert not f(2) == 1 please", "f(2) == 1 please"),
        ("self.assertCountEqual(f(2), [1, 2])", "self.assertCountEqual(f(2), [1, 2])"),
        ("f(60) -> 1 minute", "f(60) -> 1 minute"),
        ("assert 3 in f(1) please", "assert 3 in f(1) please"),
        (">>> f(100)\n[1, 2, ..., 100]", "f(100) -> [1, 2, ..., 100]"),
        (">>> f(26)  # doctest: +ELLIPSIS\n'a...z'", "f(26) -> 'a...z'"),
        ("x\n" * 100_000 + "f(3) == 4", "the checks after the first 200,000 characters"),
        ("g(0) runs\n" * 1000 + "f(3) == 4", "the checks after the first 1,000 calls or rows"),
        (
            "Write f(x)\n" + "a | b\n" * 1000 + "\n| x | f(x) |\n|--|--|\n| 1 | 2 |",
            "the checks after the first 1,000 calls or rows",
        ),
        ("f(1) == 1\nfor n in range(3):\n    assert f(n) == n", "assert f(n) == n"),
        ("assert f(1) == 1 and f(2) == limit", "assert f(1) == 1 and f(2) == limit"),
        ("\n".join(f"f({n}) == {n}" for n in range(MAX_EXAMPLES + 1)), "the examples after the first 100"),
    ],
    ids=lambda text: text[:30],
)
def test_a_check_that_cannot_be_read_is_listed(text, unread):
    assert read_examples(text).unread == (unread,)


@pytest.mark.parametrize("value", [LONG[:1500], LONG], ids=["long value", "long line"])
@pytest.mark.parametrize(
    "form", ["assert f({}) == 3", "f({}) == 3", "f(2) -> {}", "f({}) should give 3", ">>> f({})\n3", ">>> f(2)\n{}"]
)
def test_a_check_that_is_too_long_to_read_is_listed(form, value):
    reading = read_examples(form.format(value))
    assert not reading.examples
    assert [name.removeprefix("assert ")[:2] for name in reading.unread] == ["f("]


def test_many_unread_checks_share_an_entry():
    assert len(read_examples("\n".join(f"f({n}) == x + {n}" for n in range(50))).unread) == MAX_UNREAD + 1


def test_the_built_in_chat_tasks_flag_nothing():
    tasks = (files("tercet_bot.evaluation") / "chat-tasks.jsonl").read_text().splitlines()
    assert [name for task in tasks for name in read_examples(json.loads(task)["text"]).unread] == []


async def test_an_unread_check_blocks_passed_until_it_is_restated(app):
    job = await solved(app, f"{ASK}, slug('x') == SAME")
    assert (await app.jobs.result(job)).verdict == "untested"
    assert (await solve(app, "tidy it", after=job)).verdict != "passed"
    assert (await solve(app, "slug('x') == 'x'", after=job)).verdict == "passed"
