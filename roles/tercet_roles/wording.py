"""Short pieces of plain English that results and fronts share."""

import re
from collections.abc import Collection

NO_ANSWER = "The model gave no answer. Ask again, or try another model."
UNREAD = "a check could not be read. Write it as a call and a plain value, or retract it"
UNCHANGED = "Nothing was changed."
PREDATES_STEER = "This draft is from before your last message, and may not follow it."
MAX_REMARK_CHARS = 600

# A model writes before its code is run, so what it says about testing is never true.
_CLAIM = re.compile(
    r"[^.!?\n]*\b(tested|verified|(test|example|check|assert)s? (\w+ ){0,2}pass\w*"
    r"|pass\w* (\w+ ){0,3}(test|example|check)s?)\b[^.!?\n]*[.!?]?",
    re.IGNORECASE,
)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def named(names: Collection[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"`{name}`" for name in list(names)[:most]) + more


def shortened(text: str, max_chars: int) -> str:
    """Unlike `textwrap.shorten`, this keeps something of a language that is written without spaces."""
    return text if len(text) <= max_chars else re.sub(r"\s+\S{0,20}$", "", text[: max_chars - 1]) + "…"


def one_line(text: str, max_chars: int) -> str:
    return shortened(" ".join(text.split()), max_chars)


def answer_caveats(text: str, *, predates_steer: bool = False) -> tuple[str, ...]:
    unrun = ["The code in this answer was not run."] if "```" in text else []
    return (*unrun, *(["This answer is from before your last message."] if predates_steer else []))


def without_claims(remarks: str) -> str:
    sentences = _CLAIM.sub("", remarks[: 4 * MAX_REMARK_CHARS]).strip()
    lines = [line for line in sentences.splitlines() if line.strip() and not line.rstrip().endswith(":")]
    return shortened("\n".join(lines), MAX_REMARK_CHARS)
