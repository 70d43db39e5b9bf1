"""Reads the parts of a reply that several acts share."""

import re

from tercet_tools.models.gateway import Reply

MAX_OPTIONS = 4
MAX_OPTION_CHARS = 80

_OPTION = re.compile(r"^[ \t]*(?:[-*•]|\d[.)])[ \t]+(.+)$", re.MULTILINE)


def read_question(text: str) -> tuple[str, tuple[str, ...]]:
    """A question for the person, and the answers that are listed under it."""
    options = tuple(option.strip()[:MAX_OPTION_CHARS] for option in _OPTION.findall(text))
    return _OPTION.sub("", text).strip(), options[:MAX_OPTIONS]


def whole_lines(reply: Reply) -> str:
    return reply.text.rpartition("\n")[0] if reply.cut_off else reply.text
