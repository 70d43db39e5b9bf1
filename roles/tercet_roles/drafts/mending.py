"""Mends the slips in a draft that need no model. Right code comes back byte for byte."""

import ast
import keyword
import re
import textwrap
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from tercet_roles.drafts import scripts
from tercet_roles.drafts.demonstrations import without_demonstration
from tercet_roles.drafts.fragments import Definition, is_fragment, merged, vanished
from tercet_roles.drafts.queries import bare_pattern, without_tables
from tercet_tools.languages.catalog import PYTHON, language_of_file
from tercet_tools.languages.standard_names import STANDARD_NAMES, standard_import
from tercet_tools.syntax import attributes_of, bound_names, first_line, is_filler, names_in, parse_module, syntax_error

MAX_STRAY_PASSAGES = 40
MAX_MENDED_CHARS = 200_000

_SENTENCE = re.compile(
    r"(?:[-*] |\d+\. )?\**`?[^\W\d][\w'’()]*`?\**[,:]? (?:[^\s=]+ )+\S+|\**[A-Z][\w ]*\**[:.!]\**|```\w*|---+"
)
_OUTPUT_LABEL = re.compile(r"(?:\w+ )?(?:output|result)s?:", re.I)


def mend(
    files: Mapping[str, str], *, wanted: Collection[str] = (), before: Mapping[str, str] = {}, tables: str = ""
) -> dict[str, str]:
    mended = dict(files)
    for name, text in files.items():
        language, original = language_of_file(name), before.get(name, "")
        if language is None or text == before.get(name) or len(text) > MAX_MENDED_CHARS:
            continue
        if language.grammar:
            mended[name] = scripts.without_demonstration(text, language, wanted, original)
        elif language.runs and language.embedded:
            mended[name] = without_tables(text, tables) if language.runner == "sql" else bare_pattern(text)
        if language is not PYTHON:
            continue
        elsewhere = _names_elsewhere({**before, **files}, name)
        text = _without_prose(text)
        moved = set(vanished(original, text)) & _names_elsewhere(files, name)
        if original and not moved and is_fragment(original, text, wanted):
            text = merged(original, text) or text
        text = without_demonstration(text, wanted, original)
        mended[name] = _with_imports(text, {*wanted, *elsewhere})
    return mended


def _names_elsewhere(files: Mapping[str, str], name: str) -> set[str]:
    """The modules of the other files, and what they define."""
    others = {other: parse_module(text) for other, text in files.items() if other != name and other.endswith(".py")}
    defined = {node.name for tree in others.values() if tree for node in tree.body if isinstance(node, Definition)}
    return defined | {PurePosixPath(other).stem for other in others}


def _without_prose(text: str) -> str:
    """The text less the sentences and doctest lines that stop it compiling, if they are all that does."""
    lines = re.sub(r"\A(?:python3?|py)\n", "", text).split("\n")
    if syntax_error(text):
        lines = textwrap.dedent("\n".join(lines)).split("\n")
    for _ in range(MAX_STRAY_PASSAGES):
        error = syntax_error("\n".join(lines))
        if error is None:
            cleaned = "\n".join(lines)
            return text if cleaned == text or not cleaned.strip() else cleaned.strip("\n") + "\n"
        start = min(error.lineno or 1, len(lines)) - 1
        if (end := _end_of_stray(lines, start)) == start or end - start == len(lines):
            break
        del lines[start:end]
    return text


def _end_of_stray(lines: list[str], start: int) -> int:
    line = lines[start].rstrip()
    if line.lstrip().startswith(">>>") or _OUTPUT_LABEL.fullmatch(line):
        ends = (end for end in range(start + 1, len(lines)) if _ends_output(lines[end]))
        return next(ends, len(lines))
    first_word = re.split(r"\W", line, maxsplit=1)[0]
    is_code = keyword.iskeyword(first_word) or first_word == "print" or re.match(r"[\w.]+\(|\w+: \w+ =", line)
    return start + 1 if _SENTENCE.fullmatch(line) and not is_code else start


def _ends_output(line: str) -> bool:
    return not line.strip() or bool(re.match(r"\s*(?:(?:def|class|import|from|return|if|for|while) |@|\w+ = )", line))


def _with_imports(text: str, taken: set[str]) -> str:
    tree = parse_module(text)
    if tree is None or "*" in (bound := bound_names(tree)):
        return text
    missing = (names_in(tree) & STANDARD_NAMES) - bound - taken
    imports = {statement for name in missing if (statement := standard_import(name, attributes_of(name, tree)))}
    if not imports:
        return text
    lines = text.split("\n")
    first = next(node for node in tree.body if not _must_lead(node))
    place = first_line(first) - 1
    while place and lines[place - 1].startswith("#") and not re.match(r"#!|#.*coding[:=]", lines[place - 1]):
        place -= 1
    gap = [] if isinstance(first, ast.Import | ast.ImportFrom) else ["", ""] if isinstance(first, Definition) else [""]
    mended = "\n".join([*lines[:place], *_grouped(imports), *gap, *lines[place:]])
    return mended if parse_module(mended) else text


def _grouped(imports: set[str]) -> list[str]:
    members: dict[str, list[str]] = {}
    for statement in sorted(imports, key=lambda line: (line.startswith("from"), line)):
        head, _, name = statement.rpartition(" ")
        members.setdefault(head if head != "import" else statement, []).append(name)
    return [f"{head} {', '.join(names)}" if head.startswith("from") else head for head, names in members.items()]


def _must_lead(node: ast.stmt) -> bool:
    return is_filler(node) or (isinstance(node, ast.ImportFrom) and node.module == "__future__")
