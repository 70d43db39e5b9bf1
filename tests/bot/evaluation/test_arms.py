from xml.etree import ElementTree

from tercet_bot.settings import load_settings
from tercet_bot.startup import open_app
from tercet_roles import library
from tercet_tools.memory.notes import Note
from tercet_tools.place import TERMINAL
from tests.rigs.script import ASK, SLUG, WRONG_SLUG, fenced

ALMOST = 'def slug(text):\n    return text.lower().replace(" ", "-")\n'  # Passes the example, and no hidden test.
SAME_AGAIN = 'def slug(text):\n    words = text.split()\n    return "-".join(word.lower() for word in words)\n'


def coder(greedy, sampled):
    return lambda request: fenced(sampled if request.body["temperature"] else greedy)


def drafts(model):
    return [request.body for request in model.requests if "programmer" in request.system]


async def test_every_arm_is_scored_and_the_table_json_and_chart_agree(evaluate, team_model):
    team_model.when("programmer", coder(greedy=WRONG_SLUG, sampled=SLUG))

    ran = await evaluate()
    arms = (await evaluate("--report --json")).arms

    assert list(arms) == ["alone", "resampling", "quick", "normal", "deep", "matched"]
    assert [arm["right"]["count"] for arm in arms.values()] == [0, 1, 0, 1, 1, 1]
    assert [arms[name]["cost"]["calls"] for name in ("alone", "resampling")] == [1, 2]
    assert arms["quick"]["against"]["resampling"] == {"won": [], "lost": ["slug"]}
    assert arms["deep"]["against"]["alone"] == {"won": ["slug"], "lost": []}
    assert arms["normal"]["examples_read"]["count"] == 1
    assert "| Tasks right | 0/1 | 1/1 | 0/1 | 1/1 | 1/1 | 1/1 |" in " ".join(ran.out.split())
    assert "[1/1] slug, deep: right (passed)" in ran.err
    assert set(arms) < set(ElementTree.parse("tercet-eval/chart.svg").getroot().itertext())
    assert not any("Secret" in request.text for request in team_model.requests)


async def test_the_rivals_send_what_the_teams_coder_sends(evaluate, team_model):
    team_model.continues, team_model.context_tokens = True, 4096
    team_model.when("programmer", "text):\n    return '-'.join(re.split(r' +', text.lower()))")

    rival = (await evaluate("--arm alone --json --out rival")).arms["alone"]
    await evaluate("--arm quick --out team")

    by_rival, by_team = drafts(team_model)
    assert by_rival == by_team
    assert by_rival["messages"][-1]["role"] == "assistant"
    assert rival["right"]["count"] == 1  # Only with the missing import mended.


async def test_a_passed_verdict_that_hidden_tests_refute_is_counted(evaluate, team_model):
    team_model.when("programmer", coder(greedy=ALMOST, sampled=SLUG))

    rival = (await evaluate("--arm resampling --json")).arms["resampling"]

    assert rival["cost"]["calls"] == 1
    assert (rival["verdicts"]["passed"]["count"], rival["verdicts"]["passed"]["of"]) == (0, 1)
    assert rival["easy"]["calls"] == 1


async def test_agreement_is_counted_apart(evaluate, team_model):
    team_model.when("programmer", coder(greedy=SLUG, sampled=SAME_AGAIN))

    arms = (await evaluate("--arm alone --arm deep --json")).arms

    assert (arms["alone"]["agreed"]["of"], arms["deep"]["agreed"]["count"]) == (0, 1)


async def test_matched_takes_the_lowest_cap_that_spends_what_deep_does(evaluate, team_model):
    team_model.when("programmer", fenced(WRONG_SLUG))

    arms = (await evaluate("--arm matched --drafts 2 --json")).arms

    tokens = {name: arm["cost"]["prompt_tokens"] + arm["cost"]["completion_tokens"] for name, arm in arms.items()}
    assert arms["resampling"]["cost"]["calls"] == 2
    assert arms["matched"]["cost"]["calls"] == arms["matched"]["cap"] > 2
    assert 0 <= tokens["matched"] - tokens["deep"] < tokens["resampling"] / 2


async def test_figures_are_the_same_whichever_replies_were_stored(evaluate, tmp_path, team_model):
    """The first sampled draft of a wave must win, although only the others' replies are there at once."""
    seeds = []

    def write(request):
        if not request.body["temperature"]:
            return fenced(WRONG_SLUG)
        seeds.append(request.body["seed"])
        return fenced(SLUG if request.body["seed"] == seeds[0] else ALMOST)

    team_model.when("programmer", write)
    fresh = (await evaluate("--arm normal --json")).arms["normal"]
    await evaluate("--arm deep")
    for reply in (tmp_path / "tercet-eval/reply").iterdir():
        if f'"seed":{seeds[0]}' in reply.read_text():
            reply.unlink()
    for score in (tmp_path / "tercet-eval/score").iterdir():
        score.unlink()
    again = (await evaluate("--arm normal --json")).arms["normal"]

    assert fresh["right"]["count"] == again["right"]["count"] == 1
    for figure in ("calls", "prompt_tokens", "completion_tokens"):
        assert fresh["cost"][figure] == again["cost"][figure]


async def test_cancelled_calls_are_charged(evaluate, tmp_path, team_model):
    team_model.when("programmer", coder(greedy=WRONG_SLUG, sampled=SLUG))

    normal = (await evaluate("--arm normal --json")).arms["normal"]

    assert normal["cost"]["calls"] > len(list((tmp_path / "tercet-eval/reply").iterdir()))


async def test_memory_is_empty_for_each_task_and_the_operators_home_is_untouched(evaluate, team_model, a_task):
    async with open_app(load_settings()) as app:
        await app.tools.memory.add(TERMINAL.server, [Note(text=f"Operator's note: {ASK}")])

    await evaluate("--arm normal", tasks=[a_task("one", text=f"{ASK} first"), a_task("two", text=f"{ASK} second")])

    assert len(drafts(team_model)) == 2
    assert not any("From memory" in request.text for request in team_model.requests)
    async with open_app(load_settings()) as app:
        assert await app.jobs.latest(10) == []


async def test_a_team_file_without_its_planner_is_a_further_arm(evaluate, tmp_path):
    teams = tmp_path / "home/teams"
    teams.mkdir(parents=True)
    code = (library.BUILT_IN / "teams/code.toml").read_text()
    roles = [role for role in code.split("\n[") if not role.startswith(("roles.planner", "roles.asker", "roles.appr"))]
    rewired = "\n[".join(roles).replace('"approval"', '"brief"').replace(', "plan"', "").replace(', "reply"', "")
    (teams / "unplanned.toml").write_text(rewired)

    arms = (await evaluate("--arm normal --team unplanned --json")).arms

    assert arms["team unplanned"]["right"]["count"] == 1
    assert arms["team unplanned"]["cost"]["calls"] == arms["normal"]["cost"]["calls"] - 1
    assert "Won, lost against normal" in (await evaluate("--report")).out
