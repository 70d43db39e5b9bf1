"""Each runner reports what happened in the same record as Python's."""

import pytest

from tercet_bot.settings import load_settings
from tercet_tools.languages.catalog import language_of_file
from tercet_tools.languages.running import Work, run_language
from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.opening import open_sandbox
from tercet_tools.sandbox.outcomes import Call

TYPESCRIPT = """
import { Size, Colour, type Unused } from "./kinds.js";
import * as path from "node:path";
declare const injected: number;
export abstract class Base<T> {
  protected items: Array<T> = [];
  abstract top(): T | undefined;
}
export class Pile<T> extends Base<T> implements Iterable<T> {
  label?: string;
  constructor(private readonly size: Size, public colour = Colour.Blue) { super(); }
  override top(): T | undefined { return this.items.at(-1)!; }
  [Symbol.iterator]() { return this.items[Symbol.iterator](); }
}
function pick(a: string): string;
function pick(this: void, a: unknown, b?: number): a is string { return <any>(a as string) satisfies unknown; }
const wrap = <T,>(value: T): {
  value: T;
} => ({ value });
function fail(): never { throw new RangeError("no"); }
if (require.main === module) console.log(path.basename("/a/b"));
"""
KINDS = "export interface Size { n: number }\nexport type Unused = 1;\nexport enum Colour { Red = 2, Blue, Name = 'n' }"


@pytest.fixture
def run(environment):
    async def run(files, *calls, backend="bubblewrap", timeout_s=120, **more):
        limits = Limits(timeout_s=timeout_s, memory_mib=256)
        sandbox = await open_sandbox(limits, load_settings().cache, backends=[backend])
        calls = [Call(expression=call) if isinstance(call, str) else call for call in calls]
        main = next(iter(files))
        work = Work({name: text.encode() for name, text in files.items()}, [main], calls, **more)
        ran = await run_language(sandbox, language_of_file(main), work)
        return ran.load, *ran.outcomes

    return run


def told(outcomes):
    return [each.shown or each.value or f"{each.status}: {each.problem or each.printed}" for each in outcomes]


@pytest.mark.parametrize("backend", ["bubblewrap", "sandlock"])
async def test_each_call_of_javascript_starts_afresh_and_is_awaited(run, backend):
    code = "let n = 0;\nconsole.log('demo');\nconst next = async () => { console.log('hi'); return ++n; };"
    load, first, second = await run(
        {"a.js": code}, "next()", Call(setup="await next()", expression="next()"), backend=backend
    )
    assert (load.status, first.value, first.printed, second.value, second.printed) == (
        "returned",
        "1",
        "hi\n",
        "2",
        "hi\n",
    )


async def test_javascripts_values_keep_their_differences(run):
    values = '[undefined, null, NaN, 10n, 1.5, "😀\\n", {"a b": true}, new Set([1]), new Map([[1, 2]])]'
    _, listed, faker, date = await run({"a.js": ""}, values, "({ toJSON: () => 1, valueOf: () => 1 })", "new Date(0)")
    assert listed.shown == values
    assert [(each.plain, each.value[:10]) for each in (faker, date)] == [(False, "{ toJSON: "), (False, "1970-01-01")]


async def test_javascripts_failures_are_told_from_what_the_sandbox_withholds(run):
    code = (
        "function f(x) {\n  return x.a.b;\n}\nfunction hog() { for (const all = []; ; ) all.push(Array(1e6).fill(1)); }"
    )
    calls = ("f({})", "missing()", "process.exit(0)", "new Promise(() => {})", "fetch('x')", "process.stdin", "hog()")
    _, *ended = await run({"a.js": code}, *calls)
    assert told(ended) == [
        "raised: TypeError: Cannot read properties of undefined (reading 'b')",
        "raised: ReferenceError: missing is not defined",
        "raised: exited early, with exit code 0",
        "raised: a promise that never settles",
        "withheld: needs the network",
        "withheld: needs input",
        "limit: used over 256 MiB of memory",
    ]
    assert ended[0].traceback.startswith('  File "a.js", line 2, in f\n    return x.a.b;\nTypeError')
    assert "NameError" in ended[1].error_types


@pytest.mark.parametrize(
    ("name", "code"),
    [
        (
            "a.js",
            "require('readline').createInterface({ input: process.stdin }).on('line', (n) => console.log(n * 2));",
        ),
        ("a.js", "import { readFileSync } from 'fs';\nconsole.log((await readFileSync('/dev/stdin', 'utf8')) * 2);"),
        ("a.lua", "print(io.read('n') * 2)"),
    ],
)
async def test_a_program_gets_its_input(run, name, code):
    assert told(await run({name: code}, Call(stdin="21\n"))) == ["withheld: needs input", "returned: 42\n"]


@pytest.mark.parametrize(
    ("name", "code", "line"),
    [
        ("a.js", "\nlet a = ;", "let a = ;"),
        ("a.mjs", "\nlet a = ;", "let a = ;"),
        ("a.lua", "\nlocal = 1", "local = 1"),
    ],
)
async def test_a_syntax_error_has_its_line(run, name, code, line):
    (load,) = await run({name: code})
    assert load.status == "raised"
    assert load.traceback.startswith(f'  File "{name}", line 2\n    {line}\n')


async def test_a_server_is_no_failure(run):
    (load,) = await run({"a.js": "require('http').createServer(() => {}).listen(3000);"})
    assert (load.status, load.problem) == ("withheld", "is a server, and the sandbox has no network")


async def test_typescript_keeps_its_meaning_and_its_lines(run):
    files = {"pile.ts": TYPESCRIPT, "kinds.ts": KINDS}
    _, *ended, failed = await run(
        files, "new Pile({n: 1})", "[pick('a'), wrap(1), Colour[3], Colour.Name]", Call(), "fail()"
    )
    assert told(ended) == [
        "{items: [], label: undefined, size: {n: 1}, colour: 3}",
        '["a", {value: 1}, "Blue", "n"]',
        "returned: b\n",
    ]
    assert 'File "pile.ts", line 20, in fail\n    function fail(): never' in failed.traceback
    assert told(await run({"a.ts": "namespace A {}"})) == ["withheld: needs TypeScript's compiler for its namespaces"]


@pytest.mark.parametrize("backend", ["bubblewrap", "sandlock"])
async def test_lua_reaches_locals_and_modules_and_reads_tables_raw(run, backend):
    code = (
        "local M, n = {}, 0\nlocal function two() return 1, nil end\nfunction M.bad(t)\n  return t.a.b\nend\nreturn M"
    )
    faker = "setmetatable({}, {__index = function() return 1 end, __len = function() return 1 end})"
    calls = (
        "two()",
        "{1, {a = 2.5}, 'é'}",
        faker,
        "game.Players",
        "require('socket')",
        "os.exit(0)",
        "python",
        "bad({})",
    )
    _, *ended = await run({"m.lua": code}, *calls, backend=backend)
    assert told(ended) == [
        "1, nil",
        '{1, {a = 2.5}, "é"}',
        "{}",
        "withheld: needs Roblox, for `game`",
        "withheld: needs the package socket",
        "raised: exited early, with exit code 0",
        "nil",
        "raised: error: attempt to index a nil value (field 'a')",
    ]
    assert ended[-1].traceback.startswith('  File "m.lua", line 4')


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.js", "for (;;);"),
        ("a.lua", "while true do end"),
        ("a.sql", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT COUNT(*) FROM n"),
    ],
)
async def test_a_hang_ends_at_the_limit(run, name, code):
    assert (await run({name: code}, timeout_s=2))[0].status == "limit"


async def test_a_statement_that_changes_a_table_gives_that_table(run):
    tables = "CREATE TABLE t (a); INSERT INTO t VALUES (1), (2);"
    _, changed = await run({"q.sql": "-- a; b\nDELETE FROM t WHERE a = 1;\n-- done"}, "query()", tables=tables)
    assert changed.value == "[(2,)]"
    (load,) = await run({"q.sql": "SELECT 1;\nSELECT b FROM t"}, tables=tables)
    assert load.traceback == '  File "q.sql", line 2\n    SELECT b FROM t\nSQLite error: no such column: b'
