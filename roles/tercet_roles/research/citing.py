"""Checks an answer against the quotations, sentence by sentence, and writes its list of sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations

from tercet_roles.handoffs.research import Quotation
from tercet_roles.research.sources import FULL_STOP, Source, is_long_enough, is_within, wording_of
from tercet_tools.memory.keywords import terms
from tercet_tools.web.links import find_links

UNBACKED = "†"
MISQUOTED = "(not in the sources)"
SOURCES = "**Sources**"
MAX_ANSWER_CHARS = 8000
MAX_LEAD_IN_WORDS = 6
MIN_MATCH = 2 / 3  # Of a sentence's terms, for code to give it a citation.

_CODE = r"`[^`\n]+`"
_NUMBERS = r"\[\d{1,3}(?: ?[,;–-] ?\d{1,3}){0,9}\]"
_CITATION = re.compile(rf"{_CODE}|(?P<cited> ?{_NUMBERS})")
_SINGLE = r"(?<!\w)['‘](?=[^\W\d])(?:[^'‘’\n]|(?<=\w)['’](?=\w))++['’]"  # An apostrophe neither opens nor closes.
_QUOTED = re.compile(rf'{_CODE}|(?P<quoted>"[^"\n]+"|“[^“”\n]+”|„[^„“”\n]+[“”]|«[^«»\n]+»|「[^「」\n]+」|{_SINGLE})')
_UNPAIRED = re.compile(r'(?<!\d)"|[“”„«»「」]')
_END = re.compile(rf"{FULL_STOP}[\"”»'’*_)]{{0,3}}(?: ?{_NUMBERS})*+ ++(?![a-z])|[。！？]」?(?: ?{_NUMBERS})*+")
_LINE = re.compile(r"(\s*(?:[-*+] |\d+[.)] |> ?)*)(.*?)((?: ?\|)?)")
_OWN_LIST = re.compile(  # The label, its paragraph, and any more that are items of a list.
    r"^[#*_ ]*(?:sources?|references|citations|quotations|bibliography|works cited)[*_ ]*(?::|$)[*_]*+\s*+(?:.++\n?)*+"
    r"(?:\s++(?=[-*+] |[>\[]|\d+[.)] |http)(?:.++\n?)*+)*+",
    re.I | re.MULTILINE,
)
_HEADING = re.compile(r"#{1,6} .*|\*\*[^*.]+\*\*:?")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_NAME = re.compile(r"(?<=\s)[A-Z]\w+")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_MARKUP = re.compile(rf"{_CODE}|(?P<mark>[*\\]|~(?=~)|\|(?=\|)|<(?=\S)|(?<![^\W_])_|_(?![^\W_]))")


@dataclass
class Citing:
    """One answer's check. Citations are numbered anew, in the order of their first use."""

    quotations: Sequence[Quotation]
    asked: str  # An answer may repeat the person's own words and figures.
    by_words: bool  # Code chooses the citations.
    cited: list[Quotation] = field(default_factory=list)
    unbacked: int = 0
    _said: set[str] = field(default_factory=set)

    def check(self, answer: str) -> str:
        lines, in_code = [], False
        for line in without_sources(answer[:MAX_ANSWER_CHARS]).splitlines():
            is_fence = line.lstrip().startswith("```") and line.count("```") == 1
            in_code ^= is_fence
            lines.append(line if in_code or is_fence else self._line(line.rstrip()))
        return re.sub(r"\n{3,}", "\n\n", "\n".join([*lines, *["```"] * in_code])).strip()

    def _line(self, line: str) -> str:
        parts = _LINE.fullmatch(line)
        margin, text, edge = parts.groups() if parts else ("", line, "")
        is_lead_in = text.rstrip("*").endswith(":") and len(text.split()) <= MAX_LEAD_IN_WORDS
        if ">" in margin and not _QUOTED.match(text) and text:
            bare = without_citations(text).strip()
            text = f"“{bare}”{''.join(f'[{number}]' for number in _numbers_in(text))}"
        elif (not terms(text) and not _FIGURE.search(text)) or (
            (is_lead_in or _HEADING.fullmatch(text)) and not _FIGURE.search(text) and not _QUOTED.search(text)
        ):
            return line
        outside = _QUOTED.sub(lambda match: match[0][-2:].rjust(len(match[0]), "x"), text)
        ends = [match.end() for match in _END.finditer(outside)]
        sentences = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
        checked = " ".join(filter(None, map(self._sentence, sentences)))
        return checked and f"{margin}{checked}{edge}"

    def _sentence(self, written: str) -> str:
        sentence = without_citations(written).strip()
        if not re.search(r"\w", sentence) or (is_long_enough(sentence) and sentence in self._said):
            return ""
        self._said.add(sentence)
        numbered = dict(enumerate(self.quotations, 1))
        behind = [numbered[number] for number in _numbers_in(written) if number in numbered]
        behind = matching(sentence, self.quotations, self.asked) if self.by_words else behind

        def look_up(match: re.Match[str]) -> str:
            words = (match["quoted"] or "")[1:-1]
            if not is_long_enough(words) or is_within(words, wording_of(self.asked)):
                return match[0]
            holder = next(
                (each for each in (*behind, *self.quotations) if is_within(words, wording_of(each.text))), None
            )
            behind.extend([holder] if holder else [])
            return match[0] if holder else f"{match[0]} {MISQUOTED}"

        text = _QUOTED.sub(look_up, sentence)
        self.cited += [each for each in dict.fromkeys(behind) if each not in self.cited]
        marks = "".join(f"[{number}]" for number, each in enumerate(self.cited, 1) if each in behind)
        is_as_quoted = text == sentence and not _UNPAIRED.search(_QUOTED.sub("", sentence))
        if self.quotations and not (behind and is_as_quoted and self._adds_no_figure_or_link(sentence, behind)):
            self.unbacked += 1
            marks += UNBACKED
        return f"{text} {marks}".strip()

    def _adds_no_figure_or_link(self, sentence: str, behind: Sequence[Quotation]) -> bool:
        known, links = " ".join([self.asked, *(each.text for each in behind)]), find_links(sentence)
        words = reduce(lambda text, link: text.replace(link, ""), links, sentence)
        is_linked = set(links) <= {*find_links(known), *(each.url for each in behind)}
        return is_linked and _figures(words) <= _figures(known)


def with_misquotes_marked(text: str, sources: Sequence[Source]) -> str:
    def look_up(match: re.Match[str]) -> str:
        words = (match["quoted"] or "")[1:-1]
        stands = not is_long_enough(words) or any(is_within(words, each.wording) for each in sources)
        return match[0] if stands else f"{match[0]} {MISQUOTED}"

    return _QUOTED.sub(look_up, text)


def matching(sentence: str, quotations: Sequence[Quotation], asked: str) -> list[Quotation]:
    """The one or two quotations that hold most of what the sentence adds to the question, and its names and figures.

    They must hold what it repeats of the question too: a page that has the year may not say "born".
    """
    if sentence.endswith(("?", "？")):
        return []
    given, said = set(terms(asked)), set(terms(sentence))
    new = said - given or said
    needed = set(terms(" ".join(_NAME.findall(sentence)))) ^ (said & given)  # A name from the question may be an "it".
    held = {each: said.intersection(terms(each.text)) for each in quotations}
    alike = [each for each in quotations if _NEGATION.search(each.text) or not _NEGATION.search(sentence)]
    closest = sorted((each for each in alike if held[each]), key=lambda each: -len(held[each]))
    for group in (*combinations(closest, 1), *combinations(closest[:4], 2)):
        covered = set().union(*(held[each] for each in group))
        known = " ".join([asked, *(each.text for each in group)])
        if len(new & covered) >= MIN_MATCH * len(new) and needed <= covered and _figures(sentence) <= _figures(known):
            return list(group)
    return []


def listed(quotations: Sequence[Quotation]) -> str:
    """Each source once, with its numbered quotations."""
    rows: dict[str, list[str]] = {}
    for number, each in enumerate(quotations, 1):
        source = f"{as_text(each.title)} · <{each.url}>" if each.url else as_text(each.title)
        rows.setdefault(source, []).append(f"> [{number}] “{as_text(each.text)}”")
    return "\n".join(line for source, quoted in rows.items() for line in (source, *quoted))


def as_text(words: str) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[0]}" if match["mark"] else match[0], words)


def has_citations(text: str) -> bool:
    return bool(_numbers_in(without_sources(text)))


def without_citations(text: str) -> str:
    while _numbers_in(text := text.replace(UNBACKED, "")):  # Taking one out of [[1]2] makes another.
        text = _CITATION.sub(lambda match: "" if match["cited"] else match[0], text)
    return text


def without_sources(text: str) -> str:
    """Only code lists sources."""
    return _OWN_LIST.sub(lambda match: match[0] * (text.count("```", 0, match.start()) % 2), text)


def _numbers_in(text: str) -> list[int]:
    cited = " ".join(match["cited"] or "" for match in _CITATION.finditer(text))
    spans = re.findall(r"(\d+)(?: ?[–-] ?(\d+))?", cited)
    return [number for first, last in spans for number in range(int(first), max(int(first), int(last or 0)) + 1)]


def _figures(text: str) -> set[str]:
    """1,200.5 and 1.200,5 are the same."""
    return {re.sub(r"[.,](?=\d{3}\b)", "", figure).replace(",", ".") for figure in _FIGURE.findall(text)}
