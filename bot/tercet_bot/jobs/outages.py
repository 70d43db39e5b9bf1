"""What becomes of a job whose model's provider is failing: it moves to the fallback model, or it is held."""

import time
from dataclasses import replace
from typing import TypeGuard

from tercet_bot.jobs.app import App
from tercet_bot.jobs.lease import Lease
from tercet_roles.artifacts import Artifact
from tercet_roles.events import Held, Published
from tercet_roles.job import Tools
from tercet_tools.models.faults import ModelError
from tercet_tools.place import TERMINAL

PASSING = ("outage", "rate", "timeout")
MIN_GAP_S, MAX_GAP_S = 5.0, 60.0
GAP_SHARE = 0.25  # Of the outage so far.


def is_outage(fault: BaseException | None) -> TypeGuard[ModelError]:
    return isinstance(fault, ModelError) and fault.kind in PASSING


async def fall_back(app: App, lease: Lease) -> Tools:
    """Tells the person, and returns tools in which every role has the fallback model."""
    name = app.settings.fallback_model
    text = f"The model was not answering, so the job was put to the fallback model, {name}."
    await lease.emit("fallback", Published(artifact=Artifact(key="/fallback", kind="notice", role="", text=text)))
    return replace(app.tools, models=app.tools.models.only(name))


async def next_hold(app: App, lease: Lease, fault: ModelError) -> Held | None:
    """None once the job has waited long enough. In a terminal, a person would rather hear at once."""
    if lease.job.server == TERMINAL.server:
        return None
    now = time.time()
    holds = [event for event in await app.jobs.events(lease.job.id) if isinstance(event, Held)]
    since = holds[-1].since if holds and not lease.has_advanced else now
    until = now + max(fault.retry_after_s or 0, min(max(GAP_SHARE * (now - since), MIN_GAP_S), MAX_GAP_S))
    if until > since + app.settings.outage_wait_s:
        return None
    reason = f"{fault.public.partition('. ')[0]}."
    return Held(reason=reason, fault=str(fault), fault_kind=fault.kind, since=since, until=until)
