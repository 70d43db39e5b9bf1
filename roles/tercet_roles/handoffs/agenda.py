"""A goal's task list, as it is kept, read from a reply and shown."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from tercet_tools.values import Value

State = Literal["open", "doing", "done", "failed", "dropped"]

MAX_OPEN_TASKS = 8
MAX_TASK_CHARS = 500
MIN_TASK_CHARS = 4
MARKS: Mapping[State, str] = {"open": "○", "doing": "▶", "done": "✓", "failed": "✗", "dropped": "–"}

_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_ITEM = re.compile(rf"^( {{0,12}})\**(?:\d{{1,2}}[.)]|[-*•]) +[{''.join(MARKS.values())}]? *(\S.*)", re.MULTILINE)
_TEAM = re.compile(r"\**\[([\w -]{1,40})\][*:]* *")


class Task(Value):
    text: str
    team: str
    state: State = "open"
    calls: int = 0  # To a model.

    @property
    def key(self) -> str:
        return " ".join(re.findall(r"\w+", self.text.casefold()))


class Agenda(Value):
    type: Literal["agenda"] = "agenda"
    tasks: tuple[Task, ...] = ()  # Those that have ended, then the rest in the order in which they are due.
    ended_by: str = ""  # Why tasks were left open.

    def having(self, *states: State) -> list[Task]:
        return [task for task in self.tasks if task.state in states]

    def with_next(self, state: State, calls: int = 0) -> "Agenda":
        """The first task that has not ended takes this state."""
        due = self.having("doing", "open")[0]
        changed = due.model_copy(update={"state": state, "calls": calls})
        return Agenda(tasks=tuple(changed if task is due else task for task in self.tasks))

    def listed(self, max_chars: int = MAX_TASK_CHARS) -> str:
        return "\n".join(
            f"{number}. {MARKS[task.state]} [{task.team}] {task.text[:max_chars]}{'…' * (len(task.text) > max_chars)}"
            for number, task in enumerate(self.tasks, 1)
        )


def read_tasks(reply: str, teams: Sequence[str]) -> list[Task]:
    """The outermost items of a list, each once. One that names no team of `teams` goes to the first."""
    items = _ITEM.findall(_FENCED.sub("", reply))
    outermost = min((indent for indent, _ in items), default="")
    tasks: dict[str, Task] = {}
    for item in (item for indent, item in items if indent == outermost):
        tag = _TEAM.match(item)
        team = tag[1].lower() if tag and tag[1].lower() in teams else teams[0]
        task = Task(text=item[tag.end() if tag else 0 :].strip()[:MAX_TASK_CHARS], team=team)
        if len(task.key) >= MIN_TASK_CHARS:
            tasks.setdefault(task.key, task)
    return list(tasks.values())
