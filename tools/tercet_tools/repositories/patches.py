"""Saves a changed file as its original was saved, and writes the patch between the two."""

import codecs
import difflib
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from tercet_tools.uploads.python import declared_encoding
from tercet_tools.uploads.text import BOM, encoding_of, with_lf

PATCH = "changes.patch"

_TEXT_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_GIT_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


def lines_of(text: str) -> list[str]:
    """Unlike `splitlines`, this counts as compilers and editors do: a form feed ends no line."""
    return _TEXT_LINE.findall(text)


def saved(path: str, text: str, before: str | None, original: bytes | None) -> bytes:
    """`text` in the encoding of `original`, whose text was `before`. An unchanged line keeps its very bytes.

    Raises UnicodeEncodeError if that encoding cannot hold the text.
    """
    if original is None or before is None:
        return text.encode()
    encoding = declared_encoding(path, original) or encoding_of(original)
    if encoding == "utf_16":  # That codec would write this machine's byte order.
        encoding += "_be" if original.startswith(codecs.BOM_UTF16_BE) else "_le"
    sent = original.decode(encoding)
    sent_lines, old, new = lines_of(sent.removeprefix(BOM)), lines_of(before), lines_of(text)
    endings = Counter(line[len(line.rstrip("\r\n")) :] for line in sent_lines if line[-1] in "\r\n")
    usual = max(endings, key=endings.__getitem__, default="\n")
    lines = [line.replace("\n", usual) for line in new]
    if len(sent_lines) == len(old):
        for was, now, count in difflib.SequenceMatcher(None, old, new).get_matching_blocks():
            for at, line in enumerate(sent_lines[was : was + count], now):
                # Source whose quotes were straightened was run that way, and must be saved that way.
                lines[at] = line if "\0" in line or with_lf(line) == new[at] else lines[at]
    return "".join([BOM * sent.startswith(BOM), *lines]).encode(encoding)


def patch(before: Mapping[str, bytes], after: Mapping[str, bytes], *, unknown: bytes = b"") -> bytes:
    """For `git apply` or `patch -p1`. A file that `before` lacks is new.

    A line that holds `unknown` reads otherwise in the person's copy, so it is kept out of the context if it can be.
    """
    parts = []
    for path in sorted(after):
        for context in (3, 2, 1):
            changes = b"".join(_changes(path, before.get(path), after[path], context))
            if not unknown or unknown not in changes:
                break
        parts.append(changes)
    return b"".join(parts)


def shown(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """The same changes for people to read."""
    old = {path: before[path].encode() for path in after if path in before}
    lines = patch(old, {path: text.encode() for path, text in after.items()}).decode().split("\n")
    return "\n".join(line.removesuffix("\t") for line in lines[:-1] if not line.startswith(("diff ", "new file ")))


def _changes(path: str, old: bytes | None, new: bytes, context: int) -> Iterator[bytes]:
    if old == new:
        return
    name = path.encode()
    yield b"diff --git a/%s b/%s\n" % (name, name)
    if old is None:
        yield b"new file mode 100644\n"
    name += b"\t" * (b" " in name)
    source = b"/dev/null" if old is None else b"a/" + name
    old_lines, new_lines = _GIT_LINE.findall(old or b""), _GIT_LINE.findall(new)
    for line in difflib.diff_bytes(difflib.unified_diff, old_lines, new_lines, source, b"b/" + name, n=context):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
