"""The rules: what a request's checks, files and wording say about its team and its effort."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from tercet_roles.effort import EffortName
from tercet_roles.files import LONG_PASTE, is_other_test, is_test_file
from tercet_roles.messages.words import read_request, read_words
from tercet_roles.request import DEFAULT_TEAM, Request
from tercet_tools.repositories.symbols import is_code
from tercet_tools.tables.reading import is_table

REVIEW, TUTOR = "review", "tutor"
WRITE_NO_CODE = ("debate", "panel", "research", "tools")
MAX_READ_CHARS = 20_000
MAX_PROSE_CHARS = 600
MAX_LEANING_WORDS = 3  # So few say little without the message that they point at.

_CODE = re.compile(r"```.*?(?:```|\Z)|^(?: {4}|\t)[^\n]*", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r" ?<?https?://\S+")
_PULL_REQUEST = re.compile(r"https?://\S+/pull/\d+")
_OPENING = (
    r"(?:\A|[.?!:,] |\n)(?:(?:hey|hi|yo|so|ok|okay|now|and|also|please|pls|lets|(?:can|could|would) (?:you|u|someone))"
    r"\W{1,3}){0,4}"
)
_HANDING = r"ask|use|have|let|get|try|switch to|(?:hand|give|send|pass|put) (?:it|this|that) to"


@dataclass(frozen=True)
class Cue:
    team: str
    pattern: re.Pattern[str]
    plain: bool = False
    about_code: bool = False


@dataclass(frozen=True)
class Wording:
    request: Request

    @property
    def is_follow_up(self) -> bool:
        """Not so, if a request that gave nothing is only put again."""
        earlier = self.request.earlier
        return bool(earlier and (earlier.answer or earlier.delivered or earlier.asked != (self.request.text,)))

    @cached_property
    def prose(self) -> str:
        """The person's words without their code. Of many, the start and the end, where the asking is."""
        text = _without_code(self.request.text)
        if len(text.split()) <= MAX_LEANING_WORDS and not self.is_follow_up:
            text = f"{text}\n{_without_code(self.request.quoted)}".strip()
        half = MAX_PROSE_CHARS // 2
        return text if len(text) <= MAX_PROSE_CHARS else f"{text[:half]} … {text[-half:]}"

    @property
    def topic(self) -> str:
        """The prose without links, which would make any two requests that hold one look alike."""
        return _LINK.sub("", self.prose).strip()

    @cached_property
    def has_code(self) -> bool:
        request = self.request
        said = f"{request.quoted}\n{request.text}"
        files = (is_code(name) or name.endswith((".diff", ".patch")) or name == LONG_PASTE for name in request.files)
        return bool(request.repository or any(files) or _CODE.search(said) or _PULL_REQUEST.search(said))

    @cached_property
    def has_checks(self) -> bool:
        words = read_request(self.request)
        return bool(words.examples or words.contradictions) or self._has_test_file

    def effort(self) -> EffortName | None:
        efforts: dict[EffortName, str] = _file()["efforts"]
        return next((name for name, pattern in efforts.items() if _compiled(pattern).search(self._plain)), None)

    def named(self, teams: Collection[str]) -> str | None:
        """As in "ask the panel team", but not "a rota for the research team"."""
        for team in teams:
            name = re.sub(r"\\?[-_ ]", "[-_ ]", re.escape(team.lower()))
            forms = rf"^(?:{_HANDING}) (?:the )?{name} team\b|^(?:the )?{name} team[:,]|^switch to (?:the )?{name}\W*$"
            if re.search(name, self._plain) and _compiled(forms).search(self._plain):
                return team
        return None

    def cued(self, teams: Collection[str]) -> str | None:
        """The built-in team that a new request asks for."""
        cue = next(iter(self._cues(teams)), None)
        if self.has_checks:
            # The tutor runs them too, and a file for review may just happen to have some.
            stays = cue and cue.plain and (cue.team == TUTOR or (cue.team == REVIEW and not self._states_checks))
            return cue.team if cue and stays else DEFAULT_TEAM
        if cue:
            return cue.team
        if _PULL_REQUEST.fullmatch(self.prose) and REVIEW in teams:
            return REVIEW
        return DEFAULT_TEAM if any(map(is_table, self.request.files)) else None

    def moved(self, teams: Collection[str]) -> str | None:
        """The built-in team that a follow-up plainly asks for.

        A team that has code in hand keeps a request for more, and no plea gets a learner past the tutor.
        """
        asked = next((cue.team for cue in self._cues(teams) if cue.plain), None)
        if self.request.team in WRITE_NO_CODE:
            return self.cued(teams) if self.has_checks else asked
        stays = self.request.team == TUTOR or asked == DEFAULT_TEAM or (asked != TUTOR and self.has_checks)
        return None if stays else asked

    def _cues(self, teams: Collection[str]) -> list[Cue]:
        possible = (cue for cue in _cues() if cue.team in teams and (self.has_code or not cue.about_code))
        return [cue for cue in possible if cue.pattern.search(self._plain)]

    @cached_property
    def _plain(self) -> str:
        return re.sub(r"['’`]", "", self.prose.lower())

    @property
    def _has_test_file(self) -> bool:
        return any(is_test_file(name) or is_other_test(name) for name in self.request.attached)

    @property
    def _states_checks(self) -> bool:
        return bool(read_words(self.prose, {}).examples) or (self._has_test_file and not self.request.repository)


def _without_code(text: str) -> str:
    lines = _CODE.sub("", text[:MAX_READ_CHARS]).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"(?<![\[\\])\^", lambda _: _OPENING, pattern.replace("\n", "")), re.MULTILINE)


@cache
def _file() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))


@cache
def _cues() -> list[Cue]:
    return [Cue(**each | {"pattern": _compiled(each["pattern"])}) for each in _file()["cues"]]
