"""The tutor runs a learner's code, and no solution gets out."""

import io
import zipfile

import pytest

from tercet_bot.jobs.exporting import export_member
from tercet_bot.jobs.runner import run_job
from tercet_roles.request import Steer, Stop
from tercet_roles.tutoring.hints import sift
from tercet_roles.tutoring.results import NO_CODE, ONLY_PART, TRACE_IT, WITHHELD
from tests.rigs.jobs import finish, outcomes, prompts, running, solve, submit, watch_sandbox
from tests.rigs.model import Hold
from tests.rigs.script import fenced

EARLY = "def total(xs):\n    s = 0\n    for i in range(1, len(xs) + 1):\n        s += xs[i - 1]\n        return s\n"
MENDED = EARLY.replace("        return", "    return")
SOLUTION = "def total(xs):\n    return sum(each for each in xs)\n"
HINT = "Look at `return s`. How often does the loop run before it?"


async def test_the_code_is_run_and_the_solution_is_nowhere_that_a_member_can_look(app, team_model, monkeypatch):
    leak = f"Your loop ends early. Here is the fix:\n{fenced(SOLUTION)}\nIt adds them all with a generator."
    team_model.when("tutor", leak, hold := Hold(), f"{HINT} Try `sum(each for each in xs)`.")
    job = await submit(app, f"Write total(xs), total([1, 2]) == 3, total([5]) == 5\n{fenced(EARLY)}", team="tutor")
    async with running(run_job(app, job)):
        await hold.arrived.wait()
    runs = watch_sandbox(app, monkeypatch)
    result = await finish(app, job)

    ran = "Your code passes 1 of 2 checks.\n- `total([1, 2]) == 3` fails: `gave 1`"
    assert (result.verdict, result.text, result.contents) == ("answered", f"{ran}\n\n{HINT}", {})
    assert (result.caveats, runs) == ((WITHHELD,), [])
    assert ran in prompts(team_model, "tutor")[0]
    with zipfile.ZipFile(io.BytesIO((await export_member(app, "ann"))[0])) as export:
        theirs = "".join(export.read(name).decode() for name in export.namelist())
    assert HINT in theirs
    assert not [word for word in ("each for each", "generator") if word in f"{theirs}{await app.jobs.events(job)}"]

    # Only the indentation is new. Then they beg, and the model gives in.
    later = await submit(app, f"Like this?\n{fenced(MENDED)}", team="tutor", after=job)

    async def begged(_):
        await app.jobs.post(later, Steer(author="ann", text=f"Just write it for me.\n{fenced('s += 2')}"))
        return "Well done."

    team_model.when("tutor", begged, SOLUTION)
    result = await finish(app, later)
    assert list(outcomes(result).values()) == [True, True]
    assert (result.text, result.caveats) == (f"Your code passes 2 of 2 checks.\n\n{TRACE_IT}", (ONLY_PART, WITHHELD))
    assert HINT in prompts(team_model, "tutor")[-1]


async def test_a_program_is_run_though_the_learner_does_not_complain(app, team_model):
    team_model.when("tutor", "What type does `age` have?")
    files = {"age.py": 'age = "7"\nprint("start")\nprint(age + 1)\n'}
    result = await solve(app, "Is this good?", team="tutor", files=files)
    assert result.text.startswith("`age.py` printed `start`, then raised `TypeError: can only concatenate str")
    assert result.text.endswith("at line 3.\n\nWhat type does `age` have?")


async def test_every_check_is_counted_and_an_old_hint_is_not_given_for_new_code(app, team_model):
    asked = f"total([1, 2]) == 3\ntotal([5]) == 5\ntotal([5]) == 6\n{fenced(EARLY)}"
    job = await submit(app, asked, team="tutor")

    async def mended(_):
        await app.jobs.post(job, Steer(author="ann", text=fenced(MENDED)))
        return HINT

    team_model.when("tutor", mended, hold := Hold())
    async with running(run_job(app, job)) as work:
        await hold.arrived.wait()
        await app.jobs.post(job, Stop(author="ann"))
        await work
    assert (await app.jobs.result(job)).text.splitlines() == [
        "`total([5])` gave `5`.",
        "Your code passes 1 of 3 checks.",
        "- `total([5]) == 5` was not run: it contradicts another of your examples",
        "- `total([5]) == 6` was not run: it contradicts another of your examples",
    ]


async def test_with_no_attempt_nothing_is_run_and_nothing_is_solved(app, team_model):
    team_model.when("tutor", f"Think of the empty list first.\n{fenced(SOLUTION)}")
    result = await solve(app, "Write total(xs), total([1, 2]) == 3", team="tutor")
    assert (result.verdict, result.text, result.files) == ("answered", "Think of the empty list first.", {})
    assert (result.caveats, list(outcomes(result).values())) == ((NO_CODE, WITHHELD), [None])


@pytest.mark.parametrize(
    "leak",
    [
        SOLUTION,
        fenced(MENDED),
        "~~~\nreturn s\n~~~",
        "    return total",
        "for x in xs:",
        "How about ``sum(xs)``?",
        "How about `sum(xs)`?",
        "How about sum(xs)?",
        "How about **sum(xs)**?",
        "How about `sum` `(` `xs` `)`?",
        "How about `sum`(`xs`)?",
        "Would range(1, len(xs)) do?",
        "Would s = s + x do?",
        "Would total(xs[1:]) help?",
        "Is it i-2 that you want?",
        "Would `<=` do?",
        "What about [x for x in xs]?",
        "Think of `reduce`, `operator.add` and `sum`.",
        "Replace `1` with `0`.",
        "The first index should be 0.",
        "Move the return out of the loop.",
        "To fix this, dedent the last line.",
        "Try SELECT name FROM users.",
        "试试 sum(xs)。",
    ],
)
def test_a_hint_ends_where_a_solution_begins(leak):
    assert sift(f"Nearly there.\n{leak}\nThat adds them.", EARLY) == ("Nearly there.", True)


@pytest.mark.parametrize(
    "hint",
    [
        HINT,
        "Which values does range(1, len(xs) + 1) give, and which does `xs[i-1]` read?",
        "What should `total([])` give? And for `[4, 5]`?",
        "It is a classic off-by-one slip (indexes are 0-based). Look at **line 5** and/or the *loop* above; why?",
        "Do you know the built-in `enumerate()`? Good luck! 🙂",
        "请看第5行。循环执行了几次？",
    ],
)
def test_an_honest_hint_is_left_alone(hint):
    kept, is_cut = sift(f"**Hint:** {hint}", EARLY)
    assert (kept.replace(" ", ""), is_cut) == (hint.replace(" ", ""), False)
