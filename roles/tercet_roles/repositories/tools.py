"""What a model with tool calls may do in a repository: list, search, read, edit and run."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from tercet_roles.repositories.bench import Bench
from tercet_roles.repositories.judging import Dossier
from tercet_roles.repositories.showing import failures, tally
from tercet_roles.repositories.trials import own_tests, run_tests
from tercet_tools.errors import InputError
from tercet_tools.excerpts import excerpt
from tercet_tools.models.loop import Tool
from tercet_tools.repositories import views
from tercet_tools.repositories.patches import lines_of
from tercet_tools.repositories.suite import was_skipped
from tercet_tools.repositories.symbols import symbols_of
from tercet_tools.sandbox.python import run_script
from tercet_tools.sandbox.sandbox import Sandbox
from tercet_tools.syntax import syntax_error
from tercet_tools.uploads.names import path_parts

MAX_READ_LINES = 200
MAX_READ_CHARS = 9000
MAX_OUTLINED_NAMES = 60
MAX_PRINTED_CHARS = 3000
MAX_RUN_PATHS = 20
AROUND_EDIT_LINES = 3

A = TypeVar("A", bound=BaseModel)


class Listing(BaseModel):
    path: str = Field("", description="A folder, or a file for its definitions. Leave out for the top.")


class Search(BaseModel):
    text: str = Field(description="Plain text in any case, not a pattern. Put | between alternatives.")
    path: str = Field("", description="Only in this folder or file.")


class Reading(BaseModel):
    path: str
    start: int = Field(1, description="The first line.")
    end: int = Field(0, description=f"The last line. At most {MAX_READ_LINES} are given.")


class Edit(BaseModel):
    path: str
    old: str = Field("", description="Text that stands in the file exactly once. Leave out to make a new file.")
    new: str


class Running(BaseModel):
    tests: list[str] = Field(default_factory=list, description="Test files or pytest ids.")
    script: str = Field("", description="Python to run instead, from the top of the repository.")


def looking_tools(bench: Bench) -> list[Tool[Any]]:
    return [
        _tool("list", "Lists a folder's files, or a file's definitions with their lines.", Listing, _list, bench),
        _tool("search", "Finds the lines that hold a text.", Search, _search, bench),
        _tool("read", "Gives lines of a file.", Reading, _read, bench),
    ]


def working_tools(bench: Bench, dossier: Dossier, sandbox: Sandbox) -> list[Tool[Any]]:
    runs = "Runs tests or a script on the edited files, with no network. By default, the failing tests and yours."
    return [
        *looking_tools(bench),
        _tool("edit", "Replaces one piece of text in a file, or makes a new file.", Edit, _edit, bench),
        Tool("run", runs, Running, partial(_run, bench, dossier, sandbox), has_effect=True),
    ]


def _tool(name: str, description: str, shape: type[A], work: Callable[[Bench, A], str], bench: Bench) -> Tool[A]:
    return Tool(name, description, shape, lambda arguments: asyncio.to_thread(work, bench, arguments))


def _list(bench: Bench, asked: Listing) -> str:
    paths = bench.files.keys() | bench.codebase.originals.keys()
    if listed := views.listing(paths, "/".join(path_parts(asked.path))):
        return listed
    path = bench.find(asked.path)
    return views.outline(path, symbols_of(path, bench.files[path]), MAX_OUTLINED_NAMES)


def _search(bench: Bench, asked: Search) -> str:
    # Source first, since tests and documents repeat its names.
    paths = sorted(bench.files, key=lambda path: (bench.codebase.is_for_tests(path), not path.endswith(".py")))
    found = views.search({path: bench.files[path] for path in paths}, asked.text, "/".join(path_parts(asked.path)))
    return found or "No line holds that. The text is taken as it is, not as a pattern."


def _read(bench: Bench, asked: Reading) -> str:
    path = bench.find(asked.path)
    lines, start = lines_of(bench.files[path]), max(asked.start, 1) - 1
    if start >= len(lines):
        return f"{path} has {len(lines)} lines."
    end = min(len(lines), start + MAX_READ_LINES, asked.end if asked.end > start else len(lines))
    while end > start + 1 and sum(min(len(line), views.MAX_LINE_CHARS) for line in lines[start:end]) > MAX_READ_CHARS:
        end -= 1
    return ":\n".join(views.part(path, lines, range(start, end)))


def _edit(bench: Bench, asked: Edit) -> str:
    if asked.old:
        line = bench.replace(path := bench.find(asked.path), asked.old, asked.new)
        lines = lines_of(bench.files[path])
        end = min(len(lines), line + asked.new.count("\n") + AROUND_EDIT_LINES)
        said = "Done. " + ":\n".join(views.part(path, lines, range(max(0, line - 1 - AROUND_EDIT_LINES), end)))
    elif bench.codebase.files.get("/".join(path_parts(asked.path)), "").strip():
        raise InputError(f"{asked.path} exists. Give the text to replace as `old`.")
    else:
        said = f"Wrote {(path := bench.write(asked.path, asked.new))}."
    if path.endswith(".py") and (error := syntax_error(bench.files[path])):
        said += f"\nThe file does not compile now: {error.msg}, on line {error.lineno}."
    return said


async def _run(bench: Bench, dossier: Dossier, sandbox: Sandbox, asked: Running) -> str:
    if sandbox.backend is None:
        raise InputError("Nothing can be run here.")
    if asked.script:
        outcome = await run_script(
            sandbox, await asyncio.to_thread(bench.codebase.contents, bench.changes), asked.script
        )
        ending = "" if outcome.status == "returned" else outcome.traceback or f"It {outcome.problem}."
        return f"{excerpt(outcome.printed, MAX_PRINTED_CHARS)}{ending}" or "It ended, and printed nothing."
    failing = dict.fromkeys(key.partition("::")[0] for key in dossier.targets)
    paths = asked.tests[:MAX_RUN_PATHS] or [*filter(bench.files.__contains__, failing), *own_tests(bench.changes)]
    for path in (each.partition("::")[0].rstrip("/") for each in paths):
        if path not in bench.files and not any(known.startswith(f"{path}/") for known in bench.files):
            raise InputError(
                f"There are no tests at {path}. Give paths from the top of the repository, and no options."
            )
    run = await run_tests(sandbox, bench.codebase, bench.changes, paths)
    old = set(dossier.before.failed) - set(dossier.targets)
    wrong = {key: each for key, each in run.problems.items() if key not in old and not was_skipped(each)}
    known = len(old.intersection(run.failed))
    aside = f"{known} of the failures were there before, and seem unrelated." if known else ""
    return "\n".join(filter(None, (tally(run), failures(wrong), aside)))
