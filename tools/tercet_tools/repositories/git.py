"""Runs git on a bare repository in a temporary folder.

Nothing is checked out, so no hook, filter or submodule comes into play. git gets none of the machine's configuration,
speaks only to the one address that it is given, and has limits on time, memory and the size of each file.
"""

import asyncio
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from tercet_tools.units import MIB

GIT_TIMEOUT_S = 90.0  # For all commands on one repository.
MAX_GIT_FILE_BYTES = 80 * MIB  # The download is one file, and so is each command's output.
MAX_GIT_MEMORY_BYTES = 1024 * MIB
MAX_GITS = 2

T = TypeVar("T")

_CONFIG = {
    "protocol.allow": "never",
    "http.followRedirects": "false",
    "core.hooksPath": os.devnull,
    "credential.helper": "",
    "transfer.unpackLimit": "1",
    "pack.threads": "1",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_INHERITED = ("PATH", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY", "GIT_SSL_CAINFO")
_CAUSES = {
    ("failed to execute git",): "git is not installed on the bot's machine",
    ("error: 301", "error: 302", "error: 307", "error: 308"): "its host redirects elsewhere, so it may have moved",
    ("not found", "could not read Username", "error: 401", "error: 403"): "it was not found, or is not open to the bot",
    ("couldn't find remote ref", "not our ref"): "it has no such branch, tag or commit",
    ("signal 25", "File too large", "ut of memory", "invalid index-pack output"): "it is too large, or damaged",
    ("unable to access",): "its host could not be reached",
}
_threads = ThreadPoolExecutor(MAX_GITS, "git")  # A slow host must not hold the threads that everything else uses.


class GitFailed(Exception):
    """Why, in words of our own: a host's are not repeated."""


class Git:
    def __init__(self, folder: Path, url: str, config: Mapping[str, str]) -> None:
        self._folder = folder
        self._deadline = time.monotonic() + GIT_TIMEOUT_S
        settings = {**_CONFIG, f"protocol.{url.partition(':')[0]}.allow": "always", **config}
        # In the environment, since any user of the machine can read a command's arguments.
        self._env = {
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            "HOME": str(folder),
            "GIT_DIR": str(folder / "git"),
            "LC_ALL": "C",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": str(len(settings)),
            **{f"GIT_CONFIG_KEY_{number}": key for number, key in enumerate(settings)},
            **{f"GIT_CONFIG_VALUE_{number}": value for number, value in enumerate(settings.values())},
        }

    def __call__(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> bytes:
        left_s = max(self._deadline - time.monotonic(), 0.01)
        limits = ["prlimit", f"--fsize={MAX_GIT_FILE_BYTES}", f"--as={MAX_GIT_MEMORY_BYTES}", "--core=0"]
        env = {**self._env, **env}
        command = ["timeout", "--signal=KILL", f"{left_s:.2f}", *limits, "git", *arguments]
        with (self._folder / "out").open("w+b") as out, (self._folder / "err").open("w+b") as err:
            ran = subprocess.run(command, input=stdin, stdout=out, stderr=err, cwd=self._folder, env=env)
            out.seek(0)
            err.seek(0)
            if ran.returncode:
                raise GitFailed(self._cause(arguments[0], ran.returncode, err.read(MIB).decode(errors="replace")))
            return out.read()

    def line(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> str:
        return self(*arguments, stdin=stdin, env=env).decode(errors="replace").strip()

    def fetch(self, url: str, ref: str) -> str:
        """The id of the one commit that it took."""
        self("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, ref)
        return self.line("rev-parse", "FETCH_HEAD^{commit}")

    def _cause(self, command: str, code: int, said: str) -> str:
        if time.monotonic() >= self._deadline - 0.01:
            return f"it took over {GIT_TIMEOUT_S:g} s"
        said += f" signal {-code}"
        known = (cause for marks, cause in _CAUSES.items() if any(mark in said for mark in marks))
        return next(known, f"git {command} failed")


async def with_git(url: str, work: Callable[[Git], T], config: Mapping[str, str] = {}) -> T:
    def run() -> T:
        with _empty(url, config) as git:
            return work(git)

    return await asyncio.get_running_loop().run_in_executor(_threads, run)


@contextmanager
def _empty(url: str, config: Mapping[str, str]) -> Iterator[Git]:
    with tempfile.TemporaryDirectory(prefix="tercet-git-") as folder:
        git = Git(Path(folder), url, config)
        git("init", "--quiet", "--bare", "--template=")
        yield git
