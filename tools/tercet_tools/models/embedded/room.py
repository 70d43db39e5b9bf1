"""Whether this machine has the memory and the disk for a model."""

import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from tercet_tools.models.embedded.choices import ELSEWHERE
from tercet_tools.models.faults import ModelError
from tercet_tools.units import MIB

PROMPT_CACHE_MIB = 512  # Keeps one role's prompt read while another role has the slot.
WORKING_BYTES = 300_000_000 + PROMPT_CACHE_MIB * MIB
CGROUP = Path("/sys/fs/cgroup")


def size(count_bytes: int) -> str:
    return f"{count_bytes / 1e9:.1f} GB" if count_bytes >= 1e9 else f"{count_bytes / 1e6:.0f} MB"


def need_memory(name: str, gguf_bytes: int, attention_bytes: int) -> None:
    needed, free = gguf_bytes + attention_bytes + WORKING_BYTES, free_memory_bytes()
    if needed > free:
        raise ModelError(
            "setup",
            f"{name} needs {size(needed)} of memory, and {size(free)} is free. "
            f"Free some, or lower TERCET_CONTEXT_TOKENS. {ELSEWHERE}",
        )


def need_disk(name: str, needed: int, folder: Path) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise ModelError(
            "setup",
            f"{name} needs {size(needed)} of disk in {folder}, and {size(free)} is free. Free some. {ELSEWHERE}",
        )


def free_memory_bytes() -> int:
    """In a container, psutil reports the host's memory and not the container's limit."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError, KeyError):  # No cgroup, or no limit on it.
        used = dict(line.split() for line in (CGROUP / "memory.stat").read_text().splitlines())
        return min(free, int((CGROUP / "memory.max").read_text()) - int(used["anon"]))
    return free
