"""What a server's managers have set."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import Field
from sqlalchemy import Connection, select

from tercet_roles.effort import EffortName
from tercet_tools.store.database import Database
from tercet_tools.store.schema import settings
from tercet_tools.values import Value

V = TypeVar("V", bound=Value)


class ChannelRules(Value):
    team: str | None = None  # None leaves it to the server's rules.
    effort: EffortName | None = None
    instructions: str = ""
    offer: bool = False  # A forum's new posts get an "Ask the team" button.
    local: bool = False  # Only the local model may see what is said here.


class Rules(Value):
    team: str | None = None  # None leaves it to routing.
    effort: EffortName | None = None
    channels: tuple[int, ...] = ()  # None listed means all.
    roles: tuple[int, ...] = ()  # None listed means everyone.
    helper_role: int | None = None
    staff_channel: int | None = None
    dms: bool = True  # Counts only where the operator allows DMs.
    paused: bool = False
    approve_plans: bool = False
    local: bool = False
    blocked_members: tuple[int, ...] = ()
    blocked_words: tuple[str, ...] = ()
    budgets: dict[str, float] = Field(default_factory=dict)  # By the name of the operator's setting, which caps it.
    by_channel: dict[int, ChannelRules] = Field(default_factory=dict)

    def of_channel(self, channel: int) -> ChannelRules:
        return self.by_channel.get(channel, ChannelRules())

    def keeps_local(self, channel: str) -> bool:
        return self.local or (channel.isdigit() and self.of_channel(int(channel)).local)


class ServerSettings:
    """One stored value of each shape for each server. A shape's class name is its key, so it must not change."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last: dict[tuple[str, type[Value]], Value] = {}

    def peek(self, server: str, shape: type[V]) -> V | None:
        """As this process last read or wrote it. It may be out of date, so it must grant nothing."""
        last = self._last.get((server, shape))
        return last if isinstance(last, shape) else None

    async def get(self, server: str, shape: type[V]) -> V:
        rows = await self._database.read(select(settings.c.value).filter_by(server=server, name=shape.__name__))
        self._last[server, shape] = value = shape.model_validate_json(rows[0].value if rows else "{}")
        return value

    async def change(self, server: str, shape: type[V], change: Callable[[V], V]) -> tuple[V, V]:
        """Returns the value before and after. Two changes at once cannot lose one another."""
        key = {"server": server, "name": shape.__name__}

        def apply(connection: Connection) -> tuple[V, V]:
            stored = connection.scalar(select(settings.c.value).filter_by(**key).with_for_update())
            before = shape.model_validate_json(stored or "{}")
            after = change(before)
            connection.execute(settings.delete().filter_by(**key))
            connection.execute(settings.insert().values(**key, value=self._database.redact(after.model_dump_json())))
            return before, after

        before, after = await self._database.write(apply)
        self._last[server, shape] = after
        return before, after
