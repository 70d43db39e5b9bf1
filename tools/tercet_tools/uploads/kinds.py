"""Picks the reader for one file. Its first bytes decide where they can, since names and content types mislead."""

from tercet_tools.errors import InputError
from tercet_tools.uploads.notebooks import read_notebook
from tercet_tools.uploads.pdfs import is_pdf, read_pdf
from tercet_tools.uploads.pictures import is_picture, read_picture
from tercet_tools.uploads.python import declared_encoding, is_python, straighten
from tercet_tools.uploads.tables import is_workbook, read_workbook
from tercet_tools.uploads.text import decode
from tercet_tools.uploads.upload import Unreadable, Upload

CHARS_PER_STRAY_NUL = 100  # A crash can leave a few NULs in a log; a binary file has far more.


def read_file(path: str, content: bytes) -> Upload:
    if is_picture(content):
        return read_picture(path, content)
    if is_pdf(content):
        return read_pdf(path, content)
    if is_workbook(content):
        return read_workbook(path, content)
    text = _read_text(path, content)
    if path.lower().endswith(".ipynb"):
        return read_notebook(path, text)
    return _with_original(path, straighten(text) if is_python(path) else text, content)


def read_as_it_is(path: str, content: bytes) -> Upload:
    """A project's file. Nothing is converted, and what is no text is kept for the code that opens it."""
    try:
        if not is_picture(content) and not is_pdf(content):
            return _with_original(path, _read_text(path, content), content)
    except Unreadable:
        pass
    return Upload(originals={path: content})


def _with_original(path: str, text: str, content: bytes) -> Upload:
    return Upload(files={path: text}, originals={} if text.encode() == content else {path: content})


def _read_text(path: str, content: bytes) -> str:
    binary = Unreadable(
        path,
        "it is binary, or text in an unusual encoding",
        "Send UTF-8 text, a notebook, an .xlsx, a PDF, a zip or tar, or a PNG, JPEG, GIF or WebP picture",
    )
    try:
        text = decode(content, declared_encoding(path, content))
    except InputError:
        raise binary from None
    if text.count("\0") > 1 + len(text) // CHARS_PER_STRAY_NUL:
        raise binary
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")
