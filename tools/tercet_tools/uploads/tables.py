"""Reads an .xlsx workbook into text. Code is run on the workbook itself; the text is for finding how to read it."""

import csv
import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from tercet_tools.units import MIB
from tercet_tools.uploads.upload import Unreadable, Upload
from tercet_tools.zips import TooLarge, unzipped, zipped

MAX_UNPACKED_BYTES = 100 * MIB
MAX_SHEETS = 20
MAX_ROWS = 200  # Of each sheet, in the text.
MAX_COLUMNS = 200
MAX_CELL_CHARS = 200

_HEADING = re.compile(r"^# Sheet: (.*) \((\d+|many) rows\)\n", re.MULTILINE)


def is_workbook(content: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False


def read_workbook(path: str, content: bytes) -> Upload:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            # Unpacked here, since openpyxl would trust the sizes that the parts declare.
            plain = zipped(unzipped(content, MAX_UNPACKED_BYTES), zipfile.ZIP_STORED)
            book = openpyxl.load_workbook(io.BytesIO(plain), read_only=True, data_only=True, keep_links=False)
            text = "".join(map(_sheet_text, book.worksheets[:MAX_SHEETS]))
    except TooLarge:
        reason = f"it unpacks to over {MAX_UNPACKED_BYTES // MIB} MiB"
        raise Unreadable(path, reason, "Save the sheet that matters as CSV, and send that") from None
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise Unreadable(path, "the workbook is damaged", "Save it again as .xlsx or CSV") from error
    return Upload(files={path: text}, originals={path: content})


def sheets_in(text: str) -> Iterator[tuple[str, int | None, str]]:
    """The name, the number of rows if known, and the first rows as CSV, of each sheet in a workbook's text."""
    parts = _HEADING.split(text)[1:]
    for name, count, rows in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield name, int(count) if count.isdigit() else None, rows


def _sheet_text(sheet: Any) -> str:
    declared = sheet.max_row or 0
    sheet.reset_dimensions()  # Some programs write a wrong size.
    rows = [list(map(_cell, row[:MAX_COLUMNS])) for row in itertools.islice(sheet.values, MAX_ROWS + 1)]
    if not any(map(any, rows)):
        return ""
    count = len(rows) if len(rows) <= MAX_ROWS else declared if declared > MAX_ROWS else "many"
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows[:MAX_ROWS])
    return f"# Sheet: {sheet.title} ({count} rows)\n{text.getvalue()}"


def _cell(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else re.sub(r"[\r\n]", " ", str(value))[:MAX_CELL_CHARS]
