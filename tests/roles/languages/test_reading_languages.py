"""Examples are read as the people of each language type them. The messages are model-written."""

import json
from pathlib import Path

import pytest

import tercet_bot.evaluation
from tercet_roles.checks.reading import read_examples
from tercet_roles.checks.reading.queries import read_tables
from tercet_roles.messages.language import language_of
from tercet_roles.request import Earlier
from tercet_tools.languages.catalog import LANGUAGES
from tests.rigs.jobs import a_request


def read(text, language):
    reading = read_examples(text, language=LANGUAGES[language])
    return [example.name for example in reading.examples], list(reading.unread)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("write slug(text), slug('A b') == 'a-b'", "python"),
        ("write depth(node) for a tree. each node has children", "python"),
        ("im a js dev, need python merge(a, b)", "python"),
        ("write is_sql(text), is_sql('SELECT 1') == True", "python"),
        ("a function that finds emails using regex", "python"),
        ("connect to sqlite in python", "python"),
        ("write lang(name), lang('a.js') -> 'in JavaScript'", "python"),
        ("port this from JS to Python\n```js\nconst f = () => 1\n```", "python"),
        ("js function that reverses a string", "javascript"),
        ("in node, read a file line by line", "javascript"),
        ("a discord.js ping command", "javascript"),
        ("write isEven(n). isEven(2) === true", "javascript"),
        ("why is this undefined\n```js\nlet a; a.b\n```", "javascript"),
        ("convert this python to javascript\n```py\ndef f(): pass\n```", "javascript"),
        ("typescript helper for node.js", "typescript"),
        ("function add(a: number, b: number)", "typescript"),
        ("a React component in JS", "jsx"),
        ("split a string in Lua", "lua"),
        ("roblox lua kill brick", "luau"),
        ("fix\n```lua\nlocal p = game:GetService('Players')\n```", "luau"),
        ("SQL: count the orders of each customer", "sql"),
        ("postgres query with COUNT(*) per day", "sql"),
        ("CREATE TABLE t (a INT); which a is largest?", "sql"),
        ("I have a users table. Write a query for all names", "sql"),
        ("regex for a zip code", "regex"),
        ("need a js regex for hex colours", "regex"),
        ("In Java, reverse a string", "java"),
        ("fizzbuzz in C, please", "c"),
    ],
)
def test_the_language_is_found_from_the_words_and_the_blocks(text, language):
    assert language_of(a_request(text)).name == language


@pytest.mark.parametrize(
    ("text", "first", "file", "language"),
    [
        ("also handle negatives", "in js, add two numbers", "add.js", "javascript"),
        ("use a regex instead", "write slug(text)", "slug.py", "python"),
        ("make it work like in JavaScript", "write slug(text)", "slug.py", "python"),
        ("save the results in SQL", "write slug(text)", "slug.py", "python"),
        ("now in lua", "write slug(text)", "slug.py", "lua"),
        ("python version pls", "js slug", "slug.js", "python"),
        ("make it red", "roblox kill brick", "main.lua", "luau"),
        ("sort it", "(a summary)", "query.sql", "sql"),
    ],
)
def test_a_follow_up_keeps_the_language_unless_it_asks_for_another(text, first, file, language):
    earlier = Earlier(jobs=("1",), asked=(first,), delivered=(file,), kept=(file,))
    assert language_of(a_request(text, earlier=earlier, files={file: ""})).name == language


def test_attached_files_give_the_language():
    assert language_of(a_request("add a test", files={"a.ts": "", "b.ts": "", "x.sql": ""})).name == "typescript"
    assert language_of(a_request("fix the js", files={"app.py": "", "a.js": "", "b.js": ""})).name == "python"


def test_the_built_in_tasks_are_all_python():
    lines = Path(tercet_bot.evaluation.__file__).with_name("chat-tasks.jsonl").read_text("utf-8").splitlines()
    requests = [a_request(task["text"], files=task["files"]) for task in map(json.loads, lines)]
    assert {language_of(request).name for request in requests} == {"python"}


JEST = """
const { chunk } = require('./chunk');
describe('chunk', () => {
  it("doesn't drop the rest", () => {
    const items = [1, 2, 3];
    expect(chunk(items, 2)).toEqual([
      [1, 2],
      [3], // the rest
    ]);
    expect(chunk([], 2)).not.toBeNull();
  });
  test('size', () => expect(() => chunk([1], 0)).toThrow(RangeError));
});
"""
BUGGY = """this is broken
```js
function total(xs) {
  if (count(xs) === 0) return 0;
  return xs.reduce((a, b) => a + b, 1);
}
console.log(total([1, 2])); // 4, should be 3
```"""


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("isEven(2) === true and isEven(3) !== true", ["isEven(2) === true", "isEven(3) !== true"]),
        ("console.log(f(1)) // 2\nconsole.log(f(2)); // => [ 1, 'a' ]", ["f(1) === 2", 'f(2) equals [1, "a"]']),
        ("console.log(rev('abc')) // cba", ['rev("abc") === "cba"']),
        ("console.log(first([])); // undefined", ["first([]) === undefined"]),
        ("`pick({a: 1, 'b-c': null}, `a`)` should return {a: 1}", ['pick({a: 1, "b-c": null}, "a") equals {a: 1}']),
        ("sum([1, 2]) -> 3, sum([undefined]) -> NaN", ["sum([1, 2]) === 3", "sum([undefined]) === NaN"]),
        ("myMap([1], x => x * 2) returns [2]", ["myMap([1], x => x * 2) equals [2]"]),
        ("count('a)b', /\\)/g) === 1", ['count("a)b", /\\)/g) === 1']),
        ("typeof id() === 'string'\nconsole.log(id()) // ok", ['typeof id() === "string"']),
        ("parse('x') throws", ['parse("x") throws an error']),
        ("uniq([1, 1]) === new Set([1])", ["uniq([1, 1]) equals new Set([1])"]),
        ("trim(“a)”, undefined) === null", ['trim("a)", undefined) === null']),
        ("slug(“A b”) === “a-b”", ['slug("A b") === "a-b"']),
        ("assert.deepStrictEqual(await get(1), {id: 1n});", ["get(1) equals {id: 1n}"]),
        ("console.assert(ok(1) && !ok(2), 'no')", ["ok(1)", "!ok(2)"]),
        ("expect(f(1)).to.be.true\nexpect(f(2)).to.deep.equal([2])", ["f(1) === true", "f(2) equals [2]"]),
        ("expect(area(1)).toBeCloseTo(3.14)", ["area(1) === 3.14 ± 0.005"]),
        (
            "const s = new Stack();\ns.push(1);\nconsole.log(s.pop()); // 1",
            ["let s = new Stack(); s.push(1); s.pop() === 1"],
        ),
        (
            JEST,
            [
                "let items = [1, 2, 3]; chunk(items, 2) equals [[1, 2], [3]]",
                "chunk([], 2) !== null",
                "chunk([1], 0) throws RangeError",
            ],
        ),
        (BUGGY, ["total([1, 2]) === 3"]),
        ("parseInt('12px') === 12, which is why I need my own. See https://example.com/a(1)", []),
    ],
)
def test_javascript_examples(text, names):
    assert read(text, "javascript") == (names, [])
    assert read("\n".join(names), "typescript")[0] == names or any(mark in names[0] for mark in ("ok(", ";", "±"))


@pytest.mark.parametrize(
    "text",
    [
        "expect(f(1)).toMatchSnapshot()",
        "expect(f(1)).toEqual(expect.any(Number))",
        "f(1) === LIMIT",
        "!f(1) // true",
        "f([1], x => x * factor) === [2]",
        "expect(f(1)).toEqual(new Point(1, 2))",
        "for (const [a, b] of cases) expect(f(a)).toBe(b)",
    ],
)
def test_a_javascript_check_that_cannot_be_run_as_meant_is_listed(text):
    names, unread = read(text, "javascript")
    assert (names, len(unread)) == ([], 1)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("print(split('a,b', ','))  --> {'a', 'b'}", ['split("a,b", ",") == {"a", "b"}']),
        ("print(add(1, 2)) -- 3\nfind({}, 1) == nil", ["add(1, 2) == 3", "find({}, 1) == nil"]),
        ("assert(size({a = 1, [5] = true}) ~= 0)", ["size({a = 1, [5] = true}) ~= 0"]),
        ("assert.are.same({1, 2}, M.keys({7, 8}))", ["M.keys({7, 8}) == {1, 2}"]),
        ("#words('a b') == 2", ['#words("a b") == 2']),
        ("minmax({3, 1}) returns 1, 3", ["minmax({3, 1}) == 1, 3"]),
        ("flat([[1], [2]]) -> [1, 2]", ["flat({{1}, {2}}) == {1, 2}"]),
        (
            "assert(not pcall(div, 1, 0))\nassert.has_error(function() div() end)",
            ["div(1, 0) raises an error", "div() raises an error"],
        ),
        ("local s = Stack.new()\ns:push(1)\nassert(s:pop() == 1)", ["local s = Stack.new(); s:push(1); s:pop() == 1"]),
        ("local function f(n)\n  if g(1) == 2 then return 1 end\nend\nprint(f(1)) --> 2", ["f(1) == 2"]),
    ],
)
def test_lua_examples(text, names):
    assert read(text, "lua") == (names, [])


@pytest.mark.parametrize(
    ("text", "matching", "others"),
    [
        ("should match: #fff, #A0B1C2\nshould not match: fff, #ggg", ["#fff", "#A0B1C2"], ["fff", "#ggg"]),
        ("it should match \"cat\" and `dog`, but not 'no match'.", ["cat", "dog"], ["no match"]),
        ("must match 12345 and 12345-6789 but not 1234 or abcde", ["12345", "12345-6789"], ["1234", "abcde"]),
        ("**Should match:**\n- a, b\n- `x y`\n\nShouldn't match\n1. z (too short)\n\nthanks", ["a, b", "x y"], ["z"]),
        ("valid:\n```\n1.5\n\n-2\n```\ninvalid:\n```\n1.\n```\nany ideas", ["1.5", "-2"], ["1."]),
        ("ab1 ✅\nx_y => true\n1ab ❌\n'a b' -> no match", ["ab1", "x_y"], ["1ab", "a b"]),
        ("✅ ab1\n❌ 1ab, (empty)", ["ab1"], ["1ab", ""]),
        ("matches emails like a@b.co, rejects a@b", ["a@b.co"], ["a@b"]),
        ("assert matches('a') == True\nassert not matches('b')\nre.test(\"c\") // false", ["a"], ["b", "c"]),
        ("| string | match |\n|---|---|\n| a1 | yes |\n| 1a | no |", ["a1"], ["1a"]),
        ("should match emails but not urls. It matches 3 digits. Should match: any word with a vowel", [], []),
        ("regex that matches 'a' followed by digits", [], []),
    ],
)
def test_strings_that_should_and_should_not_match(text, matching, others):
    names = [*(f"{each!r} matches" for each in matching), *(f"{each!r} does not match" for each in others)]
    assert read(text, "regex") == (names, [])
    assert read("\n".join(names), "regex")[0] == names


SCHEMA = """```sql
CREATE TABLE pets (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20), age INT) ENGINE=InnoDB;
INSERT INTO pets (name, age) VALUES ('Rex (old)', 9), ('Tom; Jr', 2)
```"""
DRAWN = """Table: pets
+-------------+------+
| Column Name | Type |
+-------------+------+
| name        | text |
+-------------+------+
Input:
pets table:
+------+------+
| name | age  |
+------+------+
| Rex  | 9.5  |
| O'No | null |
+------+------+
"""


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f"{SCHEMA}\nExpected:\n| name | n |\n|---|---|\n| Tom; Jr | 2 |", "[('Tom; Jr', 2)], in any order"),
        (f"oldest first\n{DRAWN}Output:\n```\n name\n------\n Rex\n O'No\n(2 rows)\n```", "[('Rex',), (\"O'No\",)]"),
        (
            f"{DRAWN}\nexpected result:\nRex, 9.5\nO'No, NULL\n\nthanks",
            "[('Rex', 9.5), (\"O'No\", None)], in any order",
        ),
        (f"{SCHEMA}\nI get:\nn | m\n1 | 1\n\nbut it should be:\nn | m\n1 | 2", "[(1, 2)], in any order"),
        (f"{SCHEMA}\nthe count should be 2", "[(2,)], in any order"),
        (f"{SCHEMA}\nexpected: [('a', 1), ('b', NULL)]", "[('a', 1), ('b', None)], in any order"),
    ],
)
def test_an_expected_result_of_a_query(text, name):
    assert read(text, "sql") == ([f"the query gives {name}"], [])


def test_tables_are_put_as_sqlite_takes_them():
    assert " ".join(read_tables(SCHEMA).split()) == (
        'CREATE TABLE "pets" (id INTEGER PRIMARY KEY, name VARCHAR(20), age INT); '
        "INSERT INTO \"pets\" (name, age) VALUES ('Rex (old)', 9), ('Tom; Jr', 2);"
    )
    assert read_tables(DRAWN).splitlines()[::2] == [
        'CREATE TABLE "pets" ("name" TEXT, "age" REAL);',
        'INSERT INTO "pets" ("name", "age") VALUES (\'O\'\'No\', NULL);',
    ]


def test_a_result_longer_than_the_runner_reports_is_listed():
    names, unread = read(f"{SCHEMA}\nExpected:\n" + "| 1 |\n" * 1001, "sql")
    assert (names, len(unread)) == ([], 1)


@pytest.mark.parametrize("text", ["Expected:\na | b\n1 | 2", f"{SCHEMA}\nExpected:\nname | n\nRex | 1\n... | ..."])
def test_a_result_without_tables_or_with_gaps_is_listed(text):
    names, unread = read(text, "sql")
    assert (names, len(unread)) == ([], 1)


TABLE = "CREATE TABLE t (a int); INSERT INTO t VALUES (1);\n"
LONG = {
    "an eleventh result": ("sql", f"{TABLE}expected: 1\n" * 11, 1, "the results after the first 10"),
    "a long result": ("sql", f"{TABLE}expected: {[(1,)] * 500}", 0, "the expected result expected: [(1,)"),
    "a long table": ("sql", "t table:\n| a |\n" + "| 1 |\n" * 12_000 + "\nexpected: 1", 0, "the checks after line"),
    "a long string": ("regex", f"should match: aa\nshould not match: c, {'a' * 600}", 2, "should not match: c, aa"),
    "a long line": ("regex", f"should match: aa\nshould not match: {'a' * 9000}", 1, "should not match: aa"),
    "a long line of a list": ("regex", f"should match:\n- b\n- {'a' * 9000}", 1, "aaa"),
    "a long judged line": ("regex", f"'b' -> match\n'{'a' * 2000}' -> no match", 1, "'aaa"),
    "many lines": ("regex", "should match: aa" + "\n" * 10_000 + "reject: b", 1, "the checks after line 10,000"),
    "a long text": ("regex", f"should match: aa\n\n{'x' * 200_000}\nreject: b", 1, "the checks after the first 200,"),
}


@pytest.mark.parametrize(("language", "text", "count", "unread"), LONG.values(), ids=LONG)
def test_a_check_past_a_limit_is_listed_as_not_run(language, text, count, unread):
    examples, listed = read(text, language)
    assert (len(examples), listed[0][: len(unread)]) == (count, unread)
