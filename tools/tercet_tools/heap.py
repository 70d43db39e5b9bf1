"""Gives freed memory back to the system. glibc would keep each thread's high-water mark for good."""

import ctypes
import platform

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def trim() -> None:
    """Takes some milliseconds, so it belongs on a thread."""
    if _LIBC:
        _LIBC.malloc_trim(0)
