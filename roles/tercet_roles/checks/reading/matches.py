"""Reads the strings that a regular expression should and should not match."""

import re
from collections.abc import Iterator
from itertools import islice

from tercet_roles.checks.example import Example
from tercet_roles.checks.reading.message import MAX_LINE_CHARS, MAX_LINES, MAX_NAME_CHARS, Found
from tercet_tools.languages.running import MATCHES

MAX_STRING_CHARS = 500

_VERB = r"(?:match(?:es|ed|ing)?|accept(?:s|ed)?|allow(?:s|ed)?|pass(?:es)?)"
_NOT = r"(?:\w*n['’]?t|not|never|no|non)[ -]"
_NO = rf"{_NOT}(?:be |a |to )?(?:{_VERB}|valid)|reject(?:s|ed)?|invalid|fail(?:s)?|disallow(?:s|ed)?|exclude[sd]?"
_YES = rf"{_VERB}|valid"
_CROSS, _TICK = "[❌✗✘✖]\ufe0f?", "[✅✓✔]\ufe0f?"
_LABEL = re.compile(
    rf"(?<![\w'\"`-])(?:(?P<no>(?:{_NO}|(?<=but )not|(?<=and )not|(?<=, )not|(?:bad|no|not)(?=\**:))\b|{_CROSS})"
    rf"|(?:{_YES}|(?:good|ok|yes)(?=\**:))\b|{_TICK})"
    r"(?:(?: [a-z]+){0,4}?\**(?P<colon>:)\**|(?:,?(?: [a-z]+){0,4}?,? \(?(?:like|such as|e\.?g\.?,?))?)[ \t]*",
    re.I,
)
_QUOTED = r"""(?:`"[^"\n]*"`|`[^`\n]+`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|“[^“”\n]*”|‘[^‘’\n]*’)"""
_ITEM = re.compile(rf"{_QUOTED}|(?:the |an )?empty string|[^\s,;]*[^\s,;.)?!]")
_SEPARATOR = re.compile(
    r"(?:,? (?:and|or|nor)(?! (?:not|should|must|it)\b)|[,;](?! *(?:but|not|and|should|must|it)\b)) *"
)
_LIST_END = re.compile(rf"[ \t]*(?:[.,;)\]?!]|$|(?:but|and|should|must|etc)\b|\(|{_CROSS}|{_TICK})", re.I)
_LEAD_IN = re.compile(r"(?<![\s.,;|/])[\s.,;|/]*+\b(?:(?:and|but|it|should|must|does|do)\s*+){1,8}$", re.I)
_RULER = re.compile(r"(?=.*?(?:-\||\|-|- \|))[ :|-]*+")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)]) +")
_JUDGED = re.compile(
    rf"(?:(?:assert )?(?P<denied>not )?\S*?\b(?:{MATCHES}|test)\((?P<argument>{_QUOTED})\)\)?;?"
    rf"|(?P<item>{_QUOTED}|\S+))"
    r"\s*(?:(?P<link>[-=]+>|→|===?|//|[:|#–—(-]|is|should|must|does|will) *){0,4}"
    rf"(?:(?P<no>(?:{_NO}|false|no|not)\b|{_CROSS})|(?P<yes>(?:{_YES}|true|yes|ok)\b|{_TICK})|(?(argument)|(?!)))\W*(?:#.*)?",
    re.I,
)
_HEADING_START = re.compile(r"[\W_]*(?:should|must|does|do|not|no|to|will|\w+n['’]?t)?", re.I)
_DESCRIPTION = re.compile(r"\b(?:an?|any\w*|all|the|that|with|without|of|only|if|strings?|digits|letters)\b \w", re.I)


def read_matches(text: str) -> tuple[list[Found], list[str]]:
    lines = [line.rstrip() for line in text.replace("\xa0", " ").splitlines()]
    found, unread = list[Found](), list[str]()
    heading: bool | None = None  # Whether the lines under the last heading should match.
    in_list = in_fence = False
    for number, line in enumerate(islice(lines, MAX_LINES)):
        bare = _BULLET.sub("", line).strip()
        if bare.startswith("```") or not bare:
            in_fence ^= bare.count("```") == 1
            heading = None if in_list and not in_fence else heading
            continue
        if any(_RULER.fullmatch(each) for each in lines[number : number + 2]):
            continue  # The head of a table.
        whole, bare = bare, _in_brief(bare)
        stated, opened = _read_line(bare)
        if stated or opened is not None:
            heading, in_list = opened, False
        elif heading is not None:
            items = [bare] if in_fence else _items(bare, is_list=True, commas=whole == line.strip())
            stated, in_list = [(item, heading) for item in items], True
        read = [(item, matches) for item, matches in stated if len(item) <= MAX_STRING_CHARS and bare == whole]
        found += [Found(number, _example(item, matches)) for item, matches in read]
        unread += [bare[:MAX_NAME_CHARS]] if read != stated else []
    return found, unread


def _in_brief(line: str) -> str:
    """Of a line that is too long to read, its two ends. They show whether it holds a check."""
    ends = line[:MAX_STRING_CHARS] + line[-MAX_STRING_CHARS:]
    is_long = len(line) > MAX_LINE_CHARS or (len(line) > len(ends) and _JUDGED.fullmatch(ends.strip("| ")))
    return ends if is_long else line


def _read_line(line: str) -> tuple[list[tuple[str, bool]], bool | None]:
    """The strings that the line itself judges, and what it says of the lines below if it is a heading."""
    judged = _JUDGED.fullmatch(line.strip("| ")) if len(line) <= 2 * MAX_STRING_CHARS else None
    item = judged and (judged["argument"] or judged["item"])
    is_heading = item and not re.fullmatch(_QUOTED, item) and _HEADING_START.fullmatch(item)
    if judged and item and not is_heading and not line.endswith((":", "**")) and not _LABEL.fullmatch(item):
        return [(_unquoted(item.removesuffix(":")), bool(judged["no"]) == bool(judged["denied"]))], None
    quoted = {at for span in re.finditer(rf"(?<![\w\\]){_QUOTED}", line) for at in range(span.start() + 1, span.end())}
    labels = [one for one in _LABEL.finditer(line) if one.start() not in quoted]
    stops = [label.start() for label in labels[1:]] + [len(line)]
    stated = []
    for label, stop in zip(labels, stops, strict=False):
        rest = _LEAD_IN.sub("", line[label.end() : stop])
        is_list = bool(label["colon"]) or not label[0][0].isalpha()
        stated += [(item, not label["no"]) for item in _items(rest.strip(), is_list=is_list, commas=True)]
    last = labels[-1] if labels and not line[labels[-1].end() :].strip("*_ ") else None
    is_open = last and (last["colon"] or len(line.split()) <= 4)
    return stated, not last["no"] if last and is_open else None


def _items(text: str, *, is_list: bool, commas: bool) -> list[str]:
    """In a sentence a plain word is a description, as in "should match emails". After a colon it is a string."""
    items = list(_run_of_items(text.removeprefix("[")))
    is_quoted = bool(items) and all(re.fullmatch(_QUOTED, item) for item in items)
    if is_list and not is_quoted:
        text = re.sub(r"(?<!,) {1,80}+(?:\(.{0,200}\)|(?:#|//|<-+) .*)$", "", text)  # A remark on it.
        items = re.split(r", +(?:and |or )?", text.rstrip(".,;")) if commas else [text]
        return [_unquoted(item) for item in items if item and not _DESCRIPTION.search(item.replace("empty string", ""))]
    return (
        list(map(_unquoted, items)) if any(not re.fullmatch(r"[^\W\d_]+(?:-[a-z]+)*", item) for item in items) else []
    )


def _run_of_items(text: str) -> Iterator[str]:
    items, position = [], 0
    while item := _ITEM.match(text, position):
        items.append(item[0])
        position = item.end()
        if not (separator := _SEPARATOR.match(text, position) or re.compile(rf" +(?={_QUOTED})").match(text, position)):
            break
        position = separator.end()
    yield from items if _LIST_END.match(text, position) else items[:-1]


def _unquoted(item: str) -> str:
    if re.fullmatch(r"\(?(?:the |an )?empty(?: string\)?|\))", item):
        return ""
    if not re.fullmatch(_QUOTED, item):
        return item
    if item[0] == "`":
        return item[2:-2] if item.startswith('`"') and item.endswith('"`') else item[1:-1]
    return re.sub(r"""\\([nt'"\\])""", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), item[1:-1])


def _example(string: str, matches: bool) -> Example:
    return Example(expression=f"{MATCHES}({string!r})", expected=str(matches))
