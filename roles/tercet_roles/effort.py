"""How far the search may go at each effort."""

from dataclasses import dataclass
from typing import Literal

EffortName = Literal["quick", "normal", "deep"]


@dataclass(frozen=True)
class Effort:
    max_drafts: int
    max_tokens: int
    max_idle_repairs: int  # Repairs that gained nothing. After so many, only fresh drafts are written.
    max_repeats: int  # Drafts in a row that were seen before. So many mean that the search goes in circles.
    max_second_opinions: int  # Drafts written after the first that passes.
    wave: int  # Fresh drafts written side by side.
    agreeing: int  # Independent drafts that must agree, even when nothing speaks against the best.
    thorough: bool  # Plans and probes also when the person's checks make both optional.


EFFORTS: dict[EffortName, Effort] = {
    "quick": Effort(2, 20_000, 1, 2, 1, wave=1, agreeing=1, thorough=False),
    "normal": Effort(16, 60_000, 2, 4, 3, wave=3, agreeing=1, thorough=True),
    "deep": Effort(48, 200_000, 3, 8, 16, wave=4, agreeing=3, thorough=True),
}


def harder(effort: EffortName) -> EffortName:
    return "normal" if effort == "quick" else "deep"
