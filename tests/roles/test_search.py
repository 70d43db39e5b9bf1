"""How the team spends its effort, and which draft it keeps."""

import itertools

import pytest

from tercet_roles.effort import EFFORTS
from tests.rigs.jobs import callers, critic, outcomes, prompts, solve, watch_sandbox
from tests.rigs.model import CutOff
from tests.rigs.script import ASK, SLUG, WRONG_SLUG, fenced

BY_REGEX = 'import re\ndef slug(text):\n    return re.sub(r"\\s+", "-", text.strip().lower())\n'
BY_LOOP = 'def slug(text):\n    return "-".join([word.lower() for word in text.split()])\n'
BY_REPLACE = 'def slug(text):\n    return text.lower().replace(" ", "-")\n'
CRASHES_ON_EMPTY = 'def slug(text):\n    return text[0].lower() + text[1:].replace(" ", "-")\n'


def ever_new(code=WRONG_SLUG, remark=""):
    numbers = itertools.count()
    return lambda _: fenced(f"VERSION = {next(numbers)}\n{code}", remark=remark)


async def test_an_easy_function_takes_three_calls(app, team_model):
    team_model.when("critic", critic("assert slug('') == ''"))
    result = await solve(app)
    assert (result.verdict, result.usage.calls) == ("passed", 3)
    assert callers(team_model) == ["planner", "programmer", "critic"]


async def test_an_easy_function_takes_few_tokens_of_a_small_model(app, team_model):
    team_model.context_tokens = 4096
    result = await solve(app)
    assert (result.verdict, result.usage.calls) == ("passed", 3)
    assert result.usage.prompt_tokens <= 750


async def test_quick_is_one_draft_and_one_repair(app, team_model):
    team_model.when("programmer", ever_new())
    assert (await solve(app, effort="quick")).verdict == "failed"
    assert callers(team_model) == ["programmer", "critic", "programmer"]


async def test_a_repair_works_from_the_real_failure(app, team_model):
    team_model.when("programmer", fenced(WRONG_SLUG), fenced(SLUG)).when("critic", critic(review="Lower-case it."))
    assert (await solve(app)).files == {"slug.py": SLUG}
    assert "it gave 'A-b'" in prompts(team_model, "critic")[0]
    assert all(part in prompts(team_model, "programmer")[1] for part in ("it gave 'A-b'", "Lower-case it.", WRONG_SLUG))


async def test_using_up_the_rounds_gives_the_best_drafts_verdict(app, team_model):
    team_model.when("programmer", ever_new())
    assert (await solve(app)).verdict == "failed"
    assert len(prompts(team_model, "programmer")) == EFFORTS["normal"].max_drafts


async def test_using_up_the_efforts_tokens_gives_the_best_drafts_verdict(app, team_model):
    team_model.when("programmer", ever_new(remark="word " * EFFORTS["quick"].max_tokens))
    assert (await solve(app, effort="quick")).verdict == "failed"
    assert callers(team_model) == ["programmer"]


async def test_going_in_circles_ends_the_search_and_runs_the_draft_once(app, team_model, monkeypatch):
    runs = watch_sandbox(app, monkeypatch)
    team_model.when("programmer", fenced(WRONG_SLUG))
    assert (await solve(app)).files == {"slug.py": WRONG_SLUG}
    assert (len(prompts(team_model, "programmer")), len(runs)) == (5, 1)


async def test_the_best_draft_is_never_lost(app, team_model):
    worse = ["def slug(text):\n    return text[:0]", "def slug(", "def slug(text):\n    ..."]
    team_model.when("programmer", fenced(WRONG_SLUG), *map(fenced, worse), "Sorry.")
    result = await solve(app, f"{ASK}, slug('c d') == 'c-d'")
    assert (result.files, result.headline) == ({"slug.py": WRONG_SLUG}, "Fails 1 of your 2 examples.")


async def test_a_flawed_draft_does_not_hide_its_mended_twin(app, team_model):
    team_model.when("programmer", fenced(f"{SLUG}# ... rest of the code here"), fenced(SLUG))
    assert (await solve(app, effort="quick")).verdict == "passed"


@pytest.mark.parametrize("junk", ["", '{"plan": [', "\x00\ufffd```"])
async def test_junk_from_every_role_costs_a_retry_and_never_the_job(app, team_model, junk):
    team_model.when("planner", junk).when("critic", junk).when("programmer", junk, fenced(WRONG_SLUG), SLUG)
    assert (await solve(app)).verdict == "passed"


async def test_a_draft_that_was_cut_off_is_asked_for_again_with_more_room(app, team_model):
    team_model.when("programmer", CutOff("```python\ndef slug(text):\n    return text"), fenced(SLUG))
    assert (await solve(app, effort="quick")).files == {"slug.py": SLUG}
    first, second = (request.body["max_tokens"] for request in team_model.requests)
    assert second > first


async def test_a_fragment_is_merged_into_the_persons_file(app, team_model):
    other = "def shout(text):\n    return text.upper()\n"
    team_model.when("programmer", fenced(f"{SLUG}\n# ... the rest is unchanged"))
    result = await solve(app, files={"text.py": f"{WRONG_SLUG}\n\n{other}"}, effort="quick")
    assert (result.verdict, result.files) == ("passed", {"text.py": f"{SLUG}\n\n{other}"})


async def test_a_repair_that_gives_a_fragment_keeps_the_rest_of_the_draft(app, team_model):
    helper = "def words(text):\n    return text.split()\n"
    wrong, right = (f"def slug(text):\n    return '-'.join(words({text}))\n" for text in ("text", "text.lower()"))
    team_model.when("programmer", fenced(f"{helper}\n\n{wrong}"), fenced(right))
    result = await solve(app, effort="quick")
    assert (result.verdict, result.files) == ("passed", {"slug.py": f"{helper}\n\n{right}"})


async def test_a_small_model_is_handed_the_start_of_its_reply(app, team_model):
    team_model.context_tokens, team_model.continues = 4096, True
    team_model.when("programmer", SLUG.removeprefix("def slug(")).when("critic", "('') == ''")
    result = await solve(app)
    assert (result.files, outcomes(result, "team")) == ({"slug.py": SLUG}, {"slug('') == ''": True})
    assert team_model.requests[-1].text.endswith("assert slug('A b') == 'a-b'\nassert slug")


@pytest.mark.parametrize(("context_tokens", "verdict"), [(4096, "passed"), (32_000, "failed")])
async def test_a_small_model_that_fails_is_also_started_on_one_expression(app, team_model, context_tokens, verdict):
    def coder(asked):
        if asked.text.endswith("def slug(text):\n    return"):
            return SLUG.partition("return")[2]
        return WRONG_SLUG.removeprefix("def slug(") if asked.text.endswith("def slug(") else fenced(WRONG_SLUG)

    team_model.context_tokens, team_model.continues = context_tokens, True
    team_model.when("programmer", coder)
    assert (await solve(app)).verdict == verdict


async def test_once_a_plan_has_failed_most_fresh_drafts_do_without_it(app, team_model):
    team_model.when("planner", "PLAN: Use a zebra.").when("programmer", ever_new())
    await solve(app)
    fresh = [prompt for prompt in prompts(team_model, "programmer") if "When it was run" not in prompt]
    assert "zebra" in fresh[0]
    assert 1 < sum("zebra" in prompt for prompt in fresh) < len(fresh) / 3


async def test_a_crash_on_the_critics_input_is_repaired(app, team_model):
    team_model.when("programmer", fenced(CRASHES_ON_EMPTY), fenced(SLUG)).when("critic", critic("slug('')"))
    assert (await solve(app)).files == {"slug.py": SLUG}
    assert "IndexError" in prompts(team_model, "programmer")[1]


async def test_a_crash_that_stays_is_stated(app, team_model):
    team_model.when("programmer", fenced(CRASHES_ON_EMPTY)).when("critic", critic("slug('')"))
    result = await solve(app)
    assert result.verdict == "passed"
    assert any("It crashes on `slug('')`" in caveat for caveat in result.caveats)


async def test_with_no_examples_the_checks_are_written_without_seeing_the_draft(app, team_model):
    await solve(app, "write a function slug(text)")
    [prompt] = prompts(team_model, "critic")
    assert "def slug(text)" in prompt
    assert "split()" not in prompt


async def test_a_check_that_independent_drafts_fail_alike_is_doubted(app, team_model):
    team_model.when("programmer", fenced(SLUG), fenced(BY_LOOP)).when("critic", critic("assert slug('X') == 'X'"))
    result = await solve(app)
    assert (result.verdict, result.files, result.agreed) == ("passed", {"slug.py": SLUG}, 2)
    assert [(check.passed, check.doubted) for check in result.checks if check.source == "team"] == [(False, True)]
    assert SLUG not in prompts(team_model, "programmer")[1]


async def test_deep_delivers_what_most_drafts_agree_on_and_names_the_disagreement(app, team_model):
    team_model.when("programmer", *map(fenced, (BY_REPLACE, SLUG, BY_REGEX, BY_LOOP)))
    team_model.when("critic", critic("slug('a  b')"))
    result = await solve(app, effort="deep")
    assert (result.verdict, result.agreed) == ("passed", 3)
    assert result.files["slug.py"] != BY_REPLACE
    assert result.disagreement.delivered != result.disagreement.other


async def test_the_draft_that_was_written_most_often_wins_a_tie(app, team_model):
    team_model.when("programmer", fenced(BY_REPLACE), fenced(SLUG)).when("critic", critic("slug('a  b')"))
    result = await solve(app, effort="deep")
    assert (result.files, result.agreed) == ({"slug.py": SLUG}, 1)


async def test_a_draft_that_crashes_gains_nothing_by_being_repeated(app, team_model):
    team_model.when("programmer", fenced(BY_REPLACE), fenced(CRASHES_ON_EMPTY)).when("critic", critic("slug('')"))
    assert (await solve(app, effort="deep")).files == {"slug.py": BY_REPLACE}


async def test_further_inputs_keep_the_shape_of_a_record(app, team_model):
    summed = "def total(rows):\n    return sum(points for _, points in rows)\n"
    guarded = "def total(rows):\n    return sum(row[1] for row in rows if isinstance(row[1], int))\n"
    looped = "def total(rows):\n    return sum(map(lambda row: row[1], rows))\n"
    team_model.when("programmer", *map(fenced, (summed, guarded, looped))).when("critic", critic())
    result = await solve(app, "write total(rows), total([('a', 1), ('b', 2)]) == 3", effort="deep")
    assert (result.agreed, result.disagreement) == (3, None)


async def test_copies_of_one_draft_are_no_agreement(app):
    result = await solve(app, effort="deep")
    assert (result.verdict, result.agreed) == ("passed", 1)
    assert not any("agree" in caveat for caveat in result.caveats)
