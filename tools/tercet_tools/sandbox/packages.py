"""Installs allowed packages on the host, each in a folder of its own that runs mount read-only.

Only wheels are taken. They are unpacked and compiled, so none of their code runs outside the sandbox.
"""

import asyncio
import hashlib
import logging
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from tercet_tools.errors import ServiceError
from tercet_tools.sandbox.imports import outside_imports, top
from tercet_tools.sandbox.runtime import open_to_all
from tercet_tools.units import MIB

log = logging.getLogger(__name__)

INSTALL_TIMEOUT_S = 300
RETRY_AFTER_S = 60
MAX_FOLDER_MIB = 1024
MAX_PACKAGES = 12  # For one run.

_HEADLESS = {
    "MPLBACKEND": "agg",
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "OMP_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Needs:
    """What a run is given for the imports of its files."""

    mounts: tuple[Path, ...] = ()
    modules: tuple[str, ...] = ()  # Those of its imports that the mounts hold.
    failed: Mapping[str, str] = field(default_factory=dict)  # Import names that are allowed, and why they are missing.

    @property
    def env(self) -> dict[str, str]:
        return {"PYTHONPATH": os.pathsep.join(map(str, self.mounts)), **_HEADLESS} if self.mounts else {}


class Packages:
    def __init__(self, cache: Path, allowed: Mapping[str, str]) -> None:
        self.allowed = allowed
        self._root = cache.absolute() / "packages"
        self._installing = asyncio.Lock()  # One at a time, so that those who wait hold no thread.
        self._failures: dict[str, tuple[float, str]] = {}

    async def for_files(self, files: Mapping[str, bytes]) -> Needs:
        imported = await asyncio.to_thread(outside_imports, files) if self.allowed else []
        names = [name for name in dict.fromkeys(map(top, imported)) if name in self.allowed]
        failed = dict.fromkeys(names[MAX_PACKAGES:], f"is beyond the {MAX_PACKAGES} that one run may have")
        folders = {}
        for name in names[:MAX_PACKAGES]:
            try:
                folders[name] = await self.folder(self.allowed[name])
            except ServiceError:
                failed[name] = "could not be installed here"
        modules = tuple(module for module in imported if top(module) in folders)
        return Needs(tuple(dict.fromkeys(folders.values())), modules, failed)

    async def folder(self, requirement: str) -> Path:
        """Where a requirement and its dependencies are, once installed. It must not come from a member or a model."""
        folder = await asyncio.to_thread(self._place, requirement)
        if await asyncio.to_thread(folder.exists):
            return folder
        async with self._installing:
            retry_at, message = self._failures.get(requirement, (0.0, ""))
            if time.monotonic() >= retry_at:
                try:
                    await asyncio.to_thread(_install, requirement, folder)
                    return folder
                except (OSError, subprocess.SubprocessError) as error:
                    cause = " ".join(str(getattr(error, "stderr", None) or error).split())
                    message = f"{requirement} could not be installed: {cause} (it needs a wheel, and the package index)"
                    log.warning("%s", message)
                    self._failures[requirement] = time.monotonic() + RETRY_AFTER_S, message
        raise ServiceError(message, public=f"{requirement} could not be installed.")

    def _place(self, requirement: str) -> Path:
        versions = hashlib.sha256(repr((requirement, sys.version, _numpy())).encode()).hexdigest()[:12]
        return self._root.resolve() / f"{re.split(r'[^A-Za-z0-9._-]', requirement)[0]}-{versions}"


def _numpy() -> str:
    """Packages from several folders meet in one run, and must agree on it."""
    return f"numpy=={metadata.version('numpy')}"


def _install(requirement: str, folder: Path) -> None:
    from uv import find_uv_bin

    root, unfinished = folder.parent, folder.with_name("unfinished")
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / "lock", timeout=2 * INSTALL_TIMEOUT_S):
        if folder.exists():
            return
        log.info("Installing %s for the sandbox.", requirement)
        shutil.rmtree(unfinished, ignore_errors=True)
        (root / "constraints.txt").write_text(_numpy(), "utf-8")
        install = [find_uv_bin(), "pip", "install", "--quiet", "--only-binary", ":all:", "--python", sys.executable]
        # The cache is beside the folders so that they share their files with it, and with each other, as hard links.
        install += ["--cache-dir", "downloads", "--constraints", "constraints.txt", "--target", unfinished.name]
        try:
            _call([*install, "--", requirement], root).check_returncode()
            if sum(path.lstat().st_size for path in unfinished.rglob("*")) > MAX_FOLDER_MIB * MIB:
                raise OSError(f"it takes over {MAX_FOLDER_MIB} MiB")
            # A run cannot write bytecode. A file that does not compile matters only if it is imported.
            _call([sys.executable, "-I", "-m", "compileall", "-qq", "-x", "/tests/", unfinished.name], root)
            open_to_all(unfinished)
            unfinished.rename(folder)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)


def _call(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=INSTALL_TIMEOUT_S
    )
