"""Runs a draft in its language. Only calls go in, and every language reports in the same way."""

import asyncio
import re
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tercet_tools.languages.catalog import LANGUAGES, Language, language_of_file
from tercet_tools.languages.spelling import spelled
from tercet_tools.languages.trees import first_error_line, parse, parts, text_of
from tercet_tools.languages.typescript import NeedsCompiler, without_types
from tercet_tools.sandbox.literals import is_literal, read_literal
from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.sandbox.python import MAX_PROBLEM_CHARS, MAX_TRACEBACK_CHARS, Calls, run_calls
from tercet_tools.sandbox.sandbox import Sandbox

NO_NODE = "Node.js is not installed on this machine"
QUERY = "query()"  # The call that stands for a draft of SQL.
MATCHES = "matches"  # The function that stands for a regular expression.
REFUSAL = "Refusal"  # Among an error's types if the code threw it on purpose, as JavaScript does with TypeError.
NODE_START_S = 0.3  # Added to a run's time for each call, since each starts Node.
MAX_FRAMES = 12
MAX_ERROR_TYPES = 20

_RUNNER = "_tercet_runner"
_REGEX_LITERAL = re.compile(r"/(.+)/([dgimsuvy]*)", re.S)
_THROWN = re.compile(r"\bthrow new (\w++).{0,1000}+\n\1: .*\Z")
_DIALECT = re.compile(r"\b(?:postgres(?:ql)?|mysql|mariadb|sql server|t-?sql|mssql|oracle|bigquery|snowflake)\b", re.I)
_READS_ARGUMENTS = re.compile(rb"process\.argv(?!\[1\])|\barg\[[1-9]")


@dataclass(frozen=True)
class Work:
    files: Mapping[str, bytes]
    modules: Sequence[str]  # The files to load. The first is the program.
    calls: Sequence[Call]
    tables: str = ""  # For SQL: the statements that make the person's tables.
    asked: str = ""  # The person's words. They stay on the host.


class Report(Outcome):
    """What a runner says. The draft could have written any of it."""

    frames: tuple[tuple[str, int, str], ...] = ()  # File, line and function, the innermost last.
    summary: str = ""  # The error, where `problem` says what was withheld.
    exited: bool = False


async def run_language(sandbox: Sandbox, language: Language, work: Work) -> Calls:
    return await RUNNERS[language.runner](sandbox, work) if language.runs else withheld(work, language.why_not_run)


def withheld(work: Work, why: str) -> Calls:
    outcome = Outcome(status="withheld", problem=why)
    return Calls(load=outcome, outcomes=(outcome,) * len(work.calls))


def caveat_of(language: Language, files: Mapping[str, str]) -> str:
    """What the person should know about how these files were run."""
    if language.runner != "regex":
        return language.caveat
    is_literal = any(_REGEX_LITERAL.fullmatch(text.strip()) for name, text in files.items() if language.owns(name))
    return f"Run with {'JavaScript’s `test`' if is_literal else 'Python’s `re.search`'}. Other engines may differ."


def find_node() -> Path | None:
    return Path(found).resolve() if (found := shutil.which("node")) else None


async def _python(sandbox: Sandbox, work: Work) -> Calls:
    return await run_calls(sandbox, work.files, work.modules, work.calls)


async def _node(sandbox: Sandbox, work: Work) -> Calls:
    if (node := find_node()) is None:
        return withheld(work, NO_NODE)
    try:
        files = await asyncio.to_thread(_changed, work, "typescript", without_types)
    except NeedsCompiler as error:
        return withheld(work, str(error))
    limits = sandbox.limits
    order = {"node": str(node), "heap_mib": limits.memory_mib // 2, "wait_ms": limits.timeout_s * 300}
    # A distribution's Node keeps parts of itself in these folders, and conda's in `lib`.
    shared = [Path("/usr/share/nodejs"), *([] if node.is_relative_to("/usr") else [node.parents[1] / "lib"])]
    return await _run(
        sandbox,
        work,
        files | _runner("node.cjs"),
        "node.py",
        lambda call: order if call else order | {"wait_ms": 100},
        extra_s=NODE_START_S * len(work.calls),
        mounts=[node, *filter(Path.exists, shared)],
        env={"OPENSSL_CONF": "/dev/null"},
        cap_address_space=False,  # V8 reserves gigabytes that it never uses.
    )


async def _lua(sandbox: Sandbox, work: Work) -> Calls:
    return await _run(sandbox, work, await asyncio.to_thread(_changed, work, "lua", _exposing), "lua.py", lambda _: {})


async def _sql(sandbox: Sandbox, work: Work) -> Calls:
    dialect = _DIALECT.search(work.asked)

    def order(call: Call | None) -> dict[str, object]:
        tables = (call and call.setup) or work.tables
        query = call.expression if call and call.expression != QUERY else ""
        return {"setup": tables, "query": query, "dialect": dialect[0] if dialect else ""}

    return await _run(sandbox, work, dict(work.files), "sql.py", order)


async def _regex(sandbox: Sandbox, work: Work) -> Calls:
    """A pattern between slashes is JavaScript's, and any other is Python's."""
    pattern = work.files[work.modules[0]].decode("utf-8-sig", "replace").strip("\r\n")
    literal = _REGEX_LITERAL.fullmatch(pattern.strip())
    language = LANGUAGES["javascript" if literal else "python"]
    if literal:
        made = spelled(f"RegExp({literal[1]!r}, {literal[2]!r})", language)
        code = f"const pattern = {made};\nconst {MATCHES} = (text) => pattern.test(text);"
    else:
        code = f"import re\npattern = re.compile({pattern!r})\n{MATCHES} = lambda text: bool(pattern.search(text))"
    name = f"{_RUNNER}_pattern{language.suffix}"
    calls = [Call(expression=spelled(call.expression, language) or "") for call in work.calls]
    ran = await run_language(sandbox, language, Work({name: code.encode()}, [name], calls))
    load, *outcomes = (one.model_copy(update={"traceback": "", "shown": ""}) for one in (ran.load, *ran.outcomes))
    return Calls(load=load, outcomes=tuple(outcomes))


RUNNERS: dict[str, Callable[[Sandbox, Work], Awaitable[Calls]]] = {
    "python": _python,
    "node": _node,
    "lua": _lua,
    "sql": _sql,
    "regex": _regex,
}


async def _run(
    sandbox: Sandbox,
    work: Work,
    files: dict[str, bytes],
    runner: str,
    more: Callable[[Call | None], Mapping[str, object]],
    **options: Any,
) -> Calls:
    """Each call, and first the loading alone, is one call of the runner's `attempt`. So the sandbox times them all."""
    is_called, attempts = any(call.expression for call in work.calls), []
    for call in (None, *work.calls):
        given = call or Call()
        order: dict[str, object] = {"modules": [given.script] if given.script else list(work.modules)}
        order |= {"expression": given.expression, "setup": given.setup, "has_input": given.stdin is not None}
        order |= {"program": call is not None and not given.expression, "called": is_called, **more(call)}
        attempts.append(Call(expression=f"attempt({order!r})", stdin=given.stdin))
    ran = await run_calls(sandbox, files | _runner(runner), [f"{_RUNNER}.py"], attempts, **options)
    if ran.load.status != "returned":
        return withheld(work, f"its runner did not start ({ran.load.problem})")
    load, *outcomes = await asyncio.to_thread(lambda: [_outcome(one, work, sandbox) for one in ran.outcomes])
    pairs = zip(work.calls, outcomes, strict=True)
    ends = (load if call.expression and load.status != "returned" else outcome for call, outcome in pairs)
    return Calls(load=load, outcomes=tuple(ends))


def _outcome(attempt: Outcome, work: Work, sandbox: Sandbox) -> Outcome:
    if attempt.status != "returned":
        return attempt.model_copy(update={"traceback": "", "error_types": ()})  # Those are the runner's.
    try:
        report = Report.model_validate(read_literal(attempt.value))
    except (ValueError, ValidationError):
        return Outcome(status="limit", problem="gave a value that is too large", printed=attempt.printed)
    problem = sandbox.limits.problems()["memory"] if report.status == "limit" else report.problem
    if report.exited and _READS_ARGUMENTS.search(work.files[work.modules[0]]):
        return Outcome(status="withheld", problem="needs input: command-line arguments", printed=attempt.printed)
    language, traceback = language_of_file(work.modules[0]), _traceback(report, work.files)
    kinds = [name[:MAX_PROBLEM_CHARS] for name in report.error_types[:MAX_ERROR_TYPES]]
    return Outcome(
        status=report.status,
        value=report.value or report.shown,
        plain=is_literal(report.value),
        shown=(language and language.grammar and spelled(report.value, language)) or "",
        printed=attempt.printed,
        problem=problem.partition("\n")[0][:MAX_PROBLEM_CHARS],
        error_types=(*kinds, REFUSAL) if _THROWN.search(traceback) else tuple(kinds),
        traceback=traceback[-MAX_TRACEBACK_CHARS:],
    )


def _traceback(report: Report, files: Mapping[str, bytes]) -> str:
    """In Python's form, with the lines as they were written."""
    shown = []
    for path, number, name in [frame for frame in report.frames if frame[0] in files][-MAX_FRAMES:]:
        text, language = files[path].decode(errors="replace"), language_of_file(path)
        lines = text.rstrip().split("\n")
        if not number and language and language.grammar:
            number = first_error_line(parse(text, language.grammar)) or 0
        if (number := min(number, len(lines))) > 0:
            function = f", in {name}" if name and "<anonymous>" not in name else ""
            shown.append(f'  File "{path}", line {number}{function}\n    {lines[number - 1].strip()}\n')
    return "".join(dict.fromkeys(shown)) + report.summary.partition("\n")[0]


def _exposing(source: str) -> str:
    """With its top-level locals handed to the runner, on the line where it returns or after its last."""
    root = parse(source, "lua")
    names: list[str] = []
    for node in root.children_by_field_name("local_declaration"):
        listed = parts(node)[0] if parts(node)[0].type != "assignment_statement" else parts(parts(node)[0])[0]
        names += map(text_of, listed.children_by_field_name("name") or [listed])
    if root.has_error or not names:
        return source
    data, last = source.encode(), parts(root)[-1]
    place, gap = (last.start_byte, "") if last.type == "return_statement" else (len(data), "\n")
    exposure = f"{gap};__expose({{{', '.join(f'{name} = {name}' for name in names)}}});"
    return f"{data[:place].decode()}{exposure}{data[place:].decode()}"


def _changed(work: Work, language: str, change: Callable[[str], str]) -> dict[str, bytes]:
    owns = LANGUAGES[language].owns
    return {
        name: change(data.decode("utf-8-sig", "replace")).encode() if owns(name) else data
        for name, data in work.files.items()
    }


def _runner(name: str) -> dict[str, bytes]:
    path = Path(__file__).with_name("runners") / name
    return {f"{_RUNNER}{path.suffix}": path.read_bytes()}
