"""The docs' links lead somewhere, their generated tables are current, and their examples work."""

import gzip
import json
import re
import shlex
import tomllib
from pathlib import Path

import click
import pytest

from tercet_bot.cli.main import tercet
from tercet_bot.settings import Settings, load_settings, variable
from tercet_roles.library import BUILT_IN, Team, load_library
from tests.generated import reference
from tests.rigs.command import invoke
from tests.rigs.script import ASK, SLUG, WRONG_SLUG, fenced

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
# These need Discord, Temporal or a person, so here they are only parsed. Their own tests run them.
ONLY_PARSED = ("serve", "worker", "init", "doctor")
TASK = {"task_id": "HumanEval/0", "entry_point": "slug", "prompt": 'def slug(text):\n    """A slug."""\n'}
TASK |= {"canonical_solution": SLUG.partition("\n")[2], "test": "def check(slug):\n    assert slug('A b') == 'a-b'\n"}
# What the examples take for granted.
GIVEN = {
    "slug.py": WRONG_SLUG.encode(),
    "test_slug.py": b"from slug import slug\n\ndef test_slug():\n    assert slug('A b') == 'a-b'\n",
    "request.txt": ASK.encode(),
    "HumanEvalPlus-OriginFmt.jsonl.gz": gzip.compress(json.dumps(TASK).encode()),
    "home/teams/unplanned.toml": (BUILT_IN / "teams/code.toml").read_bytes(),
}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def pages(having=lambda page: True):
    return pytest.mark.parametrize("page", list(filter(having, PAGES)), ids=lambda page: page.name)


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def files_of(page):
    """The blocks that start with their path in a comment."""
    return {named[1]: block for block in blocks(page, "toml") if (named := re.match(r"# (\S+/\S+\.toml)\n", block))}


def settings_of(page):
    """The blocks that are neither such a file nor a part of a team's."""
    others = (block for block in blocks(page, "toml") if block not in files_of(page).values())
    return [block for block in others if not tomllib.loads(block).keys() <= Team.model_fields.keys()]


def write_files_of(page):
    for name, block in files_of(page).items():
        write(f"home/{name}", block.encode())


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_generated_tables_are_current(page):
    assert (reference.DOCS / page).read_text() == reference.renewed(page), "Run: python -m tests.generated.reference"


@pages()
def test_links_lead_somewhere(page):
    def leads_somewhere(path, heading):
        target = page.parent / path if path else page
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text()) if heading and target.exists() else []
        return target.exists() and heading in (
            "",
            *(re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles),
        )

    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#\s]*)#?([^)"\s]*)', re.sub(r"`[^`]*`", "", page.read_text()))
    assert [link for link in links if not leads_somewhere(*link)] == []


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted(ROOT.glob("deploy/compose*.yaml")), ROOT / "deploy/Dockerfile"], ids=lambda page: page.name
)
def test_the_commands_flags_settings_extras_and_files_that_are_named_exist(page):
    text = page.read_text()
    assert set(re.findall(r"\bTERCET_[A-Z_]*[A-Z]\b", text)) <= {variable(name) for name in Settings.model_fields}
    extras = re.findall(r"(?:deploy/setup |(?:tercet|\.)\[)([a-z,]+)", text)
    assert {extra for listed in extras for extra in listed.split(",")} <= EXTRAS.keys()
    paths = re.findall(r"(?<![\w/])(?:deploy/\w[\w.-]*\w|tests/(?:\w+/)+\w+\.py)", text)
    paths += [module.replace(".", "/") for module in re.findall(r"-m (tests[\w.]+)", text)]
    assert [path for path in paths if not ((ROOT / path).exists() or (ROOT / f"{path}.py").exists())] == []
    for line in re.findall(r"`(?:tercet|deploy/run) ([a-z][^`]*)`", text):
        command, words = tercet, line.split()
        while isinstance(command, click.Group) and words:
            command = command.commands.get(words.pop(0))
            assert command, line
        flags = {"--help", *(flag for param in command.params for flag in param.opts)}
        assert set(re.findall(r"--[\w-]+", line)) <= flags, line


@pages(lambda page: blocks(page, "json"))
def test_the_json_examples_are_json(page):
    for block in blocks(page, "json"):
        assert all(isinstance(json.loads(each), dict | list) for each in re.split(r"(?<=\})\n(?=\{)", block))


@pages(lambda page: blocks(page, "toml"))
async def test_the_toml_examples_load_and_their_teams_run(page, environment, team_model):
    team_model.when("", "A reply.")
    for block in blocks(page, "toml"):
        if block in settings_of(page):
            write("home/tercet.toml", block.encode())
            load_settings()
        elif block not in files_of(page).values():
            Team.model_validate({"roles": {"any": {"wakes": ["request"]}}, **tomllib.loads(block)})
    write_files_of(page)
    settings = load_settings()
    teams = load_library(settings.home, grants=settings.grants).teams
    if not settings_of(page):  # Those may name servers and programs, which no test may reach.
        for team in teams.keys() & {Path(name).stem for name in files_of(page) if name.startswith("teams/")}:
            await run(["ask", "Should we rewrite it in Rust?", "--team", team])


@pages(lambda page: any(words[0] in ("tercet", "deploy/run", "export") for words in commands(page)))
async def test_the_shell_examples_run(page, environment, team_model, monkeypatch):
    team_model.when(
        "programmer",
        lambda request: fenced("def is_even(n):\n    return n % 2 == 0" if "is_even" in request.user else SLUG),
    )
    team_model.when("", "OK")
    for name, content in GIVEN.items():
        write(name, content)
    if not settings_of(page):
        write_files_of(page)
    for program, *words in commands(page):
        if program == "export":
            with monkeypatch.context() as exported:
                exported.setenv(*words[0].split("=", 1))
                load_settings()
        elif program in ("tercet", "deploy/run"):
            await run([word.replace("MEMBER_ID", "1").replace("SERVER_ID", "2") for word in words])


async def run(words):
    stdin = GIVEN[words[words.index("<") + 1]] if "<" in words else b"y\n"
    words = words[: min((words.index(sign) for sign in "<>" if sign in words), default=None)]
    if words[0] in ONLY_PARSED:
        tercet.commands[words[0]].make_context(words[0], words[1:])
        return
    ran = await invoke(*words, *(["--limit", "1"] if words[0] == "eval" else []), stdin=stdin)
    assert ran.returncode == 0, (words, ran.stdout, ran.stderr)
    if words[0] == "ask" and "==" in words[1] and "--team" not in words:
        assert ran.stdout.startswith("passed\n")
