"""What was spent. Room is reserved before each model call, so that parallel jobs cannot overshoot a budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial
from itertools import starmap
from typing import Any

from sqlalchemy import Connection, Select, bindparam, func, select

from tercet_bot.jobs.budgets import Budget, Scope, Unit, budgets_of
from tercet_bot.jobs.lease import Lease
from tercet_bot.jobs.rules import Rules, ServerSettings
from tercet_bot.settings import Settings
from tercet_roles.result import Usage
from tercet_tools.errors import BudgetError
from tercet_tools.models.meter import Spend
from tercet_tools.store.database import Database
from tercet_tools.store.schema import spend

_AMOUNT = {"tokens": spend.c.prompt_tokens + spend.c.completion_tokens, "usd": spend.c.cost_usd}
_SETTLED = spend.select().where(spend.c.job == bindparam("job"), spend.c.settled).order_by(spend.c.id)


class Ledger:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings

    async def budgets(self, server: str) -> list[Budget]:
        return budgets_of(server, self._settings, await ServerSettings(self._database).get(server, Rules))

    async def used(self, server: str, author: str) -> dict[Budget, float]:
        """How much is spent of each budget that outlasts a job."""
        budgets = [budget for budget in await self.budgets(server) if budget.scope != "job"]
        if not budgets:
            return {}
        query, values = _totals(budgets, server, author, job="", settled_only=True)
        rows = await self._database.read(query, **values)
        return dict(zip(budgets, map(float, rows[0]), strict=True))

    async def admit(self, server: str, author: str) -> None:
        """Refuses a request that could not pay for its first call."""
        full = [budget for budget, used in (await self.used(server, author)).items() if used >= budget.limit]
        if full:
            raise BudgetError(full[-1].refusal(datetime.now(UTC)))

    async def usage(self, job: str) -> tuple[Usage, list[str]]:
        """A job's spend, and the models that it went to."""
        rows = await self._database.read(_SETTLED, job=job)
        costs = [row.cost_usd for row in rows if row.cost_usd is not None]
        usage = Usage(
            calls=len(rows),
            prompt_tokens=sum(row.prompt_tokens for row in rows),
            completion_tokens=sum(row.completion_tokens for row in rows),
            cost_usd=sum(costs) if costs else None,
        )
        return usage, list(dict.fromkeys(row.model for row in rows))

    def meter(self, lease: Lease) -> "JobMeter":
        job = lease.job
        return JobMeter(self, self._database, job.id, job.server, job.request.author, lease)

    def meter_without_job(self, name: str, server: str, author: str) -> "JobMeter":
        """All that is spent under `name` counts as one job."""
        return JobMeter(self, self._database, name, server, author, None)


@dataclass(frozen=True)
class JobMeter:
    ledger: Ledger
    database: Database
    job: str
    server: str
    author: str
    lease: Lease | None

    async def reserve(self, model: str, most: Spend) -> int:
        now, budgets = datetime.now(UTC), await self.ledger.budgets(self.server)
        wanted = {"tokens": most.prompt_tokens + most.completion_tokens, "usd": most.cost_usd or 0}
        row = {"job": self.job, "server": self.server, "author": self.author, "model": model}

        def set_aside(connection: Connection) -> int:
            totals = connection.execute(*_totals(budgets, self.server, self.author, self.job)).one()
            # The longest period first: that is the refusal which lifts last.
            for budget, used in reversed(list(zip(budgets, totals, strict=True))):
                if float(used) + wanted[budget.unit] > budget.limit:
                    raise BudgetError(budget.refusal(now))
            insert = spend.insert().values(**row, **most.model_dump(), created=now.timestamp(), settled=False)
            reservation: int = connection.execute(insert.returning(spend.c.id)).scalar_one()
            return reservation

        return await (self.lease or self.database).write(set_aside)

    async def settle(self, reservation: int, spent: Spend | None) -> None:
        # Not under the lease: what was spent is spent, whoever has the job by now.
        change = spend.update().values(**spent.model_dump(), settled=True) if spent else spend.delete()
        mine = (spend.c.id == reservation) & (spend.c.job == self.job)
        write = partial(self.database.write, lambda to: to.execute(change.where(mine)))
        await (self.lease.patiently(write) if self.lease else write())


def _totals(
    budgets: Sequence[Budget], server: str, author: str, job: str, *, settled_only: bool = False
) -> tuple[Select[Any], dict[str, object]]:
    """The query for what is spent of each, and its values."""
    starts = {f"{budget.scope}_start": budget.period(datetime.now(UTC))[0].timestamp() for budget in budgets}
    query = _totals_query(tuple((budget.scope, budget.unit) for budget in budgets), settled_only)
    return query, {"server": server, "author": author, "job": job, **starts}


@cache
def _totals_query(budgets: tuple[tuple[Scope, Unit], ...], settled_only: bool) -> Select[Any]:
    def total(scope: Scope, unit: Unit) -> Any:
        if scope == "job":
            rows = [spend.c.job == bindparam("job")]
        else:
            rows = [spend.c.server == bindparam("server"), spend.c.created >= bindparam(f"{scope}_start")]
        if scope == "member_day":
            rows.append(spend.c.author == bindparam("author"))
        if settled_only:
            rows.append(spend.c.settled.is_(True))
        return select(func.coalesce(func.sum(_AMOUNT[unit]), 0)).where(*rows).scalar_subquery()

    return select(*starmap(total, budgets))
