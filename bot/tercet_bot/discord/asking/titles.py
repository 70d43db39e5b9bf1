"""A thread's title: the words of a request that say what it is about."""

import re
from collections.abc import Iterator

from tercet_bot.discord.asking.material import Material
from tercet_bot.discord.asking.phrases import only_points
from tercet_bot.discord.send import label
from tercet_roles.files import LONG_PASTE
from tercet_tools.keys import masked

MAX_TITLE_UNITS = 70
MAX_SEARCHED_CHARS = 2000
MIN_CLAUSE_CHARS = 12
PLAIN_TITLE = "Team thread"

_NOISE = re.compile(r"```.*?(?:```|\Z)|<?https?://\S+|<(?:[@#][!&]?|a?:\w+:)\d+>|`|\*\*|^[#>]+ ", re.DOTALL | re.M)
_EXAMPLE = r"[,:;]?\s+(?:so |e\.g\. |like |assert )?\w+\([^()]*\)\s*(?:==|->|=>).*"
_SENTENCE_END = re.compile(rf"(?<=[.?!])(?<!e\.g\.)\s|(?<=[。？！])|\n|{_EXAMPLE}")
_GREETING = r"(?:hi|hey|hello(?! world)|yo)(?: all| guys| everyone| there)?|ok|so|sorry|quick question"
_PLEA = (
    r"(?:python )?(?:please|pls|plz)|(?:can|could|would|will) (?:you|u|someone|anyone)"
    r"|(?:i )?(?:need|want)(?! to| help)(?: an?\b)?"
)
_COURTESY = re.compile(rf"^(?:(?:{_GREETING}|{_PLEA})(?:[ ,:!]+|\.*$))+|,? (?:please|pls|plz|for me)(?=\W*$)", re.I)
_SIGNATURE = re.compile(r"\b[A-Za-z_]\w*\((?:[a-z_]\w*(?:, ?[a-z_]\w*)*)?\)")
_DEFINITION = re.compile(r"\b(?:def|function|fn|func) (\w+)\(")
_ERROR = re.compile(r"\b[A-Z]\w+(?:Error|Exception)\b")
_CLAUSE_END = re.compile(r"(?:[,;]| - | =| so | but | that | which )(?![^(]*\))")
_DANGLING = re.compile(r"(?: (?:a|an|and|as|at|but|by|for|i|in|is|of|on|or|that|the|to|u|with))+$", re.IGNORECASE)


def title_of(material: Material) -> str:
    texts = [masked(text)[:MAX_SEARCHED_CHARS] for text in (material.text, *material.quoted)]
    gists = [gist for text in texts if (gist := _gist(text))]
    telling = next((gist for gist in gists if not _is_vague(gist)), "")
    parts = [telling] if telling else [*(gist.rstrip("?!") for gist in gists[:1]), _subject(texts, material)]
    title = _shortened(": ".join(filter(None, parts))) or PLAIN_TITLE
    # A function's name keeps its case.
    return label(title[0].upper() + title[1:] if re.match(r"[^\W_]+(?![\w(.])", title) else title, MAX_TITLE_UNITS)


def _gist(text: str) -> str:
    """The first sentence that names a function to write, or else the first that says something."""
    sentences = list(_sentences(text))
    naming = (each for each in sentences[:3] if _SIGNATURE.search(each))
    telling = (each for each in sentences if not _is_vague(each) and len(each) >= MIN_CLAUSE_CHARS)
    return next(naming, None) or next(telling, None) or next(iter(sentences), "")


def _sentences(text: str) -> Iterator[str]:
    prose = re.sub(r"(?m)^def (\w+)\(.*", r"\1()", _NOISE.sub("", text))
    for sentence in _SENTENCE_END.split(prose):
        if words := _COURTESY.sub("", " ".join(sentence.split())).strip(" ,:;."):
            yield re.sub(r"([?!])[?!]+", r"\1", words)


def _is_vague(sentence: str) -> bool:
    return only_points(sentence) or not re.search(r"\w", sentence)


def _subject(texts: list[str], material: Material) -> str:
    """What the code or the files are called."""
    names = [name for name in (*material.upload.files, *material.upload.pictures) if not name.endswith(LONG_PASTE)]
    pasted = "\n".join((*texts, material.upload.files.get(LONG_PASTE, "")[-MAX_SEARCHED_CHARS:]))
    found = [*(f"{name}()" for name in _DEFINITION.findall(pasted)), *_ERROR.findall(pasted)]
    return found[0] if found else ", ".join(names)


def _shortened(title: str) -> str:
    """Cut at the end of a clause if one fits, and never before the function's name."""
    if len(title) <= MAX_TITLE_UNITS:
        return title
    signature = _SIGNATURE.search(title)
    shortest = signature.end() if signature and signature.end() < MAX_TITLE_UNITS else 2 * MIN_CLAUSE_CHARS
    ends = [end.start() for end in _CLAUSE_END.finditer(title) if shortest <= end.start() <= MAX_TITLE_UNITS]
    if ends and ends[-1] >= 2 * MIN_CLAUSE_CHARS:
        return title[: ends[-1]].rstrip(" ,")
    words = title[: MAX_TITLE_UNITS - 1].rpartition(" ")[0] or title[: MAX_TITLE_UNITS - 1]
    return f"{_DANGLING.sub('', words).rstrip(' ,')}…"
