"""Reads findings from a reviewer's reply, and checks each one's place against the material."""

import re
from collections.abc import Iterator, Mapping

from tercet_roles.handoffs.review import Finding, Severity
from tercet_roles.reviews.material import Source
from tercet_roles.wording import one_line

MAX_TEXT_CHARS = 300
MAX_READ_CHARS = 1000  # Of one line.
MIN_QUOTE_CHARS = 4
MIN_TEXT_CHARS = 8

SEVERITIES: Mapping[str, Severity] = {
    **dict.fromkeys(("high", "critical", "blocker", "major", "severe"), "high"),
    **dict.fromkeys(("medium", "moderate", "warning"), "medium"),
    **dict.fromkeys(("low", "minor", "nit", "info"), "low"),
}

_SEVERITY = rf"(?:severity\W{{1,4}})?(?P<severity>{'|'.join(SEVERITIES)})(?: severity)?(?![\w-])"
_MARK = r"[^\w.]*+(?:\d++[.)][^\w.]++)?(?:finding(?: \d++(?=\W*[a-z]))?\.?[^\w.]*+)?"
_LEAD = rf"{_MARK}(?:{_SEVERITY}[^\w.]*+)?(?:(?:in|on|at|file):? [^\w.]*+)?"
_PLACE = (
    r"(?:(?P<file>[\w./@+-]++(?: [\w.-]+\.\w+)?)(?:[`*]*+:\s?|\W{1,4}lines? )|lines? )(?P<line>\d{1,9})(?:[-–:]\d+)?"
)
_HEAD = re.compile(rf"{_LEAD}{_PLACE}(?P<rest>.*)", re.IGNORECASE)
_RATED = re.compile(rf"[\W_]*+{_SEVERITY}[\])*_]*", re.IGNORECASE)
_QUOTED = re.compile(r"[\s*_>-]*(?:code|line|quote)[*_]*:[*_]*\s*`*(.*?)`*\s*", re.IGNORECASE)
_LABEL = re.compile(r"^[\s*_`:|,.)\]>–—-]*?(?=[\w`'\"(])(?:(?:why|problem|issue|description)[*_]*:[*_]*)?", re.I)
_NOTHING = re.compile(r"\W*(?:findings?\W*)?(?:none|no (?:\w+ )?(?:findings|faults|issues|problems|bugs)|lgtm)\b", re.I)


def read_findings(reply: str, material: Mapping[str, Source]) -> tuple[list[Finding], int] | None:
    """The findings, and how many more named a place that does not exist. None if the reply is no review."""
    findings, misplaced = [], 0
    for head, body in _passages(reply):
        rated = _RATED.match(head["rest"]) or next(filter(None, map(_rating, body)), None)
        severity = SEVERITIES[(head["severity"] or (rated["severity"] if rated else "medium")).lower()]
        quote = next((found[1] for line in body if (found := _QUOTED.fullmatch(line))), "")
        rest = head["rest"][rated.end() :] if rated and rated.string == head["rest"] else head["rest"]
        said = [rest.lstrip("`*"), *(line for line in body if not (_QUOTED.fullmatch(line) or _rating(line)))]
        text = one_line(" ".join(_LABEL.sub("", line) for line in said if re.search(r"\w", line)), MAX_TEXT_CHARS)
        if len(text) < MIN_TEXT_CHARS:
            continue
        if place := _place(head["file"] or "", int(head["line"]), quote, material):
            findings.append(Finding(file=place[0], line=place[1], severity=severity, text=text))
        else:
            misplaced += 1
    # A model that repeats itself says the same of every line.
    distinct = list({finding.text: finding for finding in reversed(findings)}.values())[::-1]
    return (distinct, misplaced) if distinct or misplaced or _NOTHING.match(reply) else None


def _passages(reply: str) -> Iterator[tuple[re.Match[str], list[str]]]:
    """Each line that names a place, with the prose of the paragraph that it starts."""
    passages: list[tuple[re.Match[str], list[str]]] = []
    fenced = closed = False
    is_wrapped = reply.lstrip().startswith("```")
    for line in (line[:MAX_READ_CHARS] for line in reply.splitlines()):
        if line.lstrip().startswith("```"):
            fenced = not fenced and not is_wrapped
        elif fenced:
            continue
        elif (head := _HEAD.fullmatch(line)) and not (passages and _QUOTED.fullmatch(line)):
            passages.append((head, []))
            closed = False
        elif passages and not line.strip():
            head, body = passages[-1]
            closed = (
                closed
                or not all(_QUOTED.fullmatch(each) or _rating(each) for each in body)
                or len(head["rest"].split()) > 3
            )
        elif passages and not closed:
            passages[-1][1].append(line)
    return iter(passages)


def _rating(line: str) -> re.Match[str] | None:
    return _RATED.match(line) if "severity" in line[:20].lower() else None


def _place(file: str, line: int, quote: str, material: Mapping[str, Source]) -> tuple[str, int] | None:
    """Models miscount, so the line that is quoted wins over the number. A quote that is nowhere was made up."""
    file = re.sub(r"^(?:\./|[ab]/)", "", file) if file not in material else file
    names = [file] if file in material else [name for name in material if name.endswith(f"/{file}")]
    if not names and len(material) == 1 and "." not in file:
        names = list(material)
    if len(names) != 1:
        return None
    source, wanted = material[names[0]], _squeezed(re.sub(r"^\s*\d+ [|+]|^\s*[+-] |(?:\.\.\.|…)$", "", quote))
    if len(wanted) < MIN_QUOTE_CHARS:
        return (names[0], line) if line in source.lines else None
    holding = [
        number
        for number, text in source.lines.items()
        if any(_matches(wanted, _squeezed(each)) for each in (text, *source.removed.get(number, ())))
    ]
    return (names[0], min(holding, key=lambda number: abs(number - line))) if holding else None


def _matches(quote: str, line: str) -> bool:
    return quote in line or (len(line) >= 2 * MIN_QUOTE_CHARS and quote.startswith(line))


def _squeezed(text: str) -> str:
    return "".join(text.split()).replace("'", '"')
