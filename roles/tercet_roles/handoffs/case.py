"""Code that a person says does not work, and what it did when it was run as supplied."""

from typing import Literal

from pydantic import Field

from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.values import Value


class Frame(Value):
    file: str
    line: int
    function: str = ""
    source: str = ""


class Error(Value):
    problem: str  # "TypeError: ...".
    frames: tuple[Frame, ...] = ()  # In the person's own files, innermost last.

    @property
    def kind(self) -> str:
        return self.problem.partition(":")[0].rpartition(".")[2]


class Trial(Value):
    call: Call
    outcome: Outcome
    is_fault: bool = False  # It shows an error that a fix must remove.


class Case(Value):
    type: Literal["case"] = "case"
    files: dict[str, str] = Field(default_factory=dict)  # As supplied. With none, there is only a traceback.
    pasted: dict[str, str] = Field(default_factory=dict)  # Each passage of a message that is code, and its file.
    words: str = ""  # What the person wrote around the code and the traceback.
    shown: Error | None = None  # The error that they quote.
    version: str = ""  # Their Python's, where the traceback shows it.
    trials: tuple[Trial, ...] = ()  # The program first.
    report: str = ""  # The trials, for a prompt.

    @property
    def faults(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.is_fault]

    def without_code(self, message: str) -> str:
        """Pasted code has become a file, and a prompt has no room for it twice."""
        message = message.replace("\r\n", "\n")
        for passage, name in self.pasted.items():
            message = message.replace(passage, f"(the code is in {name}, above)")
        return message
