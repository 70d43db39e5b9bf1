"""Keeps solutions out of a hint. Only plain sentences get through, and they may quote no code but the learner's."""

import re
from collections.abc import Iterator

from tercet_roles.drafts.pieces import definitions

MAX_HINT_CHARS = 700  # Too few to spell a program out in words.
MAX_NEW_NAMES = 2

_LEAD = re.compile(r"\A\s*(?:[-*•>#]+ |\d+[.)] )?(?:\**(?:hint|question)(?: \d)?\**:\**)?\s*", re.IGNORECASE)
_SENTENCE = re.compile(r"(?:`[^`]*`|[^`])+?(?:[.!?][\"”')*]*(?:\s+|$)|[。！？]|$)")
_ENDED = re.compile(r"(?:[.!?:][\"”')*]*|[^\x00-\x7f])\s*$")  # A line of code ends otherwise.
_SPAN = re.compile(r"`([^`]*)`")
_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^]+|\S")
_NAME = re.compile(r"\.?[^\W\d]\w*(?:\.\w+)?(?:\(\))?")
_VALUES = r"""(?:-?\d|[\s.,:\[\]{}()]|'[\w ,.!?-]{0,20}'|"[\w ,.!?-]{0,20}"|None|True|False|null|true|false){1,40}"""
_INPUT = re.compile(rf"(?:(?P<function>\w+)(?=\())?{_VALUES}")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,2})(?=[\w\0])([^*]+)\1(?![\w*])")
_HYPHEN = re.compile(r"(?<=[^\W\d]{2}) ?[-/] ?(?=[^\W\d]{2}|\d-)|(?<=\d)-(?=[^\W\d]{2})")
_OPERAND = r"[\w\0]+(?:\.\w+|\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\])*"
_EXPRESSION = re.compile(rf"{_OPERAND}(?: ?(?:[-+*/%<>=&|^]+|!=+) ?{_OPERAND})*")
_SYMBOLS = re.compile(r"[=<>{}\[\]\\|^+*~]|\w\(|\b(?:SELECT|UPDATE|DELETE)\b.*\b(?:FROM|SET|WHERE)\b")
_HEADS_CODE = re.compile(r"(?:def|class|for|while|if|elif|else|try|except|with)\b")
_DICTATES = re.compile(
    r"\b(?:replac|chang|swap|switch|set|initiali[sz])\w*\b.*\b(?:with|to|by|for) [`\d]"
    r"|\b(?:should|must|needs? to) (?:be|read|say|use|return|start (?:at|from)) [`\d]|\b(?:use|using|write|insert) `"
    r"|(?:^|\b(?:to fix (?:this|it),?|you (?:should|must|need to|can|could)|just|simply|is to) )"
    r"(?:move|replace|change|remove|delete|swap|indent|dedent|unindent|rename|modify)\b"
    r"|\bthe (?:fix|solution|answer) is\b|\b(?:corrected|fixed|updated|revised) (?:code|version|function)\b",
    re.IGNORECASE,
)


def sift(reply: str, theirs: str) -> tuple[str, bool]:
    """The reply up to the first thing that could be a solution, and whether there was one.

    What follows a solution explains it, so nothing after it is kept. `theirs` is all that the learner has seen.
    """
    quotable = "\n".join(map(_spaced, theirs.splitlines()))
    functions, kept, is_cut = definitions(theirs), "", False
    names: set[str] = set()
    for sentence in _sentences(reply[: 4 * MAX_HINT_CHARS]):
        quotes = _quotes(sentence)
        new = [each for each in quotes or () if _spaced(each) not in quotable and not _is_input(each, functions)]
        names.update(new)
        is_cut = quotes is None or not all(map(_NAME.fullmatch, new)) or len(names) > MAX_NEW_NAMES
        if is_cut or len(kept + sentence) > MAX_HINT_CHARS:
            break
        kept += "" if sentence.rstrip().endswith(":") else sentence
    return kept.strip(), is_cut


def _sentences(reply: str) -> Iterator[str]:
    for line in reply.splitlines():
        if line.count("`") % 2 or "``" in line or "~~~" in line:
            yield line
        elif line := _LEAD.sub("", line).strip():
            yield from (f"{sentence.strip()} " for sentence in _SENTENCE.findall(line))


def _quotes(sentence: str) -> list[str] | None:
    """The pieces of code in a sentence, in backticks or not. None if it is no plain sentence."""
    sentence = re.sub(r"` *`(?=[^`]+`)", " ", sentence) if "``" not in sentence else "`"
    prose = _HYPHEN.sub(" ", _EMPHASIS.sub(r"\2", _SPAN.sub("\0", sentence)))
    if "`" in prose or not _ENDED.search(prose) or _HEADS_CODE.match(prose) or _DICTATES.search(sentence.lstrip("*")):
        return None
    bare = [each for each in _EXPRESSION.findall(prose) if not re.fullmatch(r"[\w\0.]+", each)]
    return (
        None
        if _SYMBOLS.search(_EXPRESSION.sub(lambda found: " " if found[0] in bare else found[0], prose))
        else [
            *_SPAN.findall(sentence),
            *bare,
        ]
    )


def _is_input(code: str, functions: frozenset[str]) -> bool:
    """A plain value, or the learner's function called with one: something to try."""
    found = _INPUT.fullmatch(code)
    return found is not None and found["function"] in (None, *functions)


def _spaced(code: str) -> str:
    return f" {' '.join(_TOKEN.findall(code))} "
