"""The ways of solving a task: a team through the real job path, or the team's coder drawing drafts by itself."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tercet_bot.evaluation.folder import digest
from tercet_bot.evaluation.hidden import find_problem
from tercet_bot.evaluation.records import Cost, Score, Trail
from tercet_bot.evaluation.replies import StoredModels
from tercet_bot.evaluation.stated import read_exactly
from tercet_bot.evaluation.tasks import Task
from tercet_bot.jobs.app import App
from tercet_bot.jobs.lease import Lease
from tercet_bot.jobs.runner import OUR_FAULT, run_job
from tercet_roles.acts import ACTS
from tercet_roles.artifacts import Pool, Standing
from tercet_roles.effort import EffortName
from tercet_roles.events import Published
from tercet_roles.job import Job
from tercet_roles.library import ActName, Role, Team
from tercet_roles.person import all_said
from tercet_roles.prompts import Section
from tercet_roles.request import DEFAULT_TEAM, Request
from tercet_roles.result import Result
from tercet_roles.turn import Turn
from tercet_roles.verdict import conclude
from tercet_tools.errors import BudgetError, ServiceError
from tercet_tools.journal import Journal
from tercet_tools.place import Place
from tercet_tools.sandbox.sandbox import Sandbox


@dataclass(frozen=True)
class Bench:
    app: App
    models: StoredModels
    scoring: Sandbox
    problems: dict[str, str] = field(default_factory=dict)  # Arms often deliver the same code.

    async def team(self, task: Task, team: str, effort: EffortName) -> Score:
        job, bill = await self._submit(task, team, effort), self.models.new_bill()
        await run_job(self.app, job)
        result, cost = await self.app.jobs.result(job), bill.so_far()
        if result.fault or OUR_FAULT in result.headline:  # A model that said nothing is only wrong.
            raise ServiceError(result.fault or result.headline)
        bodies = (event.artifact.body for event in await self.app.jobs.events(job) if isinstance(event, Published))
        first = next((body for body in bodies if isinstance(body, Standing)), None)
        at_once = first is not None and first.drafts == 1 and first.passed == first.checks
        return await self._score(task, job, result, cost, at_once=at_once)

    async def resample(self, task: Task, cap: int) -> Trail:
        """With no plan and at `quick`, each turn of the coder is one draft: the first greedy, the rest sampled."""
        lease = await Lease.claim(self.app.jobs, await self._submit(task, DEFAULT_TEAM, "quick"))
        request, bill = await self.app.jobs.request(lease.job), self.models.new_bill()
        job = Job(request, Journal(lease), lease, self.app.ledger.meter(lease), self.app.tools)
        pool, drawn, ended = Pool(all_said(request, [])), list[tuple[Result, Cost]](), False
        await _act("prepare", job, pool)
        while len(drawn) < cap and not ended:
            try:
                await _act("search", job, pool)
            except BudgetError:
                if not drawn:
                    raise
                ended = True
            drawn.append((conclude(request, pool), bill.so_far()))
            ended = ended or drawn[-1][0].verdict != "failed"
        await lease.finish(drawn[-1][0])
        steps = [await self._score(task, lease.job.id, *each, at_once=len(drawn) == 1) for each in drawn]
        return Trail(steps=tuple(steps), ended=ended)

    async def _submit(self, task: Task, team: str, effort: EffortName) -> str:
        # No note crosses from one server to another, so in a new one the memory is empty.
        place = Place(server=f"eval-{secrets.token_hex(8)}")
        request = Request(text=task.text, files=task.files, author="eval", place=place, team=team, effort=effort)
        return await self.app.jobs.submit(request) or ""

    async def _score(self, task: Task, job: str, result: Result, cost: Cost, *, at_once: bool) -> Score:
        key = digest(task, result.files)
        if key not in self.problems:
            self.problems[key] = await find_problem(self.scoring, task, result.files)
        return Score(
            job=job,
            right=not self.problems[key],
            problem=self.problems[key],
            verdict=result.verdict,
            agreed=result.agreed,
            first_draft_passed=at_once and result.verdict == "passed",
            examples_read=None if task.examples is None else read_exactly(task.examples, result.examples),
            cost=cost,
        )


async def _act(act: ActName, job: Job, pool: Pool) -> None:
    role = Role(act=act, wakes=("request",), produces="draft")
    job = replace(job, journal=job.journal.at(f"{act}.{len(pool)}"))
    await ACTS[act](Turn(job, pool, "coder", role, heard=0, depth=0, assignment=(), convene=_no_delegating))


async def _no_delegating(job: Job, team: Team, pool: Pool, assignment: Sequence[Section]) -> None:
    raise AssertionError("the coder works alone")
