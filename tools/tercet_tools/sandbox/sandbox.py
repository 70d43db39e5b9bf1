"""Runs commands in a back end. With none, nothing runs."""

import asyncio
import marshal
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from tercet_tools.errors import InputError, ServiceError
from tercet_tools.sandbox.backends import BACKENDS
from tercet_tools.sandbox.cgroups import Cgroup
from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.packages import Packages
from tercet_tools.sandbox.process import Exit, run_process
from tercet_tools.sandbox.seccomp import compiled_filter
from tercet_tools.sandbox.watchdog import until_over
from tercet_tools.units import MIB

MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 1024
SELF_TEST_TIMEOUT_S = 30.0


class Sandbox:
    """Made by `open_sandbox`. If `backend` is None or has stopped working, `fix` says why and what to do."""

    def __init__(
        self,
        limits: Limits,
        backend: str | None,
        runtime: Path = Path(),
        packages: Packages | None = None,
        *,
        max_running: int = 1,
        cgroups: Path | None = None,
        fix: str = "",
    ) -> None:
        self.limits = limits
        self.backend = backend
        self.fix = fix
        self.passed_over = ""  # Why a back end that was tried before this one is not in use, and the fix.
        self.max_running = max_running
        self.cgroups = cgroups
        self.packages = packages or Packages(runtime, {})
        self._runtime = runtime
        self._slots = asyncio.Semaphore(max_running)

    async def run(
        self,
        files: Mapping[str, bytes],
        argv: Sequence[str],
        stdin: bytes | str | None = None,
        *,
        timeout_s: float | None = None,
        mounts: Sequence[Path] = (),
        env: Mapping[str, str] | None = None,
        cap_address_space: bool = True,
        max_output_bytes: int | None = None,
    ) -> Exit:
        """Runs `argv` in a fresh folder that holds `files`. `python` is on the path.

        `mounts` are the host's files or folders that this run may also read, each at its own path. A program that
        reserves far more memory than it uses, as Node does, needs `cap_address_space` off.
        """
        if self.backend is None:
            raise ServiceError(self.fix)
        _check_names(files)
        data = stdin.encode() if isinstance(stdin, str) else stdin or b""
        backend, limits = BACKENDS[self.backend], self.limits
        total_bytes = (limits.memory_mib + backend.own_mib) * MIB
        async with self._slots:
            command = await asyncio.to_thread(backend.command, self._runtime, limits, mounts)
            order = await asyncio.to_thread(self._order, files, argv, env or {}, cap_address_space)
            cgroup = await asyncio.to_thread(Cgroup.make, self.cgroups, total_bytes) if self.cgroups else None
            try:
                run = await run_process(
                    cgroup.around(command) if cgroup else command,
                    order + data,
                    stop=backend.stop,
                    timeout_s=timeout_s or limits.timeout_s,
                    max_output_bytes=max_output_bytes or limits.max_output_bytes,
                    until_too_large=partial(until_over, max_bytes=total_bytes, has_tmpfs=self.backend == "bubblewrap"),
                    is_ready=backend.is_native,
                )
            finally:
                was_too_large = cgroup is not None and await asyncio.to_thread(cgroup.remove)
        return run.model_copy(update={"limit": "memory"}) if was_too_large else run

    @property
    def is_native(self) -> bool:
        return self.backend is not None and BACKENDS[self.backend].is_native

    async def recheck(self) -> None:
        """Sets or clears `fix`. A back end can break after its self-test, as when its files are removed."""
        try:
            run = await self.run({}, ["python", "-c", "print('up')"], timeout_s=SELF_TEST_TIMEOUT_S)
            cause = "" if run.stdout == b"up\n" else run.stderr.decode(errors="replace") or f"exit code {run.exit_code}"
        except OSError as error:
            cause = str(error)
        self.fix = cause and f"{self.backend} has stopped working ({last_line(cause)}): restart Tercet."

    def _order(self, files: Mapping[str, bytes], argv: Sequence[str], env: Mapping[str, str], capped: bool) -> bytes:
        """What inside/enter.py reads first. Marshal is safe in this direction, and costs no import."""
        limits = self.limits
        order = {
            "files": dict(files),
            "argv": list(argv),
            "env": dict(env),
            "address_bytes": limits.memory_mib * MIB if capped else None,
            "disk_bytes": limits.disk_mib * MIB,
            # Under sandlock the kernel would count all of the user's processes, so sandlock does the counting.
            "max_processes": limits.max_processes if self.backend == "bubblewrap" else None,
            "seccomp": compiled_filter() if self.is_native else None,
        }
        packed = marshal.dumps(order)
        return len(packed).to_bytes(8) + packed


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].rstrip(".")


def _check_names(files: Mapping[str, bytes]) -> None:
    for name in files:
        parts = name.encode(errors="replace").split(b"/")
        if "\0" in name or {b"", b".", b".."} & set(parts):
            raise InputError(f"The file name {name!r} is not allowed. Use a relative path without `.` or `..`.")
        if sum(map(len, parts)) + len(parts) > MAX_PATH_BYTES or max(map(len, parts)) > MAX_NAME_BYTES:
            raise InputError(f"The file name that starts {name[:40]!r} is too long. Shorten it.")
        if any(str(folder) in files for folder in PurePosixPath(name).parents):
            raise InputError(f"A folder of {name!r} is also the name of a file. Rename one of them.")
