"""The back ends. Each gives a command that raises the walls and then starts the runtime's entry command."""

import os
import shutil
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.pyodide import runtime as pyodide
from tercet_tools.sandbox.runtime import build_runtime, entry_command, readable_paths
from tercet_tools.units import MIB

NOBODY = "65534"
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")


@dataclass(frozen=True)
class Backend:
    command: Callable[[Path, Limits, Sequence[Path]], list[str]]  # From the runtime, the limits and the run's mounts.
    stop: signal.Signals  # Sent to the command's process group, it ends the whole tree.
    fix: str
    not_held: str
    cannot_run: str = ""
    runtime: Callable[[Path], Path] = build_runtime  # From the cache folder.
    own_mib: int = 64  # The memory of its own processes, which is not the run's.
    is_native: bool = True  # It runs the host's programs, and can mount packages.


def _bubblewrap(runtime: Path, limits: Limits, mounts: Sequence[Path]) -> list[str]:
    bwrap = _program("bwrap")
    view = _view(runtime, mounts)
    # No --new-session: the caller starts one, and the namespace's first process must stay in its group.
    walls = ["--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--cap-drop", "ALL"]
    walls += ["--uid", NOBODY, "--gid", NOBODY, "--hostname", "localhost", "--proc", "/proc"]
    # One capped tmpfs is all that can be written.
    scratch = ["--size", str(limits.disk_mib * MIB), "--tmpfs", "/tmp", "--dir", "/tmp/run", "--chdir", "/tmp/run"]
    scratch += ["--symlink", "/tmp", "/dev/shm", "--symlink", "/proc/self/fd", "/dev/fd"]
    command = [bwrap, *walls, *scratch, *view, "--remount-ro", "/", *entry_command(runtime)]
    return [*_as_nobody(bwrap, view), *command] if os.geteuid() == 0 else command


def _as_nobody(bwrap: str, view: list[str]) -> list[str]:
    """The kernel exempts root from the process cap, in any namespace, so root must really become another user.

    That user may be unable to reach Python or the cache, so an outer bubblewrap first mounts them where it can.
    """
    setpriv = _program("setpriv")
    outer = [bwrap, "--unshare-pid", "--die-with-parent", *view, "--bind", "/proc", "/proc", "--dir", "/tmp"]
    outer += [*_mount("--ro-bind", bwrap), *_mount("--ro-bind", setpriv)]
    outer += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    return [*outer, setpriv, "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", "--inh-caps=-all"]


def _view(runtime: Path, mounts: Sequence[Path]) -> list[str]:
    files = [word for path in readable_paths(runtime, mounts) for word in _mount("--ro-bind", path)]
    return files + [word for path in DEVICES for word in _mount("--dev-bind", path)]


def _mount(option: str, path: str) -> list[str]:
    # The parent folders that bubblewrap makes for a mount are closed to other users; those for --dir are open.
    return ["--dir", str(Path(path).parent), option, path, path]


def _program(name: str) -> str:
    if path := shutil.which(name):
        return str(Path(path).resolve())
    raise FileNotFoundError(f"{name} is not installed")


def _sandlock(runtime: Path, limits: Limits, mounts: Sequence[Path]) -> list[str]:
    keeper = [sys.executable, "-P", str(Path(__file__).with_name("keeper.py"))]
    readable = os.pathsep.join([*readable_paths(runtime, mounts), *DEVICES])
    numbers = (os.getpid(), limits.max_processes, limits.disk_mib * MIB)
    return [*keeper, *map(str, numbers), readable, *entry_command(runtime)]


BACKENDS = {
    "bubblewrap": Backend(
        _bubblewrap,
        getattr(signal, "SIGKILL", signal.SIGTERM),  # Windows has none.
        fix="run `sudo apt install bubblewrap libseccomp2` on a Linux system that allows user namespaces",
        not_held="a fault in the kernel, which runs share",
    ),
    "sandlock": Backend(
        _sandlock,
        signal.SIGTERM,
        fix="use Linux 6.12 or later, and in Docker `--cap-add SYS_PTRACE`",
        not_held="a fault in the kernel, which runs share; the names, sizes and times of host files; threads",
        cannot_run="anything that listens on a port, chmod, multiprocessing's locks",
    ),
    "pyodide": Backend(
        pyodide.command,
        signal.SIGTERM,
        fix="run `{install}`, with a connection to npm for the first start",
        not_held="a fault in Deno, which runs as Tercet's user; one call's effect on the next",
        cannot_run="packages (numpy too), JavaScript, TypeScript, Lua, ruff, threads, processes",
        runtime=pyodide.build_runtime,
        own_mib=384,
        is_native=False,
    ),
}


def apparmor_fix() -> str:
    """Ubuntu 24.04 lets a program make user namespaces only if its profile says so."""
    bwrap = shutil.which("bwrap")
    if not (bwrap and APPARMOR_SWITCH.is_file() and APPARMOR_SWITCH.read_text().strip() == "1"):
        return ""
    profile = f"abi <abi/4.0>, profile bwrap {Path(bwrap).resolve()} flags=(unconfined) {{ userns, }}"
    command = f"echo '{profile}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"
    return f"AppArmor blocks bubblewrap here, so run `{command}`"
