"""Reads the checks and the code that a person's message holds."""

import re
from collections.abc import Mapping
from functools import reduce
from pathlib import PurePosixPath

from tercet_roles.artifacts import Words
from tercet_roles.checks.example import Example
from tercet_roles.checks.reading import Reading, merge, read_examples
from tercet_roles.checks.reading.queries import DATA, read_tables
from tercet_roles.drafts.fences import read_files
from tercet_roles.drafts.pieces import definitions
from tercet_roles.files import CHECKS_IN, LONG_PASTE, PASTED, is_other_test, is_test_file
from tercet_roles.messages.language import language_of, stated_language
from tercet_roles.request import Earlier, Request
from tercet_roles.wording import counted
from tercet_tools.languages.catalog import PYTHON, Language

# In a whole project, a docstring's example is no statement about what is being asked.
MAX_FILES_READ_FOR_EXAMPLES = 3

_TESTS = re.compile(r"(?i)assert|expect|require|import|throw|error|test|check|==")  # People also call source `test.js`.
_QUERY = re.compile(r"\b(?:select|update|delete)\b", re.IGNORECASE)


def read_request(request: Request) -> Words:
    text = f"{request.quoted}\n\n{request.text}"
    return _read(text, request.attached, language_of(request), _tables_of(request))


def read_words(text: str, files: Mapping[str, str], request: Request | None = None) -> Words:
    """A later message of the job that began with `request`. It has a `language` only if it changes that."""
    known, tables = (language_of(request), _tables_of(request)) if request else (None, "")
    stated = stated_language(text, files, known)
    words = _read(text, files, stated or known or PYTHON, tables)
    return words if stated else words.model_copy(update={"language": ""})


def examples_in(code: str, language: Language = PYTHON) -> tuple[Example, ...]:
    return _read_file(code, language).examples


def _read(text: str, files: Mapping[str, str], language: Language, tables: str) -> Words:
    text = "\n\n".join(filter(None, (files.get(LONG_PASTE), text)))
    reading = read_examples(text, language=language, tables=tables)
    examples, unread = reading.examples, reading.unread
    unread_files = {name for name in files if language.grammar and is_other_test(name) and _TESTS.search(files[name])}
    if len(files) <= MAX_FILES_READ_FOR_EXAMPLES:
        for name, content in files.items():
            if language.grammar and is_other_test(name):
                tests = _read_file(content, language)
                examples, unread = merge(tests.examples, examples), (*tests.unread, *unread)
                if tests.examples or tests.unread:
                    unread_files.discard(name)
            elif (name.endswith(".py") or (language.grammar and language.owns(name))) and not is_test_file(name):
                stated = examples_in(content, PYTHON if name.endswith(".py") else language)
                examples = merge(stated, examples)
    if unread_files:
        more = f" and {counted(len(unread_files) - 1, 'other test file')}" if len(unread_files) > 1 else ""
        unread = (*unread, f"{CHECKS_IN} {min(unread_files)}{more}")
    pasted = _pasted(text, language)
    return Words(
        language=language.name,
        tables=read_tables(text, tables) if language.runner == "sql" else "",
        examples=examples,
        contradictions=reading.contradictions,
        unread=unread,
        pasted={PASTED: pasted} if pasted else {},
    )


def _read_file(code: str, language: Language) -> Reading:
    return read_examples(f"````{language.fence}\n{code}\n````", language=language)


def _pasted(text: str, language: Language) -> str:
    language = language if language.runs else PYTHON
    written = read_files(text, default_name=f"{PurePosixPath(PASTED).stem}{language.suffix}").files
    blocks = [code for name, code in written.items() if language.owns(name)]
    if language.runner == "sql":
        return "\n".join(query for code in blocks if _QUERY.search(query := DATA.sub("", code).strip("; \n") + "\n"))
    if language.runner == "regex":  # A block with no tag is a list of strings.
        return "".join(blocks) if "```regex" in text else ""
    return "\n\n".join(filter(definitions, blocks))


def _tables_of(request: Request) -> str:
    earlier = request.earlier or Earlier(jobs=(), asked=())
    own = (text for name, text in request.files.items() if name.endswith(".sql") and name not in earlier.delivered)
    if language_of(request).runner != "sql":
        return ""
    return reduce(
        lambda tables, text: read_tables(text, tables), (*earlier.asked, *own, request.quoted, request.text), ""
    )
