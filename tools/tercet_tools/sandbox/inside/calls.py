"""Loads a draft once, and makes each call in a fork of the loaded process."""

import io
import os
import re
import sys
from collections.abc import Callable, Coroutine
from contextlib import nullcontext, redirect_stdout
from functools import partial
from types import ModuleType
from typing import Any

from . import counting, draft, failures, stand_ins, streams
from .child import Child
from .rules import CAN_FORK, Outcome, Rules, Send, read_order
from .values import returned

_CO_COROUTINE, _ALLOW_TOP_LEVEL_AWAIT = 0x80, 0x2000

SCRIPT = "is a script, which ran to its end with no check on what it did"
SLEEPING = "was still waiting in `sleep` at the time limit"

Call = dict[str, Any]


def main() -> None:
    rules, order = read_order()
    streams.install()
    stand_ins.install()
    if order["calls"] and order["calls"][0]["script"]:
        _run_script(rules, order["calls"][0])
    draft.prepare(order["modules"])
    calls = dict(enumerate(order["calls"]))
    expressions = {index: call for index, call in calls.items() if call["expression"]}
    programs = {index: call for index, call in calls.items() if not call["expression"]}
    with Child(rules, partial(_load_and_call, rules, order["modules"], expressions, len(calls))) as loader:
        load = loader.receive(rules.share_s(2, alone=not programs))
        if not expressions:  # Nothing needs its names, so the import may end as a program does.
            ended = load.get("exit_code") == 0
            load = {"status": "withheld", "problem": SCRIPT} if ended else _unless_asleep(load)
        rules.report("load", load, len(calls))
        waiting = len(calls) if load["status"] == "returned" else len(programs)
        # The loader is the one that times these calls, so here they get all the time there is.
        for index in expressions if load["status"] == "returned" else ():
            if not loader.alive:
                break
            message = loader.receive(rules.left_s() + 1)
            waiting -= 1
            rules.report(str(index), message.get("outcome", message), waiting)
    for done, (index, call) in enumerate(programs.items()):
        timeout_s = rules.share_s(len(programs) - done, alone=len(calls) == 1)
        rules.report(str(index), run_program(rules, order["modules"], call, timeout_s), len(programs) - done - 1)
    os._exit(0)


def _run_script(rules: Rules, call: Call) -> None:
    """Runs it once only, as its author did: after an import, it would meet the files that it made itself."""
    modules = [call["script"]]

    def work() -> Outcome:
        return _evaluate_anew(rules, modules, call) if call["expression"] else _run_program(rules, modules)

    draft.prepare(modules)
    rules.report("load", {"status": "returned"}, 1)
    rules.report("0", _unless_asleep(_attempt(rules, partial(counting.counted, work), call, rules.left_s())))
    os._exit(0)


def run_program(rules: Rules, modules: list[str], call: Call, timeout_s: float) -> Outcome:
    outcome = _attempt(rules, partial(_run_program, rules, modules), call, timeout_s)
    if outcome.get("exit_code") == 0:
        outcome = {"status": "returned", "printed": outcome["printed"]}
    return _unless_asleep(outcome)


def _unless_asleep(outcome: Outcome) -> Outcome:
    """A clock or a reminder is meant to outlast the time limit."""
    timed_out = outcome["status"] == "limit" and outcome["problem"].startswith("ran for over")
    last_line = outcome.get("traceback", "").rstrip().rpartition("\n")[2]
    asleep = timed_out and re.search(r"\bsleep\(", last_line)
    return outcome | {"status": "withheld", "problem": SLEEPING} if asleep else outcome


def _is_clean_exit(error: BaseException) -> bool:
    return isinstance(error, SystemExit) and error.code in (None, 0)


def _load_and_call(rules: Rules, modules: list[str], calls: dict[int, Call], total: int, send: Send) -> None:
    try:
        names = draft.load(modules)
    except BaseException as error:
        outcome = failures.failed(error, rules, script=True)
        ended = not calls and outcome["status"] == "raised" and _is_clean_exit(error)
        return send({"status": "withheld", "problem": SCRIPT} if ended else outcome)
    send({"status": "returned"})
    for done, call in enumerate(calls.values()):
        work = partial(_evaluate, rules, names, call) if CAN_FORK else partial(_evaluate_anew, rules, modules, call)
        send({"outcome": _attempt(rules, work, call, rules.share_s(total - done, alone=total == 1))})
    return None


def _attempt(rules: Rules, work: Callable[[], Outcome], call: Call, timeout_s: float) -> Outcome:
    if timeout_s <= 0:
        return rules.limit("time")
    try:
        with Child(rules, lambda send: send(work()), call["stdin"]) as child:
            return child.receive(timeout_s)
    except BlockingIOError:
        return rules.limit("processes")


def _evaluate_anew(rules: Rules, modules: list[str], call: Call) -> Outcome:
    try:
        with nullcontext() if call["script"] else redirect_stdout(io.StringIO()):
            names = draft.load(modules)
    except BaseException as error:
        return failures.failed(error, rules, script=True)
    return _evaluate(rules, names, call)


def _evaluate(rules: Rules, names: dict[str, Any], call: Call) -> Outcome:
    names["__name__"] = "__call__"
    # If slug.py lacks `slug`, then that is the fault to report, and not that a module cannot be called.
    called = call["expression"].strip().partition("(")[0]
    if isinstance(names.get(called), ModuleType):
        del names[called]
    try:
        with redirect_stdout(io.StringIO()):  # `printed` is the expression's alone, as in a doctest.
            _run(call["setup"], "exec", names)
        value = _run(call["expression"].strip(), "eval", names)
        return returned(_await(value) if isinstance(value, Coroutine) else value, rules)
    except BaseException as error:
        return failures.failed(error, rules)


def _run(source: str, mode: str, names: dict[str, Any]) -> object:
    code = compile(source, "<call>", mode, _ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    value = eval(code, names)
    return _await(value) if code.co_flags & _CO_COROUTINE else value


def _await(coroutine: Coroutine[Any, Any, object]) -> object:
    import asyncio  # Slow to import, and seldom needed.

    return asyncio.run(coroutine)


def _run_program(rules: Rules, modules: list[str]) -> Outcome:
    try:
        stand_ins.at_end(draft.run_as_program(modules[0]))
    except BaseException as error:
        if not _is_clean_exit(error):
            return failures.failed(error, rules, script=True)
    _finish_as_python_does()
    return {"status": "returned"}


def _finish_as_python_does() -> None:
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    if atexit := sys.modules.get("atexit"):
        atexit._run_exitfuncs()
