"""What can be quoted, which of its passages bear on a query, and whether a quotation is really there."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tercet_roles.handoffs.research import Quotation
from tercet_roles.wording import one_line
from tercet_tools.memory.keywords import UNSPACED, terms
from tercet_tools.memory.splitting import split

MIN_QUOTED_WORDS = 3
MAX_QUOTATION_CHARS = 320
MIN_SHARE, ENOUGH_TERMS = 1 / 3, 3  # Of a query's terms, for code to quote a sentence.
FULL_STOP = r"(?<!\b[A-Z])(?<!\b[DM][rs])(?<!\bSt)(?<!\bvs)(?<!\.[a-z])[.!?]"  # Not that of an initial or an "e.g."

_TYPOGRAPHY = str.maketrans(dict.fromkeys("‐‑‒–—―−", "-") | dict.fromkeys("\u00ad\u200b\u200c\u200d\ufeff"))
_WORD = re.compile(r"(?:(?<![\w)])-)?\d+(?:[.,]\d+)*|[^\W\d_]+(?:['’][^\W\d_]+)?|[^\w\s\"'“”„‘’«»「」*`]")
_FOOTNOTE = re.compile(r"(?<=[.,;\"”])(?:\[\d{1,3}\])+")
_POWER = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁺⁻])")  # NFKC would make 106 of 10⁶.
_SENTENCE = re.compile(rf"\S.*?(?:{FULL_STOP}(?:\[\d+\])*+(?=\s++[^a-z])|[。！？]|(?=\n[^a-z])|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Source:
    title: str
    text: str
    url: str = ""
    note: str = ""

    @cached_property
    def wording(self) -> str:
        return wording_of(self.text)

    def quoted(self, words: str) -> Quotation:
        text = one_line(_FOOTNOTE.sub("", words), MAX_QUOTATION_CHARS)  # A footnote would pass for a citation.
        return Quotation(text=text, title=self.title, url=self.url, note=self.note)


@dataclass(frozen=True)
class Passage:
    source: Source
    text: str


def wording_of(text: str) -> str:
    """Words, figures and signs in their order. Case, spacing, quotation marks and footnotes make no difference."""
    text = _POWER.sub("^", text)
    text = _FOOTNOTE.sub("", unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)).casefold().replace("’", "'")
    return f" {' '.join(_WORD.findall(UNSPACED.sub(lambda run: f' {chr(32).join(run[0])} ', text)))} "


def is_within(words: str, wording: str) -> bool:
    """Whole and unbroken: an ellipsis could stand for a "not"."""
    sought = wording_of(words.strip(" .,;:…。\"'“”"))
    return bool(sought.strip()) and sought in wording


def is_long_enough(words: str) -> bool:
    return sum(any(map(str.isalnum, word)) for word in wording_of(words).split()) >= MIN_QUOTED_WORDS


def checked(words: str, sources: Iterable[Source]) -> Quotation | None:
    """From the first of the sources that holds these words."""
    source = next((each for each in sources if is_within(words, each.wording)), None)
    return source.quoted(words) if source and is_long_enough(words) else None


def ranked(sources: Sequence[Source], query: str, background: str) -> list[Passage]:
    """Best first, by the rare terms that they share with the query, and less so with the background."""
    passages = [Passage(each, part.text) for each in sources for part in split(each.title, each.text)]
    weights = dict.fromkeys(terms(background), 1) | dict.fromkeys(terms(query), 3)
    counts = [Counter(filter(weights.__contains__, terms(f"{each.source.title}\n{each.text}"))) for each in passages]
    spread = Counter(term for count in counts for term in count)
    rarity = {term: math.log(1 + len(passages) / holders) for term, holders in spread.items()}
    scores = [sum(weights[term] * rarity[term] * n / (n + 0.5) for term, n in count.items()) for count in counts]
    return [passage for _, passage in sorted(zip(scores, passages, strict=True), key=lambda each: -each[0])]


def best_sentences(passages: Sequence[Passage], query: str) -> list[Quotation]:
    """For a model that cannot quote. A sentence brings the next along, which may go on with "it" or "she".

    With no query, the sentences come in their order.
    """
    wanted, candidates = set(terms(query)), []
    for passage in passages:
        title, wording = passage.source.title, wording_of(passage.text)
        lines = (each.strip() for each in _SENTENCE.findall(passage.text))
        sentences = [each for each in lines if is_long_enough(each) and each[0] not in "#`" and each not in title]
        for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
            both = f"{sentence} {following}"
            words = both if len(both) <= MAX_QUOTATION_CHARS and is_within(both, wording) else sentence
            own, shared = wanted.intersection(terms(sentence)), wanted.intersection(terms(f"{title} {words}"))
            if (own or not wanted) and len(shared) >= min(MIN_SHARE * len(wanted), ENOUGH_TERMS):
                candidates.append((own, shared, passage.source.quoted(words)))
    # The subject's name is in many sentences. The word that says what is asked of it is in few.
    spread = Counter(term for own, _, _ in candidates for term in own)
    candidates.sort(key=lambda each: (-sum(1 / spread[term] for term in sorted(each[0])), -len(each[1])))
    return [quotation for _, _, quotation in candidates]


def beyond(held: Sequence[Quotation], more: Iterable[Quotation]) -> list[Quotation]:
    """`more` without the sentences that have been quoted before."""
    kept: list[Quotation] = []
    for quotation in more:
        known = "\n".join(each.text for each in (*held, *kept))
        text = " ".join(sentence for sentence in _SENTENCE.findall(quotation.text) if sentence not in known)
        if is_long_enough(text) and text in quotation.text:
            kept.append(quotation.model_copy(update={"text": text}))
    return kept
