"""What reading a file gives, and how a failure is worded."""

from pydantic import Field

from tercet_tools.errors import InputError
from tercet_tools.values import Value


class Repository(Value):
    """Where a tree of files came from: an archive, which has only a name, or git."""

    name: str
    url: str = ""
    commit: str = ""
    branch: str = ""  # Empty for a tag, a commit or a pull request.


class Upload(Value):
    files: dict[str, str] = Field(default_factory=dict)  # Safe relative path to text, with LF line ends.
    originals: dict[str, bytes] = Field(default_factory=dict)  # Files as they were sent, where that is not their text.
    pictures: dict[str, bytes] = Field(default_factory=dict)
    omitted: tuple[str, ...] = ()  # One sentence for each part that was left out.
    repository: Repository | None = None
    published: frozenset[str] = frozenset()  # The files that came from a public repository.

    def plus(self, other: "Upload") -> "Upload":
        """Where both have a file of one name, the other's stands."""
        return Upload(
            files=self.files | other.files,
            originals={name: data for name, data in self.originals.items() if name not in other.files}
            | other.originals,
            pictures=self.pictures | other.pictures,
            omitted=self.omitted + other.omitted,
            repository=other.repository or self.repository,
            published=self.published.difference(other.files, other.originals) | other.published,
        )


class Unreadable(InputError):
    """Keeps the reason apart from the fix, since inside a zip only the reason is worth saying."""

    def __init__(self, name: str, reason: str, fix: str) -> None:
        super().__init__(f"{name} was not read: {reason}. {fix}.")
        self.reason = reason
