"""Runs every arm on one task after another, and stores each score as soon as it is known."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from tercet_bot.evaluation.arms import Bench
from tercet_bot.evaluation.chart import chart
from tercet_bot.evaluation.folder import LATEST, Folder
from tercet_bot.evaluation.planning import Order, choose_arms, code_digest, make_plan
from tercet_bot.evaluation.records import Arm, Plan, Score
from tercet_bot.evaluation.replies import StoredModels
from tercet_bot.evaluation.report import Report, make_report
from tercet_bot.evaluation.scores import MATCHED, Scores
from tercet_bot.evaluation.table import table
from tercet_bot.evaluation.tasks import Task
from tercet_bot.settings import Settings
from tercet_bot.startup import open_app
from tercet_roles.library import Library, load_library
from tercet_roles.wording import counted
from tercet_tools.errors import BudgetError, InputError, ServiceError
from tercet_tools.sandbox.opening import open_sandbox

HIDDEN_MEMORY_MIB = 2048

Tell = Callable[[str], None]


async def run(settings: Settings, folder: Folder, order: Order, tell: Tell) -> Report:
    # With one thread, drafts that start together reach the model in the order in which they were started.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    library = await asyncio.to_thread(load_library, settings.home)
    arms = choose_arms(order, library)
    async with _open_bench(settings, folder, library, order.hidden_timeout_s) as bench:
        tell(f"Checking the references of {counted(len(order.tasks), 'task')}…")
        plan = await make_plan(bench, folder, order, arms)
        _tell_plan(plan, await folder.get(Plan, LATEST), tell)
        await folder.put(LATEST, plan)
        tasks = {task.id: task for task in order.tasks}
        report = await _Run(bench, folder, await Scores.load(folder, plan), tasks, tell).complete()
        tell(f"Replies: {bench.models.written} new, {bench.models.reused} reused.")
        return report


@asynccontextmanager
async def _open_bench(settings: Settings, folder: Folder, library: Library, timeout_s: float) -> AsyncIterator[Bench]:
    """The operator's model, teams and limits, and none of their jobs or notes."""
    home = folder.path / f"home-{await asyncio.to_thread(code_digest)}"  # Another version's tables may differ.
    apart: dict[str, object] = {"home": home, "database_url": None, "qdrant_url": None, "embedder": "none"}
    apart |= {"fallback_model": "", "outage_wait_s": 0}  # A score is one model's, and an outage ends the run.
    memory_mib = max(HIDDEN_MEMORY_MIB, settings.limits.memory_mib)
    generous = settings.limits.model_copy(update={"timeout_s": timeout_s, "memory_mib": memory_mib})
    scoring = await open_sandbox(
        generous, settings.cache, backends=settings.sandbox_backends, packages=settings.sandbox_packages
    )
    if scoring.backend is None:
        raise ServiceError(scoring.fix)
    async with open_app(settings.model_copy(update=apart)) as app, StoredModels(settings, folder) as models:
        yield Bench(replace(app, tools=replace(app.tools, library=library, models=models)), models, scoring)


def _tell_plan(plan: Plan, last: Plan | None, tell: Tell) -> None:
    for task, problem in plan.left_out.items():
        tell(f"{task} is left out, since its reference fails its hidden tests: {problem}")
    if not plan.tasks:
        raise InputError("No task is left. Correct the references, or raise --hidden-timeout.")
    if last and last.model != plan.model:
        tell(f"The last run here used {last.model}. Its replies and scores are kept apart from these.")
    elif last and last.code != plan.code:
        tell("Tercet's code has changed since the last run here. Tasks are run again, with the replies that still fit.")


@dataclass(frozen=True)
class _Run:
    bench: Bench
    folder: Folder
    scores: Scores
    tasks: dict[str, Task]
    tell: Tell

    async def complete(self) -> Report:
        plan, order = self.scores.plan, list(self.scores.plan.tasks)
        report = await self._publish()
        for count, task in enumerate(order, 1):
            for arm in plan.arms:
                await self._fill(arm, task, arm.cap or 1)
            for arm in (arm for arm in plan.arms if arm.name == MATCHED):
                await self._match(arm, order[:count])
            report = await self._publish()
        return report

    async def _match(self, arm: Arm, tasks: list[str]) -> None:
        while short := self.scores.too_short(tasks, cap := self.scores.matched_cap(tasks)):
            await self._fill(arm, short[0], cap)

    async def _fill(self, arm: Arm, task: str, cap: int) -> None:
        scores, key = self.scores, self.scores.key(arm, task)
        if scores.of(arm, task, cap):
            return
        try:
            if arm.team:
                score = await self.bench.team(self.tasks[task], arm.team, arm.effort)
                scores.teams[arm.name][task] = await self.folder.put(key, score)
            else:
                scores.trails[task] = await self.folder.put(key, await self.bench.resample(self.tasks[task], cap))
                score = scores.trails[task].steps[-1]
        except (ServiceError, BudgetError) as error:
            raise ServiceError(
                f"{error}\nThe run stopped at {task} ({arm.name}), which is not scored. The same command resumes it, "
                "and --report prints what is finished."
            ) from error
        self._tell_score(arm, task, score)

    def _tell_score(self, arm: Arm, task: str, score: Score) -> None:
        order, cost = list(self.scores.plan.tasks), score.cost
        self.tell(
            f"[{order.index(task) + 1}/{len(order)}] {task}, {arm.name}: {'right' if score.right else 'wrong'} "
            f"({score.verdict}), {counted(cost.calls, 'call')}, {cost.tokens:,} tokens"
        )

    async def _publish(self) -> Report:
        report = make_report(self.scores)
        files = {
            "report.json": report.model_dump_json(indent=1),
            "report.md": table(report),
            "chart.svg": chart(report),
        }
        for name, text in files.items():
            await self.folder.write(name, f"{text}\n")
        return report
