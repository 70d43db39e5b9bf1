"""How like each team's examples a request is: by meaning and by words, or without an embedder by words alone."""

import asyncio
import math
import re
from collections import Counter, OrderedDict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tercet_tools.memory.embedder import Embedder

Examples = tuple[tuple[str, str], ...]  # Each with its team first.
Vectors = NDArray[np.float32]

STEM_CHARS = 5
WORDS_WEIGHT = 1.0  # Beside meaning's 1.
RIDGE = 0.4
MAX_KEPT_FITS = 32  # One for each server that has teams of its own.
MAX_KEPT_VECTORS = 4000

_fits: OrderedDict[tuple[str, Examples], "_Fit"] = OrderedDict()
_vectors: OrderedDict[tuple[str, str], bytes] = OrderedDict()


async def likeness(text: str, examples: Examples, embedder: Embedder | None) -> dict[str, float]:
    """For each team, about 1 for one of its own examples and about 0 for a request like none of them."""
    key = (embedder.name if embedder else "", examples)
    if not (fit := _fits.pop(key, None)):
        vectors = await _embed_once([example for _, example in examples], embedder) if embedder else None
        fit = await asyncio.to_thread(_Fit, examples, vectors, embedder.baseline if embedder else 0)
    _fits[key] = fit
    while len(_fits) > MAX_KEPT_FITS:
        _fits.popitem(last=False)
    return fit.scores(text, _unit(await embedder.embed([text])) if embedder else None)


class _Fit:
    """Ridge regression on the examples. The nearest example would mostly share the topic, and not what is asked."""

    def __init__(self, examples: Examples, vectors: Vectors | None, baseline: float) -> None:
        self._vectors, self._baseline, self._count = vectors, baseline, len(examples)
        self._teams = list(dict.fromkeys(team for team, _ in examples))
        self._uses = Counter(term for _, text in examples for term in _terms(text))
        self._holders: dict[str, list[tuple[int, float]]] = {}
        for index, (_, text) in enumerate(examples):
            for term, weight in self._weighed(text).items():
                self._holders.setdefault(term, []).append((index, weight))
        rows = [self._row(text, None if vectors is None else vectors[[at]]) for at, (_, text) in enumerate(examples)]
        wanted = np.array([[team == each for each in self._teams] for team, _ in examples], dtype=float)
        self._weights = np.linalg.solve(np.array(rows) + RIDGE * np.eye(self._count), wanted)

    def scores(self, text: str, vector: Vectors | None) -> dict[str, float]:
        return dict(zip(self._teams, map(float, self._row(text, vector) @ self._weights), strict=True))

    def _row(self, text: str, vector: Vectors | None) -> NDArray[np.float64]:
        """The text's likeness to each example."""
        row = np.zeros(self._count)
        for term, weight in self._weighed(text).items():
            for index, theirs in self._holders.get(term, ()):
                row[index] += WORDS_WEIGHT * weight * theirs
        if vector is not None and self._vectors is not None:
            row += (self._vectors @ vector[0] - self._baseline) / (1 - self._baseline)
        return row

    def _weighed(self, text: str) -> dict[str, float]:
        rarity = {term: math.log((self._count + 1) / (self._uses[term] + 0.5)) for term in _terms(text)}
        length = math.hypot(*rarity.values())
        return {term: weight / length for term, weight in rarity.items()}


def _terms(text: str) -> set[str]:
    words = [word[:STEM_CHARS] for word in re.findall(r"\w+", re.sub(r"\d+", "0", re.sub("['’]", "", text.casefold())))]
    return {*words, *map(" ".join, pairwise(words))}


async def _embed_once(texts: Sequence[str], embedder: Embedder) -> Vectors:
    """Servers share the built-in examples, and an edit changes few."""
    known = {text: _vectors[embedder.name, text] for text in texts if (embedder.name, text) in _vectors}
    new = sorted(set(texts) - known.keys(), key=len)  # A batch is padded to its longest text.
    known |= zip(new, await embedder.embed(new), strict=True)
    for text, vector in known.items():
        _vectors[embedder.name, text] = vector
        _vectors.move_to_end((embedder.name, text))
    while len(_vectors) > MAX_KEPT_VECTORS:
        _vectors.popitem(last=False)
    return _unit([known[text] for text in texts])


def _unit(vectors: Sequence[bytes]) -> Vectors:
    rows = np.array([np.frombuffer(vector, "<f4") for vector in vectors])
    unit: Vectors = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return unit
