"""Reads a member's examples from their text. Everything is parsed as data; nothing is run."""

import ast
from collections.abc import Iterable
from itertools import combinations

from tercet_roles.checks.example import Example, Source
from tercet_roles.checks.reading.doctests import read_doctests
from tercet_roles.checks.reading.grounding import values_stated
from tercet_roles.checks.reading.matches import read_matches
from tercet_roles.checks.reading.message import MAX_LINES, MAX_TEXT_CHARS, Found, Message
from tercet_roles.checks.reading.pairs import read_labelled, read_phrases
from tercet_roles.checks.reading.prose import read_prose
from tercet_roles.checks.reading.queries import read_queries
from tercet_roles.checks.reading.statements import read_statements
from tercet_roles.checks.reading.tables import read_markdown_tables
from tercet_roles.checks.reading.translation import Translation
from tercet_roles.checks.reading.unread import CHECK_MARK, unread_checks
from tercet_roles.checks.reading.values import is_literal
from tercet_tools.languages.catalog import LANGUAGES, PYTHON, Language
from tercet_tools.sandbox.outcomes import Outcome
from tercet_tools.syntax import parse_expression
from tercet_tools.values import Value

MAX_EXAMPLES = 100
MAX_UNREAD = 10  # Named one by one. The rest share an entry.

# From the most exact form to the loosest. Each hides the lines that it has read from the next.
_READERS = (read_doctests, read_markdown_tables, read_labelled, read_statements, read_prose)


class Reading(Value):
    examples: tuple[Example, ...] = ()
    contradictions: tuple[tuple[Example, Example], ...] = ()
    unread: tuple[str, ...] = ()  # Plainly checks, but they gave no example.


def read_examples(text: str, source: Source = "person", language: Language = PYTHON, tables: str = "") -> Reading:
    """`tables` are those that an expected result of SQL is about, where the text gives none."""
    text, rest, language = text[:MAX_TEXT_CHARS], text[MAX_TEXT_CHARS:], language if language.runs else PYTHON
    if language.embedded:
        found, unread = read_queries(text, tables) if language.runner == "sql" else read_matches(text)
        if text.count("\n") >= MAX_LINES:
            unread.insert(0, f"the checks after line {MAX_LINES:,}")
    else:
        found, unread = _read_calls(text, language)
    kept = {one.example for one in found[:MAX_EXAMPLES]}
    if len(unread) > MAX_UNREAD:
        unread[MAX_UNREAD:] = [f"{unread[MAX_UNREAD]} and the checks like it"]
    if any(one.example not in kept for one in found[MAX_EXAMPLES:]):
        unread.append(f"the examples after the first {MAX_EXAMPLES}")
    if CHECK_MARK.search(rest) or (rest and language.embedded):
        unread.append(f"the checks after the first {MAX_TEXT_CHARS:,} characters")
    found = sorted(found[:MAX_EXAMPLES], key=lambda one: one.line)
    examples = _distinct(_without_overruled(_named(found)), source, language)
    clashes = tuple(pair for pair in combinations(examples, 2) if _clash(*pair))
    doubted = {example for pair in clashes for example in pair}
    sound = tuple(example for example in examples if example not in doubted)
    return Reading(examples=sound, contradictions=clashes, unread=tuple(unread))


def merge(earlier: Iterable[Example], later: Iterable[Example]) -> tuple[Example, ...]:
    """Both sets of examples, less the earlier ones whose call comes again."""
    later = tuple(later)
    return (*(old for old in earlier if not any(_same_call(old, new) for new in later)), *later)


def grounded(example: Example, text: str) -> bool:
    """Whether `text` holds the example's values, and says nothing else about its call."""
    if not values_stated(example, text):
        return False
    reading = read_examples(text, language=LANGUAGES[example.language])
    stated = [*reading.examples, *(one for pair in reading.contradictions for one in pair)]
    return not any(_clash(example, one.bound(example.function) if example.function else one) for one in stated)


def _read_calls(text: str, language: Language) -> tuple[list[Found], list[str]]:
    translation = Translation(text, language) if language.grammar else None
    message = Message(translation.text if translation else text, language)
    found = [one for reader in _READERS for one in reader(message)]
    shapes = {_shape(one.example) for one in found}
    # Beside other examples, a bare `1 -> 'one'` of another shape describes a step of the work.
    found += [one for one in read_phrases(message) if not shapes or _shape(one.example) in shapes]
    unread = unread_checks(message, found)
    found = found if message.complains else [one._replace(firm=True) for one in found]
    return translation.sorted_out(found, unread) if translation else (found, unread)


def _named(found: list[Found]) -> list[Found]:
    functions = {function for one in found if (function := one.example.function)}
    if len(functions) != 1:
        return found
    return [one._replace(example=one.example.bound(*functions)) for one in found]


def _without_overruled(found: list[Found]) -> list[Found]:
    """In a bug report, a result that clashes with a "should" is the bug."""
    firm = [one.example for one in found if one.firm]
    return [one for one in found if one.firm or not any(_clash(one.example, other) for other in firm)]


def _distinct(found: list[Found], source: Source, language: Language) -> list[Example]:
    first: dict[tuple[str, str], Example] = {}
    for _, example, _ in found:
        example = example.model_copy(update={"source": source, "language": language.name})
        first.setdefault((example.key, example.name), example)
    return list(first.values())


def _same_call(old: Example, new: Example) -> bool:
    if old.unnamed != new.unnamed and (function := old.function or new.function):
        return old.bound(function).key == new.bound(function).key
    return old.key == new.key


def _clash(one: Example, other: Example) -> bool:
    if one.key != other.key:
        return False
    if "raises" in (one.relation, other.relation):
        return one.relation != other.relation
    verdicts = [b.accepts(outcome) for a, b in ((one, other), (other, one)) if (outcome := _only_outcome(a, b))]
    return not any(verdicts) if verdicts else {one.relation, other.relation} == {"truthy", "falsy"}


def _only_outcome(example: Example, judge: Example) -> Outcome | None:
    """The outcome that `example` pins down, if it does and `judge` is about the same thing."""
    if example.expression and (example.relation == "prints") != (judge.relation == "prints"):
        return None
    if example.relation == "prints":
        return Outcome(status="returned", value="None", plain=True, printed=example.output or "")
    if example.relation != "==" or (example.tolerance and judge.relation != "=="):
        return None
    node = parse_expression(example.expected)
    plain = bool(node and is_literal(node))
    return Outcome(status="returned", value=example.expected, plain=plain, printed=example.output or "")


def _shape(example: Example) -> tuple[str, ...]:
    call = parse_expression(example.bound("f").expression)
    arguments = call.args if isinstance(call, ast.Call) else []
    nodes = [node.operand if isinstance(node, ast.UnaryOp) else node for node in arguments]
    return tuple(type(node.value if isinstance(node, ast.Constant) else node).__name__ for node in nodes)
