"""The function of each act that acts.toml lists."""

from collections.abc import Awaitable, Callable, Mapping
from pkgutil import resolve_name

from tercet_roles.library import ACT_TABLE
from tercet_roles.turn import Turn

ACTS: Mapping[str, Callable[[Turn], Awaitable[None]]] = {
    name: resolve_name(f"tercet_roles.{act.code}") for name, act in ACT_TABLE.items()
}
