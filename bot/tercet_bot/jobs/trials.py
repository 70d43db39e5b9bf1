"""Runs a job's delivered code on an input that a member types. No model is called."""

import asyncio

from tercet_bot.jobs.app import App
from tercet_roles.artifacts import PERSON, Artifact, Pool, Words
from tercet_roles.brief import Brief, brief_of
from tercet_roles.checks.reading.queries import DATA, read_tables
from tercet_roles.drafts.inspection import defined_functions
from tercet_roles.messages.language import inherited_language
from tercet_roles.messages.words import read_request
from tercet_roles.projects.trying import command_call
from tercet_roles.request import Earlier, Request
from tercet_roles.result import Result
from tercet_roles.runs.running import READS_INPUT, entry_of, run_draft
from tercet_roles.search.mutations import LiteralCall, literal_call
from tercet_tools.languages.catalog import PYTHON
from tercet_tools.languages.running import MATCHES, QUERY
from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.uploads.python import straighten


async def try_out(app: App, job: str, typed: str) -> tuple[Call, Outcome]:
    result = await app.jobs.result(job)
    request = await app.jobs.request(await app.jobs.get(job))
    brief = await asyncio.to_thread(_brief, job, request, result)
    call = await asyncio.to_thread(_call, brief, result, typed)
    run = await run_draft(app.tools.sandbox, brief, result.files, [call], with_tests=False)
    return run.calls[0]


def sample(result: Result) -> str:
    """An input to start from."""
    calls = (example.call for example in result.examples if example.expression != QUERY)
    return next((call.expression or call.stdin or "" for call in calls), "")


def _brief(job: str, request: Request, result: Result) -> Brief:
    asked = (*(request.earlier.asked if request.earlier else ()), request.quoted, request.text)
    earlier = Earlier(jobs=(job,), asked=asked, examples=result.examples, delivered=tuple(result.files))
    after = request.model_copy(update={"earlier": earlier, "files": {**request.files, **result.files}})
    words = Words(language=(inherited_language(after) or PYTHON).name, tables=read_request(request).tables)
    return brief_of(after, Pool([Artifact(key="/request", kind="request", role=PERSON, body=words)]))


def _call(brief: Brief, result: Result, typed: str) -> Call:
    """A call as it stands, else the main function's arguments, else its one string. A program gets it as input."""
    if result.bundle and (command := command_call(result.files, typed)):
        return command
    entry, text = entry_of(brief, result.files), straighten(typed.strip().strip("`"))
    if brief.language.runner == "sql":  # More rows for the query, or a query to run after it.
        return (
            Call(expression=QUERY, setup=read_tables(text, brief.tables))
            if DATA.search(text)
            else Call(expression=text)
        )
    if entry == MATCHES and brief.language.runner == "regex":
        call = literal_call(text)
        return Call(expression=text if call and call.function == MATCHES else f"{MATCHES}({typed!r})")
    text = text.removesuffix(";") if text.endswith(");") else text
    name, bracket, _ = text.removeprefix("new ").partition("(")
    is_call = bracket and text.endswith((")", "]")) and name.replace(".", "").isidentifier()
    if entry is None or _is_program(brief, result):
        own = is_call and any(name in defined_functions(code) for code in result.files.values())
        return Call(expression=text) if own else Call(stdin=f"{typed}\n")
    if literal_call(f"{entry}({text})", brief.language):
        return Call(expression=f"{entry}({text})")
    return Call(expression=text if is_call else LiteralCall(entry, (typed,), brief.language).source)


def _is_program(brief: Brief, result: Result) -> bool:
    if any(not example.call.expression for example in result.examples):
        return True
    return not brief.functions and any(map(READS_INPUT.search, result.files.values()))
