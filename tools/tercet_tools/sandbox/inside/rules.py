"""The host's order, and how the run's time and output are shared among its calls or tests."""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

Outcome = dict[str, Any]  # The fields of the host's Outcome.
Message = dict[str, Any]  # From a child to its parent.
Send = Callable[[Message], None]

CAN_FORK = sys.platform != "emscripten"
MIN_RECORD_BYTES = 200  # Kept back for each outcome still to come.
MAX_PRINTED_CHARS_ON_FAILURE = 2000


@dataclass
class Rules:
    timeout_s: float
    max_output_bytes: int
    max_value_chars: int
    max_value_depth: int
    problems: dict[str, str]
    started: float = field(default_factory=time.monotonic)
    sent_bytes: int = 0
    hangs: int = 0

    def limit(self, name: str) -> Outcome:
        return {"status": "limit", "problem": self.problems[name]}

    def timed_out(self, timeout_s: float) -> Outcome:
        return {"status": "limit", "problem": f"ran for over {float(f'{timeout_s:.2g}'):g} s"}

    def left_s(self) -> float:
        return max(0.0, self.started + self.timeout_s - time.monotonic())

    def share_s(self, waiting: int, *, alone: bool = False) -> float:
        """Time for the next of `waiting` inputs: generous until some have hung, and never all of it unless `alone`."""
        if alone:
            return self.left_s()
        return min(self.timeout_s / 2, self.left_s() / min(waiting, 2 + self.hangs))

    def report(self, key: str, outcome: Outcome | None, waiting: int = 0) -> None:
        """Writes one line for the host. While others are `waiting`, it may take half of the room that is left."""
        room_bytes = self.max_output_bytes - self.sent_bytes - MIN_RECORD_BYTES * waiting
        line = _line(key, outcome)
        if outcome and len(line) > (room_bytes // 2 if waiting else room_bytes):
            brief: Outcome = {name: outcome[name] for name in ("status", "problem", "error_types") if name in outcome}
            line = _line(key, self.limit("output") if outcome["status"] == "returned" else brief)
        self.sent_bytes += len(line)
        while line:
            line = line[os.write(1, line) :]


def read_order() -> tuple[Rules, dict[str, Any]]:
    order = json.loads(sys.stdin.buffer.read())
    # Before the clock starts: the time that pandas takes to load is not the draft's, and each fork would pay it again.
    for module in order["packages"]:
        with suppress(Exception):
            importlib.import_module(module)
    return Rules(**order["rules"]), order


def exited(code: int) -> Outcome:
    return {"status": "raised", "problem": f"exited early, with exit code {code}", "exit_code": code}


def _line(key: str, outcome: Outcome | None) -> bytes:
    if outcome and outcome["status"] != "returned":
        outcome = {**outcome, "printed": outcome.get("printed", "")[:MAX_PRINTED_CHARS_ON_FAILURE]}
    return json.dumps({"key": key, "outcome": outcome}, ensure_ascii=False).encode(errors="replace") + b"\n"
