"""Finds which language a request is about: by its words, its code blocks, its files and the jobs before it."""

import re
from collections.abc import Collection
from functools import cache
from itertools import islice

from tercet_roles.request import Request
from tercet_tools.languages.catalog import LANGUAGES, PYTHON, Language, language_of_fence, language_of_files

MAX_READ_CHARS = 20_000
MAX_LINE_CHARS = 400
MAX_MENTIONS = 20  # Of one language.

_FENCE = re.compile(r"```([\w+#]*)(.*?)(?:```|\Z)", re.S)
_QUOTED = re.compile(r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*"|“[^”\n]*”)|https?://\S+""")
_ASIDE = re.compile(r"\b(?:from|like|than|not|no|without)(?: in)? $", re.I)
_TARGET = re.compile(r"\b(?:in|into|to|using|use|as|make it) (?:(?:plain|vanilla|pure|modern|an?) )?$", re.I)
_REWRITE = re.compile(
    r"\b(?:convert|port|translate|rewrite|re-?do|turn|same|equivalent|version|instead"
    r"|(?:do|write|need|want) (?:it|this|that))\b",
    re.I,
)
_PROGRAM = re.compile(
    r"\b(?:func|function|method|class|script|program|bot|app|cli|module|command|flask|django)\b(?<!character class)"
    r"|\b(?:python|js|javascript|lua|write|some|my|this|me) code\b"
    r"|\b(?:write|make|implement|fix|need|want) `?[a-z_]\w*\("
    r"|\b(?!matches|test|values)[a-z_]\w*\(.*\)`? ?(?:==|[-=]>|→|returns)",
    re.I,
)
_ASKED_FOR = re.compile(
    r"(?:^\W*(?:an? )?|\b(?:write|give|need|want|make|create)(?: me)?(?: an?| the)? )(?:\w+ )?$", re.I
)
_AS_A_MEANS = re.compile(r"\b(?:us(?:e|es|ing)|with|without|no|via)(?: an?)? $", re.I)
_PLAINLY_A_QUERY = re.compile(r"(?<!pandas )(?<!can )\bquer(?:y|ies)\b|\bselect\b[^.?!]{0,1000}\bfrom\b", re.I)
_HOMONYMS = {
    "node": re.compile(r"\b(?:linked|trees?|graphs?|bst|heap|trie)\b", re.I),
    "c": re.compile(r"\b(?:temperatures?|degrees) in c\b|\bin f\b|\bc (?:major|minor)\b", re.I),
    "go": re.compile(r"\b(?:stones|liberties)\b", re.I),
}
_WHAT_IT_DOES = re.compile(r"\b(?:func|function|script|program|bot|app|tool|game) (?:that|which|to|\w+ing)\b", re.I)
_WHERE_IT_RUNS = re.compile(r"(?:\b(?:in|into|using|for)(?: my| our)? |[,(] ?)$", re.I)
_AS_DATA = re.compile(r"\b(?:about|(?:stored|saved|kept) in) $", re.I)
_AS_A_FORMAT = re.compile(r"\b(?:to|into|from|of|and|on)(?: an?| the| this| my)? $", re.I)
_AS_A_THING = re.compile(
    r"(?! [a-z])| (?:quer|statement|pattern|page|website|select|join|table|schema|match|question|help|how|why|pls"
    r"|please|does|isn|work|(?:for|that|to|which|is|should|not|with|and|i)\b)",
    re.I,
)
_HAS_STRINGS = re.compile(r"\b(?:should|must)(?: not|n't)? match\b", re.I)


def language_of(request: Request) -> Language:
    known = inherited_language(request)
    said = stated_language(f"{request.quoted}\n\n{request.text}", request.attached, known)
    return said or known or PYTHON


def inherited_language(request: Request) -> Language | None:
    """That of the earlier jobs on the workspace, if they were about any."""
    if request.earlier is None:
        return None
    known = None
    for text in request.earlier.asked:
        known = stated_language(text, (), known) or known
    files = request.earlier.delivered or request.earlier.kept
    return known if known and any(map(known.owns, files)) else language_of_files(files) or known


def stated_language(text: str, files: Collection[str], known: Language | None) -> Language | None:
    """What one message says. Once a language is `known`, a passing mention of another changes nothing."""
    text = "\n".join(line[:MAX_LINE_CHARS] for line in text[:MAX_READ_CHARS].splitlines())
    prose = _QUOTED.sub("''", _FENCE.sub("\n", text))
    mentions = [
        (language, lead)
        for language in LANGUAGES.values()
        for found in islice(_pattern(language.named).finditer(prose), MAX_MENTIONS)
        if not _ASIDE.search(lead := prose[max(0, found.start() - 40) : found.start()])
        and not _is_subject(language, found, lead)
    ]
    named = [language for language, _ in mentions if not language.embedded]
    targets = [language for language, lead in mentions if not language.embedded and _TARGET.search(lead)]
    signs = [language for language in LANGUAGES.values() if language.signs and re.search(language.signs, text, re.M)]
    code = _of_code(text, files)
    program = code if code and not (code.embedded or code.incidental) else None
    present = program or known
    wanted = targets or (named if _REWRITE.search(prose) else [])
    if other := [one for one in wanted if present and one is not present and not one.incidental]:
        is_dialect = (
            present and present.kind_of == other[-1].name and not re.search(r"\b(?:in)?to\b|plain|vanilla", prose)
        )
        if not is_dialect and (_REWRITE.search(prose) or not program):
            return _dialect(other[-1], [one for one in named if one is not present])
    if program and not (PYTHON in named and program not in named):  # People tag any block `js` for its colours.
        is_known = known and known.kind_of == program.name
        return known if is_known else _dialect(program, [one for one in (*named, *signs) if not one.runs])
    if embedded := _embedded(prose, mentions, [*signs, *([code] if code else [])], known):
        return embedded
    if known:
        return None
    guess = next(iter([*named, *(one for one in signs if not one.embedded)]), None)
    return _dialect(guess, signs) if guess else code if code and not _PROGRAM.search(prose) and files else None


def _is_subject(language: Language, found: re.Match[str], lead: str) -> bool:
    """Whether the name is what the code deals with: "strip HTML tags", "a bot that pings my Rust server"."""
    prose, homonym = found.string, _HOMONYMS.get(found[0].lower())
    if _AS_DATA.search(lead) or (homonym and homonym.search(prose)):
        return True
    if language.runner == "regex" and _AS_A_MEANS.search(lead):
        return not _HAS_STRINGS.search(prose)
    if language.embedded:
        is_format = _AS_A_FORMAT.search(lead) and not _PLAINLY_A_QUERY.search(prose)
        is_thing = _AS_A_THING.match(prose, found.end()) or lead.lower() in ("", "write ") or _HAS_STRINGS.search(prose)
        return bool(is_format or not is_thing)
    sentence = re.split(r"[.?!\n]", prose[max(0, found.start() - MAX_LINE_CHARS) : found.start()])[-1]
    return bool(not language.runs and _WHAT_IT_DOES.search(sentence) and not _WHERE_IT_RUNS.search(lead))


def _of_code(text: str, files: Collection[str]) -> Language | None:
    tagged = (language_of_fence(tag) for tag, _ in _FENCE.findall(text))
    return language_of_files([*files, *(f"block{language.suffix}" for language in tagged if language)])


def _dialect(language: Language, others: Collection[Language]) -> Language:
    return next((one for one in others if one.kind_of == language.name), language)


def _embedded(
    prose: str, mentions: list[tuple[Language, str]], shown: list[Language], known: Language | None
) -> Language | None:
    """A query, a pattern or a page, if that is the very thing that is asked for."""
    named = [(language, lead) for language, lead in mentions if language.embedded]
    asked = [language for language, lead in named if _ASKED_FOR.search(lead) and not _AS_A_MEANS.search(lead)]
    is_query = _PLAINLY_A_QUERY.search(prose)
    if _PROGRAM.search(prose) or any(not one.embedded and not one.incidental for one in shown):
        return None
    if known or len(named) < len(mentions):  # "A regex for JavaScript" is a regex, but "SQLite in Python" is Python.
        return next((one for one in asked if one.runner == "regex" or (is_query and known)), None)
    drawn = [LANGUAGES["sql"]] if is_query and re.search(r"\btables?\b", prose, re.I) else []
    return next(iter([*asked, *(language for language, _ in named), *(one for one in shown if one.runs), *drawn]), None)


@cache
def _pattern(named: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.#+/\\`-])(?:{named})(?![\w#+(`]|\.\w)", re.I)
