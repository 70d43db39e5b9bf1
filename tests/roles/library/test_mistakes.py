"""A mistake in a team's file is named with its line before anything runs."""

import re
from pathlib import Path

import pytest

from tercet_roles.library import load_library
from tercet_roles.library.custom import Custom, Frame
from tercet_roles.library.files import read_sheet
from tercet_roles.library.lines import lines_of
from tercet_roles.library.writing import as_file
from tercet_tools.errors import InputError
from tercet_tools.toolbox.grants import Grants

BASE = load_library()
FRAME = Frame(BASE, Grants(), models=("large",))
SOLO = '[roles.critic]\nwakes = ["request"]\n'
PING_PONG = '[roles.critic]\nwakes = ["request", "answer"]\nturns = 81\n'


def handing_to(team, turns=1):
    return f'[roles.boss]\nact = "delegate"\nwakes = ["request"]\nteam = "{team}"\nturns = {turns}\n'


def added(custom=None, **files):
    return FRAME.adding(custom or Custom(), [read_sheet(Path(f"{name}.toml"), text) for name, text in files.items()])


ANYONES = {
    "not valid TOML.*line 2": "[roles.critic]\nwakes = request",
    "line 1: `roles` is missing": "",
    "line 1: `roles.critic.wakes` is missing": "[roles.critic]",
    "line 2: `roles.critic.wakes` must be a list": '[roles.critic]\nwakes = "request"',
    "line 3: `roles.critic.turn` is no field. Perhaps 'turns'": f"{SOLO}turn = 2",
    "line 3: correct `roles.critic.turns`": f"{SOLO}turns = 101",
    "line 1: `roles` must be a table": '[[roles]]\nwakes = ["request"]',
    "line 4: `promt` is no field": f'{SOLO}[profiles.poet]\npromt = "x"',
    "line 3: .* unknown act 'sing'.* fan_out": f'{SOLO}act = "sing"',
    "line 3: .* needs the profile 'ghost'": f'{SOLO}profile = "ghost"',
    "line 3: .* needs `voices`": f'{SOLO}act = "fan_out"',
    "line 3: .* unknown tool 'shell'": f'{SOLO}tools = ["python", "shell"]',
    "line 4: .* unknown team 'ghost'": handing_to("ghost"),
    "line 4: .* in a circle: mine → mine": handing_to("mine"),
    "line 1: nobody would start": SOLO.replace("request", "answer"),
    "line 4: .* 'anser', which no role produces. Perhaps 'answer'": f'{SOLO}[roles.coder]\nwakes = ["anser"]',
    "line 4: the role 'coder' is woken by nothing": f'{SOLO}[roles.coder]\nwakes = ["x"]\nproduces = "x"',
    "line 3: the team has no way to end": f'{SOLO}produces = "thought"',
}
A_SERVERS = {
    "line 3: .* 'web_search', which the operator has not granted": f'{SOLO}tools = ["web_search"]',
    "line 3: the operator has not granted the model 'huge'": '[profiles.poet]\nprompt = "x"\nmodel = "huge"',
    "line 2: `max_tokens` has 99,999": 'prompt = "x"\nmax_tokens = 99999',
    "line 1: `prompt` has 4,001": f'prompt = "{"x" * 4001}"',
    "line 3: `task` has 4,001": f'{SOLO}task = "{"x" * 4001}"',
    "line 3: `task` has 4,002": f'{SOLO}task = {{ a = "{"x" * 2000}", b = "{"x" * 2000}" }}',
    "line 1: the name 'coder' is built in": '[profiles.coder]\nprompt = "x"',
    "line 1: the name 'person' could pass": '[profiles.person]\nprompt = "x"',
    "line 1: the name 'dis_cord_staff' could pass": '[profiles.dis_cord_staff]\nprompt = "x"',
    "line 1: 'Dіscord' is no name": '[profiles."Dіscord"]\nprompt = "x"',
    "line 3: .* cannot produce 'notice'": f'{SOLO}produces = "notice"',
    "line 3: the team has no way to end within 80 calls": PING_PONG,
    "line 5: the team has no way to end within": (
        f'{SOLO}[roles.coder]\nwakes = ["steer", "x"]\nturns = 81\nproduces = "x"'
    ),
    "line 5: the team has no way to end": handing_to("code", 9).replace('"request"', '"request", "answer"'),
}


@pytest.mark.parametrize("message", ANYONES)
def test_an_operator_and_a_manager_are_told_the_same(tmp_path, message):
    (tmp_path / "teams").mkdir()
    (tmp_path / "teams/mine.toml").write_text(ANYONES[message])
    with pytest.raises(InputError, match=f"teams/mine.toml.*{message}"):
        load_library(tmp_path, grants=Grants())
    with pytest.raises(InputError, match=f"mine.toml.*{message}"):
        added(mine=ANYONES[message])


@pytest.mark.parametrize("message", A_SERVERS)
def test_a_servers_own_are_kept_to_the_operators_limits(message):
    with pytest.raises(InputError, match=f"mine.toml, {message}"):
        added(mine=A_SERVERS[message])


def test_a_team_is_checked_together_with_those_that_it_needs_or_that_need_it():
    chain = added(a=handing_to("b"), b=handing_to("c"), c=handing_to("d"), d=SOLO)
    with pytest.raises(InputError, match=r"line 4: .* in a circle: c → a → b → c"):
        added(chain, c=handing_to("a"))
    with pytest.raises(InputError, match=r"'a' could not run: .* more than 3 teams deep"):
        added(chain, d=handing_to("code"))
    with pytest.raises(InputError, match="over 2,000 turns"):
        added(chain, b=handing_to("c", 50), c=handing_to("d", 50))
    with pytest.raises(InputError, match="The team 'c' needs 'd'"):
        FRAME.without(chain, ["d"])


@pytest.mark.parametrize("name", BASE.teams)
def test_a_built_in_team_is_sound_and_can_be_copied_through_its_export(name):
    frame = Frame(BASE, Grants(custom_tools=("*",)), models=())
    text = as_file(Custom(teams=dict(BASE.teams)), name)[1].decode()
    assert frame.adding(Custom(), [read_sheet(Path("copy.toml"), text)]).teams["copy"] == BASE.teams[name]


@pytest.mark.parametrize("prompt", ['\n"""a\\n\n"', "a\r\nb\x7f\t\\", "ends\nwith \\", "'''\n# [x]\n🙂\""])
def test_any_prompt_comes_back_from_its_file(prompt):
    custom = added(poet='prompt = "x"')
    custom.profiles["poet"] = custom.profiles["poet"].model_copy(update={"prompt": prompt})
    assert added(poet=as_file(custom, "poet")[1].decode()) == custom


def test_lines_are_counted_past_strings_comments_and_lists():
    text = 'a = """\n[b]\\"""\n""""  # [\nc = [\n"]", \'[\',\n]\n\n'
    text += "[ d . \"e.f\" ]\ng.h = { i = 1 }\nj = '''\n'''\nk = 1"
    lines = lines_of(text)
    assert [lines[key] for key in [("a",), ("c",), ("d", "e.f"), ("d", "e.f", "g", "h", "i")]] == [1, 4, 8, 9]
    assert (lines["d", "e.f", "k"], ("b",) in lines) == (12, False)


def test_the_operator_can_use_the_file_and_the_message_on_the_page(tmp_path):
    page = (Path(__file__).parents[3] / "docs/custom-teams.md").read_text()
    newsroom, example = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    (tmp_path / "teams").mkdir()
    (tmp_path / "teams/second_opinion.toml").write_text(example)
    assert load_library(tmp_path).team("second_opinion").profiles == ["explainer"]
    roles = added(**dict.fromkeys(("copywriter", "lurker", "editor"), 'prompt = "x"'))
    with pytest.raises(InputError) as refusal:
        added(roles, newsroom=newsroom.replace('wakes = ["copy"]', 'wakes = ["coppy"]'))
    assert f"```\n{refusal.value}\n```" in page
