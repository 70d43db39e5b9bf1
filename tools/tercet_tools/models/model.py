"""One open model, shared by all jobs: its traits, its slots, and the attempts that make up a call."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import replace

from tercet_tools.errors import BudgetError
from tercet_tools.models.calls import Call, Completion, exchange
from tercet_tools.models.clients import Client
from tercet_tools.models.discovery import TOKENS_PER_MTOK
from tercet_tools.models.faults import CROWDED, ModelError
from tercet_tools.models.meter import Meter, Spend
from tercet_tools.models.quirks import Quirks, without_echoes
from tercet_tools.models.retries import retrying
from tercet_tools.models.traits import Traits

MIN_REPLY_TOKENS = 16
MIN_BUDGETED_REPLY_TOKENS = 512  # With less room, a call would most likely pay for a reply that is cut off.


class Model:
    def __init__(self, traits: Traits, timeout_s: float, client: Callable[[], Awaitable[Client]]) -> None:
        """`client` is asked before each attempt, since the embedded server may have moved."""
        self.name = traits.name
        self.context_tokens = traits.context_tokens
        self.vision = traits.vision
        self.max_calls = traits.max_calls
        self._traits = traits
        self._timeout_s = timeout_s
        self._client = client
        self._slots = asyncio.Semaphore(traits.max_calls)
        self._alone = asyncio.Lock()  # For a server whose slots have turned out to share one context.
        self._in_flight: dict[asyncio.Event, Meter] = {}  # Each is set once its call is settled.
        taken = {"prefill": traits.continues, "tools": traits.function_calling}
        self._quirks = Quirks(refused={name for name, is_taken in taken.items() if not is_taken})

    @property
    def continues(self) -> bool:
        """Whether a last message from the assistant is continued."""
        return "prefill" not in self._quirks.refused

    @property
    def calls_functions(self) -> bool:
        return "tools" not in self._quirks.refused

    async def check(self) -> None:
        """Makes a tiny call, outside any budget. Raises ModelError if the model cannot be used."""
        await self.complete(Call(exchange("", "Say OK."), max_tokens=MIN_REPLY_TOKENS), _Unmetered())

    async def complete(self, call: Call, meter: Meter) -> Completion:
        """For the gateway, which journals it."""
        call = call if self.continues else replace(call, prefill="")
        prompt_tokens = await asyncio.to_thread(call.prompt_tokens)
        room = self.context_tokens - prompt_tokens
        if room < min(call.max_tokens, MIN_REPLY_TOKENS):
            raise ModelError(
                "context",
                f"The prompt is about {prompt_tokens:,} tokens, and {self.name} holds {self.context_tokens:,} with its "
                "reply. Send less, or give the model a larger context and set TERCET_CONTEXT_TOKENS to match.",
            )
        fitted = replace(call, max_tokens=min(self._quirks.allowance(call), room))
        return await retrying()(self._adapting, fitted, prompt_tokens, meter)

    async def _adapting(self, call: Call, prompt_tokens: int, meter: Meter) -> Completion:
        async with self._slots, self._alone if "company" in self._quirks.refused else nullcontext():
            # This ends, because each lesson takes something out of the call.
            while True:
                sent = self._quirks.apply(call)
                try:
                    return await self._attempt(sent, prompt_tokens, meter)
                except ModelError as fault:
                    if CROWDED in fault.said:
                        self._quirks.refused.add("company")
                    if self._quirks.learn(sent, fault):
                        continue
                    if not (bare := without_echoes(call, fault)):
                        raise
                    call = bare

    async def _attempt(self, call: Call, prompt_tokens: int, meter: Meter) -> Completion:
        client = await self._client()
        call, reservation = await self._within_budget(call, prompt_tokens, meter)
        settled = asyncio.Event()
        self._in_flight[settled] = meter
        spent: Spend | None = self._spend(prompt_tokens, 0)
        try:
            async with asyncio.timeout(self._timeout_s):
                result = call.read(await client.send(call), prompt_tokens)
            spent = self._spend(result.usage.prompt_tokens, result.usage.completion_tokens)
            self._quirks.reasons |= result.reasoned
            return result
        except TimeoutError:
            raise client.endpoint.timed_out(self._timeout_s) from None
        except ModelError as fault:
            spent = spent if fault.reached else None
            raise
        finally:
            try:
                await asyncio.shield(meter.settle(reservation, spent))
            finally:
                del self._in_flight[settled]
                settled.set()

    async def _within_budget(self, call: Call, prompt_tokens: int, meter: Meter) -> tuple[Call, int]:
        """The call, with its reply's limit halved until the budgets have room for it, and its reservation."""
        most = call.max_tokens
        while True:
            try:
                reservation = await _reserve(meter, self.name, self._spend(prompt_tokens, most))
                # The limit that is sent is among the options, which the quirks write.
                return self._quirks.apply(replace(call, max_tokens=most)), reservation
            except BudgetError:
                # The job's other calls will give back most of what they have reserved.
                if other := next((settled for settled, its in self._in_flight.items() if its is meter), None):
                    await other.wait()
                    most = call.max_tokens
                elif most > MIN_BUDGETED_REPLY_TOKENS:
                    most = max(most // 2, MIN_BUDGETED_REPLY_TOKENS)
                else:
                    raise

    def _spend(self, prompt_tokens: int, completion_tokens: int) -> Spend:
        read, written = self._traits.input_usd_per_mtok, self._traits.output_usd_per_mtok
        if read is None or written is None:
            return Spend(prompt_tokens=prompt_tokens, completion_tokens=completion_tokens)
        return Spend(
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
            cost_usd=(prompt_tokens * read + completion_tokens * written) / TOKENS_PER_MTOK,
            prompt_usd=prompt_tokens * read / TOKENS_PER_MTOK,
        )


async def _reserve(meter: Meter, model: str, most: Spend) -> int:
    """A reservation that is being written when the call is cancelled is released, not lost."""
    reserving = asyncio.ensure_future(meter.reserve(model, most))
    try:
        return await asyncio.shield(reserving)
    except asyncio.CancelledError:
        [reservation] = await asyncio.gather(reserving, return_exceptions=True)
        if isinstance(reservation, int):
            await asyncio.shield(meter.settle(reservation, None))
        raise


class _Unmetered:
    async def reserve(self, model: str, most: Spend) -> int:
        return 0

    async def settle(self, reservation: int, spent: Spend | None) -> None:
        return None
