"""Reads what a sentence says about a call, and tells what is wanted from what merely happens now."""

import ast
import builtins
import re
from typing import Literal, NamedTuple

from tercet_roles.checks.comparing import Tolerance
from tercet_roles.checks.example import ANY_ERROR, Example, Relation
from tercet_roles.checks.reading.claims import expectation, tolerance
from tercet_roles.checks.reading.message import GONE
from tercet_roles.checks.reading.values import NUMBER, Span, as_number, is_literal, parse_typed, read_value

MAX_TAIL_CHARS = 200  # How far after a call its wanted value may stand.
MAX_BARE_CHARS = 80

ARROW = r"(?:[-=—–]{1,3}>|[→➞⇒⟶➔➜⟹↦➡⇨]\ufe0f?)"
_ADVERB = r"(?:(?:\w+ly|just|still|also|both|all|always|now|then|instead) ){0,2}"
_MODAL = r"(?:should|shud|shld|must|(?:needs?|has|have|ought|(?:is |it'?s )?(?:supposed|meant|expected)) to)"
_VERB = (
    r"(?:(?:returns?|gives?|gets?|outputs?|yields?|produces?|prints?|shows?|says?)(?: me| us| back| out)?"
    r"|equals?(?: to)?|be(?: equal to)?|becomes?|evaluates? to|results? in|comes? (?:out|back)(?: as| to)?|turns? into)"
)
_RAISE = r"(?:raise|throw|fail|error)s?(?: out)?(?: with)?"
_SUBJECT = r"(?:(?:it|that|this|which|(?:the |your )?(?:output|result|answer|function|program|code)) )?"
_WANT = (
    rf"(?:{_MODAL}|to) {_ADVERB}(?:not )?(?:{_VERB}|{_RAISE}|have been)"
    r"|(?:I(?:['’]?d| would| was|['’]?m)? |we )?(?:want|need|expect)(?:s|ed|ing)?(?: (?:output|result|value|answer))?"
    rf"(?: (?:it )?to (?:{_VERB}|{_RAISE})| is)?"
    r"|(?:the )?(?:correct|right|real) (?:answer|result|output|value)(?: is| would be)?|(?<=but )the answer is"
)
_REPORT = (
    r"I(?:['’]?m)? (?:get|got|getting)|got|gave(?: me)?|returned|printed|raised|threw|says|actual|crashes with"
    r"|(?:is|keeps) (?:return|giv|print|rais|throw)ing(?: me)?"
)
_STATE = rf"(?:would |will )?(?:{_VERB}|{_RAISE})|is(?: equal to| not)?|result"
_LINK = re.compile(
    rf"[ \t`*,]*(?P<comment>(?:#|//) *)?{_SUBJECT}{_ADVERB}(?:(?P<want>{_WANT})\b|(?P<report>{_REPORT})\b"
    rf"|(?P<verb>{_STATE})\b|(?P<symbol>{ARROW}|===?|!=|<=|>=|[=≈<>:])|(?=(?:true|false)\b)|(?(comment)|(?!)))",
    re.I,
)
_CORRECTION = re.compile(rf"\b(?:{_WANT}|instead of|rather than)\b", re.I)
_SAME_SUBJECT = re.compile(
    r"(?:^|[,.;:!?(#←\n–—-]|\b(?:it|but|and|that|this|which|answer|result|output))[\s`*]*$", re.I
)
_OTHER_CASE = re.compile(
    rf"\b(?:if|unless|otherwise|else|when(?! it\b)|for(?! some reason| me)|empty)\b|\w\(|{GONE}", re.I
)
_CONDITION = re.compile(r"[ `*]*(?:if|unless|when(?:ever)?|for|on|otherwise)\b(?! (?:that|this|it should))", re.I)
_BEFORE_VALUE = re.compile(
    r"(?::(?= |\n))?[ \t]*(?:\n```\w*\n|\n)?[ \t*]*(?:exactly |just |the (?:string|list|number|value|tuple|int\w*) )?"
    r"(?P<about>(?:about|approx\w*\.?|roughly|around|close to|~|≈) ?)?(?P<tick>`*)"
    r"(?:[\d(][\d.() ]{0,20}[-+*/x×^][-+*/x×^\d.() ]{1,80}= *)?",  # Working, as in `19 - 5 - 6 = 8`.
    re.I,
)
_ERROR = re.compile(
    r"[ :`*]*(?:(?:raise|throw)s? )?(?:an? )?`?(?:(?:\w+\.)?(?P<name>\w*(?:Error|Exception)|StopIteration)\b"
    r"|(?i:(?P<words>(?:value|type|key|index) ?error)|error|exception)\b(?! (?:message|string|code|text)))"
)
_CUSTOM_ERROR = re.compile(r"[ `*]*(?:an? )?`?(?P<name>[A-Z][a-z]+[A-Z]\w+)\b")
_WORDED = re.compile(r"(?:an |the )?empty (list|string|dict|tuple|set)\w*", re.I)
_EMPTIES = {"list": "[]", "string": "''", "dict": "{}", "tuple": "()", "set": "set()"}
_MARGIN = re.compile(
    rf"[ `,]*\(?(?:±|\+/?-|within|(?:with (?:a )?)?tolerance(?: of|:)?|give or take) ?(?P<size>{NUMBER})(?P<percent>%)?"
    r"|[ `,]*\(?(?:rounded )?to (?P<places>\d\d?) (?:dp|d\.p|decimal|places)|(?P<dots>\.\.\.|…)"
    r"|[ `]*\(?(?P<about>approx|roughly|ish\b)",
    re.I,
)
# What shows that a value is only the start of something longer.
_RUNS_ON = re.compile(
    r"""[\w'"%]|[-/:,.]\d|[-/]\w| ?(?:[+*/^×]|\*\*|[-x] ) ?[\d('"[]| [+*/] |`? or [\d'"`[TFN-]| to \d| times\b"""
    r"|(?:[+^]|\*\*?)[A-Za-z_]"
    r"| (?!\d\d?[.)] `?\w+\()\d"  # But not the number of a list's next item.
    r"| (?:more|less|items?|elements?|values|results|numbers|characters|chars|digits|lists|rows|lines|words|entries)\b"
)
_SLASHED = re.compile(r"-?\d+/\d")
_SIBLINGS = re.compile(rf", [^\n`]{{1,{MAX_BARE_CHARS}}}?(?=\.?(?:[\n`]|$))")
_UNIT = re.compile(
    r" (?!(?:thanks|thx|ty|pl[sz]|please|etc|lol|too|right|ok|tho|and|but|so|as|not)\b)[A-Za-z]+ *(?:\n|$)"
)
_BARE = re.compile(rf"[^\n`#{GONE}]{{1,{MAX_BARE_CHARS}}}?(?=`|, | and \w+\(| *(?:\n|$| #))")
_VAGUE = re.compile(
    r"(?i:.*\b(?:string|integer|number|boolean|array|result|output|value|something|nothing|whatever|anything|same|etc"
    r"|undefined|crash\w*|fails?|works?|wrong|hangs?|todo|list|dict|tuple|optional|any)\b.*)|\W*|[a-z]|.*[(\[{'\"].*"
)
_SYMBOLS: dict[str, Relation] = {"!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_NOW = re.compile(r"\b(?:currently|right now|rn|atm|at the moment|for some reason|why (?:does|is|do))\b", re.I)
_AS_IT_IS = re.compile(r"\b(?:currently|incorrectly|wrongly|actually|only|still)\b", re.I)
_DISOWNED = re.compile(
    r"\b(?:wrong|incorrect|a bug|what I(?:['’]?m)? (?:get|got|see)\w*|(?:not|isn['’]?t) (?:right|correct|what)"
    r"|should ?n[o'’]?t|(?:but|when) (?:it )?should|instead)\b|^[ `,]*not [\d'\"`[]|^[ `]*\?\?",
    re.I,
)
_ENDORSED = re.compile(
    r"\b(?:so that|make (?:sure|it so)|ensure|want|need|expect|should|must|supposed|e\.g|example)", re.I
)
_APPROVED = re.compile(r"[ `,(]*(?:which is |that['’]?s |as )?(?:correct|right(?! now)|fine|good|ok|expected)\b", re.I)

Voice = Literal["want", "report", "verb", "symbol"]


class Clause(NamedTuple):
    example: Example  # All but its call.
    voice: Voice
    end: int


def read_clause(text: str, start: int, *, call: str = "", printed: bool = False) -> Clause | None:
    """The "-> 4" or "should raise ValueError" at `start`. `printed` says that the call stands inside `print`."""
    link = _LINK.match(text, start, start + MAX_TAIL_CHARS)
    if link is None:
        return None
    voices: tuple[Voice, ...] = ("want", "report", "verb")
    voice: Voice = next((one for one in voices if link[one]), "symbol")
    words = (link[voice] or "").lower()
    if voice == "verb" and _AS_IT_IS.search(link[0]):
        voice = "report"
    again = _LINK.match(text, link.end(), start + MAX_TAIL_CHARS) if voice == "symbol" else None
    reworded = again and again.end() > link.end() and not again["symbol"] and words not in _SYMBOLS
    if reworded and (clause := read_clause(text, link.end(), call=call, printed=printed)):
        return clause  # As in "f(2) -> should be 4".
    stated = read_outcome(text, link.end(), words) or _bare(text, link.end(), words, call, printed)
    if stated is None:
        return None
    example, end = stated
    negated = "not" in words.split()
    if negated and example.relation != "==":
        return None
    if negated or words in _SYMBOLS:
        example = example.model_copy(update={"relation": _SYMBOLS.get(words, "!=")})
    return Clause(example, voice, end)


def read_outcome(text: str, start: int, words: str = "") -> tuple[Example, int] | None:
    """The value or error at `start`, which follows the linking `words`."""
    raises = re.search("rais|thr[oe]w|fail|error|crash", words)
    if error := _ERROR.match(text, start, start + MAX_TAIL_CHARS):
        name = error["name"] or (error["words"] or "").title().replace(" ", "").replace("error", "Error")
        return Example(relation="raises", expected=name if name not in ("", "Error") else ANY_ERROR), error.end()
    if raises:
        custom = _CUSTOM_ERROR.match(text, start, start + MAX_TAIL_CHARS)
        if custom or (" " in words and re.match(r" *(?:[.,;\n]|$)", text[start : start + 8])):
            return Example(relation="raises", expected=custom["name"] if custom else ANY_ERROR), start
        return None
    lead = _BEFORE_VALUE.match(text, start, start + MAX_TAIL_CHARS)
    assert lead  # Every part of it is optional.
    if empty := _WORDED.match(text, lead.end()):
        return Example(expected=_EMPTIES[empty[1].lower()]), empty.end()
    # After an arrow or a verb, 1/2 may as well be a date or a fraction as text.
    slashed = words not in ("==", "!=", "<", "<=", ">", ">=") and _SLASHED.match(text, lead.end())
    span = read_value(text, lead.end(), arithmetic=not slashed)
    span = span and _with_siblings(text, lead.end(), span)
    value = span and expectation(span.node)
    if not span or not value or _RUNS_ON.match(text, span.end):
        return None
    numeric = as_number(span.node) is not None
    if numeric and re.fullmatch(ARROW, words) and _UNIT.match(text, span.end):
        return None  # In `f(60) -> 1 minute` the answer may be a number or a string.
    within = _margin(text, span.end, text[lead.end() : span.end], about=bool(lead["about"]) or words == "≈")
    example = Example(expected=value[0], tolerance=value[1] or within)
    if re.search("print|output|show|say", words) and is_literal(span.node):
        example = example.model_copy(update={"output": shown(span.node)})
    return example, span.end


def correction(text: str, start: int, call: str = "") -> Clause | None:
    """The "but it should be 6" that follows a call and its actual result."""
    for found in _CORRECTION.finditer(text, start, start + MAX_TAIL_CHARS):
        gap = text[start : found.start()]
        if _OTHER_CASE.search(gap) or "\n\n" in gap.replace("```\n\n", ""):
            return None
        if found[0].lower() in ("instead of", "rather than"):
            stated = read_outcome(text, found.end())
            clause = Clause(stated[0], "want", stated[1]) if stated else None
        elif _SAME_SUBJECT.search(re.sub(rf"{_ADVERB}$", "", gap)) and not found[0].lower().startswith("to "):
            clause = read_clause(text, found.start(), call=call)
        else:
            continue
        if clause and not _CONDITION.match(text, clause.end):
            return clause
    return None


def only_reported(lead: str, tail: str, *, suspect: bool) -> bool:
    """Whether the words around a stated result show that it is what happens, not what is wanted.

    A `suspect` one, such as "f(2) gives 5" in a bug report, counts only if the words endorse it.
    """
    lead = re.split(r"[.!?] |\n\n", lead.replace("e.g. ", "e.g "))[-1]
    tail = re.split(rf"\n\n|\w\(|{GONE}", tail)[0]
    sentence = re.split(r"[.!;] |\n|, (?:and|so|but if)\b| if ", tail)[0]
    if _APPROVED.match(tail):
        return False
    if _DISOWNED.search(sentence) or (_NOW.search(sentence) and not re.search(r"[\d'\"]|\bit\b", sentence)):
        return True
    if re.match(r"[\s`.,]*(?:but )?(?:that|this|which)(?:['’]?s| is)? (?:wrong|not right|incorrect)", tail, re.I):
        return True
    endorsed = max((found.end() for found in _ENDORSED.finditer(lead)), default=0)
    return bool(_NOW.search(lead, endorsed)) or (suspect and not endorsed)


def is_conditional(text: str, end: int) -> bool:
    return bool(re.match(r"[ `*]*(?:if|unless|when(?:ever)?)\b(?! it should)", text[end : end + 40]))


def shown(node: ast.expr) -> str:
    """How `print` shows a literal."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ast.unparse(node)


def _with_siblings(text: str, start: int, first: Span) -> Span:
    """`3, 4` to the end of the line or the inline code is a tuple."""
    rest = _SIBLINGS.match(text, first.end)
    node = parse_typed(text[start : rest.end()]) if rest else None
    return Span(node, rest.end()) if rest and isinstance(node, ast.Tuple) and is_literal(node) else first


def _margin(text: str, end: int, typed: str, *, about: bool) -> Tolerance | None:
    margin = _MARGIN.match(text, end, end + MAX_BARE_CHARS)
    decimals = re.search(r"\.(\d{1,30})$", typed)
    last_place = 10.0 ** -len(decimals[1] if decimals else "")
    if margin and margin["size"]:
        size = as_number(parse_typed(margin["size"]))
        return tolerance(relative=min(size or 0, 100) / 100) if margin["percent"] else tolerance(absolute=size)
    if margin and margin["places"]:
        return tolerance(absolute=0.5 * 10.0 ** -int(margin["places"]))
    # The last digit may have been rounded or cut.
    return tolerance(absolute=last_place) if (about or margin) and decimals else None


def _bare(text: str, start: int, words: str, call: str, printed: bool) -> tuple[Example, int] | None:
    """A string that was typed without quotes, as in `slug('A b') -> a-b`."""
    if call.endswith("()"):
        return None  # `now() -> datetime` is a signature.
    lead = _BEFORE_VALUE.match(text, start, start + MAX_TAIL_CHARS)
    bare = _BARE.match(text, lead.end()) if lead and "\n" not in lead[0] and "=" not in lead[0] else None
    if not lead or not bare or not words or _VAGUE.fullmatch(value := bare[0].strip()) or hasattr(builtins, value):
        return None
    if text.startswith(", ", bare.end()) and not re.match(
        rf", (?:and )?`?\w+(?:\(| {ARROW})", text[bare.end() : bare.end() + 60]
    ):
        return None
    # Words that were made from the arguments are data; other words may be a description.
    parts = re.findall(r"[^\W_]+", value.lower())
    letters = set(call.partition("(")[2].lower())
    derived = all(re.fullmatch(r"\d+[a-z]{1,2}", part) or set(part) <= letters for part in parts)
    arrow = re.fullmatch(ARROW, words)
    if words == "==" and not value[0].isalpha():
        return None  # A number that could not be read, which as a string would fail right code.
    says_print = printed and re.search("print|output", words)
    if re.search(r" [-+*/] |\d/\d|[a-z]\*|\*\*", value) or re.search("rais|thr[oe]w|fail", words):
        return None
    if not (lead["tick"] or says_print or (arrow and " " not in value) or (derived and (arrow or " " not in value))):
        return None
    return Example(expected=repr(value), output=value if re.search("print|output", words) else None), bare.end()
