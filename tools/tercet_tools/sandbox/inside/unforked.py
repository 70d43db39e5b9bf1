"""A child for Pyodide, which cannot fork. Its work runs to the end at the first `receive`, and its messages queue."""

import io
import os
import signal
import sys
import time
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, ClassVar

import _deno  # type: ignore[import-not-found]

from . import draft, failures, streams
from .rules import Message, Outcome, Rules, Send, exited

_TOOL = 4
_monitoring: Any = vars(sys)["monitoring"]  # Pyodide's Python is newer than the oldest that Tercet runs on.


class _Ended(BaseException):
    pass


class _Printed(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if Child.running:
            Child.running[-1].hear(bytes(data))
        return len(data)


class Child:
    running: ClassVar[list["Child"]] = []

    def __init__(self, rules: Rules, work: Callable[[Send], None], stdin: str | None = None):
        self.rules, self._work, self._stdin = rules, work, stdin
        self.alive = True
        self._queue: list[Message] | None = None
        self._printed = bytearray()
        self._last: Outcome | None = None  # Why the work is being ended.
        self._deadline = self._timeout_s = 0.0

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.alive = False

    def receive(self, timeout_s: float) -> Message:
        if self._queue is None:
            self._queue = []
            self._run(timeout_s)
        message = self._queue.pop(0) if self._queue else exited(1)
        self.alive = bool(self._queue) or not self._last
        return message

    def hear(self, data: bytes) -> None:
        self._printed += data[: self.rules.max_output_bytes + 1 - len(self._printed)]
        if len(self._printed) > self.rules.max_output_bytes:
            self._end(self.rules.limit("output"))

    def _run(self, timeout_s: float) -> None:
        started, outer = time.monotonic(), self.running[-1:]
        kept = sys.stdout, sys.stderr, os._exit, list(sys.path), dict(os.environ), os.getcwd()  # noqa: PTH109
        sys.stdout = io.TextIOWrapper(_Printed(), encoding="utf-8", write_through=True)
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
        vars(os)["_exit"] = lambda code: self._end(exited(code))
        sys.stdin = streams.new_input()  # The last one may hold what was read ahead.
        streams.give(self._stdin)
        draft.forget()
        signal.signal(signal.SIGUSR1, _on_alarm)
        self.running.append(self)
        try:
            try:
                self._set_alarm(timeout_s)
                self._work(self._send)
            finally:
                _deno.alarm(-1)
                _monitoring.set_events(_TOOL, 0)
        except BaseException:
            self._last = self._last or exited(1)
        self.running.pop()
        if self._last and self._queue is not None:
            self._queue.append({**self._last, "printed": self._take_printed()})
        sys.stdout, sys.stderr, vars(os)["_exit"], sys.path[:], environment, folder = kept
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)
        for child in outer:  # It only waited.
            child._deadline += time.monotonic() - started
            _deno.alarm(max(0, child._deadline - time.monotonic()))

    def _send(self, message: Message) -> None:
        if self._last:
            raise _Ended
        assert self._queue is not None
        self._queue.append({**message, "printed": self._take_printed()})
        self._set_alarm(max(self.rules.share_s(2), 1))

    def _take_printed(self) -> str:
        printed, self._printed = self._printed[: self.rules.max_output_bytes], bytearray()
        return printed.decode(errors="replace")

    def _set_alarm(self, timeout_s: float) -> None:
        self._timeout_s, self._deadline = timeout_s, time.monotonic() + timeout_s
        _deno.alarm(timeout_s)

    def _end(self, outcome: Outcome) -> None:
        """From here on each line of the draft's raises, so that it cannot catch this and go on."""
        self._last = self._last or outcome
        _deno.alarm(-1)
        _monitoring.set_events(_TOOL, _monitoring.events.LINE)
        raise _Ended


def _on_alarm(_: int, frame: FrameType | None) -> None:
    if not Child.running or (frame and frame.f_code.co_filename == __file__):
        return
    child = Child.running[-1]
    if not child._last:
        _deno.alarm(-1)
        child.rules.hangs += 1
        child._last = child.rules.timed_out(child._timeout_s) | failures.interrupted(frame)
    child._end(child._last)


def _on_line(code: CodeType, _: int) -> None:
    if draft.is_own(code.co_filename):
        raise _Ended


_monitoring.use_tool_id(_TOOL, "tercet")
_monitoring.register_callback(_TOOL, _monitoring.events.LINE, _on_line)
