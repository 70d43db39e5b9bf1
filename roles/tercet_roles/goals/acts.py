"""The acts that keep a task list, and hand its first task to another team."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tercet_roles.acts.replies import whole_lines
from tercet_roles.acts.running import run
from tercet_roles.acts.talking import ask_for
from tercet_roles.artifacts import PERSON, Artifact, Draft, Pool, Probes, Recalled, Run, Words
from tercet_roles.drafts.pieces import definitions
from tercet_roles.effort import EffortName
from tercet_roles.goals.results import HANDED_OUT, RESULTS
from tercet_roles.handoffs.agenda import MAX_OPEN_TASKS, MAX_TASK_CHARS, Agenda, Task, read_tasks
from tercet_roles.prompts import Section, task
from tercet_roles.request import Earlier, Request
from tercet_roles.result import Result
from tercet_roles.runs.attempts import Attempt, examine, failed
from tercet_roles.scope import team_of
from tercet_roles.search.making import as_draft
from tercet_roles.turn import Turn
from tercet_roles.verdict import conclude
from tercet_roles.wording import counted, one_line
from tercet_tools.models.gateway import Reply
from tercet_tools.models.meter import Meter, Spend

# All three count from the person's last message.
MAX_TASKS: Mapping[EffortName, int] = {"quick": 3, "normal": 6, "deep": 12}
MAX_CALLS = 40  # No task is begun after so many.
OWN_CALLS = 2  # At most, to put one task on the list.
MAX_FAILURES = 2  # In a row.
SMALL_LIST_TOKENS = 96
ONE_TASK = Section("", "The request is one task of what was asked earlier. Do only that task.")
MEND = "Write or fix the code, so that it passes these checks:"
SET_ASIDE = "Its files were set aside, as the work did worse with them on your checks, or did not load."

_DONE = re.compile(r"^\W{0,8}DONE\W{0,8}$", re.MULTILINE)


@dataclass
class _Counting:
    meter: Meter
    calls: int = 0

    async def reserve(self, model: str, most: Spend) -> int:
        self.calls += 1
        return await self.meter.reserve(model, most)

    async def settle(self, reservation: int, spent: Spend | None) -> None:
        await self.meter.settle(reservation, spent)

    async def total(self) -> int:
        return self.calls


async def prioritise(turn: Turn) -> None:
    """Writes the list, and rewrites what is left of it after each result. A changed list is a `plan`."""
    before, work = _agenda(turn.pool), await _checked(turn.at("standing"), _files(turn))
    begun = len(_agenda(Pool(_before_last_message(turn.pool))).having("done", "failed"))
    ended = before.having("done", "failed")
    lately, left = ended[begun:], before.having("open")
    room = MAX_TASKS[turn.job.request.effort] - len(lately)
    ended_by = ""
    if room <= 0 or sum(each.calls for each in lately) >= MAX_CALLS:
        ended_by = "The budget is used up. Reply to go on."
    elif [each.state for each in lately[-MAX_FAILURES:]] == ["failed"] * MAX_FAILURES:
        ended_by = f"The team gave up after {counted(MAX_FAILURES, 'failure')} in a row."

    due, reply = None, None
    # Also at the end of the budget, to learn whether anything is left. A small model always finds more.
    if await turn.roomy() or not lately or (len(left) > 1 and not ended_by):
        due, reply = await _ask(turn, before, work, max(room, 1))
    if not due and not before.tasks and turn.brief.text:  # With no list, the goal is its one task.
        due = [Task(text=one_line(turn.brief.text, MAX_TASK_CHARS), team=turn.role.teams[0])]
    dropped = [each.model_copy(update={"state": "dropped"}) for each in left] if due == [] else []
    due = left if due is None else due
    unmet = [check.name for check in work.persons if check.passed is False or not work.draft.files]
    may_mend = (work.draft.files or turn.brief.new_checks) and not any(each.text.startswith(MEND) for each in lately)
    if unmet and not due and may_mend:  # A model's word does not reach the goal while the person's checks fail.
        due = [Task(text=one_line(f"{MEND} {'; '.join(unmet)}", MAX_TASK_CHARS), team=turn.role.teams[0])]
    agenda = Agenda(tasks=(*ended, *before.having("dropped"), *dropped, *due), ended_by=ended_by if due else "")
    is_new = bool(due) and not ended_by and (due != left or not lately)
    kind = "plan" if is_new else turn.role.produces
    await turn.publish(turn.artifact(kind, agenda.listed() if is_new else "", body=agenda, reply=reply))


async def hand_out(turn: Turn) -> None:
    """The task is a request of its own. What comes back is joined to the work so far, and all of that is run again."""
    agenda = _agenda(turn.pool)
    if agenda.ended_by or not agenda.having("open"):
        return
    due = agenda.having("open")[0]
    await turn.publish(turn.at("begun").artifact("progress", body=agenda.with_next("doing")))
    request, pool = await asyncio.to_thread(_as_request, turn, due)
    meter = _Counting(turn.job.meter)
    job = replace(turn.at(HANDED_OUT).job, request=request, meter=meter)
    await turn.convene(job, job.tools.library.team(team_of(request)), pool, [*turn.background(), ONE_TASK])
    calls = await turn.job.journal.step("calls", int, meter.total)  # A replay makes none.
    # A model wrote the task, so an example that was read in it is no check of the person's.
    pool = Pool(each for each in pool if each.role == PERSON or not isinstance(each.body, Words))
    result = await asyncio.to_thread(conclude, request, pool)
    is_kept = not result.files or await _join(turn, result.files, pool)
    is_done = is_kept and result.verdict not in ("failed", "error")
    text = _outcome(due, result) + ("" if is_kept else f"\n{SET_ASIDE}")
    speaker = "" if result.files else turn.speaker  # In a thread, the coder has spoken for its files.
    outcome = Artifact(key=turn.job.journal.key(RESULTS), kind=turn.role.produces, role=speaker, text=text)
    ended = agenda.with_next("done" if is_done else "failed", calls + OWN_CALLS)
    await turn.publish(outcome, turn.artifact("progress", body=ended))


async def _ask(turn: Turn, agenda: Agenda, work: Attempt, room: int) -> tuple[list[Task] | None, Reply]:
    """The tasks that are left: none if the goal is reached, and None if the reply does not say."""
    await turn.announce("reordering the tasks" if agenda.tasks else None)
    roomy, library = await turn.roomy(), turn.job.tools.library
    ended = {each.key for each in agenda.having("done", "failed")}

    def read(reply: Reply) -> list[Task] | None:
        text = whole_lines(reply)
        tasks = [each for each in read_tasks(text, turn.role.teams) if each.key not in ended]
        return tasks[:MAX_OPEN_TASKS] or ([] if _DONE.search(text) else None)

    teams = {name: (library.team(name).description, _runs_code(turn, name)) for name in turn.role.teams}
    files = ", ".join(work.draft.files) if roomy else ""
    return await ask_for(
        turn,
        [
            *turn.background(),
            Section("The files so far", f"{files}\n{work.report() if files else ''}"),
            Section("The task list (✓ done, ✗ failed, ○ left)", agenda.listed()),
        ],
        task("goals/prioritise", roomy=roomy, teams=teams, room=min(room, MAX_OPEN_TASKS), begun=bool(agenda.tasks)),
        read,
        max_tokens=turn.profile.max_tokens if roomy else SMALL_LIST_TOKENS,
        prefill="" if roomy else "1.",
    )


def _as_request(turn: Turn, due: Task) -> tuple[Request, Pool]:
    """A follow-up to the goal. Of the person's examples it gets those on code that exists, or that the task names."""
    brief, written = turn.brief, _files(turn)
    goal, files = brief.request, brief.workspace(written)
    known = {name for text in (*files.values(), brief.pasted) for name in definitions(text)}
    named = set(re.findall(r"\w+", due.text)) - known if _runs_code(turn, due.team) else set()
    request = goal.model_copy(
        update={
            "text": due.text,
            "team": due.team,
            "effort": "quick" if goal.effort == "quick" else "normal",
            "files": files,
            "originals": {
                name: data for name, data in goal.originals.items() if files.get(name) == goal.files.get(name)
            },
            "approve_plan": False,  # The list was approved.
            "carry_on": False,
            "earlier": Earlier(
                jobs=goal.earlier.jobs if goal.earlier else (),
                asked=("\n\n".join([*brief.asked_earlier, brief.text]),),
                decisions=goal.earlier.decisions if goal.earlier else (),
                services=goal.earlier.services if goal.earlier else (),
                examples=tuple(each for each in brief.examples if not each.function or each.function in known),
                retracted=tuple(sorted(brief.retracted)),
                delivered=tuple(written),
                kept=tuple(files),
                pasted=brief.pasted,
            ),
        }
    )
    examples = tuple(each for each in brief.examples if each.function in named)
    words = Words(language=brief.language.name, tables=brief.tables, examples=examples)
    asked = Artifact(key="/request", kind="request", role=PERSON, text=due.text, body=words)
    return request, Pool([asked, *(artifact for artifact, _ in turn.pool.holding(Recalled))])


def _runs_code(turn: Turn, team: str) -> bool:
    return any(role.produces == "draft" for role in turn.job.tools.library.team(team).roles.values())


async def _join(turn: Turn, files: Mapping[str, str], theirs: Pool) -> bool:
    """Makes a task's files part of the work, with the checks that its team wrote, unless the work gets worse."""
    trial, so_far = turn.apart("joined"), _files(turn)
    for artifact, _ in theirs.holding(Run):
        turn.pool.add(artifact)
        trial.pool.add(artifact)
    checks = [
        turn.at(str(index)).artifact("checks", body=each) for index, (_, each) in enumerate(theirs.holding(Probes))
    ]
    for artifact in checks:
        trial.pool.add(artifact)
    old, new = await _checked(turn.at("before"), so_far), await _checked(trial, {**so_far, **files})
    if so_far and _worth(new) < _worth(old):
        return False
    runs = [artifact for artifact, _ in trial.pool.holding(Run)]
    await turn.publish(*runs, *checks, turn.artifact("draft", body=new.draft))
    return True


async def _checked(turn: Turn, files: Mapping[str, str]) -> Attempt:
    """How these exact files do on the person's checks. The team's are run too."""
    if files:
        calls = [example.call for _, probes in turn.pool.holding(Probes) for example in probes.examples]
        await turn.publish(*await run(turn, files, calls))
    brief, runs = turn.brief, [each for _, each in turn.pool.holding(Run)]
    return await asyncio.to_thread(
        lambda: examine("", "", as_draft(brief, files) if files else Draft(files={}), brief, runs)
    )


def _worth(work: Attempt) -> tuple[int, bool]:
    loads = work.load is not None and work.load.status in ("returned", "withheld")
    return sum(check.passed is True for check in work.persons), loads


def _outcome(due: Task, result: Result) -> str:
    """A task's own verdict is about the files as they were then, so it says so."""
    wrote = f"It wrote {', '.join(result.files)}. As they were then: " if result.files else ""
    failures = [f"- `{check.name}` failed: {check.detail}" for check in failed(result.checks)]
    parts = [f"### {due.text}", f"{wrote}{result.headline}", *failures, result.text]
    return "\n\n".join(filter(None, [*parts, *([] if result.files else result.caveats)]))


def _agenda(pool: Pool) -> Agenda:
    return next((agenda for _, agenda in reversed(pool.holding(Agenda))), Agenda())


def _before_last_message(pool: Pool) -> list[Artifact]:
    return [artifact for stretch in pool.split("steer")[:-1] for artifact in stretch]


def _files(turn: Turn) -> dict[str, str]:
    """All that the team has written so far, in this job or earlier ones."""
    return dict(next((draft.files for _, draft in reversed(turn.pool.holding(Draft))), turn.brief.delivered))
