"""All that a request is made of, as it is gathered."""

from dataclasses import dataclass, field, replace

from tercet_bot.discord.asking import phrases
from tercet_roles.files import LONG_PASTE
from tercet_roles.request import Sources
from tercet_tools.errors import InputError
from tercet_tools.uploads import Upload

WHAT_TO_SAY = "Tell me what to write or explain, as in: write `slug(text)`, `slug('A b') == 'a-b'`. `/help` has more."


@dataclass(frozen=True)
class Material:
    text: str = ""
    quoted: tuple[str, ...] = ()
    history: str = ""
    upload: Upload = field(default_factory=Upload)
    partners: tuple[str, ...] = ()
    sources: Sources = field(default_factory=Sources)

    @property
    def has_subject(self) -> bool:
        """Whether there is more than the member's own words."""
        return bool(self.quoted or self.upload.files or self.upload.pictures)

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.has_subject)

    def quoting(self, other: "Material") -> "Material":
        """`other` is what the request points at."""
        quoted = tuple(dict.fromkeys(filter(None, (*self.quoted, *other.quoted, other.text))))
        return replace(
            self, quoted=quoted, upload=joined(other.upload, self.upload), sources=self.sources | other.sources
        )

    def without(self, sentence: str) -> "Material":
        return replace(self, upload=self.upload.plus(Upload(omitted=(sentence,))))

    def shared_with(self, member: int | None) -> "Material":
        """That member may steer the job too."""
        return replace(self, partners=(*self.partners, str(member))) if member else self

    def check_workable(self) -> None:
        """Refuses a request that says nothing, or is only about something that could not be read."""
        unread = " ".join(self.upload.omitted)
        leans = phrases.only_points(self.text) or phrases.says_little(self.text)
        if self.is_empty or (unread and leans and not self.has_subject):
            raise InputError(unread or WHAT_TO_SAY)


def joined(earlier: Upload, later: Upload) -> Upload:
    """A later file replaces its namesake. But Discord gives all screenshots one name, and all long pastes."""
    pictures = {_apart(name, earlier, later): picture for name, picture in earlier.pictures.items()}
    files = {_apart(name, earlier, later) if name == LONG_PASTE else name: text for name, text in earlier.files.items()}
    return earlier.model_copy(update={"files": files, "pictures": pictures}).plus(later)


def _apart(name: str, earlier: Upload, later: Upload) -> str:
    taken = {*later.files, *later.pictures}
    if name in taken:
        taken |= {*earlier.files, *earlier.pictures}
    while name in taken:
        name = f"earlier-{name}"
    return name
