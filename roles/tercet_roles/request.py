"""What a person asks of a team: the request, and what they add while it is under way."""

from typing import Annotated, Any, Literal

from pydantic import Field

from tercet_roles.checks.example import Example
from tercet_roles.effort import EffortName
from tercet_roles.handoffs.case import Case
from tercet_tools.place import Place
from tercet_tools.uploads.upload import Repository
from tercet_tools.values import Value

DEFAULT_TEAM = "code"


class Sources(Value):
    """What a request was made from. The job's notes are bound to all of it."""

    messages: frozenset[str] = frozenset()  # As the front names them. Deleting one forgets the notes.
    audiences: frozenset[str] = frozenset()  # Of messages from other places.
    notes: frozenset[str] = frozenset()  # What earlier jobs on the workspace recalled.

    def __or__(self, other: "Sources") -> "Sources":
        return Sources(**{name: mine | getattr(other, name) for name, mine in self})


class Earlier(Value):
    """What a follow-up inherits from the jobs before it on the same workspace."""

    jobs: tuple[str, ...]
    asked: tuple[str, ...]
    decisions: tuple[str, ...] = ()  # Never summarised.
    answer: str = ""
    review: str = ""  # The thread's latest, with all its findings.
    examples: tuple[Example, ...] = ()
    contradicted: tuple[Example, ...] = ()
    unread_checks: tuple[str, ...] = ()
    retracted: tuple[str, ...] = ()
    delivered: tuple[str, ...] = ()  # Which of the request's files the team wrote.
    kept: tuple[str, ...] = ()  # Which of them came from earlier jobs, whoever wrote them.
    changes: dict[str, str] = Field(default_factory=dict)  # To a repository, whose files stay as they were sent.
    services: tuple[str, ...] = ()  # Those whose private data the earlier jobs read.
    pasted: str = ""
    case: Case | None = None  # The last job's, if it was about code that does not work.
    failed_as_supplied: tuple[str, ...] | None = None  # As in the last job's result.


class Request(Value):
    text: str
    author: str
    place: Place
    team: str = DEFAULT_TEAM
    effort: EffortName = "normal"
    open: tuple[Literal["team", "effort"], ...] = ()  # What nobody has chosen, until routing has.
    files: dict[str, str] = Field(default_factory=dict)
    originals: dict[str, bytes] = Field(default_factory=dict)  # Files as they were sent, where that is not their text.
    repository: Repository | None = None  # The archive or the git commit that the files came from.
    published: frozenset[str] = Field(default=frozenset(), exclude=True)  # Files from git. Only masking needs this.
    pictures: dict[str, bytes] = Field(default_factory=dict)
    quoted: str = ""  # Messages that the person pointed at. Their examples count as the person's.
    history: str = ""  # Recent talk in the place. It is context only.
    instructions: str = ""  # The channel's standing instructions.
    unread: tuple[str, ...] = ()  # One sentence for each thing that came with the request and could not be read.
    link: str = ""
    sources: Sources = Sources()
    partners: tuple[str, ...] = ()  # Others who may steer the job.
    attended: bool = False  # Someone is there to answer a question.
    approve_plan: bool = False
    earlier: Earlier | None = None
    carry_on: bool = False  # Nothing new is asked: the search goes on from the files delivered earlier.

    @property
    def attached(self) -> dict[str, str]:
        """The files that came with this very request."""
        kept = self.earlier.kept if self.earlier else ()
        return {name: text for name, text in self.files.items() if name not in kept}


def left_open(team: str | None, effort: EffortName | None) -> dict[str, Any]:
    """A request's fields for what was chosen. Routing settles the rest."""
    given = {"team": team, "effort": effort}
    chosen = {name: value for name, value in given.items() if value}
    return {**chosen, "open": tuple(name for name in given if name not in chosen)}


class Stop(Value):
    type: Literal["stop"] = "stop"
    author: str
    delivers: bool = True  # The work so far. If not, only the transcript has it.


class Steer(Value):
    type: Literal["steer"] = "steer"
    author: str
    text: str
    files: dict[str, str] = Field(default_factory=dict)
    unread: tuple[str, ...] = ()
    sources: Sources = Sources()


class Answer(Value):
    type: Literal["answer"] = "answer"
    author: str
    question: str  # The key of the question that was shown.
    option: int


class Retract(Value):
    type: Literal["retract"] = "retract"
    author: str
    check: str


Entry = Annotated[Stop | Steer | Answer | Retract, Field(discriminator="type")]
