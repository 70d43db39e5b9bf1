"""Cuts a reply into fenced blocks.

A Markdown parser ends a block at the first fence inside a docstring or a README, which models rarely guard against.
"""

import re
import textwrap
from itertools import islice
from typing import NamedTuple

from tercet_tools.syntax import parse_module

MAX_BLOCKS = 200
MAX_README_FENCES = 200
MAX_DOCSTRING_FENCES = 20
MAX_OPENER_CHARS = 500

PYTHON = ("python", "py", "python3", "py3")

_OPENER = re.compile(r"(?P<indent>[ \t]*+)(?P<lead>[^`]*[:.] ?)?(?P<fence>`{3,}|~{3,})(?P<info>[^`]*)")
_ONE_LINE = re.compile(r"^```(?:python|py) ([^`\n]+)```$", re.M)
_MARKDOWN = re.compile(r"\b(?:md|markdown)\b", re.I)


class Block(NamedTuple):
    lead: str  # The prose since the last block.
    info: str
    text: str
    closed: bool


def split_blocks(reply: str, *, cut_off: bool) -> tuple[list[Block], str]:
    """The blocks, and the prose after the last of them."""
    lines = _ONE_LINE.sub(r"```python\n\1\n```", reply).split("\n")
    blocks: list[Block] = []
    prose: list[str] = []
    index = 0
    while index < len(lines) and len(blocks) < MAX_BLOCKS:
        opener = _OPENER.fullmatch(lines[index].rstrip()) if len(lines[index]) <= MAX_OPENER_CHARS else None
        if opener is None:
            prose.append(lines[index])
            index += 1
            continue
        lead = "\n".join([*prose, opener["lead"] or ""]).strip()
        body = lines[index + 1 :]
        end = _end(body, opener["fence"], opener["info"], lead, cut_off)
        content, index, prose = body[:end], index + end + 2, []
        if end < len(body) and not body[end].lstrip().startswith(opener["fence"]):
            content.append(body[end].rstrip().rstrip("`"))  # The fence closes on the last line of code.
        elif end < len(body) and re.fullmatch(r"\s*[`~]+\w+\s*", body[end]):
            index -= 1  # The next block opens before this one was closed.
        elif end == len(body) and content and not content[-1].strip("`"):
            content.pop()
        text = "".join(line.removeprefix(opener["indent"]) + "\n" for line in content)
        blocks.append(Block(lead, opener["info"].strip(), text, end < len(body)))
    return blocks, "\n".join(prose).strip()


def _end(body: list[str], fence: str, info: str, lead: str, cut_off: bool) -> int:
    """The index of the line that closes the block, or `len(body)`."""
    marks = list(islice((index for index, line in enumerate(body) if _is_mark(line, fence)), MAX_README_FENCES))
    if not marks:
        return len(body)
    if len(fence) == 3 and (
        _MARKDOWN.search(info) or (not info.strip() and _MARKDOWN.search(lead.rpartition("\n")[2]))
    ):
        return _end_of_markdown(body, marks, cut_off)
    first = _code(body, marks[0])
    if len(fence) > 3 or not (first.count('"""') % 2 or first.count("'''") % 2) or parse_module(first):
        return marks[0]
    # The first fence stands inside a string.
    ends = [*marks[1:MAX_DOCSTRING_FENCES], *([] if cut_off else [len(body)])]
    return next((end for end in ends if parse_module(_code(body, end))), len(body) if cut_off else marks[0])


def _code(body: list[str], end: int) -> str:
    return textwrap.dedent("\n".join(body[:end]))


def _is_mark(line: str, fence: str) -> bool:
    line = line.strip()
    if line.startswith(fence):
        return bool(re.fullmatch(r"[\w+#-]*", line.lstrip(fence[0])))
    return fence == "```" and line.endswith(fence) and line.count("`") == 3 and not line.startswith(("#", "//", "*"))


def _end_of_markdown(body: list[str], marks: list[int], cut_off: bool) -> int:
    marks = [mark for mark in marks if body[mark].lstrip().startswith(("```", "~~~"))]
    inside = False
    for number, mark in enumerate(marks):
        following = body[mark + 1].strip() if mark + 1 < len(body) else ""
        # A bare fence opens a sample if text follows at once, and is not the name of the next file.
        is_name = re.fullmatch(r"(?:\W*|File: )[\w/-]+\.\w+\W*", following)
        opens = following and not is_name and not following.startswith("```") and number + 2 - cut_off < len(marks)
        if inside or body[mark].strip().strip("`~") or opens:
            inside = not inside
        else:
            return mark
    return len(body)
