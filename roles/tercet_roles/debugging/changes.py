"""How the lines of a draft stand to the lines that the person supplied."""

import ast
import re
from difflib import SequenceMatcher
from functools import lru_cache

from tercet_roles.handoffs.case import Case
from tercet_tools.syntax import parse_module

MAX_RESTORED_PASSAGES = 60
MAX_RESTORED_CHARS = 40_000  # The file is parsed once for each passage.

_NO_CODE = re.compile(r"$|#|//|--|pass$|\.\.\.$")


class Change:
    """Lines count from 1, and are compared without their indentation."""

    def __init__(self, before: str, after: str) -> None:
        self.old, self.new = (["", *(line.strip() for line in text.split("\n"))] for text in (before, after))
        self.kept: dict[int, int] = {}
        self.replaced: dict[int, range] = {}  # For each old line that is gone, the lines in its place.
        for tag, start, end, new_start, new_end in SequenceMatcher(None, self.old, self.new).get_opcodes():
            if tag == "equal":
                self.kept |= dict(zip(range(start, end), range(new_start, new_end), strict=True))
            else:
                self.replaced |= dict.fromkeys(range(start, end), range(new_start, new_end))
        unchanged = set(self.kept.values())
        self.added = [number for number, line in enumerate(self.new) if number not in unchanged and is_code(line)]

    def place(self, line: int) -> int:
        """The last line of the draft that stands for an old one."""
        return self.kept.get(line) or self.replaced.get(line, range(line + 1)).stop - 1


change_of = lru_cache(maxsize=32)(Change)  # Every draft is weighed again at each step.


def is_code(line: str) -> bool:
    return not _NO_CODE.match(line)


def as_a_fix(case: Case | None, files: dict[str, str]) -> dict[str, str]:
    """A draft's files under the person's names, and in their style."""
    if case is None or not case.files:
        return files
    if len(files) == 1:
        ((name, text),) = files.items()
        lines = set(text.split("\n")) - {""}
        shared = {own: len(lines & set(code.split("\n"))) for own, code in case.files.items()}
        own = max(shared, key=lambda each: (shared[each], each == name))
        is_it = len(shared) == 1 or shared[own] * 2 > len(lines)
        files = {own if is_it and own.endswith(name[name.rfind(".") :]) else name: text}
    return {
        name: _in_their_style(case.files[name], text) if name.endswith(".py") and name in case.files else text
        for name, text in files.items()
    }


def _in_their_style(before: str, after: str) -> str:
    """Takes back each change that alters only comments, quotes or layout. The Python that runs stays the same."""
    shape = _shape(after)
    if shape is None or len(after) > MAX_RESTORED_CHARS:
        return after
    old, new = _statements(before), _statements(after)
    pairs: list[tuple[int, int]] = []
    matcher = SequenceMatcher(None, list(map(_gist, old[1::2])), list(map(_gist, new[1::2])))
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        if start < end and new_start < new_end:
            count = end - start if end - start == new_end - new_start else 1
            pairs += [(2 * start + step, 2 * new_start + step) for step in range(2 * count)]
    changed = [(theirs, ours) for theirs, ours in (*pairs, (-1, -1)) if old[theirs] != new[ours]]
    for theirs, ours in changed[:MAX_RESTORED_PASSAGES]:
        if any(line in after and line not in new[ours] for line in re.findall("#.*", old[theirs])):
            continue  # That comment has only moved.
        restored = new.copy()
        restored[ours] = old[theirs]
        if _shape("".join(restored)) == shape:
            new = restored
    return "".join(new)


def _statements(code: str) -> list[str]:
    """In turn, what stands between two lines of code, and a line of code."""
    return re.split(r"(?m)^([ \t]*[^\s#].*\n)", code if code.endswith("\n") else f"{code}\n")


def _gist(line: str) -> str:
    return re.sub(r"""[\s'"]""", "", line.partition("#")[0])


def _shape(code: str) -> str | None:
    tree = parse_module(code)
    return ast.dump(tree) if tree else None
