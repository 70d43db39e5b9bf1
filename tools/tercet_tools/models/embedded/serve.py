"""The child that runs llama.cpp's server. It holds a file lock for as long as it lives."""

import os
import secrets
from collections.abc import Callable
from typing import Any

import psutil
from filelock import FileLock

from tercet_tools.models.embedded.children import run_as_child
from tercet_tools.models.embedded.choices import ELSEWHERE
from tercet_tools.models.embedded.orders import Address, ServeOrder
from tercet_tools.models.embedded.room import PROMPT_CACHE_MIB
from tercet_tools.models.faults import ModelError

_held: list[object] = []  # The lock and the server each end when nothing refers to them.


def serve(order: ServeOrder, _say: Callable[[str], None]) -> str:
    try:
        import xllamacpp
    except ImportError as error:  # Its wheel needs the system's OpenMP library.
        fix = "On Debian or Ubuntu, run `sudo apt install libgomp1`."
        raise ModelError("setup", f"llama.cpp could not start ({error}). {fix} {ELSEWHERE}") from error
    lock = FileLock(order.file("lock"))
    lock.acquire()
    key = secrets.token_urlsafe()
    server = xllamacpp.Server(_filled(xllamacpp.CommonParams(), order, key))
    _held.extend((lock, server))
    address = Address(url=f"{server.listening_address}/v1", key=key)
    unfinished = order.file("new")
    unfinished.touch(mode=0o600)
    unfinished.write_text(address.model_dump_json())
    unfinished.replace(order.file("json"))
    return "ready"


def _filled(parameters: Any, order: ServeOrder, key: str) -> Any:
    parameters.model.path = str(order.gguf)
    parameters.hostnames = ["127.0.0.1"]
    parameters.port = 0
    parameters.api_keys = [key]
    parameters.ui = False
    parameters.endpoint_slots = False
    parameters.cache_ram_mib = PROMPT_CACHE_MIB
    parameters.n_parallel = order.slots
    parameters.n_ctx = order.context_tokens * order.slots
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = _threads()
    return parameters


def _threads() -> int:
    """One for each core that this process may use: more would spin while they wait for each other."""
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


if __name__ == "__main__":
    run_as_child(ServeOrder, serve)
