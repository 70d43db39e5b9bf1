"""Picks the first back end that passes a self-test, or says why none does."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from tercet_tools.errors import InputError
from tercet_tools.extras import install_command
from tercet_tools.sandbox.backends import BACKENDS, apparmor_fix
from tercet_tools.sandbox.cgroups import delegated
from tercet_tools.sandbox.imports import read_allow_list
from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.packages import Packages
from tercet_tools.sandbox.sandbox import SELF_TEST_TIMEOUT_S, Sandbox, last_line

# Python must start, and a file that is there for Tercet must be out of its reach.
_SELF_TEST = """
import sys
try:
    (__import__("js").Deno.readFileSync if sys.platform == "emscripten" else open)(sys.argv[1])
except Exception as error:
    if isinstance(error, OSError) or "NotCapable" in str(error):
        print("confined")
"""


async def open_sandbox(
    limits: Limits,
    cache: Path,
    *,
    backends: Sequence[str] = tuple(BACKENDS),
    packages: Sequence[str] = (),
    max_running: int | None = None,
) -> Sandbox:
    """A sandbox on the first of `backends` that passes a self-test. By default, one run at a time for each core.

    `packages` is the allow-list, as the operator writes it.
    """
    try:
        allowed = read_allow_list(packages)
    except ValueError as error:
        raise InputError(f"Correct TERCET_SANDBOX_PACKAGES: {error}.") from None
    if unknown := [name for name in backends if name not in BACKENDS]:
        raise InputError(f"There is no sandbox back end called {unknown[0]!r}. Choose from {', '.join(BACKENDS)}.")
    if not backends:
        return _unusable(limits, "no sandbox back end is allowed", f"allow one of {', '.join(BACKENDS)}")
    cgroups = await asyncio.to_thread(delegated)
    causes: dict[str, str] = {}
    for name in backends:
        try:
            runtime = await asyncio.to_thread(BACKENDS[name].runtime, cache)
            sandbox = Sandbox(
                limits,
                name,
                runtime,
                Packages(cache, allowed if BACKENDS[name].is_native else {}),
                max_running=max_running or _cores(),
                cgroups=cgroups,
            )
            await _self_test(sandbox, runtime)
        except (OSError, ImportError, subprocess.SubprocessError) as error:
            causes[name] = f"{name} does not work ({last_line(str(error))})"
        else:
            if causes:
                sandbox.passed_over = f"{_listed(causes)}: {await asyncio.to_thread(_fix, causes)}."
            return sandbox
    if not await asyncio.to_thread(_is_writable, cache):
        cause = "the sandbox's Python could not be set up"
        return _unusable(limits, cause, f"check with `ls -ld {cache}` and `df -h {cache}` that it can be written")
    return _unusable(limits, _listed(causes), await asyncio.to_thread(_fix, causes))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _is_writable(cache: Path) -> bool:
    nearest = next(folder for folder in (cache / "sandbox", cache, *cache.absolute().parents) if folder.exists())
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def _listed(causes: Mapping[str, str]) -> str:
    return " and ".join(causes.values())


def _fix(causes: Mapping[str, str]) -> str:
    """For the back end that is preferred, and for the one that works anywhere."""
    first = "pyodide" if sys.platform != "linux" else next(iter(causes))
    fixes = [(first == "bubblewrap" and apparmor_fix()) or BACKENDS[first].fix]
    fixes += [BACKENDS["pyodide"].fix] if "pyodide" in causes and first != "pyodide" else []
    return ", or ".join(fixes).replace("{install}", install_command("portable"))


async def _self_test(sandbox: Sandbox, runtime: Path) -> None:
    argv = ["python", "-c", _SELF_TEST, str(runtime.with_name("canary"))]
    run = await sandbox.run({}, argv, timeout_s=SELF_TEST_TIMEOUT_S)
    if run.stdout != b"confined\n":
        raise OSError(run.stderr.decode(errors="replace") or f"its self-test ended with exit code {run.exit_code}")


def _unusable(limits: Limits, cause: str, fix: str) -> Sandbox:
    return Sandbox(limits, None, fix=f"No code can run because {cause}: {fix}.")
