"""Settles a job's team and effort before its first role speaks."""

from dataclasses import replace
from functools import reduce

from tercet_bot.jobs.app import App
from tercet_bot.jobs.budgets import budgets_of
from tercet_bot.jobs.lease import Lease
from tercet_bot.jobs.rules import Rules
from tercet_roles.artifacts import Artifact
from tercet_roles.events import Published, Working
from tercet_roles.job import Job
from tercet_roles.request import Request, Steer
from tercet_roles.routing.router import MAX_REPLY_TOKENS, Router
from tercet_tools.store.schema import jobs

WHY = {
    "default": "",
    "wording": ", by the request's wording",
    "examples": ", by its examples",
    "model": ", as the model chose",
}


async def routed(app: App, lease: Lease, job: Job) -> Job:
    """The choice is stored in the request, once. So a replay, the card and a follow-up all find it there."""
    asked = lease.job.request
    if asked.open:
        steers = [entry for entry in await app.jobs.entries(lease.job.id) if isinstance(entry, Steer)]
        route = await (await router_for(app, lease, job)).route(reduce(_with_more, steers, job.request))
        if (route.team, route.effort) != (asked.team, asked.effort) or route.by == "model":
            text = f"The {route.team} team takes this{WHY[route.by]}. The effort is {route.effort}."
            await lease.emit("route", Published(artifact=Artifact(key="/route", kind="route", role="", text=text)))
        settled = asked.model_copy(update={"team": route.team, "effort": route.effort, "open": ()})
        stored = settled.model_dump_json(exclude={"files", "originals", "pictures"})
        await lease.write(lambda sql: sql.execute(jobs.update().filter_by(id=lease.job.id).values(request=stored)))
        lease.job = lease.job.model_copy(update={"request": settled})
    return replace(job, request=as_routed(job.request, lease))


def as_routed(request: Request, lease: Lease) -> Request:
    return request.model_copy(update=lease.job.request.model_dump(include={"team", "effort", "open"}))


async def router_for(app: App, lease: Lease, job: Job) -> Router:
    async def ask(instruction: str, prompt: str) -> str:
        from tercet_tools.models.gateway import Gateway  # It came with the engine.

        await lease.emit("route.working", Working(role="router", doing="choosing a team"))
        gateway = Gateway(await job.tools.models.get(), job.journal.at("route"), job.meter)
        return (await gateway.ask(instruction, prompt, max_tokens=MAX_REPLY_TOKENS, temperature=0)).text

    budgets = budgets_of(lease.job.server, app.settings, await app.servers.get(lease.job.server, Rules))
    max_tokens = next(budget.limit for budget in budgets if budget.name == "job_tokens")
    return Router(job.tools.library.teams, job.tools.memory.embedder, ask, max_tokens)


def _with_more(request: Request, steer: Steer) -> Request:
    """A request often comes as several messages."""
    return request.model_copy(update={"text": f"{request.text}\n{steer.text}", "files": request.files | steer.files})
