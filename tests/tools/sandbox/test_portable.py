"""What differs where Python cannot fork."""

import pytest

from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.opening import open_sandbox
from tercet_tools.sandbox.outcomes import Call
from tercet_tools.sandbox.python import run_calls, run_tests

DRAFT = b"""
import asyncio, os, subprocess, threading
seen = []
def add():
    seen.append(1)
    print("added")
    return len(seen)
def ask():
    while True:
        try: print(int(input("A number? " * 1000)))
        except: pass
def pi(): import numpy
if __name__ == "__main__":
    open("said.txt", "w").write(input() * 10_000)
"""


@pytest.fixture
def backend():
    return "pyodide"


async def test_calls_programs_and_tests_run_and_what_cannot_is_withheld(sandbox):
    alone = ("withheld", "needs threads or processes, which the portable sandbox lacks")
    wanted = {
        "add()": ("returned", "1"),
        "os._exit(3)": ("raised", "exited early, with exit code 3"),
        "ask()": ("limit", "printed more than fits in 100,000 bytes of output"),
        "asyncio.sleep(0, add())": ("returned", "1"),
        "threading.Thread().start()": alone,
        "subprocess.run(['true'])": alone,
        "pi()": ("withheld", "needs the package `numpy`"),
    }
    calls = [*(Call(expression=each) for each in wanted), Call(stdin="hello", collect=True)]
    *outcomes, program = (await run_calls(sandbox, {"a.py": DRAFT}, ["a.py"], calls)).outcomes
    assert [(outcome.status, outcome.value or outcome.problem) for outcome in outcomes] == list(wanted.values())
    assert (outcomes[0].printed, program.made) == ("added\n", {"said.txt": b"hello" * 10_000})
    tests = b"def test_right(): assert add() == 1\ndef test_wrong(): assert add() == 0"
    tested = await run_tests(sandbox, {"a.py": DRAFT, "test_a.py": tests}, ["test_a.py"], ["a.py"])
    assert [outcome.status for outcome in tested.values()] == ["returned", "raised"]


async def test_a_loop_is_interrupted_from_inside(cache):
    sandbox = await open_sandbox(Limits(timeout_s=0.5), cache, backends=["pyodide"])
    ran = await run_calls(sandbox, {"a.py": b"while True: pass"}, ["a.py"], [])
    assert ran.load.status == "limit"
    assert ran.load.problem != sandbox.limits.problems()["time"]  # Which is what the host would say.
