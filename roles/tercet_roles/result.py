"""What a job hands back."""

from typing import Literal

from pydantic import Field

from tercet_roles.checks.example import Example
from tercet_roles.handoffs.case import Case
from tercet_roles.handoffs.project import Criterion
from tercet_tools.memory.notes import Note
from tercet_tools.values import Value

Verdict = Literal["passed", "self_tested", "untested", "answered", "failed", "stopped", "error"]


class CheckResult(Value):
    source: Literal["person", "team"]
    name: str
    passed: bool | None  # None: it could not be run.
    detail: str = ""  # What happened instead, or why it could not be run.
    doubted: bool = False  # Every independent draft fails this check of the team's alike.


class Disagreement(Value):
    """Two drafts pass every check and differ on this input, so the request leaves it open."""

    call: str
    delivered: str
    other: str


class Usage(Value):
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = None

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class Result(Value):
    verdict: Verdict
    lead: str = ""  # Markdown that goes before the verdict: for code that did not work, the cause, line and change.
    headline: str = ""  # The verdict in plain words, written by code.
    caveats: tuple[str, ...] = ()
    text: str = ""  # A model's words: the answer, or its remarks on the files.
    files: dict[str, str] = Field(default_factory=dict)
    made: dict[str, bytes] = Field(default_factory=dict)  # By code or by a run: a patch, a project's zip, a chart.
    bundle: str = ""  # The made file that holds all the files: a project's zip. A follow-up adds to its history.
    criteria: tuple[Criterion, ...] = ()  # A project's, each with the checks that cover it.
    diff: str = ""
    checks: tuple[CheckResult, ...] = ()
    agreed: int = 0  # Independent drafts that behave as the delivered one does, itself included.
    disagreement: Disagreement | None = None
    examples: tuple[Example, ...] = ()  # The person's, as they stood at the end.
    contradicted: tuple[Example, ...] = ()
    pasted: str = ""  # Code in the person's messages.
    case: Case | None = None
    failed_as_supplied: tuple[str, ...] | None = None  # The checks that their own code failed. None: they gave no code.
    asked_earlier: tuple[str, ...] = ()  # As the team saw it, which may be a summary.
    decisions: tuple[str, ...] = ()
    reused: str | None = None  # The id of the skill that was delivered as it was.
    recalled: tuple[Note, ...] = ()
    usage: Usage = Usage()
    models: tuple[str, ...] = ()
    fault: str = ""  # For `error`: the cause and the fix, for the operator's eyes.
    fault_kind: str = ""

    @property
    def untabled(self) -> tuple[CheckResult, ...]:
        """The checks that the table of criteria does not show."""
        tabled = {name for criterion in self.criteria for name in criterion.checks}
        return tuple(check for check in self.checks if check.name.partition("::")[2].partition("[")[0] not in tabled)

    @property
    def contents(self) -> dict[str, bytes]:
        """Every file to hand over. One that is `made` under a delivered file's name is that file's saved form."""
        return {name: text.encode() for name, text in self.files.items()} | self.made
