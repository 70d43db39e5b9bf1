"""The tools that need nothing from outside: Python, the memory's search, and a classical planner."""

import ast
import asyncio
from collections.abc import Mapping
from functools import cache, partial
from importlib import metadata

from pydantic import BaseModel, Field

from tercet_tools.errors import InputError
from tercet_tools.excerpts import excerpt
from tercet_tools.sandbox.python import run_script
from tercet_tools.syntax import module_of
from tercet_tools.toolbox.tool import Caller, Maker, Tool

MAX_FOUND_NOTES = 5
MAX_NOTE_CHARS = 1500
MAX_CODE_CHARS = 20_000
MAX_NAMED_FILES = 10
SEARCHED_KINDS = ("fact", "document", "rule", "preference", "episode", "lesson", "insight")
NO_PLAN = "No plan exists for this PDDL. If one should, look for a missing fact in :init or a wrong effect."

_PLAN = """
import sys
from pyperplan import planner
try:
    plan = planner.search_plan("domain.pddl", "problem.pddl", planner.SEARCHES[{0!r}], planner.HEURISTICS.get({1!r}))
except StopIteration:
    sys.exit("a list ends too early")
print("none" if plan is None else "\\n".join(step.name for step in plan))
"""
_SEARCHES = ((("bfs", ""), "a shortest plan"), (("gbf", "hff"), "a plan, perhaps not the shortest"))
_STRIPS = (
    "Only :strips and :typing work: no numbers, =, or, when or forall, and `not` only in effects "
    "(add an opposite predicate instead)."
)


class Code(BaseModel):
    code: str = Field(max_length=MAX_CODE_CHARS, description="It must print its result.")


class Query(BaseModel):
    query: str


class Pddl(BaseModel):
    domain: str = Field(max_length=MAX_CODE_CHARS, description="(define (domain ...")
    problem: str = Field(max_length=MAX_CODE_CHARS, description="(define (problem ...")


def python(caller: Caller) -> Tool[Code]:
    files = ", ".join(list(caller.files)[:MAX_NAMED_FILES])
    description = f"Runs Python, for any arithmetic, dates or counting.{files and f' It can open: {files}.'}"
    return Tool("python", description, Code, partial(_calculate, caller), has_effect=True)


def memory(caller: Caller) -> Tool[Query]:
    description = "Searches this server's notes, documents and earlier jobs."
    return Tool("memory", description, Query, partial(_search, caller), has_effect=True)


def planner(caller: Caller) -> Tool[Pddl]:
    description = (
        f"Solves a puzzle of moves or steps, written in PDDL. Put the plan that it gives into words. {_STRIPS}"
    )
    return Tool("planner", description, Pddl, partial(_plan, caller), has_effect=True)


MAKERS: Mapping[str, Maker] = {"python": python, "memory": memory, "planner": planner}
NEED_SANDBOX = ("python", "planner")


async def _calculate(caller: Caller, asked: Code) -> str:
    outcome = await run_script(caller.sandbox, caller.files, await asyncio.to_thread(_printing, asked.code))
    if outcome.status != "returned":
        raise InputError(f"{outcome.traceback.strip() or outcome.problem}\n{outcome.printed}".strip())
    if not outcome.printed.strip():
        raise InputError("It printed nothing. Print the result.")
    return outcome.printed.rstrip()


def _printing(code: str) -> str:
    """As at a prompt, the value of a last expression is shown."""
    try:
        *_, last = module_of(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return code
    if not isinstance(last, ast.Expr):
        return code
    lines = code.encode().splitlines(keepends=True)
    start = sum(map(len, lines[: last.lineno - 1])) + last.col_offset
    shown = f"(lambda value: value is None or print(value))(({ast.get_source_segment(code, last)}))"
    return code.encode()[:start].decode() + shown


async def _search(caller: Caller, asked: Query) -> str:
    notes = await caller.memory.recall(
        caller.place, asked.query, limit=MAX_FOUND_NOTES, kinds=SEARCHED_KINDS, member=caller.member
    )
    await caller.show(notes)
    lines = (
        f"- ({note.kind}, {note.created:%Y-%m-%d}) {excerpt(' '.join(note.searched_text.split()), MAX_NOTE_CHARS)}"
        for note in notes
    )
    return "\n".join([f"Notes found: {len(notes)}", *lines])


async def _plan(caller: Caller, asked: Pddl) -> str:
    files = await asyncio.to_thread(_pyperplan)
    files = {**files, "domain.pddl": asked.domain.encode(), "problem.pddl": asked.problem.encode()}
    for search, found in _SEARCHES:
        outcome = await run_script(caller.sandbox, files, _PLAN.format(*search))
        if outcome.status == "raised":
            raise InputError(f"The PDDL was refused. {outcome.problem.rpartition('Error: ')[2]}\n{_STRIPS}")
        if outcome.status == "returned":
            steps = outcome.printed.split("\n")[:-1] if outcome.printed.strip() else []
            if steps == ["none"]:
                raise InputError(NO_PLAN)
            numbered = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
            return "\n".join([f"Found {found}. Steps: {len(steps)}", *numbered])
    raise InputError(f"The planner {outcome.problem}. Try fewer objects.")


@cache
def _pyperplan() -> dict[str, bytes]:
    """It is pure Python, so as files it runs under every back end. Tercet itself never imports it."""
    paths = metadata.files("pyperplan") or ()
    return {
        path.as_posix(): path.read_binary() for path in paths if path.parts[0] == "pyperplan" and path.suffix == ".py"
    }
