"""Models whose replies are kept and reused, and the bill for the calls of one job.

Left alone, a race between drafts would go to whichever reply happened to be stored. So drafts take turns here, in the
order in which they were started, and a job goes the same way with every reply stored or none.
"""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

from tercet_bot.evaluation.folder import Folder, digest
from tercet_bot.evaluation.records import Cost
from tercet_bot.settings import Settings
from tercet_tools.models.calls import Call, Completion
from tercet_tools.models.catalog import Models
from tercet_tools.models.meter import Meter, Spend
from tercet_tools.models.model import Model
from tercet_tools.models.spec import ModelSpec
from tercet_tools.values import Value

MAX_TURN_S = 600.0  # Or else an act that calls a model and then starts a race would wait for itself.


class Reply(Value):
    model: str
    request: dict[str, Any]
    result: Completion
    spend: Spend
    seconds: float


@dataclass
class _Charge:
    caller: asyncio.Task[Any]
    prompt_tokens: int
    reply: Reply | None = None

    @property
    def cost(self) -> Cost:
        if self.caller.cancelled():  # As the ledger charges a call that was hung up.
            return Cost(calls=1, prompt_tokens=self.prompt_tokens)
        if self.reply is None:
            return Cost()
        return Cost(
            calls=1, model_s=self.reply.seconds, **self.reply.spend.model_dump(exclude={"cost_usd", "prompt_usd"})
        )


@dataclass
class Bill:
    charges: list[_Charge] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)
    waited_s: float = 0  # For replies that were not stored.

    def so_far(self) -> Cost:
        own = Cost(other_s=time.monotonic() - self.started - self.waited_s)
        return Cost.total([own, *(charge.cost for charge in self.charges)])

    async def wait_for_turn(self, call: Call) -> _Charge:
        caller = asyncio.current_task()
        assert caller
        charge = _Charge(caller, call.prompt_tokens())
        self.charges.append(charge)
        callers = [each.caller for each in self.charges]
        for earlier in callers[: callers.index(caller)]:
            await asyncio.wait([earlier], timeout=MAX_TURN_S)
        return charge


class StoredModels(Models):
    def __init__(self, settings: Settings, folder: Folder) -> None:
        super().__init__(settings.default_model, settings.models, settings.cache)
        self.folder = folder
        self.bill = Bill()
        self.written = self.reused = 0

    def new_bill(self) -> Bill:
        self.bill = Bill()
        return self.bill

    async def _open_model(self, spec: ModelSpec) -> Model:
        model = await super()._open_model(spec)
        return _StoredModel(model, identity(model, spec), self)


def identity(model: Model, spec: ModelSpec) -> str:
    """Two servers may give one name to different models."""
    return f"{model.name} at {spec.base_url}" if spec.base_url else model.name


class _StoredModel(Model):
    def __init__(self, model: Model, identity: str, models: StoredModels) -> None:
        vars(self).update(vars(model))
        self._identity, self._models = identity, models

    async def complete(self, call: Call, meter: Meter) -> Completion:
        models, request = self._models, self._request(call)
        charge = await models.bill.wait_for_turn(call)
        key = digest(self._identity, request)
        if reply := await models.folder.get(Reply, key):
            await meter.settle(await meter.reserve(self.name, self._most(call)), reply.spend)
            models.reused += 1
        else:
            reply = await models.folder.put(key, await self._ask(call, meter, request))
            models.written += 1
        charge.reply = reply
        return reply.result

    async def _ask(self, call: Call, meter: Meter, request: dict[str, Any]) -> Reply:
        started = time.monotonic()
        result = await super().complete(call, meter)
        seconds = time.monotonic() - started
        self._models.bill.waited_s += seconds
        spend = self._spend(result.usage.prompt_tokens, result.usage.completion_tokens)
        return Reply(model=self._identity, request=request, result=result, spend=spend, seconds=seconds)

    def _most(self, call: Call) -> Spend:
        """So that a job meets its budget at the same call as it did the first time."""
        return self._spend(call.prompt_tokens(), call.max_tokens)

    def _request(self, call: Call) -> dict[str, Any]:
        return {
            "messages": [message.model_dump(mode="json") for message in call.messages],
            "prefill": call.prefill if self.continues else "",
            "max_tokens": call.max_tokens,
            "tools": call.schemas,
            **call.options,
        }
