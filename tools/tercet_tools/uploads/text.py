"""Turns bytes into text."""

from charset_normalizer import from_bytes

from tercet_tools.errors import InputError

BOM = "\ufeff"

# Given more candidates, short Western text is misread as Asian or Central European.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(content: bytes, encoding: str | None = None) -> str:
    """The text, with LF line ends. Raises InputError if it is not UTF-8, UTF-16 with a BOM, or Windows-1252."""
    return with_lf(content.decode(encoding or encoding_of(content)).removeprefix(BOM))


def encoding_of(content: bytes) -> str:
    # Code and logs look nothing like prose, and may name any encoding. So only validity decides.
    match = from_bytes(
        content, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=float("inf"), preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError("The input is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return match.encoding


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
