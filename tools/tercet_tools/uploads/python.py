"""Python source as people send it: it may declare its encoding, or have been typed on a phone."""

import codecs
import io
import tokenize
from contextlib import suppress
from importlib.util import decode_source

from tercet_tools.syntax import module_of

MAX_TYPED_CHARS = 100_000  # Nobody types more, and parsing holds the interpreter's lock.

_SPACES = dict.fromkeys(map(ord, "\u00a0\u2007\u202f"), " ")
_DOUBLE_QUOTES = dict.fromkeys(map(ord, "“”„«»"), '"')
_SINGLE_QUOTES = dict.fromkeys(map(ord, "‘’‚"), "'")
# The smallest change comes first, so that a curly apostrophe inside a string survives.
_MENDS = (_SPACES, _SPACES | _DOUBLE_QUOTES, _SPACES | _SINGLE_QUOTES, _SPACES | _DOUBLE_QUOTES | _SINGLE_QUOTES)


def is_python(path: str) -> bool:
    return path.lower().endswith((".py", ".pyw"))


def declared_encoding(path: str, content: bytes) -> str | None:
    """What a `coding` line names, if the source really is in that."""
    with suppress(SyntaxError, UnicodeError, LookupError):
        name = tokenize.detect_encoding(io.BytesIO(content).readline)[0] if is_python(path) else "utf-8"
        # Such codecs as utf-7 can decode to halves of surrogate pairs, which nothing can store.
        is_storable = not codecs.lookup(name).name.startswith(("utf", "unicode", "raw", "puny", "idna"))
        if is_storable and content.decode(name).encode(name) == content:
            return name
    return None


def runs_as_sent(path: str, content: bytes, text: str | None) -> bool:
    """False for source that Python would not read as that text: it is in UTF-16, say, or was straightened."""
    if text is None or not is_python(path):
        return True
    try:
        return decode_source(content) == text
    except (SyntaxError, UnicodeError, LookupError):
        return False


def straighten(source: str) -> str:
    """Straighten smart quotes and no-break spaces, but only if that is what makes the source compile."""
    if source.isascii() or len(source) > MAX_TYPED_CHARS or _compiles(source):
        return source
    return next(filter(_compiles, (source.translate(mend) for mend in _MENDS)), source)


def _compiles(source: str) -> bool:
    try:
        module_of(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
