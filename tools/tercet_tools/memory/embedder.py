"""Turns text into vectors with fastembed. The model loads in the background, and may never arrive."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from tercet_tools import heap
from tercet_tools.imports import import_for_good

if TYPE_CHECKING:
    from fastembed import TextEmbedding

log = logging.getLogger(__name__)

DOWNLOAD_WAIT_S = 5.0  # In all, not for each search.
THREADS = 1  # The cores are shared with the sandbox, and perhaps with a language model.
BATCH_TEXTS = 8  # A batch is padded to its longest text.
MAX_REASON_CHARS = 200
UNRELATED_TEXTS = (
    "parse iso dates",
    "The heron stood in the rain.",
    "Our invoices are due monthly.",
    "shuffle deck cards",
)
_registry = threading.Lock()  # fastembed keeps one list of models for the whole process.


@dataclass(frozen=True)
class Embedder:
    name: str
    dimensions: int
    baseline: float  # The cosine of unrelated texts: near 0 for some models, and 0.7 for others.
    model: "TextEmbedding"

    async def embed(self, texts: Sequence[str]) -> list[bytes]:
        """One vector of little-endian 32-bit floats for each text."""

        def run() -> list[bytes]:
            return [vector.astype("<f4").tobytes() for vector in self.model.embed(texts, batch_size=BATCH_TEXTS)]

        return await asyncio.to_thread(run)


class Loading:
    """One attempt to load an embedder, begun at once."""

    def __init__(self, name: str, cache: Path) -> None:
        self.problem = ""
        self._name = name
        self._warned = False
        self._deadline: Future[float] = Future()  # Set when a download begins, or when none was needed.
        self._result: Future[Embedder | None] = Future()
        for future in (self._deadline, self._result):
            future.set_running_or_notify_cancel()  # From here on, a waiter that gives up cannot cancel it.
        # A daemon, so that a network that never answers cannot keep the process from ending.
        threading.Thread(target=self._run, args=[cache], name="embedder", daemon=True).start()

    async def finished(self) -> Embedder | None:
        return await asyncio.wrap_future(self._result)

    async def soon(self) -> Embedder | None:
        """Waits for a model that is on disk, but only briefly for a download."""
        deadline = await asyncio.wrap_future(self._deadline)
        if self._result.done():
            return self._result.result()
        try:
            return await asyncio.wait_for(self.finished(), deadline - time.monotonic())
        except TimeoutError:
            self._warn(f"The embedder {self._name} is still downloading. `tercet doctor` waits for it to finish.")
            return None

    def _run(self, cache: Path) -> None:
        embedder = None
        try:
            embedder = _load(self._name, cache, lambda: self._deadline.set_result(time.monotonic() + DOWNLOAD_WAIT_S))
        except Exception as error:  # The hub, the tokenizer and ONNX Runtime share no narrower type.
            reason = " ".join(str(error).split())[:MAX_REASON_CHARS]
            self.problem = (
                f"The embedder {self._name} could not be loaded ({reason}). "
                f"Check its name, the network and the folder {cache}, or set the embedder to `none`."
            )
            self._warn(self.problem)
        self._result.set_result(embedder)
        if not self._deadline.done():
            self._deadline.set_result(time.monotonic())

    def _warn(self, problem: str) -> None:
        if not self._warned:
            self._warned = True
            log.warning("Memory is searching by keywords only. %s", problem)


def _load(name: str, cache: Path, on_download: Callable[[], None]) -> Embedder:
    import_for_good("fastembed")
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    with _registry:
        if name.lower() not in (known["model"].lower() for known in TextEmbedding.list_supported_models()):
            # The size is only a label to fastembed; the real one is measured below.
            TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), dim=0)
    description = TextEmbedding._get_model_description(name)
    # `optional` makes one quiet attempt, where the constructor would sleep and retry for 12 s.
    try:
        folder = TextEmbedding.download_model(description, str(cache), optional=True, local_files_only=True)
    except ValueError:
        on_download()
        folder = TextEmbedding.download_model(description, str(cache), optional=True)
    # The arena would keep the memory of its largest batch for good.
    model = TextEmbedding(
        name, str(cache), threads=THREADS, specific_model_path=str(folder), enable_cpu_mem_arena=False
    )
    probes = [probe / (probe @ probe) ** 0.5 for probe in model.embed(UNRELATED_TEXTS)]
    baseline = fmean(float(one @ other) for one, other in combinations(probes, 2))
    heap.trim()  # The model's file was read through memory that is now free.
    return Embedder(name, len(probes[0]), baseline, model)
