"""Runs a Python draft: calls on its names, the draft as a program, and a person's test files."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tercet_tools.errors import InputError
from tercet_tools.sandbox import made
from tercet_tools.sandbox.literals import MAX_LITERAL_CHARS, MAX_LITERAL_DEPTH, is_literal
from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.sandbox.process import Exit
from tercet_tools.sandbox.runtime import INSIDE
from tercet_tools.sandbox.sandbox import Sandbox
from tercet_tools.values import Value

GRACE_S = 5.0  # To start and to report. The draft's own time is kept inside, where one hang need not end the run.
IMPORT_S = 30.0  # For the packages that a run imports before the draft's time starts.
WASM_SLOWDOWN = 3  # A draft that is fast enough under CPython should not fail for running under Pyodide.
MAX_TEST_ID_CHARS = 500
MAX_PROBLEM_CHARS = 500
MAX_TRACEBACK_CHARS = 4000
MAX_ERROR_TYPES = 20
MAX_ERROR_TYPE_CHARS = 100


class Calls(Value):
    load: Outcome
    outcomes: tuple[Outcome, ...]  # One for each call, in order.


class _Record(Value):
    """One line of a run's output. With no outcome, it announces a test."""

    key: str
    outcome: Outcome | None = None


async def run_calls(
    sandbox: Sandbox, files: Mapping[str, bytes], modules: Sequence[str], calls: Sequence[Call], **options: Any
) -> Calls:
    """Imports `modules`, then makes each call in a process of its own, from the state that the import left.

    `options` are those of `run_inside`.
    """
    _check_present(files, modules)
    if not modules and not all(call.expression for call in calls):
        raise InputError("There is no program to run. Supply a .py file.")
    shared = [call for call in calls if not call.collect]
    order = {"modules": list(modules), "calls": [call.model_dump() for call in shared]}
    reported, unreported = await run_inside(sandbox, files, "calls", order, calls, **options)
    load = reported.get("load") or unreported
    in_order = (
        load if call.expression and load.status != "returned" else reported.get(str(index)) or unreported
        for index, call in enumerate(shared)
    )
    outcomes = [await _collect(sandbox, files, modules, call) if call.collect else next(in_order) for call in calls]
    return Calls(load=load, outcomes=tuple(outcomes))


async def _collect(sandbox: Sandbox, files: Mapping[str, bytes], modules: Sequence[str], call: Call) -> Outcome:
    limits = {"max_files": made.MAX_FILES, "max_bytes": made.MAX_BYTES, "max_depth": made.MAX_DEPTH}
    order = {"modules": list(modules), "calls": [call.model_dump()], "made": limits}
    reported, unreported = await run_inside(sandbox, files, "program", order, extra_bytes=3 * made.MAX_BYTES)
    outcome, found = reported.get("0") or unreported, reported.get("made") or unreported
    kept = await asyncio.to_thread(made.admitted, found.made, files)
    refused = [f"{name!r}: its name is not allowed" for name in found.made if name not in kept]
    left_out = [_one_line(line) for line in (*found.left_out, *refused)[: made.MAX_FILES]]
    printed = outcome.printed[: sandbox.limits.max_output_bytes]
    return outcome.model_copy(update={"made": kept, "left_out": tuple(left_out), "printed": printed})


async def run_tests(
    sandbox: Sandbox, files: Mapping[str, bytes], test_paths: Sequence[str], modules: Sequence[str]
) -> dict[str, Outcome]:
    """One outcome for each test id, and at least one for each file. Only `returned` is a pass."""
    _check_present(files, [*test_paths, *modules])
    order = {"modules": [path for path in modules if path not in test_paths], "tests": list(dict.fromkeys(test_paths))}
    reported, unreported = await run_inside(sandbox, files, "tests", order)
    outcomes: dict[str, Outcome] = {}
    for path in test_paths:
        keys = [key for key in reported if key == path or key.startswith(f"{path}::")] or [path]
        outcomes |= {key: reported.get(key) or unreported for key in keys}
    return outcomes


async def run_script(sandbox: Sandbox, files: Mapping[str, bytes], source: str) -> Outcome:
    reported, rest = await run_inside(sandbox, {**files, "<script>.py": source.encode()}, "suite", {"script": source})
    return reported.get("script") or rest


def _check_present(files: Mapping[str, bytes], paths: Sequence[str]) -> None:
    if missing := [path for path in paths if path not in files]:
        raise InputError(f"There is no file {missing[0]!r} to run. Supply it, or correct its name.")


async def run_inside(
    sandbox: Sandbox,
    files: Mapping[str, bytes],
    program: str,
    order: Mapping[str, object],
    calls: Sequence[Call] = (),
    *,
    extra_s: float = 0.0,
    extra_bytes: int = 0,
    mounts: Sequence[Path] = (),
    env: Mapping[str, str] | None = None,
    cap_address_space: bool = True,
) -> tuple[dict[str, Outcome | None], Outcome]:
    """Runs a program of the `inside` folder. Gives what it reported, and the outcome of whatever it did not."""
    if mounts and not sandbox.is_native:
        return {}, Outcome(status="withheld", problem="needs a program that the portable sandbox cannot run")
    limits = sandbox.limits
    if not sandbox.is_native:
        extra_s += (WASM_SLOWDOWN - 1) * limits.timeout_s
    rules = {
        "timeout_s": limits.timeout_s + extra_s,
        "max_output_bytes": limits.max_output_bytes,
        "max_value_chars": MAX_LITERAL_CHARS,
        "max_value_depth": MAX_LITERAL_DEPTH,
        "problems": limits.problems(),
    }
    argv = ["python", "-P", "-c", f"from {INSIDE}.{program} import main; main()"]
    needs = await sandbox.packages.for_files({**files, "<calls>.py": "\n".join(call.setup for call in calls).encode()})
    try:
        run = await sandbox.run(
            files,
            argv,
            json.dumps({**order, "rules": rules, "packages": needs.modules}),
            timeout_s=limits.timeout_s + extra_s + GRACE_S + (IMPORT_S if needs.mounts or not sandbox.is_native else 0),
            mounts=[*needs.mounts, *mounts],
            env={**needs.env, **(env or {})},
            cap_address_space=cap_address_space,
            max_output_bytes=limits.max_output_bytes + extra_bytes,
        )
    except OSError as error:
        await sandbox.recheck()
        return {}, Outcome(status="withheld", problem=f"the sandbox could not be started: {error.strerror}")
    if sandbox.fix or not (run.stdout or run.limit):  # With no report at all, the fault may not be the draft's.
        await sandbox.recheck()
        if sandbox.fix and not run.stdout:
            return {}, Outcome(status="withheld", problem="the sandbox has stopped working")
    return await asyncio.to_thread(_read_records, run.stdout, needs.failed), _unreported(run, limits.problems())


def _unreported(run: Exit, problems: Mapping[str, str]) -> Outcome:
    if run.limit:
        return Outcome(status="limit", problem=problems[run.limit])
    last_words = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return _tamed(Outcome(status="raised", problem=f"the run ended early, with exit code {run.exit_code} {last_words}"))


def _read_records(output: bytes, failed: Mapping[str, str]) -> dict[str, Outcome | None]:
    reasons = {f"needs the package `{name}`": f", which {why}" for name, why in failed.items()}
    reported: dict[str, Outcome | None] = {}
    for line in output.splitlines():
        try:
            record = _Record.model_validate_json(line)
        except ValidationError:
            continue
        if len(record.key) <= MAX_TEST_ID_CHARS and reported.get(record.key) is None:
            reported[record.key] = outcome = record.outcome and _tamed(record.outcome)
            if outcome and record.outcome:
                update: dict[str, object] = {"problem": outcome.problem + reasons.get(outcome.problem, "")}
                if record.key == "made":  # Not an outcome to hand on: `_collect` checks what it holds.
                    update |= {"made": record.outcome.made, "left_out": record.outcome.left_out}
                reported[record.key] = outcome.model_copy(update=update)
    return reported


def _tamed(outcome: Outcome) -> Outcome:
    """The draft could have written any of it."""
    return Outcome(
        status=outcome.status,
        value=outcome.value[:MAX_LITERAL_CHARS],
        plain=outcome.plain and outcome.status == "returned" and is_literal(outcome.value),
        printed=outcome.printed,
        problem=_one_line(outcome.problem),
        lines=outcome.lines,
        how_far=_one_line(outcome.how_far),
        error_types=tuple(name[:MAX_ERROR_TYPE_CHARS] for name in outcome.error_types[:MAX_ERROR_TYPES]),
        traceback=outcome.traceback[-MAX_TRACEBACK_CHARS:],
    )


def _one_line(text: str) -> str:
    return " ".join(text.strip().splitlines())[:MAX_PROBLEM_CHARS]
