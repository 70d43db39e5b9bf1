"""How the gateway asks a budget for room."""

from typing import Protocol

from tercet_tools.values import Value


class Spend(Value):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = None  # None when the price is unknown.
    prompt_usd: float | None = None  # The prompt's part of the cost.


class Meter(Protocol):
    async def reserve(self, model: str, most: Spend) -> int:
        """Sets aside the most that one attempt can spend, or raises BudgetError."""

    async def settle(self, reservation: int, spent: Spend | None) -> None:
        """Replaces a reservation by what was spent. None means that nothing reached the model."""
