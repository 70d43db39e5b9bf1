"""Puts the code in a message about JavaScript, TypeScript or Lua into Python's syntax, for the same readers."""

import ast
import re
from collections.abc import Iterator

from tercet_roles.checks.example import Example, verbatim_parts
from tercet_roles.checks.reading import matchers
from tercet_roles.checks.reading.message import MAX_CANDIDATES, MAX_NAME_CHARS, Found
from tercet_roles.checks.reading.values import MAX_NESTING, MAX_VALUE_CHARS, is_literal, straightened
from tercet_tools.languages.catalog import Language
from tercet_tools.languages.expressions import WORD, Expressions, expression_node, free_names
from tercet_tools.languages.sketches import sketch
from tercet_tools.languages.spelling import spelled
from tercet_tools.languages.trees import parse, parts, text_of
from tercet_tools.syntax import last_name, parse_expression

MAX_PARSED_CHARS = 200_000  # In all. Code that does not parse is tried again at each bracket.
MAX_DEFINITION_CHARS = 20_000

_STRING = r"""(?<![\w\\])'(?:[^'\\\n]|\\.)*'(?!\w)|(?<!\\)"(?:[^"\\\n]|\\.)*\""""
_DEFINITION = (
    r"(?:(?:export|default|async|local|abstract) ){0,4}(?:function\*? ?(?!test)[\w$.:]+ ?[(<]"
    r"|(?:class|interface|enum) [\w$]+[^\n{]{0,80}\{"
    r"|(?:const |let |var )?[\w$.]+(?:: [^=\n]{1,80})? = (?:async )?"
    r"(?:function\b|(?:\([^()\n]*\)|[\w$]+)(?:: [^=\n]{1,80})? ?=>))"
)
_PIECE = re.compile(
    rf"(?P<string>{_STRING})|(?<![\w$.])(?:(?P<definition>{_DEFINITION})"
    r"|(?P<imported>import [^\n;]{0,500}from ['\"].*"
    r"|(?:const|let|var|local) (?:(?P<module>\w+)|\{[^}]{0,500}+\}) = require\b.*)"
    r"|(?P<wrapper>(?:describe|it|test|suite|context|before_?[eE]ach)(?:\.only)?\("
    r"[^\n]{0,300}?(?:=> ?\{?|function ?\(\w*\) ?\{?))"
    r"|(?P<call>[#!]?(?:await |new |typeof ){0,4}[A-Za-z_$][\w$]{0,80}(?:[.:][A-Za-z_$][\w$]{0,80}){0,8}(?=\())"
    rf"|(?P<word>(?:{WORD.pattern})\b)"
    r"|(?P<declared>(?:const|let|var|local) (?P<variable>\w+)(?:: [^=\n]{1,80})?(?= ?=))"
    r"|(?P<throws>(?:throws|errors)(?= *(?:[.,;`\n]|$))))"
    r"|(?P<bracket>(?=[\[{]))"
    r"|(?P<sign>===|!==|~=|;(?=[ \t]*(?://|--|$))|(?<!:)//|(?<=[\s)])--(?![->]))",
    re.M,
)
_SIGNS = {"===": "==", "!==": "!=", "~=": "!=", ";": "", "//": "#", "--": "#"}
_INSIDE = re.compile(
    rf"{_STRING}|`[^`]*`|[“‘][^\n”’]{{0,500}}+[”’]|//.*|(?<=[(,] )/(?:[^/\\\n]|\\.)+/|(?<=\()/(?:[^/\\\n]|\\.)+/"
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])"
)
_TRAILER = re.compile(r"(?:\n[ \t]*)?\.[a-z_$][\w$]*|:[a-z_]\w*(?=\()|(?=[(\[])")
_ONE_WORD = re.compile(r";?[ \t]*(?://|--) *(?=[^\s'\"\[{=>-]+[ \t]*$)", re.M)
_NEXT_STATEMENT = re.compile(r"\n(?![\s})\]]|end\b)")  # If the function before it is indented as usual.
_REMARK = re.compile(r"(?:throws|errors|undefined|NaN|-?Infinity|\d+n|ok|fine|good|correct|right|pass|test)\b", re.I)
_CLAIM = re.compile(r"\)?;? *(?:[=!]=|//|->|=>)")
_COMPARABLE = ("Map", "set")  # The objects whose content the runner reports.


class Translation:
    def __init__(self, text: str, language: Language) -> None:
        self._language, self._reader = language, Expressions(language.grammar)
        self._unknown: list[str] = []
        self._room_chars = MAX_PARSED_CHARS
        self.text = "".join(self._pieces(text.replace("\r\n", "\n").replace("\xa0", " ")))

    def sorted_out(self, found: list[Found], unread: list[str]) -> tuple[list[Found], list[str]]:
        """What can be run as it was meant, and the names of the rest."""
        found = [
            one._replace(example=one.example.model_copy(update={"language": self._language.name})) for one in found
        ]
        unsound = [one for one in found if not self._is_sound(one.example)]
        builtins = set(self._language.builtins.split())
        unread = [name for name in unread if not builtins >= set(re.findall(r"(?<![\w.])(\w++)[\w.]*+\(", name))]
        names = [*self._unknown, *(one.example.name for one in unsound), *map(self._respelled, unread)]
        return [one for one in found if one not in unsound], [*dict.fromkeys(name[:MAX_NAME_CHARS] for name in names)]

    def _is_sound(self, example: Example) -> bool:
        call = "\n".join((example.setup, example.expression or f"f({example.arguments or ''})"))
        known = {*self._language.builtins.split(), "undefined", "NaN", "Infinity", "self"}
        if any(free_names(part, self._language.grammar) - known for part in verbatim_parts(call)):
            return False  # The set-up that it needs would be missing.
        value = parse_expression(example.expected) if example.relation != "raises" else None
        objects = [node for node in ast.walk(value) if isinstance(node, ast.Call | ast.Attribute)] if value else []
        is_data = not value or is_literal(value) or all(last_name(node) in _COMPARABLE for node in objects)
        words = map(WORD.fullmatch, verbatim_parts(example.expected))
        return is_data and all(words) and spelled(call, self._language) is not None

    def _respelled(self, name: str) -> str:
        return spelled(name.removeprefix("assert "), self._language) or name

    def _pieces(self, text: str) -> Iterator[str]:
        done = 0
        for _ in range(10 * MAX_CANDIDATES):
            if not (piece := _PIECE.search(text, done)):
                break
            try:
                translated, end = self._translated(text, piece)
            except RecursionError:
                translated, end = "", piece.start()
            if end == piece.start():  # Only a bracket, so go on inside it.
                translated, end = text[end], end + 1
            yield text[done : piece.start()] + translated
            done = end
        yield text[done:]

    def _translated(self, text: str, piece: re.Match[str]) -> tuple[str, int]:
        match piece.lastgroup:
            case "definition":
                return self._definition(text, piece.start()) or (piece[0], piece.end())
            case "call" | "bracket":
                return self._expression(text, piece) or (piece[0], piece.end())
            case "imported":
                return f"import {piece['module']}" if piece["module"] not in (None, "assert") else "", piece.end()
        plain = {
            "wrapper": "\n",
            "word": repr(piece[0].encode()),
            "declared": piece["variable"],
            "throws": "throws an error",
            "sign": _SIGNS.get(piece[0]),
        }.get(piece.lastgroup or "")
        return piece[0] if plain is None else plain, piece.end()

    def _afforded(self, code: str) -> str:
        self._room_chars -= len(code)
        if self._room_chars < 0:
            self._unknown.append("the checks in code that is too long to read")
        return code if self._room_chars >= 0 else ""

    def _definition(self, text: str, start: int) -> tuple[str, int] | None:
        """The member's own function, which holds no examples, as a bare signature."""
        code = text[start : start + MAX_DEFINITION_CHARS].partition("```")[0]
        for guess in dict.fromkeys((_NEXT_STATEMENT.split(code, maxsplit=1)[0], code)):
            root = parse(self._afforded(guess), self._language.grammar)
            if not root.has_error:
                break
        first = next(iter(parts(root)), None)
        if first is None or first.is_error or first.start_byte:
            return None
        defined = [
            node for node in sketch(text_of(first), self._language.grammar).body if isinstance(node, ast.FunctionDef)
        ]
        if first.has_error and not re.search(r"\n(?:\}|end);?$", text_of(first)):
            return None  # A signature in a sentence.
        names = [[one.arg for one in node.args.args] for node in defined]
        given = [", ".join(each) if all(map(str.isidentifier, each)) else "*values" for each in names]
        lines = [f"\ndef {node.name}({each}): pass\n_\n" for node, each in zip(defined, given, strict=True)]
        return "".join(lines), start + len(text_of(first))

    def _expression(self, text: str, piece: re.Match[str]) -> tuple[str, int] | None:
        end = _end(text, piece.end())
        source = straightened(self._afforded(text[piece.start() : end])) if end else ""
        # To Lua, a list of lists that is written as in Python is a long string.
        is_pythons = self._reader.is_lua and "[[" in re.sub(_STRING, "", source) and parse_expression(source)
        node = expression_node(source, self._language.grammar) if source and not is_pythons else None
        if not (node and end):
            return None
        if matchers.STARTS.match(source):
            statement = matchers.statement_of(node, self._reader)
            self._unknown += [] if statement else [" ".join(source.split())]
            return f"\n{statement or ''}\n", end + text.startswith(";", end)
        match value := self._reader.read(node):
            case ast.Call(func=ast.Attribute(value=ast.Name(id="console"), attr="log") | ast.Name(id="print")):
                shown = value.args[-1] if value.args else value  # What comes before it is a label.
                printed = f"print({ast.unparse(shown.value if isinstance(shown, ast.Await) else shown)})"
                word = _ONE_WORD.match(text, end)  # As the console shows a string, with no quotes.
                is_word = word and not _REMARK.match(text, word.end())
                return (f"{printed}  # -> ", word.end()) if word and is_word else (printed, end)
            case ast.UnaryOp(op=ast.Not()) if _CLAIM.match(text, end):  # The readers would overlook the `not`.
                self._unknown.append(source)
                return "", end
            case ast.Await(value=awaited) if not text.endswith("= ", 0, piece.start()):
                return ast.unparse(awaited), end
        return ast.unparse(value), end


def _end(text: str, start: int) -> int | None:
    """Where the brackets that open at `start` have closed, with any `.method()` or `[index]` after them."""
    end, limit = start, start + MAX_VALUE_CHARS
    while trailer := _TRAILER.match(text, end, limit) or (end == start and re.compile("").match(text, end)):
        depth, end = 0, trailer.end()
        for piece in () if trailer[0] else _INSIDE.finditer(text, end, limit):
            depth, end = depth + bool(piece["open"]) - bool(piece["close"]), piece.end()
            if depth == 0 or depth > MAX_NESTING:
                break
        if depth or end == start:
            return None
    return end
