"""Runs a back end's command within the limits that only the host can hold: time, output and total memory."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal

import psutil

from tercet_tools.values import Value

STOP_TIMEOUT_S = 5.0
START_TIMEOUT_S = 60.0
READY = b"\x06"  # What a back end that is slow to start writes to standard error once it has.

_SIGKILL, _SIGXFSZ = 9, 25  # Windows names neither.

Limit = Literal["time", "output", "disk", "memory"]


class Exit(Value):
    """`limit` is what ended the run. The other limits refuse a request, and the program sees an error."""

    exit_code: int  # As in a shell, 128 and the signal's number if one ended it.
    stdout: bytes = b""
    stderr: bytes = b""
    limit: Limit | None = None


class _Watcher(asyncio.SubprocessProtocol):
    def __init__(self, max_output_bytes: int, timeout_s: float, *, is_ready: bool) -> None:
        self.timeout_s, self.is_ready = timeout_s, is_ready
        self.timer = self._set_timer()
        self.room_bytes = max_output_bytes
        self.output = {1: bytearray(), 2: bytearray()}
        self.limit: Limit | None = None
        self.over = asyncio.Event()  # It exited, or has to be ended.
        self.gone = asyncio.Event()  # It exited, and nothing holds its pipes.

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2 and not self.is_ready and READY in data:
            self.timer.cancel()
            self.is_ready, data = True, data.replace(READY, b"", 1)
            self.timer = self._set_timer()
        self.output[fd] += data[: self.room_bytes]
        if len(data) > self.room_bytes:
            self.reach("output")
        self.room_bytes = max(0, self.room_bytes - len(data))

    def _set_timer(self) -> asyncio.TimerHandle:
        seconds = self.timeout_s if self.is_ready else START_TIMEOUT_S
        return asyncio.get_running_loop().call_later(seconds, self.reach, "time")

    def reach(self, limit: Limit) -> None:
        self.limit = self.limit or limit
        self.over.set()

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.gone.set()


async def run_process(
    command: list[str],
    stdin: bytes,
    *,
    stop: signal.Signals,
    timeout_s: float,
    max_output_bytes: int,
    until_too_large: Callable[[int], Awaitable[None]],
    is_ready: bool = True,
) -> Exit:
    """However this ends, cancellation included, the command's process group has been sent `stop`."""
    loop = asyncio.get_running_loop()
    # A run can read its launcher's environment in /proc. sandlock needs HOME if the user has no entry in passwd.
    env = {"HOME": "/", **({"SYSTEMROOT": os.environ["SYSTEMROOT"]} if os.name == "nt" else {})}
    transport, watcher = await loop.subprocess_exec(
        lambda: _Watcher(max_output_bytes, timeout_s, is_ready=is_ready),
        *command,
        env=env,
        cwd="/",
        start_new_session=True,
    )

    async def watch_memory() -> None:
        await until_too_large(transport.get_pid())
        watcher.reach("memory")

    watchdog = asyncio.create_task(watch_memory())
    try:
        pipe = transport.get_pipe_transport(0)
        assert isinstance(pipe, asyncio.WriteTransport)
        pipe.write(stdin)
        pipe.close()
        await watcher.over.wait()
    finally:
        watcher.timer.cancel()
        watchdog.cancel()
        await _end(transport, watcher, stop)
    code = transport.get_returncode()
    code = 128 + _SIGKILL if code is None else 128 - code if code < 0 else code
    limit = watcher.limit or ("disk" if code == 128 + _SIGXFSZ else None)
    return Exit(exit_code=code, stdout=bytes(watcher.output[1]), stderr=bytes(watcher.output[2]), limit=limit)


async def _end(transport: asyncio.SubprocessTransport, watcher: _Watcher, stop: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError, psutil.Error):  # macOS refuses a group that has ended.
        if os.name == "nt":
            for process in psutil.Process(transport.get_pid()).children(recursive=True):
                process.kill()
        else:
            os.killpg(transport.get_pid(), stop)
    # Closing kills the launcher, so even a second cancellation must leave it time to clean up.
    await asyncio.shield(_close(transport, watcher))


async def _close(transport: asyncio.SubprocessTransport, watcher: _Watcher) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(watcher.gone.wait(), STOP_TIMEOUT_S)
    transport.close()
