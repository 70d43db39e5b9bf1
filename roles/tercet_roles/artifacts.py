"""The hand-offs between roles, and the pool that holds them."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from tercet_roles.checks.example import Example
from tercet_roles.handoffs.agenda import Agenda
from tercet_roles.handoffs.call import Called
from tercet_roles.handoffs.case import Case
from tercet_roles.handoffs.project import Design, Requirements, Start
from tercet_roles.handoffs.research import Inquiry
from tercet_roles.handoffs.review import Findings
from tercet_tools.memory.notes import Note
from tercet_tools.repositories.suite import SuiteRun
from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.values import Value

PERSON = "person"


class Words(Value):
    """What code read in a person's message. A person's checks come from here and nowhere else."""

    type: Literal["words"] = "words"
    language: str = ""  # The name of the one that is asked for, if this message settles that.
    tables: str = ""  # For SQL: the statements that make the person's tables.
    examples: tuple[Example, ...] = ()
    contradictions: tuple[tuple[Example, Example], ...] = ()
    unread: tuple[str, ...] = ()  # Plainly checks, but they gave no example.
    retracted: tuple[str, ...] = ()
    files: dict[str, str] = Field(default_factory=dict)  # Attached to a later message.
    pasted: dict[str, str] = Field(default_factory=dict)  # Code in the message itself.


class Recalled(Value):
    type: Literal["recalled"] = "recalled"
    note: Note
    citation: int | None = None  # The number by which an answer cites a document.


class Insight(Value):
    type: Literal["insight"] = "insight"
    cited: tuple[str, ...]  # The ids of the notes that bear it out.
    shown: tuple[str, ...]  # All that the model saw, since it may repeat one that it does not cite.


class Summary(Value):
    """Its artifact's text stands in for the messages of earlier jobs."""

    type: Literal["summary"] = "summary"


class Question(Value):
    type: Literal["question"] = "question"
    options: tuple[str, ...]  # The first is the default.


class Draft(Value):
    type: Literal["draft"] = "draft"
    files: dict[str, str]
    fingerprint: str = ""
    flaw: str | None = None  # What code found wrong without running it.
    cut_off: bool = False
    skill: str | None = None  # The id of the note that it was recalled from.
    repairs: str | None = None  # The key of the draft that this one set out to mend.


class Run(Value):
    """The sandbox's record of one set of files. It holds what happened; the host judges that elsewhere."""

    type: Literal["run"] = "run"
    digest: str
    load: Outcome
    calls: tuple[tuple[Call, Outcome], ...] = ()
    tests: dict[str, Outcome] = Field(default_factory=dict)


class Tested(Value):
    """The sandbox's record of a repository with one set of changes, or with none."""

    type: Literal["tested"] = "tested"
    digest: str
    theirs: SuiteRun  # The repository's own tests, as they were sent.
    ours: SuiteRun = SuiteRun()  # The test files that the team added.
    ours_before: SuiteRun = SuiteRun()  # The same, without the change to the code.
    calls: tuple[tuple[Call, Outcome], ...] = ()


class Probes(Value):
    """The team's checks, and inputs for which nobody has said what is right."""

    type: Literal["probes"] = "probes"
    examples: tuple[Example, ...] = ()
    inputs: tuple[Call, ...] = ()


class Standing(Value):
    """Where the search stands after a run."""

    type: Literal["standing"] = "standing"
    drafts: int
    passed: int
    checks: int


Body = (
    Words
    | Called
    | Case
    | Recalled
    | Insight
    | Summary
    | Question
    | Draft
    | Run
    | Tested
    | Probes
    | Standing
    | Agenda
    | Requirements
    | Design
    | Start
    | Findings
    | Inquiry
)
B = TypeVar("B", bound=Body)


class Artifact(Value):
    """A team file may name any `kind`. Only code makes a `body`, so no model's text can pose as evidence."""

    key: str
    kind: str
    role: str  # The profile that wrote it, `person`, or nothing when code did.
    text: str = ""
    tokens: int = 0
    body: Annotated[Body, Field(discriminator="type")] | None = None


class Pool:
    """Artifacts in the order of their publication, each once."""

    def __init__(self, artifacts: Iterable[Artifact] = ()) -> None:
        self._by_key: dict[str, Artifact] = {}
        for artifact in artifacts:
            self.add(artifact)

    def __iter__(self) -> Iterator[Artifact]:
        return iter(self._by_key.values())

    def __len__(self) -> int:
        return len(self._by_key)

    def add(self, artifact: Artifact) -> None:
        self._by_key.setdefault(artifact.key, artifact)

    def of(self, *kinds: str) -> list[Artifact]:
        return [artifact for artifact in self if artifact.kind in kinds]

    def last(self, *kinds: str) -> Artifact | None:
        return next(reversed(self.of(*kinds)), None)

    def holding(self, shape: type[B]) -> list[tuple[Artifact, B]]:
        return [(artifact, artifact.body) for artifact in self if isinstance(artifact.body, shape)]

    def split(self, kind: str) -> list["Pool"]:
        """The stretches between the artifacts of `kind`."""
        stretches = [Pool()]
        for artifact in self:
            if artifact.kind == kind:
                stretches.append(Pool())
            else:
                stretches[-1].add(artifact)
        return stretches
