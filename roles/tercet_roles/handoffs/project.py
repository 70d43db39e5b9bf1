"""What the roles of a project hand to each other, once code has read it."""

from typing import Literal

from pydantic import Field

from tercet_tools.sandbox.outcomes import Outcome
from tercet_tools.values import Value

REQUIREMENTS, DESIGN, TASKS, CRITERIA = (f"docs/{name}.md" for name in ("requirements", "design", "tasks", "criteria"))
README, GITIGNORE = "README.md", ".gitignore"
DOCUMENTS = (REQUIREMENTS, DESIGN, TASKS, CRITERIA, README, GITIGNORE)


class Requirements(Value):
    type: Literal["requirements"] = "requirements"
    name: str = "project"
    summary: str = ""
    criteria: dict[int, str] = Field(default_factory=dict)


class Part(Value):
    """One file of a design."""

    purpose: str = ""
    interface: str = ""
    uses: tuple[str, ...] = ()
    change: str = ""  # What this job has to do to a file that exists.


class Design(Value):
    type: Literal["design"] = "design"
    notes: str = ""
    entry: str = ""  # A library has none.
    parts: dict[str, Part] = Field(default_factory=dict)
    tasks: tuple[str, ...] = ()  # The files to write or change now.
    deleted: tuple[str, ...] = ()  # By this job.

    @property
    def command(self) -> str:
        """What starts the program, if it is one in Python."""
        if not self.entry.endswith(".py"):
            return ""
        module = self.entry.removesuffix(".py").removesuffix("/__main__").replace("/", ".")
        return f"python -m {module}" if "/" in self.entry else f"python {self.entry}"

    def waves(self, files: tuple[str, ...]) -> list[list[str]]:
        """The files in dependency order. Those of one wave need nothing of each other, or are in a cycle."""
        left, waves = list(dict.fromkeys(files)), []
        while left:
            waves.append([name for name in left if set(self.parts[name].uses).isdisjoint(left)] or left)
            left = [name for name in left if name not in waves[-1]]
        return waves


class Start(Value):
    """The sandbox's record of the entry point, run with no arguments and no input."""

    type: Literal["start"] = "start"
    digest: str
    outcome: Outcome

    @property
    def started(self) -> bool:
        """A program may then show its usage, wait for a person or go on for ever."""
        status, problem = self.outcome.status, self.outcome.problem
        if status == "withheld":
            return problem.startswith(("needs input", "is a server", "was still waiting"))
        return status == "returned" or "SystemExit" in self.outcome.error_types or problem.startswith("ran for over")


class Criterion(Value):
    """One row of the table. Code computes it from the sandbox's record of the delivered files."""

    number: int
    text: str
    state: Literal["passes", "fails", "not checked"]
    checks: tuple[str, ...] = ()  # The tests that decide the state.
    detail: str = ""  # What happened instead, or why its test could not be run.

    @property
    def line(self) -> str:
        evidence = ": ".join(filter(None, (", ".join(self.checks), self.detail)))
        return f"{f'AC{self.number}':<5}{self.state:<13}{self.text}" + (f"\n{'':<18}{evidence}" if evidence else "")
