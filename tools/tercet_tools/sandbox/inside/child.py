"""Does work in a forked process, so that a hang, an exit or a crash costs that work alone."""

import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from . import failures, streams
from .rules import CAN_FORK, Message, Outcome, Rules, Send, exited

LAST_WORDS_S = 0.25  # How long an interrupted child has to say where it was.
CHUNK_BYTES = 1024 * 1024  # No pipe holds more, so one read empties it.


class Child:
    """`work` sends messages, and waits after each until the next `receive`. So each comes with what it printed."""

    def __init__(self, rules: Rules, work: Callable[[Send], None], stdin: str | None = None) -> None:
        self.rules = rules
        self.alive = True
        self._messages, messages = os.pipe()
        self._printed, printed = os.pipe()
        go, self._go = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            _serve(work, stdin, messages, printed, go)
        for fd in (messages, printed):
            os.close(fd)
        self._own = [self._messages, self._printed, self._go, go]
        self._output = bytearray()

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self._end()
        for fd in self._own:
            os.close(fd)

    def receive(self, timeout_s: float) -> Message:
        """The next message, or else the outcome of a child that ended or had to be ended."""
        self._output.clear()
        os.write(self._go, b".")
        message = self._read(timeout_s, self.rules.max_output_bytes)
        printed = self._output[: self.rules.max_output_bytes].decode(errors="replace")
        if message == "exit":
            message = _ended(self._end())
        elif isinstance(message, str):
            message = self._interrupt(message, timeout_s)
        return {**message, "printed": printed}

    def _read(self, timeout_s: float, max_printed_bytes: int) -> Message | str:
        """A message, or why there is none: "exit", "time" or "output"."""
        deadline = time.monotonic() + timeout_s
        sources, line = [self._printed, self._messages], bytearray()
        while not line.endswith(b"\n"):
            if (left_s := deadline - time.monotonic()) <= 0:
                return "time"
            for fd in select.select(sources, [], [], left_s)[0]:
                chunk = os.read(fd, CHUNK_BYTES)
                (line if fd == self._messages else self._output).extend(chunk)
                if not chunk:
                    sources.remove(fd)
            if len(self._output) > max_printed_bytes:
                return "output"
            if self._messages not in sources:
                return "exit"
        message: Message = json.loads(line)
        return message

    def _interrupt(self, limit: str, timeout_s: float) -> Outcome:
        outcome = self.rules.limit(limit)
        if limit == "time":
            self.rules.hangs += 1
            outcome = self.rules.timed_out(timeout_s)
        if timeout_s > 0:
            os.kill(self.pid, signal.SIGUSR1)
            last_words = self._read(LAST_WORDS_S, len(self._output) + 2 * CHUNK_BYTES)
            outcome |= last_words.get("interrupted", {}) if isinstance(last_words, dict) else {}
        self._end()
        return outcome

    def _end(self) -> int:
        if not self.alive:
            return 0
        self.alive = False
        for kill in (os.killpg, os.kill):
            with suppress(ProcessLookupError):
                kill(self.pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def _ended(code: int) -> Outcome:
    return exited(code) if code >= 0 else {"status": "raised", "problem": f"crashed: {signal.strsignal(-code)}"}


def _serve(work: Callable[[Send], None], stdin: str | None, messages: int, printed: int, go: int) -> NoReturn:
    pid = os.getpid()

    def send(message: Message) -> None:
        if os.getpid() != pid:  # The draft forked, and its copy came back here.
            os._exit(0)
        for stream in (sys.stdout, sys.__stdout__):
            with suppress(Exception):
                stream.flush()  # type: ignore[union-attr]
        with open(messages, "wb", closefd=False) as pipe:
            pipe.write(json.dumps(message).encode() + b"\n")
        os.read(go, 1)

    def say_where(_: int, frame: FrameType | None) -> None:
        send({"interrupted": failures.interrupted(frame)})

    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGUSR1, say_where)
        streams.redirect(stdin, printed)
        failures.reserve_memory()
        os.read(go, 1)
        work(send)
    finally:
        os._exit(1)


if not CAN_FORK:
    from .unforked import Child  # type: ignore[assignment]
