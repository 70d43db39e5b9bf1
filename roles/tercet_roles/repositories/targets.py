"""Which of the tests that fail as the repository was sent are what the request is about. No model has a say."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from tercet_roles.brief import Brief
from tercet_roles.files import CHECKS_IN, LONG_PASTE, is_module, is_test_file
from tercet_tools.repositories.maps import MAX_CLUE_CHARS, words_of
from tercet_tools.repositories.patches import lines_of
from tercet_tools.repositories.suite import WHOLE, SuiteRun, was_skipped

MAX_VAGUE_WORDS = 1
MAX_QUOTED_TESTS = 20

_SETS_ASIDE = re.compile(
    r"(?i)\b(?:ignore|unrelated|never mind|known to|always (?:\w+ )?fail|leave \S+ (?:alone|as)|except|apart from)"
)
_ALL_TESTS = re.compile(
    r"(?i)\b(?:(?:all|every)\b[^.\n]{0,20}\btests?|whole suite)\b[^.\n]{0,20}\b(?:pass|green)|\bfix all\b"
)
_CHANGES = re.compile(r"(?i)\b(?:change|add|rename|remove|set)\b")
_THE_TESTS = re.compile(r"(?i)\b(?:the|my|our|these) (?:unit )?tests (?:\w+ ){0,2}(?:pass|green)")
_SOME_TESTS = re.compile(
    r"(?i)\b(?:tests?|suite|ci|pytest|build)\b[^.\n]{0,30}\b(?:fail|pass|red\b|green|brok)"
    r"|\b(?:failing|broken|red|fix the) (?:\w+ )?tests?\b"
)


def targets(said: str, run: SuiteRun, files: Mapping[str, str], *, or_all: bool = True) -> list[str]:
    """By the first rule that gives any: named; all, if asked; named alike; calls what is named; all, if vague."""
    wanted, aside = _split(said[:MAX_CLUE_CHARS])
    unrun = [key for key, outcome in run.problems.items() if outcome.status == "withheld" and not was_skipped(outcome)]
    ignored = set(_named(aside, run.failed))
    failed = [key for key in run.failed if key not in ignored]
    if WHOLE in failed or _ALL_TESTS.search(wanted):
        return failed
    if named := _named(wanted, [*failed, *unrun]):
        return named
    if _THE_TESTS.search(wanted):
        return failed
    words, names = set(words_of(wanted)), set(re.findall(r"\w+", wanted))
    calling = [key for key in failed if names & _called(run.reached.get(key, ()), files)]
    takes_all = _SOME_TESTS.search(wanted) or (len(words) <= MAX_VAGUE_WORDS and not _CHANGES.search(wanted))
    # A request may be about two functions, of which one has a test with a longer name.
    found = {*_alike(words, failed), *(key for key in calling if _alike(words, [key]))} or set(calling)
    reach = {key: _sources(run.reached.get(key, ())) for key in failed}
    paths = {reach[key] for key in found if reach[key]}
    alike = [key for key in failed if key in found or reach[key] in paths]
    return alike or _alike(words, unrun) or (failed if takes_all and or_all else [])


def without_its_tests(brief: Brief) -> Brief:
    """The repository's tests are run and listed as tests. That includes a line of one that a pasted failure quotes."""
    if not (brief.examples or brief.unread):
        return brief
    said = "\n".join([brief.text, brief.request.quoted, *brief.asked_earlier, brief.files.get(LONG_PASTE, "")])
    names = list(dict.fromkeys(re.findall(r"\btest\w+", said)))[:MAX_QUOTED_TESTS]
    quoted = (
        text for path, text in brief.files.items() if is_test_file(path) and any(f"def {n}(" in text for n in names)
    )
    lines = [_bare(line) for text in quoted for line in text.split("\n") if "assert" in line]

    def is_quoted(*parts: str) -> bool:
        return any(all(_bare(part) in line for part in parts) for line in lines)

    examples = tuple(
        each for each in brief.examples if not (each.expression and is_quoted(each.expression, each.expected or ""))
    )
    unread = tuple(each for each in brief.unread if not (is_quoted(each) or each.startswith(CHECKS_IN)))
    return replace(brief, examples=examples, unread=unread)


def _bare(code: str) -> str:
    return re.sub(r"\s", "", code).replace('"', "'")


def _split(said: str) -> tuple[str, str]:
    """What is asked for, and the clauses that say what to ignore."""
    clauses = re.split(r"(?<=[.!?;])\s+|\n|[(),] *(?=but |and |ignore|except|apart)|\s\(|\)\s", said)
    wanted, aside = ([each for each in clauses if bool(_SETS_ASIDE.search(each)) is it] for it in (False, True))
    return "\n".join(wanted), "\n".join(aside)


def _named(text: str, keys: Collection[str]) -> list[str]:
    names = set(re.findall(r"\w+", text))
    by_name = [key for key in keys if _parts(key)[-1] in names and _parts(key)[-1] not in ("test", "tests")]
    return by_name or [key for key in keys if names & set(_parts(key)) - {"test", "tests"}]


def _alike(words: set[str], keys: Collection[str]) -> list[str]:
    shared = {key: len(words.intersection(words_of(" ".join(_parts(key))))) for key in keys}
    most = max(shared.values(), default=0)
    return [key for key, count in shared.items() if count == most > 0]


def _parts(key: str) -> list[str]:
    """The names of a test's file, class and function."""
    path, *names = key.partition("[")[0].split("::")
    return [path.rpartition("/")[2].removesuffix(".py"), *names]


def _sources(places: Collection[str]) -> frozenset[str]:
    """Two tests that call just the same functions of the source are about the same thing."""
    return frozenset(place for place in places if is_module(place.rpartition(":")[0]))


def _called(places: Collection[str], files: Mapping[str, str]) -> set[str]:
    by_path: dict[str, list[int]] = {}
    for path, _, line in (place.rpartition(":") for place in places):
        if path in files and line.isdecimal():
            by_path.setdefault(path, []).append(int(line))
    # A decorated function starts at its decorator.
    heads = (lines[at - 1 : at + 3] for path, ats in by_path.items() for lines in [lines_of(files[path])] for at in ats)
    return {match[1] for head in heads if (match := re.search(r"def (\w+)", "".join(head)))}
