"""“Why does this not work?”, from the message to the result."""

import pytest

from tercet_bot.jobs.transcript import summary
from tercet_tools.uploads import read_upload
from tests.rigs.jobs import app_with, callers, critic, prompts, solve, solved
from tests.rigs.script import fenced

SHOP = "# my shop\ntotal = 150  # gold\n\nprint('You owe ' + total)\n"
FIXED = SHOP.replace("+ total", "+ str(total)")
TRACEBACK = """Traceback (most recent call last):
  File "C:\\Python38\\lib\\runpy.py", line 87, in _run_code
    exec(code, run_globals)
  File "C:\\code\\shop.py", line 41, in <module>
    print('You owe ' + total)
TypeError: can only concatenate str (not "int") to str"""
ASK = f"why does this not work?\n{fenced(SHOP)}\n```\n{TRACEBACK}\n```"
CAUSE = "A number cannot be added to text."
GONE = "The error was reproduced, and is now gone."


@pytest.fixture(autouse=True)
def diagnosis(team_model):
    team_model.when("planner", CAUSE)


@pytest.mark.parametrize("small", [False, True])
async def test_the_result_leads_with_the_cause_the_real_line_and_the_change(environment, team_model, small):
    restyled = 'total = 150\nprint("You owe " + str(total))\n'
    team_model.continues = small
    team_model.when("programmer", restyled if small else fenced(restyled, "fixed.py", f"{CAUSE} I tested it."))
    async with app_with(context_tokens=4096 if small else 32768) as app:
        result = await solve(app, ASK)
    assert summary(result).startswith(
        f'{CAUSE}\nLine 4 of `shop.py` raised `TypeError: can only concatenate str (not "int") to str`.\n```diff\n'
        f"@@ line 4 @@\n-print('You owe ' + total)\n+print(\"You owe \" + str(total))\n```\n\n{GONE}"
    )
    assert (result.verdict, result.files) == ("self_tested", {"shop.py": FIXED.replace("'", '"')})
    assert [(check.source, check.passed) for check in result.checks] == [("team", True)]
    assert any("you have 3.8" in caveat for caveat in result.caveats)
    assert callers(team_model) == ["planner", "programmer"]
    for prompt in (request.user for request in team_model.requests):
        assert (prompt.count("total = 150"), "shop.py, line 4:" in prompt, "Python 3.8" in prompt) == (1, True, True)


async def test_the_search_repairs_a_swallowed_error_and_the_next_error_too(app, team_model):
    second = "print(totl)\n"
    swallowed = f"total = 150\ntry:\n    print('You owe ' + total)\nexcept:\n    pass\n{second}"
    team_model.when("programmer", *map(fenced, (swallowed, FIXED + second, FIXED + "print(total)\n")))
    result = await solve(app, f"it crashes\n{SHOP}{second}\nthanks all")
    assert (result.verdict, result.files) == ("self_tested", {"main.py": FIXED + "print(total)\n"})
    first, next_ = prompts(team_model, "critic")
    assert ("only hides the error" in first, "meets another: line 5 raised NameError" in next_) == (True, True)


async def test_trying_harder_is_judged_by_the_same_error(app, team_model):
    team_model.when("programmer", fenced(SHOP.replace("150", "15")))
    first = await solved(app, ASK, effort="quick")
    assert (await app.jobs.result(first)).verdict == "failed"
    team_model.when("programmer", fenced(FIXED))
    result = await solve(app, "Try harder", after=first, carry_on=True)
    assert (result.verdict, result.headline, "15\n" in result.diff) == ("self_tested", GONE, False)


async def test_a_call_that_only_the_traceback_shows_is_made(app, team_model):
    code = "def last(xs):\n    return xs[len(xs)]\n"
    session = (
        '>>> last([1, 2])\nTraceback (most recent call last):\n  File "<stdin>", line 1, in <module>\nIndexError: no'
    )
    team_model.when("programmer", fenced(code.replace("len(xs)", "-1")))
    result = await solve(app, f"why does last() crash?\n```\n{session}\n```", files={"lists.py": code})
    assert (result.verdict, result.checks[0].name) == (
        "self_tested",
        "last([1, 2]) runs without the IndexError on line 2",
    )


async def test_a_script_is_run_once_so_its_own_files_cause_no_error(app, team_model):
    team_model.when("programmer", fenced(f"import os\nos.mkdir('out')\n{FIXED}"))
    result = await solve(app, "fix", files={"a.py": f"import os\nos.mkdir('out')\n{SHOP}"})
    assert (result.verdict, "TypeError" in result.checks[0].name) == ("self_tested", True)


async def test_what_cannot_be_reproduced_is_said_so_with_the_reason(app, team_model):
    for start, why in {
        "input()": "needs input",
        "import socket; socket.create_connection(('example.invalid', 80))": "needs the network",
        "import os; os.environ['TOKEN']": "needs the environment variable `TOKEN`",
        "import leftpad": "needs the package `leftpad`",
        "connect(shop)": "it is an excerpt",
    }.items():
        team_model.when("programmer", fenced(f"{start}\n{FIXED}"))
        result = await solve(app, TRACEBACK, files={"shop.py": f"{start}\n{SHOP}"})
        assert (result.verdict, "could not be reproduced" in result.headline) == ("untested", True), start
        assert why in result.headline
    command = "@bot.command()\nasync def ping(ctx):\n    ctx.send('pong')\n"
    team_model.when("programmer", fenced(command.replace("ctx.send", "await ctx.send")))
    assert "it is an excerpt" in (await solve(app, f"it never replies\n{fenced(command)}")).headline
    assert "critic" not in callers(team_model)


async def test_an_error_before_what_the_sandbox_withholds_is_still_checked(app, team_model):
    team_model.when("programmer", fenced(f"{FIXED}input()\n"))
    result = await solve(app, "broken", files={"shop.py": f"{SHOP}input()\n"})
    assert (result.verdict, result.caveats[0]) == ("self_tested", "It could not be run to its end, as it needs input.")
    team_model.when("programmer", fenced(f"input()\n{SHOP}"))
    assert (await solve(app, "broken", files={"shop.py": SHOP})).verdict == "untested"


async def test_a_wrong_result_must_change_and_is_shown_before_and_after(app, team_model):
    code = "def half(n):\n    return n // 2\n\nprint(half(5))\n"
    drafts = (code, code.replace("n // 2", "n >> 1"), code.replace("//", "/"))
    team_model.when("programmer", *map(fenced, drafts)).when("critic", critic("assert half(3) == 1.5"))
    result = await solve(app, f"this says 2 and that is wrong\n{fenced(code)}")
    assert (result.verdict, result.files) == ("self_tested", {"main.py": drafts[2]})
    assert "As supplied, `main.py` prints `2`. Now it prints `2.5`." in result.lead
    assert "reproduced" not in result.headline


async def test_a_traceback_alone_is_explained_and_its_lines_are_asked_for(app, team_model):
    team_model.when("planner", f"{CAUSE} Your program should be:\n{fenced('def shop(): ...')}\nUse `str`.")
    first = await solved(app, TRACEBACK)
    result = await app.jobs.result(first)
    assert (result.verdict, result.files, callers(team_model)) == ("answered", {}, ["planner"])
    assert result.text.split("\n\n")[-1].startswith("Send the code around line 41 of `shop.py`, or the whole file")
    assert ("def shop" in result.text, "should be" in result.text, CAUSE in result.text) == (False, False, True)
    team_model.when("programmer", fenced(FIXED))
    result = await solve(app, f"here you go\n{fenced(SHOP)}", after=first)
    assert (result.headline, result.files) == (GONE, {"shop.py": FIXED})


@pytest.mark.parametrize(
    ("tag", "code", "fixed", "hidden"),
    [
        (
            "js",
            "const xs = [1];\nconsole.log(xs.lenght.toFixed());",
            ("lenght", "length"),
            "try {{\n{}\n}} catch (e) {{}}",
        ),
        ("lua", "local xs = {1}\nprint('n: ' .. xs.n)", ("xs.n", "#xs"), "pcall(function()\n{}\nend)"),
    ],
    ids=["js", "lua"],
)
async def test_other_languages_are_judged_alike(app, team_model, tag, code, fixed, hidden):
    drafts = (hidden.format(code), code.replace(*fixed))
    team_model.when("programmer", *(f"```{tag}\n{draft}\n```" for draft in drafts))
    result = await solve(app, f"why does this crash?\n```{tag}\n{code}\n```")
    assert (result.headline, result.files) == (GONE, {f"main.{tag}": f"{drafts[1]}\n"})
    assert (f"Line 2 of `main.{tag}`" in result.lead, "only catches" in prompts(team_model, "critic")[0]) == (
        True,
        True,
    )


async def test_a_comment_that_a_fix_moved_is_not_doubled(app, team_model):
    code = "def mean(xs):\n    # of marks\n    return sum(xs) / len(xs)\n\nprint(mean([]))\n"
    fixed = code.replace("    return", "    if not xs:\n        return 0\n    return")
    team_model.when("programmer", fenced(fixed))
    assert (await solve(app, "fix", files={"mean.py": code})).files == {"mean.py": fixed}


async def test_a_loop_that_never_ends_is_a_fault_too(app, team_model):
    code = "n = 0\nwhile n < 3:\n    print('n' * 9999)\n"
    team_model.when("programmer", fenced(f"{code}    n += 1\n"))
    result = await solve(app, "why does this not work?", files={"loop.py": code})
    assert (result.verdict, result.headline) == ("self_tested", "The hang was reproduced, and is now gone.")


async def test_other_work_on_code_is_no_case(app):
    for text in (f"write a function that parses this:\n{TRACEBACK}", f"Why does this work?\n{fenced(FIXED)}"):
        assert (await solve(app, text, effort="quick")).case is None


async def test_a_wish_or_a_question_that_names_an_error_is_no_case(app):
    job = await solved(app, effort="quick")
    assert (await solve(app, "Now raise ValueError if it is empty", after=job, effort="quick")).case is None
    for words in (
        "Here is my code. Add an error message for a wrong total",
        "make it use a list instead of a number",
        "It should throw a TypeError for text",
        "What does this do? Explain it like I have never coded",
        "fix the comments",
    ):
        assert (await solve(app, f"{words}\n{fenced(FIXED)}", effort="quick")).case is None, words
    for words in ("when I run it and add an item, the total is incorrect", "can you make this work"):
        assert (await solve(app, f"{words}\n{fenced(FIXED)}", effort="quick")).case, words


async def test_the_headline_claims_no_error_and_no_run_that_was_not_seen(app, team_model):
    team_model.when("programmer", fenced(FIXED))
    result = await solve(app, "Make the KeyError go away", files={"shop.py": SHOP})
    assert result.headline == "Another error than yours was found, and is now gone."
    team_model.when("programmer", fenced(f"import leftpad\n{FIXED}"))
    result = await solve(app, "the total is wrong", files={"shop.py": FIXED})
    assert result.headline.startswith("Not tested: the corrected code needs the package `leftpad`")


async def test_lines_between_single_backticks_are_run_whole(app, team_model):
    team_model.when("programmer", fenced(FIXED))
    result = await solve(app, f"`print` crashes here: `{SHOP.strip()}`")
    assert (result.case.files, result.headline) == ({"main.py": SHOP}, GONE)


async def test_the_corrected_file_keeps_its_line_endings_and_encoding(app, team_model):
    start = "# coding: latin-1\n# é\n"
    sent, mended = ((start + code).replace("\n", "\r\n").encode("latin-1") for code in (SHOP, FIXED))
    upload = read_upload("shop.py", sent)
    team_model.when("programmer", fenced(start + FIXED))
    result = await solve(app, "broken", files=upload.files, originals=upload.originals)
    assert result.contents == {"shop.py": mended}


async def test_a_run_that_uses_up_the_typed_input_shows_only_the_lines_that_it_passed(app, team_model):
    slip, bad_data = 'while True:\n    age = input("Age: ")\n    print(age + 1)\n', 'age = int(input("Age: "))\n'
    for code, draft, verdict in [
        (slip, slip.replace("age + 1", "age + '1'"), "self_tested"),
        (slip, f'input("Name: ")\n{slip}', "untested"),
        (bad_data, f'input("Name: ")\n{bad_data}', "untested"),
    ]:
        team_model.when("programmer", fenced(draft))
        result = await solve(app, "it crashes\n```\nAge: ten\n```", files={"age.py": code}, effort="quick")
        assert (draft, result.verdict, GONE in result.headline) == (draft, verdict, verdict == "self_tested")
