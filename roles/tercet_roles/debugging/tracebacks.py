"""Reads the error and the frames in a traceback: Python's, a notebook's, Node's, Java's or Lua's."""

import re
from typing import NamedTuple

from tercet_roles.handoffs.case import Error, Frame
from tercet_tools.sandbox.outcomes import Outcome

MAX_LINE_CHARS = 500
MAX_FRAMES = 12

_HEADER = re.compile(r"Traceback \(most recent call last\)|^stack traceback:|^-{20,}$")
_FRAME = re.compile(
    r'\s*(?:File "(?P<file>[^"]+)"|(?P<cell>Cell In ?\[\d+\])), line (?P<line>\d{1,7})(?:, in (?P<function>\S+))?'
)
_AT = re.compile(r"\s*at (?:(?P<function>[^(]+?) ?\()?(?P<file>[^()]+?):(?P<line>\d{1,7})(?::\d+)?\)?\s*$")
_PLACE = re.compile(r"(?P<file>\S+\.[cm]?[jt]s):(?P<line>\d{1,7})$")
_LUA = re.compile(r"(?:lua[\d.]*: )?(?P<file>\S+\.lua):(?P<line>\d{1,7}): (?P<problem>.+)")
_PROBLEM = re.compile(
    r'(?:Uncaught |Exception in thread "[^"]*" )?'
    r"(?P<problem>(?:[\w.]*(?:Error|Exception)|StopIteration|KeyboardInterrupt)(?: \[\w+\])?(?::.*|$))"
)
_MENTIONED = re.compile(r"\b[A-Z]\w+(?:Error|Exception)\b(?:: [^`\n]+)?")
_LIBRARY = re.compile(
    r"(?i)(?:site|dist)-packages|node_modules|/lib/python\d|python[\d.-]*/lib/|^<frozen|^node:|^java\."
)
_VERSION = re.compile(r"(?i)python[ /]?([23])\.?(\d{1,2})\b")


class Reading(NamedTuple):
    error: Error | None
    lines: set[int]  # Those of the text that belong to a traceback.


def read_traceback(text: str) -> Reading:
    """Of several errors, the last that passes through the person's own files."""
    errors: list[Error] = []
    frames: list[Frame] = []
    taken: set[int] = set()
    inside = False
    for number, whole in enumerate(text.split("\n")):
        line = whole[:MAX_LINE_CHARS].strip("`").rstrip()
        if found := _FRAME.match(line) or _PLACE.match(line):
            frames, inside = [*frames[-MAX_FRAMES * 10 :], _frame(found)], True
        elif _HEADER.search(line):
            frames, inside = [], True
        elif errors and (found := _AT.match(line)):  # These come after the error, innermost first.
            outer = [frame for frame in _own([_frame(found)]) if frame.line not in _lines(errors[-1])]
            errors[-1] = Error(problem=errors[-1].problem, frames=(*outer, *errors[-1].frames)[-MAX_FRAMES:])
        elif found := _LUA.match(line):
            errors.append(Error(problem=found["problem"], frames=_own([_frame(found)])))
        elif inside and line.startswith((" ", "\t", "-")):
            source = re.sub(r"^-+> *\d+ ", "", line).strip()
            if frames and not frames[-1].source and not re.match(r"[\d^~\[]", source):
                frames[-1] = frames[-1].model_copy(update={"source": source})
        elif found := _PROBLEM.match(line) or (frames and re.match(r"(?P<problem>[\w.]+: .+)", line)) or None:
            errors.append(Error(problem=found["problem"], frames=_own(frames)))
            frames, inside = [], False
        elif not (inside and frames and (not line or number - 1 in taken) and whole.strip() != "```"):
            inside = False
            continue
        taken.add(number)
    if frames:  # The paste ends before the error's own line.
        errors.append(Error(problem="", frames=_own(frames)))
    return Reading(next((error for error in errors[::-1] if error.frames), errors[-1] if errors else None), taken)


def mentioned_error(words: str) -> Error | None:
    return Error(problem=found[0][:MAX_LINE_CHARS]) if (found := _MENTIONED.search(words)) else None


def python_version(text: str) -> str:
    return ".".join(found.groups()) if (found := _VERSION.search(text)) else ""


def error_of(outcome: Outcome) -> Error:
    """Where a run in the sandbox ended."""
    read = read_traceback(outcome.traceback).error
    frames = read.frames if read else ()
    if "RecursionError" in outcome.error_types:  # Counting lines takes the last of the stack, as a function starts.
        frames = tuple(frame for frame in frames if not re.match(r"(async )?def ", frame.source))
    return Error(problem=outcome.problem, frames=frames)


def _frame(found: re.Match[str]) -> Frame:
    parts = found.groupdict()
    file = (parts["file"] or parts["cell"]).replace("\\", "/")
    return Frame(file=file, line=int(parts["line"]), function=parts.get("function") or "")


def _own(frames: list[Frame]) -> tuple[Frame, ...]:
    return tuple(frame for frame in frames if not _LIBRARY.search(frame.file))[-MAX_FRAMES:]


def _lines(error: Error) -> set[int]:
    return {frame.line for frame in error.frames}
