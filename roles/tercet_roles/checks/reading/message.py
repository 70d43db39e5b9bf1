"""A message made ready for reading: the member's own code is blanked, and its functions are known."""

import ast
import builtins
import re
from bisect import bisect_right
from itertools import accumulate, islice
from typing import NamedTuple

from tercet_roles.checks.example import Example
from tercet_roles.checks.reading.context import Context
from tercet_roles.checks.reading.sentences import with_asserts_apart
from tercet_roles.checks.reading.values import MAX_VALUE_CHARS, closing
from tercet_tools.languages.catalog import PYTHON, Language
from tercet_tools.syntax import Function, parse_module

MAX_TEXT_CHARS = 200_000
MAX_LINE_CHARS = 8_000
MAX_LINES = 10_000  # For SQL and regular expressions, which are read line by line.
MAX_CANDIDATES = 1_000  # Places that each reader tries. With the limit on a value's size, this bounds the work.
MAX_NAME_CHARS = 100  # Of a check that is listed as unread.

GONE = "\x1f"  # Fills a line that has been read or hidden, so that no phrase runs across it.

_DEFINITION = re.compile(r"(?:async )?def \w+ ?\(|class \w+(?:\(.*\))?:")
_CONTROL = re.compile(
    r"(?=.*:$)(?:(?:if|elif|while|with) .*[(=<>].*|for [\w, ()]+ in .+|while True|try|else|except\b.*):$"
)
_SHOWS_EXAMPLES = re.compile(r"(?:async )?def test|class \w*Test|if __name__|with .*[rR]aises")
_FRAME = re.compile(r'File ".*", line \d+')
_SIGNATURE = re.compile(r"(?<![\w.])([A-Za-z_]\w*)\((?=\)|\s*\*{0,2}[A-Za-z_])")
_ASKED_FOR = re.compile(
    r"\b(?:def|write|implement|make|create|need|want|own|func|function|fix)\b[\w ]{0,20}[ `:]*$", re.I
)
_NAMED = re.compile(r"\b(?:func|function|method)(?: (?:called|named) [`'\"]?| `)([A-Za-z_]\w*)\b(?!\(|\.\w)", re.I)
_CALLED = re.compile(r"(?<![\w.])([A-Za-z_]\w*)\(")
_COMPLAINT = re.compile(
    r"\b(?:bugs?|buggy|bugged|broken?|wrong(?! (?:with an?|type|format|input|guess|answer|password))"
    r"|incorrect(?:ly)?|crashe[sd]|crashing|debug|traceback"
    r"|fix (?:this|it|my|that|pl)\w*|(?:please|pls|plz|you|u) fix|why (?:does|is|do|am)"
    r"|(?:does ?n|do ?n|is ?n|wo ?n| n)[o'’]?t work(?:ing)?)\b",
    re.I,
)
_NEW_WORK = re.compile(r"\b(?:new (?:func|function)|write (?:me )?(?:an? |\w+\())", re.I)
_PROGRAM = re.compile(r"\b(?:program|script|stdin|standard input|cli|reads?|asks?|prompts?)\b|\binput\(\)", re.I)
_FUNCTION = re.compile(r"\b(?:func|function|method|def)\b", re.I)


class Found(NamedTuple):
    line: int
    example: Example
    firm: bool = True  # False if it may only be what the member's code does now.


class Signature(NamedTuple):
    name: str
    parameters: tuple[str, ...] | None
    required: int = 0
    line: int = 0
    asked_for: bool = True  # It follows "def", "write" or the like, and is not a passing mention.


class Message:
    def __init__(self, text: str, language: Language = PYTHON) -> None:
        self.language = language
        text = text[:MAX_TEXT_CHARS].encode(errors="replace").decode().replace("\r\n", "\n").replace("\xa0", " ")
        # Discord lets a fence share its line with code.
        text = re.sub(r"(?<=[^\s`])[ ]?```", "\n```", text)
        text = re.sub(r"```(?:py |python )?(?=>>>|assert |def |\w+\()", "```\n", text)
        text = with_asserts_apart(text, MAX_CANDIDATES)
        lines = [re.sub(r"^> ", "", line) for line in text.split("\n")]
        self.lines = [line if len(line) <= MAX_LINE_CHARS else GONE for line in lines]
        self.docstring_lines: set[int] = set()
        self.nested_asserts: dict[int, str] = {}  # Under a `for` or an `if`, and in no function of the member's.
        self._reindex()
        hidden = self._own_code()
        self.signatures = self._signatures(hidden)
        self.hide(hidden)
        self.long_lines = {n: line for n, line in enumerate(lines) if len(line) > MAX_VALUE_CHARS and n not in hidden}
        self.unread_doctests: dict[int, str] = {}
        self.as_written = [self.nested_asserts.get(number, line) for number, line in enumerate(self.lines)]
        prose = "\n".join(line for number, line in enumerate(self.lines) if number not in self.docstring_lines)
        prose = re.sub(r"Traceback \(most recent call last\):\s+(?!\s|File)", "", prose)  # As a doctest writes it.
        self.complains = bool(_COMPLAINT.search(prose)) and not _NEW_WORK.search(prose)
        self.wants_program = bool(_PROGRAM.search(prose)) and not _FUNCTION.search(text)
        self.context = self.new_context()

    def new_context(self) -> Context:
        return Context({signature.name for signature in self.signatures if signature.asked_for}, self.language)

    def hide(self, numbers: set[int]) -> None:
        for number in numbers:
            self.lines[number] = GONE
        self._reindex()

    def line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def subject(self, line: int) -> Signature | None:
        """The function that an example on this line is about, if the message leaves no doubt."""
        if line in self.docstring_lines:
            above = [signature for signature in self.signatures if signature.line <= line]
            return next((found for found in reversed(above) if found.line not in self.docstring_lines), None)
        likely = [signature for signature in self.signatures if signature.asked_for] or self.signatures
        return likely[0] if len({signature.name for signature in likely}) == 1 else None

    def _reindex(self) -> None:
        self.text = "\n".join(self.lines)
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def _own_code(self) -> set[int]:
        """The lines of bodies and of traceback frames. Docstrings, comments and tests are left to be read."""
        hidden: set[int] = set()
        body_indent: int | None = None
        quote, in_docstring, previous, in_definition = "", False, "", False
        for number, line in enumerate(self.lines):
            code, indent = line.strip(), len(line) - len(line.lstrip())
            if code.startswith("```") and indent == 0:
                body_indent, quote = None, ""
            elif quote or (body_indent is not None and indent > body_indent and re.search("'''|\"\"\"", code)):
                if not quote:
                    in_docstring = bool(re.match("[rR]?(?:'''|\"\"\")", code))
                (self.docstring_lines if in_docstring else hidden).add(number)
                quote = _open_quote(code, quote)
            elif not code or code.startswith("#"):
                continue
            elif _in_body(code, indent, body_indent) or (indent and _is_frame_source(code, previous)):
                hidden.add(number)
                if code.startswith("assert ") and not in_definition and not _FRAME.match(previous):
                    self.nested_asserts[number] = line
            else:
                opens = (_DEFINITION.match(code) or _CONTROL.match(code)) and not _SHOWS_EXAMPLES.match(code)
                in_definition = bool(_DEFINITION.match(code))
                body_indent = indent if opens and _is_header(code) else None
                if body_indent is not None:
                    hidden.add(number)
            previous = code
        return hidden

    def _signatures(self, hidden: set[int]) -> list[Signature]:
        found = []
        for call in islice(_SIGNATURE.finditer(self.text), MAX_CANDIDATES):
            line = self.line_at(call.start())
            lead = self.text[max(self.starts[line], call.start() - 40) : call.start()]
            asked_for = bool(_ASKED_FOR.search(lead))
            if (line in hidden and not lead.endswith("def ")) or call[1].startswith(("test", "__")):
                continue
            if hasattr(builtins, call[1]) and not (asked_for and not re.search(r"\b(?:use|using|with)\w* `?$", lead)):
                continue
            brackets = self.text[call.end() - 1 : closing(self.text, call.end() - 1) or call.end()]
            if (arguments := _parameters(brackets)) and (asked_for or brackets not in ("(s)", "(es)", "()")):
                names = tuple(argument.arg for argument in arguments.args if argument.arg != "self")
                unknown = arguments.vararg or (not names and not lead.endswith("def "))
                required = len(names) - len(arguments.defaults)
                found.append(Signature(call[1], None if unknown else names, required, line, asked_for))
        found = found or [Signature(named[1], None) for named in islice(_NAMED.finditer(self.text), MAX_CANDIDATES)]
        return found or self._asserted_builtin()

    def _asserted_builtin(self) -> list[Signature]:
        """In "write a function that passes `assert sum(10, 15) == 6`", no other function can be meant."""
        name, *others = set(_CALLED.findall(self.text)) or {""}
        is_meant = not others and hasattr(builtins, name) and f"assert {name}(" in self.text
        return (
            [Signature(name, None)] if is_meant and _NEW_WORK.search(self.text) and _FUNCTION.search(self.text) else []
        )


def _parameters(brackets: str) -> ast.arguments | None:
    tree = parse_module(f"def f{brackets}: pass")
    if tree is None or not isinstance(function := tree.body[0], Function):
        return None
    constants = {"true", "false", "null"} & {argument.arg for argument in function.args.args}
    return None if constants else function.args


def _in_body(code: str, indent: int, body_indent: int | None) -> bool:
    return body_indent is not None and (indent > body_indent or code.startswith(")"))


def _is_frame_source(code: str, previous: str) -> bool:
    return bool(_FRAME.match(previous)) and not re.match(r">>>|\w+: ", code)


def _is_header(code: str) -> bool:
    """Whether the line is code, and not a sentence that starts with a signature."""
    code = code.partition("  #")[0].rstrip()
    return code.endswith((":", "(", ",")) or parse_module(code) is not None


def _open_quote(code: str, quote: str) -> str:
    for mark in re.findall("'''|\"\"\"", code):
        quote = "" if mark == quote else quote or mark
    return quote
