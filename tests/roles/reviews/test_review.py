"""A review's findings have a checked place, and only a test that really fails shows one."""

import re

import pytest

from tercet_bot.jobs.runner import run_job
from tercet_roles.request import Stop
from tercet_roles.reviews.material import Source
from tercet_roles.reviews.reading import read_findings
from tests.rigs.command import invoke
from tests.rigs.company import EVEN, FINDINGS, STATS, reviewers
from tests.rigs.jobs import app_with, finish, prompts, running, solve, submit, until_published
from tests.rigs.model import CutOff, Hold
from tests.rigs.script import fenced

BEFORE = STATS.partition("\n\ndef median")[0]
DIFF = """diff --git a/stats.py b/stats.py
--- a/stats.py
+++ b/stats.py
@@ -4,2 +4,6 @@
 def mean(values):
     return sum(values) / len(values)
+
+
+def median(values):
+    return sorted(values)[len(values) // 2]
"""


def standings(result):
    return re.findall(r"\*\*(\w+, \w+)\*\* `(.+?)`", result.text)


async def review(app, text="Review this", **fields):
    return await solve(app, text, **{"team": "review", "files": {"stats.py": STATS}, **fields})


async def test_a_file_is_reviewed_and_its_thread_can_ask_why_and_have_it_mended(app, team_model):
    invented = (
        "FINDING stats.py:3 high\nCODE: os.system(cmd)\nIt runs a shell.\n\nFINDING db.py:1 high\nIt leaks a handle."
    )
    passing = "def test_mean():\n    assert mean([1, 3]) == 2"
    reviewers(team_model, f"{FINDINGS}\n{invented}", line9=EVEN, line5=passing)
    first = await submit(app, "Review this", team="review", files={"stats.py": STATS})
    result = await finish(app, first)
    assert (result.verdict, result.files) == ("answered", {})
    assert standings(result) == [
        ("High, shown", "stats.py:9"),  # The reviewer miscounted, and its quote decides.
        ("Medium, opinion", "stats.py:5"),
        ("Low, opinion", "stats.py:1"),
    ]
    assert all(said in result.text for said in ("assert 3 == 2.5", "a test for it passed", "(ruff F401)"))
    assert "Dropped 2 findings whose file or line is not in what you sent." in result.caveats
    assert (list(result.made), result.made["test_finding_1.py"]) == (["review.md", "test_finding_1.py"], EVEN.encode())

    team_model.when("planner", "ANSWER: Two values share the middle.")
    second = await submit(app, "Why is the first one wrong?", team="review", after=first)
    why = await finish(app, second)
    assert (why.text, "upper middle" in prompts(team_model, "planner")[0]) == ("Two values share the middle.", True)
    again = await solve(app, "Please review it again", team="review", after=first)
    assert standings(again) == standings(result)

    mended = STATS.replace("sorted(values)[len(values) // 2]", "mean(sorted(values)[(len(values) - 1) // 2 :][:2])")
    team_model.when("planner", "PLAN: Average them.").when("programmer", fenced(mended, "stats.py"))
    third = await submit(app, "Fix it: median([1, 2, 3, 4]) == 2.5", team="review", after=second, effort="quick")
    fixed = await finish(app, third)
    assert (fixed.verdict, fixed.files) == ("passed", {"stats.py": mended})
    assert "upper middle" in prompts(team_model, "programmer")[0]
    harder = await solve(app, "", team="review", after=third, carry_on=True, effort="quick")
    assert harder.files == fixed.files


async def test_a_stop_delivers_what_was_shown_so_far(app, team_model):
    reviewers(team_model).when("the tester of", lambda request: fenced(EVEN) if "line 9" in request.user else Hold())
    job = await submit(app, "Review this", team="review", files={"stats.py": STATS})
    async with running(run_job(app, job)) as work:
        await until_published(app, job, "part", 2)
        await app.jobs.post(job, Stop(author="ann"))
        await work
    result = await app.jobs.result(job)
    assert (result.verdict, standings(result)[0]) == ("stopped", ("High, shown", "stats.py:9"))
    assert "The review was not finished." in result.made["review.md"].decode()
    assert result.caveats[0].startswith("Shown:")


async def test_a_test_that_fails_for_a_reason_of_its_own_shows_nothing(app, team_model):
    tests = {
        "from stats import middle\n\ndef test_a():\n    assert middle([1]) == 2": "its test was broken",
        "import statz\n\ndef test_a():\n    assert median(statz.x) == 2": "its test could not be run",
        "def test_a():\n    assert median([1, 2], 3) == 1.5": "its test was broken",
        "def test_a():\n    assert mean([1, 2]) == 7": "its test failed without reaching that code",
        "def test_a():\n    median([1])\n    assert False": "",
        "def test_a(:\n    assert median([1]) == 2": "",
    }
    reviewers(team_model, "\n\n".join(f"FINDING stats.py:9 high\nThe fault is no. {n}." for n in range(len(tests))))
    team_model.when("the tester of", lambda request: fenced(list(tests)[int(request.user.split("is no. ")[1][0])]))
    result = await review(app)
    assert standings(result)[:-1] == [("High, opinion", "stats.py:9")] * len(tests)
    assert re.findall(r"is no\. \d\.(?:\s+Not shown: (.*)\.)?", result.text) == list(tests.values())
    assert list(result.made) == ["review.md"]


@pytest.mark.parametrize("sent", [STATS, BEFORE], ids=["a pull request", "the file from before"])
async def test_a_diff_with_its_file_is_run_and_only_its_lines_are_linted(app, team_model, sent):
    reviewers(team_model, line9=EVEN)
    result = await review(app, files={"stats.py": sent, "other.py": "import re\n", "pull-7.diff": DIFF})
    assert standings(result) == [("High, shown", "stats.py:9"), ("Medium, opinion", "stats.py:5")]
    [prompt] = prompts(team_model, "code reviewer")
    assert ("   8 + def median" in prompt, "other.py" in prompt) == (True, False)


async def test_a_pasted_diff_alone_gives_opinions(app, team_model):
    reviewers(team_model, f"{FINDINGS}\nFINDING stats.py:1 low\nAn unused import.", line9=EVEN)
    result = await review(app, f"Is this right?\n{DIFF}\n- thanks", files={})
    assert standings(result) == [("High, opinion", "stats.py:9"), ("Medium, opinion", "stats.py:5")]
    assert any(caveat.startswith("A diff alone cannot be run") for caveat in result.caveats)
    assert [request.user.count("def median") + request.user.count("thanks") for request in team_model.requests] == [1]


async def test_pasted_code_is_reviewed_and_the_persons_examples_are_run(app, team_model):
    reviewers(team_model, "NONE")
    result = await review(app, f"median([1, 2]) == 1.5\n```python\n{STATS}```", files={})
    assert "fails `median([1, 2]) == 1.5`" in result.text
    assert standings(result) == [("Low, opinion", "pasted.py:1")]


@pytest.mark.parametrize(
    ("reply", "files", "verdict", "said"),
    [
        ("la la la", {"a.js": "let a = 1\n"}, "error", "no review that could be read"),
        ("", {"stats.py": STATS}, "answered", "did not review stats.py"),
        (
            CutOff("".join(f"- Line {n}: It is wrong.\n" for n in range(1, 99))),
            {"a.js": "f()\n" * 99},
            "answered",
            "1 finding",
        ),
        ("NONE", {"a.py": "x = 1\n" * 9000}, "answered", "not reviewed: a.py (lines"),
        ("NONE", {}, "answered", "nothing to review"),
    ],
    ids=["junk", "silence", "repeats", "too long", "nothing"],
)
async def test_a_tiny_model_gets_a_true_result(environment, team_model, reply, files, verdict, said):
    team_model.context_tokens = 4096
    reviewers(team_model, reply)
    async with app_with() as app:
        result = await review(app, files=files)
    assert (result.verdict, said in " ".join([result.headline, result.text, *result.caveats])) == (verdict, True)
    assert not any("too long for the model" in caveat for caveat in result.caveats)


async def test_the_dropped_findings_of_all_parts_are_counted(environment, team_model):
    team_model.context_tokens = 4096
    reviewers(team_model, "FINDING db.py:1 high\nIt leaks a handle.")
    async with app_with() as app:
        result = await review(app, files={"a.py": "x = 1\n" * 400, "b.py": "y = 1\n" * 400})
    parts = len(team_model.requests)
    assert parts > 1
    assert f"Dropped {parts} findings whose file or line is not in what you sent." in result.caveats


@pytest.mark.parametrize(
    "reply",
    [
        "FINDING src/a.py:2 high\nIt divides by zero.",
        "1. **Critical** `a.py:2`: It divides by zero.",
        "- Line 2 (high): It divides by zero.",
        "### Finding 1: b/src/a.py, line 2\n**Severity:** High\n\n**Problem:** It divides by zero.\n\nGood luck!",
        "```\nFINDING ./src/a.py:1-3 | severity: major\r\nCODE:    2 | y = 1 / 0\r\nIt divides by zero.\n```",
    ],
)
def test_findings_are_read_in_many_forms(reply):
    [finding], misplaced = read_findings(reply, {"src/a.py": Source({1: "x = 1", 2: "y = 1 / 0"})})
    assert (finding.file, finding.line, finding.severity, misplaced) == ("src/a.py", 2, "high", 0)
    assert finding.text == "It divides by zero."


async def test_the_chat_can_choose_the_team(environment, team_model):
    ran = await invoke(stdin="/team nobody\n/team review\nReview this\n")
    assert ("The team is chosen by each request." in ran.stderr, "nothing to review" in ran.stdout) == (True, True)
