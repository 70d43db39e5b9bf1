"""A job in another language is run, repaired and judged as one in Python is."""

import re

import pytest

from tercet_bot.health import check_sandbox
from tercet_bot.jobs.trials import try_out
from tercet_roles.artifacts import Pool
from tercet_roles.brief import brief_of
from tercet_roles.person import all_said
from tercet_roles.search.making import read_draft
from tercet_tools.languages import running
from tests.rigs.jobs import a_request, critic, outcomes, prompts, solve, solved, watch_sandbox
from tests.rigs.script import ASK

JS = "js please: words(text)\nconsole.log(words('One two')) // { first: 'one', count: 2 }\nwords('') === undefined"
WORDS = """function words(text) {
  if (typeof text !== "string") throw new TypeError("text is needed");
  const all = text.toLowerCase().split(" ").filter(Boolean);
  return all.length ? { count: all.length, first: all[0] } : undefined;
}
"""
PETS = """SQL for the number of pets of each owner, most pets first.

pets table:
| name | owner |
|------|-------|
| Rex  | Ann   |
| Tom  | Bob   |
| Kit  | Bob   |

Expected:
| owner | pets |
|-------|------|
| Bob   | 2    |
| Ann   | 1    |
"""
COUNT = "SELECT owner, COUNT(*) FROM pets GROUP BY owner ORDER BY 2 DESC;\n"
HEX = "regex for hex colours\nshould match: #fff, #A0B1C2\nshould not match: fff, #ffff"
SLUG = "write slug(text). slug('Hello big World') == 'hello-big-world', slug('A b c d') == 'a-b-c-d'"


def block(tag, code):
    return f"```{tag}\n{code.rstrip()}\n```"


async def test_javascript_is_repaired_from_its_failure_and_probed(app, team_model, monkeypatch):
    entered = watch_sandbox(app, monkeypatch)
    wrong = WORDS.replace("undefined", "null")
    usage = f"{block('js', WORDS + 'console.log(words(`a`));')}\nUse it so:\n{block('js', 'words(input.value);')}"
    team_model.when("programmer", block("js", wrong), usage)
    team_model.when("critic", critic("assert.deepEqual(words('X'), { first: 'x', count: 1 });\nwords(0);"))
    job = await solved(app, JS)
    result = await app.jobs.result(job)
    assert (result.verdict, result.files) == ("passed", {"words.js": WORDS})
    assert list(outcomes(result)) == ['words("One two") equals {first: "one", count: 2}', 'words("") === undefined']
    assert outcomes(result, "team") == {'words("X") equals {first: "x", count: 1}': True}
    assert '`words("") === undefined` fails: it gave null' in prompts(team_model, "programmer")[1]
    assert "`assert.deepEqual(words(...), ...)`" in prompts(team_model, "critic")[-1]
    assert not any("crashes" in caveat for caveat in result.caveats)
    assert not any('"one"' in run or "'one'" in run for run in entered)
    call, outcome = await try_out(app, job, "it's here")
    assert (call.expression, outcome.shown) == ('words("it\'s here")', '{count: 2, first: "it\'s"}')


async def test_typescript_runs_without_its_types_and_says_so(app, team_model):
    code = "export const total = (items: { price: number }[]): number => items.reduce((n, i) => n + i.price, 0);"
    team_model.when("programmer", block("ts", code))
    tests = "import { total } from './total';\ntest('adds', () => {\n  expect(total([{ price: 2 }])).toBe(2);\n});\n"
    result = await solve(app, "make my test pass", files={"total.test.ts": tests}, effort="quick")
    assert (result.verdict, list(result.files)) == ("passed", ["total.ts"])
    assert "types were not checked" in result.caveats[0]


@pytest.mark.parametrize(
    ("tag", "code", "fix"),
    [
        ("js", "const names = ['a'];\nconsole.log(names[1].length);", "names[0]"),
        ("lua", "local names = {{}}\nprint(names[0].length)", "names[1]"),
    ],
)
async def test_a_pasted_program_is_run_first_and_its_error_is_gone_after(app, team_model, tag, code, fix):
    team_model.when("programmer", block(tag, re.sub(r"names\[\d\]", fix, code)))
    result = await solve(app, f"why does this crash?\n{block(tag, code)}", effort="quick")
    assert (result.verdict, list(result.files)) == ("self_tested", [f"main.{tag}"])
    assert "line 2" in prompts(team_model, "programmer")[0]


async def test_pasted_lua_fails_as_supplied_and_passes_when_mended(app, team_model):
    code = 'local function trim(s)\n  return s:gsub("^%s+", "")\nend\n'
    mended = code.replace('"^%s+", ""', '"^%s*(.-)%s*$", "%1"')
    team_model.when("programmer", block("lua", mended))
    result = await solve(app, f"also trim the end\n{block('lua', code)}\ntrim(' a ') == 'a'", effort="quick")
    assert (result.verdict, list(result.files.values())) == ("passed", [mended])
    assert result.failed_as_supplied == ('trim(" a ") == "a"',)


async def test_a_query_runs_on_the_persons_rows_and_the_result_names_sqlite(app, team_model):
    own_rows = "CREATE TABLE pets (name TEXT, owner TEXT);\nINSERT INTO pets VALUES ('Zed', 'Cy');\n\n"
    team_model.when("programmer", block("sql", COUNT.replace(" DESC", "")), block("sql", own_rows + COUNT))
    job = await solved(app, PETS)
    result = await app.jobs.result(job)
    assert (result.verdict, result.files) == ("passed", {"query.sql": COUNT})
    assert result.caveats[0].startswith("Run on SQLite")
    assert "it gave [('Ann', 1), ('Bob', 2)]" in prompts(team_model, "programmer")[1]
    _, outcome = await try_out(app, job, "insert into pets values ('a', 'Ann'), ('b', 'Ann')")
    assert outcome.value == "[('Ann', 3), ('Bob', 2)]"

    team_model.when("programmer", block("sql", COUNT.replace(";", " LIMIT 1;")))
    result = await solve(app, "only the top one. Expected:\nowner | pets\nBob | 2", after=job, effort="quick")
    assert (result.verdict, list(outcomes(result))) == ("passed", ["the query gives [('Bob', 2)], in any order"])


@pytest.mark.parametrize(
    ("text", "query", "why"),
    [
        (f"In Postgres. {PETS}", "SELECT owner, COUNT(*)::int FROM pets GROUP BY 1;", "it needs Postgres: SQLite says"),
        ("write SQL to count pets", "SELECT COUNT(*) FROM pets;", "it needs your table pets"),
    ],
)
async def test_a_query_that_sqlite_cannot_judge_is_untested(app, team_model, text, query, why):
    team_model.when("programmer", block("sql", query))
    result = await solve(app, text, effort="quick")
    assert result.verdict == "untested"
    assert why in result.headline


@pytest.mark.parametrize(
    ("pattern", "engine"), [("^#([0-9a-fA-F]{3}){1,2}$", "Python"), (r"/^#(\p{AHex}{3}){1,2}$/u", "JavaScript")]
)
async def test_a_pattern_must_match_and_not_match(app, team_model, pattern, engine):
    team_model.when("programmer", block("regex", "#[0-9a-fA-F]{3}"), block("", pattern))
    job = await solved(app, HEX, effort="quick")
    result = await app.jobs.result(job)
    assert (result.verdict, result.files, len(result.checks)) == ("passed", {"pattern.regex": f"{pattern}\n"}, 4)
    assert engine in result.caveats[0]
    assert (await try_out(app, job, "#12"))[1].value == "False"


@pytest.mark.parametrize(
    ("text", "tag", "code", "flaw"),
    [
        (f"In JS, {SLUG}", "js", "function slug(text) {\n  // TODO\n  return '';\n}", "is a stub"),
        (
            f"In TypeScript, {SLUG}",
            "ts",
            "const slug = (t: string) => { throw new Error('Not implemented') }",
            "is a stub",
        ),
        (
            f"In JS, {SLUG}",
            "js",
            "const slug = t => ({'Hello big World': 'hello-big-world', 'A b c d': 'a-b-c-d'})[t]",
            "looks up",
        ),
        (
            f"In Lua, {SLUG}",
            "lua",
            'function slug(t)\n  if t == "A b c d" then return "a-b-c-d" end\n  return "hello-big-world"\nend',
            "looks up",
        ),
        (
            "js: sum([1,2,4]) === 7",
            "js",
            "function sum(a) { switch (JSON.stringify(a)) { case '[1,2,4]': return 7 } }",
            "looks up",
        ),
        (f"In JS, {SLUG}", "python", "def slug(t):\n    return t.lower().replace(' ', '-')", "has no .js file"),
        (PETS, "sql", "SELECT 'Bob', 2 UNION ALL SELECT 'Ann', 1;", "looks up"),
        (
            PETS,
            "sql",
            "SELECT DISTINCT owner, IIF(owner = 'Bob', 2, owner = 'Ann') FROM pets ORDER BY 2 DESC;",
            "looks up",
        ),
        (HEX, "regex", "^(#fff|#A0B1C2)$", "only lists"),
        ("a regex that should match a1, b2", "regex", ".*", "is a stub"),
    ],
)
def test_a_stub_or_a_look_up_is_found(text, tag, code, flaw):
    request = a_request(text)
    draft, _ = read_draft(brief_of(request, Pool(all_said(request, []))), block(tag, code), cut_off=False, base={})
    assert flaw in draft.flaw


async def test_a_look_up_fails_although_it_gives_the_answers(app, team_model):
    team_model.when("programmer", block("js", "function sum(a) { return a.join() === '1,2,4' ? 7 : 0 }"))
    result = await solve(app, "js: sum([1, 2, 4]) === 7", effort="quick")
    assert (result.verdict, list(outcomes(result).values())) == ("failed", [True])


async def test_a_port_keeps_the_checks(app, team_model):
    job = await solved(app, f"{ASK}\nslug('  ') == ''", effort="quick")
    team_model.when(
        "programmer", block("lua", 'function slug(s)\n  return s:lower():match("^%s*(.-)%s*$"):gsub(" ", "-")\nend')
    )
    result = await solve(app, "now write it in Lua", after=job, effort="quick")
    assert (result.verdict, list(outcomes(result))) == ("passed", ['slug("A b") == "a-b"', 'slug("  ") == ""'])


@pytest.mark.parametrize(
    ("text", "tag", "code", "why"),
    [
        ("write a Roblox script that counts", "lua", "local n = 0\nn += 1", "Luau needs Roblox"),
        ("write a js script for my page", "js", "document.title = 'hi';", "it needs a browser, for `document`"),
        (
            "write a discord.js bot",
            "js",
            "const { Client } = require('discord.js');",
            "it needs the package discord.js",
        ),
    ],
)
async def test_code_that_cannot_be_run_here_is_untested_and_says_why(app, team_model, text, tag, code, why):
    team_model.when("programmer", block(tag, code))
    result = await solve(app, text)
    assert (result.verdict, result.headline, len(result.files)) == ("untested", f"Not tested: {why}.", 1)
    assert len(prompts(team_model, "programmer")) == 1


async def test_without_node_javascript_is_untested_and_the_doctor_gives_the_fix(app, team_model, monkeypatch):
    monkeypatch.setattr(running, "find_node", lambda: None)
    team_model.when("programmer", block("js", WORDS))
    result = await solve(app, JS)
    assert (result.verdict, result.headline) == ("untested", f"Not tested: {running.NO_NODE}.")
    finding = await check_sandbox(app.tools.sandbox)
    assert finding.state == "warning"
    assert "It runs Python, Lua, SQL and regular expressions" in finding.text
    assert "apt install nodejs" in finding.text


@pytest.mark.parametrize(
    "files",
    [
        {"add_spec.lua": "assert.are.same(7, add(2, 2))\n", "a.txt": "a", "b.txt": "b", "c.txt": "c"},
        {"add_spec.lua": "require('cases').check_all(add)\n"},
    ],
    ids=["among many files", "with nothing to read"],
)
async def test_a_test_file_that_was_not_read_is_listed_and_blocks_passed(app, team_model, files):
    team_model.when("programmer", block("lua", "function add(a, b) return a + b end"))
    result = await solve(app, "Write add(a, b) in Lua. add(1, 2) == 3", files=files, effort="quick")
    assert outcomes(result) == {"add(1, 2) == 3": True, "the checks in add_spec.lua": None}
    assert result.verdict != "passed"


async def test_source_that_is_called_test_js_is_no_unread_check(app, team_model):
    team_model.when("programmer", block("javascript", "function add(a, b) { return a + b; }"))
    files = {"test.js": "function add(a, b) { return a - b; }\n"}
    result = await solve(app, "Fix add in JavaScript. add(1, 2) === 3", files=files, effort="quick")
    assert outcomes(result) == {"add(1, 2) === 3": True}
