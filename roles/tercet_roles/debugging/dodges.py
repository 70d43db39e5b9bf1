"""Tells a fix from a draft that makes an error go away by catching it, skipping its line or deleting it.

Handling is a fix only where the data is at fault and not the code. The lines that ran show which it was.
"""

import ast
import builtins
import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property
from typing import NamedTuple

from tercet_roles.debugging.changes import Change, change_of, is_code
from tercet_roles.debugging.tracebacks import error_of
from tercet_roles.handoffs.case import Case, Error, Frame, Trial
from tercet_tools.sandbox.outcomes import Outcome
from tercet_tools.syntax import Function, is_filler, last_name, parse_module

ALIKE = 0.6
MISSPELT = 0.75
MAX_COMPARED_LINES = 40
MAX_SKIPPED_LINES = 3
MAX_HANDLED_STATEMENTS = 3
ALWAYS = 3  # What fails so many times and never works is not an odd value among good ones.

SYNTAX = {"SyntaxError", "IndentationError", "TabError"}
_SLIPS = {"NameError", "UnboundLocalError", "TypeError", "AttributeError", "ImportError", "RecursionError"}
_SLIPS |= {"RuntimeError", "AssertionError", "ReferenceError", "RangeError"}
_BROAD = {"", "Exception", "BaseException"}
_COMMON = {*keyword.kwlist, *dir(builtins), "self", "console", "log", "const", "let", "var", "local", "this", "f"}

_ASKS_TO_HANDLE = re.compile(
    r"\b(?:handle|skip|ignore|catch|gracefully|instead of crashing|return None|(?:not|n['’]t) crash)\b", re.IGNORECASE
)
_READS = re.compile(r"\b(?:open|input|read_text|read_csv)\(|\b(?:argv|stdin)\b")
_EXIT = re.compile(r"\b(?:_?exit|quit)\(|\braise SystemExit\b")
_LEAVES = re.compile(r"\b(?:return|continue|break)\b")
_NEVER = re.compile(r"\b(?:if|while) \(?(?:False|false|0)\)?\s*(?::|\{|then\b|do\b)")
_TEST = re.compile(r"(?:if|elif)\b(?! __name__)")
_STATEMENT = re.compile(r"(?:if|elif|for|while|def|class|return|print) |\w+ ?= ")
_CATCH = re.compile(r"\bcatch\s*[({]|\bx?pcall\b|uncaughtException")
_EMPTY_CATCH = re.compile(r"\bcatch\s*+(?:\(\w*\))?\s*+\{\s*\}")
_STRING = re.compile(r"""(?<![f\w])(?:"[^"]*"|'[^']*')""")


class Finding(NamedTuple):
    text: str
    refuses: bool = True  # If not, it is only something that the person should know.


def findings(case: Case, fault: Trial, files: Mapping[str, str], now: Outcome) -> list[Finding]:
    """What is to be said about the way in which `files` got past a fault, given their run."""
    return list(dict.fromkeys(finding for look in _looks(case, fault, files, now) for finding in look.findings()))


def stops_short(case: Case, fault: Trial, files: Mapping[str, str], now: Outcome) -> bool:
    """Whether a run that used up the typed input did so before it could have met the error."""
    return any(look.stops_short() for look in _looks(case, fault, files, now))


def _looks(case: Case, fault: Trial, files: Mapping[str, str], now: Outcome) -> list["_Look"]:
    error = error_of(fault.outcome)
    return [_Look(case, fault, error, name, files.get(name, text), now) for name, text in case.files.items()]


@dataclass
class _Look:
    """At one file."""

    case: Case
    fault: Trial
    error: Error
    name: str
    after: str
    now: Outcome

    @cached_property
    def change(self) -> Change:
        return change_of(self.case.files[self.name], self.after)

    @cached_property
    def counts(self) -> dict[int, int]:
        return {line: count for name, line, count in self.now.lines if name == self.name}

    @cached_property
    def frames(self) -> list[Frame]:
        """The lines that led to the error. Where a hang was stopped is chance."""
        frames = self.error.frames[:-1] if self.fault.outcome.status == "limit" else self.error.frames
        return [frame for frame in frames if frame.file == self.name and frame.line < len(self.change.old)]

    @property
    def typed(self) -> bool:
        return self.fault.call.stdin is not None

    @cached_property
    def is_slip(self) -> bool:
        """Whether the code is at fault whatever its data."""
        problem = self.error.problem
        if re.search("NoneType|of null|of undefined|JSON", problem):
            return False
        key, source = problem.removeprefix("KeyError: ").strip("'\""), self.error.frames[-1:]
        if self.error.kind == "KeyError" and source and re.search(rf"""["']{re.escape(key)}["']""", source[0].source):
            others = set(re.findall(r"""["'](\w+)["']""", "\n".join(self.case.files.values()))) - {key}
            return bool(get_close_matches(key.lower(), [other.lower() for other in others], 1, MISSPELT))
        return self.error.kind in _SLIPS | SYNTAX or self.fault.outcome.status == "limit" or "attempt to" in problem

    def ran(self, line: int) -> bool:
        return line in self.counts or not self.now.lines

    def findings(self) -> Iterator[Finding]:
        change = self.change
        yield from self._handlers() if self.name.endswith(".py") else self._catches()
        for line in (number for number in change.added if self.ran(number)):
            text = change.new[line]
            if _EXIT.search(text) and text not in change.old and not self.typed and self.error.kind not in SYNTAX:
                yield Finding(f"It ends the program early, with `{text}`.")
            elif _NEVER.search(text):
                yield Finding(f"It switches code off, with `{text}`.")
        yield from self._lost_lines()
        if self.now.status == "returned" and self.error.kind not in SYNTAX:
            skipped = (
                frame for frame in self.frames if (heirs := self._heirs(frame.line)) and not any(map(self.ran, heirs))
            )
            if frame := next(skipped, None):
                yield self._skip(frame)

    def stops_short(self) -> bool:
        """The line of a slip must have run to its end. Bad data may be refused by asking again."""
        if self.error.kind in SYNTAX or not self.frames or self.frames[-1] != self.error.frames[-1]:
            return False
        waiting = [frame.line for frame in error_of(self.now).frames if frame.file == self.name]
        if self.is_slip:
            return not any(self.counts.get(line, 0) > (line in waiting) for line in self._heirs(self.frames[-1].line))
        asks_again = any(self.counts.get(line, 0) > 1 for line in waiting)
        return not asks_again and not self.now.printed.startswith(self.fault.outcome.printed)

    def _lost_lines(self) -> Iterator[Finding]:
        """The failing lines must stay in some form. So must a call that the run never reached, which caused nothing."""
        change, failing = self.change, {frame.line for frame in self.frames}
        reached = {line for name, line, _ in self.fault.outcome.lines if name == self.name}
        compiled = self.error.kind not in SYNTAX  # If not, no line was reached, and the failing one may be a stray.
        for line in change.replaced:
            text = change.old[line]
            is_call = re.match(r"[\w.]+\(.*\);?$", text) and not _EXIT.search(text)
            if line in failing:
                is_lost = bool(is_call or compiled or _STATEMENT.match(text)) and not self._heirs(line)
            else:
                called = f"{text.partition('(')[0]}("
                is_lost = (
                    bool(is_call and (reached or not compiled)) and line not in reached and self._has_fewer(called)
                )
                is_lost = is_lost and not (_names(text) and self._heirs(line))
            if is_lost:
                yield Finding(f"It removes line {line}, `{text}`, instead of making it work.")

    def _has_fewer(self, text: str) -> bool:
        old, new = (
            sum(text in line for line in lines if is_code(line)) for lines in (self.change.old, self.change.new)
        )
        return new < old

    def _heirs(self, line: int) -> list[int]:
        """The draft's lines that do what an old line did."""
        change, text = self.change, self.change.old[line]
        if line in change.kept:
            return [change.kept[line]]
        used = _names(text)

        def likeness(number: int) -> float:
            return SequenceMatcher(None, text, change.new[number]).ratio()

        def inherits(number: int) -> bool:
            new = change.new[number]
            is_edit = number in change.replaced[line][:MAX_COMPARED_LINES] and (not used or likeness(number) >= ALIKE)
            return (
                new == text or bool(used & set(re.findall(r"\w+", new))) or (is_edit and len(_names(new)) >= len(used))
            )

        heirs = list(filter(inherits, change.added))
        closest = max(heirs[:MAX_COMPARED_LINES], key=likeness, default=None)
        return [closest] if closest and likeness(closest) >= MISSPELT else heirs

    def _skip(self, frame: Frame) -> Finding:
        change, heir = self.change, self._heirs(frame.line)[0]
        note = Finding(f"Line {frame.line} is no longer reached with this input.", refuses=False)
        refusal = Finding(f"It skips line {frame.line}, `{frame.source}`, instead of making it work.")
        added = {line: change.new[line] for line in change.added if self.ran(line)}
        tests = [line for line, text in added.items() if _TEST.match(text)]
        if sum(map(bool, map(_TEST.match, change.new))) <= sum(map(bool, map(_TEST.match, change.old))):
            # With no new test, a branch of their own now goes the other way, as it may have to.
            is_branch = any(map(_TEST.match, change.old[: frame.line]))
            leaves = sum(bool(_LEAVES.search(text)) for text in added.values())
            left = sum(bool(_LEAVES.search(change.old[line])) for line in change.replaced)
            return note if is_branch and added and leaves <= left else refusal
        parameters = self._parameters(heir)
        about = _names(change.old[frame.line]) | parameters
        guards = [line for line in tests if about & _names(change.new[line])]
        if self.is_slip or not guards or any(self.counts.get(line, 0) >= ALWAYS for line in guards):
            return refusal
        answers = any(line not in tests and not _LEAVES.fullmatch(text) for line, text in added.items())
        answers = answers or any(re.search(r":\s*\w", _STRING.sub("", added[line])) for line in guards)
        is_local = self._skipped_with(heir) <= MAX_SKIPPED_LINES
        if parameters or self.typed or (answers and is_local):
            return Finding(f"{note.text} If that input should not occur, the cause lies earlier.", refuses=False)
        return refusal

    def _skipped_with(self, line: int) -> int:
        """How many lines in a row did not run, from this one on."""
        code = [number for number in range(line, len(self.change.new)) if is_code(self.change.new[number])]
        return next((index for index, number in enumerate(code) if self.ran(number)), len(code))

    @cached_property
    def tree(self) -> ast.Module:
        return parse_module(self.after) or ast.Module([], [])

    def _parameters(self, line: int) -> set[str]:
        functions = (node for node in ast.walk(self.tree) if isinstance(node, Function) and _holds(node, line))
        return {node.arg for function in functions for node in ast.walk(function.args) if isinstance(node, ast.arg)}

    def _catches(self) -> Iterator[Finding]:
        """Without a parser or a count of lines: a new handler may only be for bad data, and must do something."""
        before = self.case.files[self.name]
        grew = [len(kind.findall(self.after)) > len(kind.findall(before)) for kind in (_CATCH, _EMPTY_CATCH)]
        if (grew[0] and self.is_slip) or grew[1]:
            yield Finding("It only catches the error, which hides it and leaves its cause.")

    def _handlers(self) -> Iterator[Finding]:
        original = parse_module(self.case.files[self.name]) or ast.Module([], [])
        guarded = [part for node in ast.walk(original) if isinstance(node, ast.Try) for part in node.body]
        exposed = [frame.line for frame in self.frames if not any(_holds(part, frame.line) for part in guarded)]
        moved = [heir for line in exposed if self.error.kind not in SYNTAX for heir in self._heirs(line)]
        for node in ast.walk(self.tree):
            if isinstance(node, ast.With) and node.lineno in self.change.added and self.ran(node.lineno):
                if any(last_name(item.context_expr) == "suppress" for item in node.items):
                    yield self._hiding(node.lineno)
            elif isinstance(node, ast.Try | ast.TryStar):
                took_in = any(_holds(part, heir) for part in node.body for heir in moved)
                if took_in and any(isinstance(part, ast.Return | ast.Continue | ast.Break) for part in node.finalbody):
                    yield self._hiding(node.finalbody[-1].lineno)
                for handler in node.handlers:
                    is_new = took_in or (handler.lineno in self.change.added and self.error.kind not in SYNTAX)
                    if is_new and self._caught(handler) and not isinstance(handler.body[-1], ast.Raise):
                        yield self._handler(node, handler)

    def _caught(self, handler: ast.ExceptHandler) -> int:
        """How often it ran. Once, if the run was too long to count."""
        return self.counts.get(handler.body[0].lineno, 0) if self.now.lines else 1

    def _handler(self, node: ast.Try | ast.TryStar, handler: ast.ExceptHandler) -> Finding:
        kinds = {last_name(kind) for kind in getattr(handler.type, "elts", [handler.type])}
        if kinds.isdisjoint(self.fault.outcome.error_types):
            is_slip = kinds <= _SLIPS
        else:  # A computed index that runs over the end is a slip too.
            source = "".join(frame.source for frame in self.error.frames[-1:])
            is_slip = self.is_slip or (self.error.kind == "IndexError" and not re.search(r"\[-?\d+\]|pop\(", source))
        if is_slip or kinds & _BROAD:
            return self._hiding(handler.lineno)
        caught = self._caught(handler)
        works_too = not self.now.lines or self.counts.get(node.lineno, 0) > caught
        answers = not all(map(_is_silent, handler.body)) and caught < ALWAYS
        is_outside = bool(self._parameters(node.lineno) or _READS.search(self.after))
        is_wanted = bool(_ASKS_TO_HANDLE.search(self.case.words)) or (answers and is_outside)
        if (works_too and self.now.lines) or self.typed or ((works_too or is_wanted) and self._is_narrow(node)):
            return Finding(f"The {' or '.join(sorted(kinds))} still occurs for bad input, and is now handled.", False)
        return self._hiding(handler.lineno)

    def _is_narrow(self, node: ast.Try | ast.TryStar) -> bool:
        """Whether one bad value costs only its own work, and not the rest of a loop or of the program."""
        called = {last_name(part) for one in node.body for part in ast.walk(one) if isinstance(part, ast.Call)}
        functions = [part for part in ast.walk(self.tree) if isinstance(part, Function) and part.name in called]
        parts = (part for one in (*node.body, *functions) for part in ast.walk(one))
        has_loop = any(isinstance(part, ast.For | ast.While | ast.comprehension) for part in parts)
        return len(node.body) <= MAX_HANDLED_STATEMENTS and not has_loop and all(each.args.args for each in functions)

    def _hiding(self, line: int) -> Finding:
        return Finding(f"It only hides the error, with `{self.change.new[line]}`, and leaves its cause.")


def _holds(node: ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or 0)


def _is_silent(node: ast.stmt) -> bool:
    if isinstance(node, ast.Return):
        return node.value is None or ast.unparse(node.value) == "None"
    return is_filler(node) or isinstance(node, ast.Continue | ast.Break)


def _names(line: str) -> set[str]:
    """The person's own names that a line uses."""
    code = re.sub(r"^(?:\w+ )?\w+ ?= ", "", _STRING.sub("", line).partition("#")[0])
    return set(re.findall(r"[^\W\d]\w*", code)) - _COMMON
