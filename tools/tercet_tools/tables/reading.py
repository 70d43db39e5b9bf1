"""The pandas call that reads a table as it was sent, with what it gives. A prompt shows this in place of the file."""

import codecs
from dataclasses import dataclass
from functools import lru_cache

from tercet_tools.tables.columns import MISSING, Column, Numbers, date_formats, find_numbers, kind_of
from tercet_tools.tables.layout import Layout, Row, find_layout
from tercet_tools.uploads.tables import MAX_ROWS, sheets_in
from tercet_tools.uploads.text import encoding_of

MAX_COLUMNS = 500  # Those after them are read by pandas as it sees fit.
SHOWN_ROWS = 5
SHOWN_COLUMNS = 40
SHOWN_SHEETS = 5
SHOWN_LINE_CHARS = 300

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
_FOR_PANDAS = {"utf_16": "utf-16", "cp1252": "cp1252"}  # UTF-8 is its default.
_PANDAS_KNOWS = {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A"}


@dataclass(frozen=True)
class Table:
    call: str
    description: str
    doubts: tuple[str, ...]  # What the file leaves open, and how it was read, in words for the person.


def is_table(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


@lru_cache(maxsize=8)  # Every prompt of a job shows it.
def tables_in(name: str, text: str, original: bytes | None = None) -> tuple[Table, ...]:
    """One for a CSV file, and one for each sheet of a workbook."""
    if original and original.startswith(b"PK"):
        sheets = ((sheet, count, find_layout(rows, ",")) for sheet, count, rows in sheets_in(text))
        return tuple(_sheet(name, sheet, count, layout) for sheet, count, layout in sheets if layout)[:SHOWN_SHEETS]
    layout = find_layout(text)
    return (_csv(name, text, original or b"", layout),) if layout else ()


def _csv(name: str, text: str, original: bytes, layout: Layout) -> Table:
    columns = _columns(layout)
    numbers = find_numbers(list(columns.values()), layout.separator if layout.width > 1 else ",")
    separator = layout.separator
    # The faster engine cannot skip a footer, and takes only ASCII between thousands.
    is_special = bool(layout.below) or not (numbers.thousands or "").isascii()
    options: dict[str, object] = {
        "sep": separator != "," and separator,
        "encoding": "utf-8-sig" if original.startswith(codecs.BOM_UTF8) else _FOR_PANDAS.get(encoding_of(original)),
        "skipinitialspace": separator != "\t" and f"{separator} " in text[:2000],
        "engine": is_special and "python",
    }
    count = f"{layout.count:,}" if layout.count is not None else f"about {text.count(chr(10)):,}"
    return _table("read_csv", name, f"{count} rows", options, layout, numbers)


def _sheet(name: str, sheet: str, count: int | None, layout: Layout) -> Table:
    is_whole = count is not None and count <= MAX_ROWS
    rows = f"{len(layout.rows):,}" if is_whole else f"about {count:,}" if count else "many"
    numbers = find_numbers(list(_columns(layout).values()), ",")  # Some are typed as text.
    return _table("read_excel", name, f"sheet {sheet!r}, {rows} rows", {"sheet_name": sheet}, layout, numbers)


def _table(reader: str, name: str, size: str, options: dict[str, object], layout: Layout, numbers: Numbers) -> Table:
    columns = _columns(layout)
    forms = {label: found for label, cells in columns.items() if (found := date_formats(cells, layout.separator))}
    missing = {cell for cells in columns.values() for cell in cells if cell.lower() in MISSING} - _PANDAS_KNOWS
    # Read as text first, or 01.02.2024 would lose its points as if they grouped thousands.
    options |= {
        "decimal": numbers.decimal != "." and numbers.decimal,
        "thousands": numbers.thousands,
        "skiprows": len(layout.above),
        "skipfooter": len(layout.below),
        "na_values": sorted(missing),
        "dtype": numbers.thousands and dict.fromkeys(forms, "object"),
    }
    given = [f"{key}={value!r}" for key, value in options.items() if value]
    given += [] if layout.header else ["header=None"]
    given += ["index_col=False"] if reader == "read_csv" and any(len(r) > layout.width for r in layout.rows) else []
    lines = [f"df = pd.{reader}({', '.join([repr(name), *given])})"]
    if layout.has_empty_rows:
        lines.append('df = df.dropna(how="all")')
    if layout.header and any(cell != cell.strip() for cell in layout.header):
        lines.append("df = df.rename(columns=lambda name: name.strip() if isinstance(name, str) else name)")
    for label, (form, *_) in forms.items():
        lines.append(f"df[{label!r}] = pd.to_datetime(df[{label!r}], format={form!r})")
    call = "\n".join(lines)
    kinds = [f"{label!r} ({kind_of(cells, numbers)})" for label, cells in list(columns.items())[:SHOWN_COLUMNS]]
    more = f", and {layout.width - SHOWN_COLUMNS} more" if layout.width > SHOWN_COLUMNS else ""
    start = [*layout.above[-SHOWN_ROWS:], *([layout.header] if layout.header else []), *layout.rows[:SHOWN_ROWS]]
    description = (
        f"{name} ({size}) begins:\n```\n{_lines(start, layout.separator)}\n```\n"
        f"This reads it correctly:\n```python\n{call}\n```\nColumns: {', '.join(kinds)}{more}."
    )
    return Table(call, description, _doubts(name, layout, numbers, columns, forms))


def _doubts(
    name: str, layout: Layout, numbers: Numbers, columns: dict[object, Column], forms: dict[object, list[str]]
) -> tuple[str, ...]:
    doubts = []
    if numbers.doubt:
        mark = "comma" if numbers.decimal == "," else "point"
        doubts.append(f"In {name}, `{numbers.doubt}` can be read two ways. The team was told of a decimal {mark}.")
    for label, (form, *others) in forms.items():
        if others:
            first, example = "month" if form.startswith("%m") else "day", next(filter(None, columns[label]))
            doubts.append(f"In {name}, `{example}` can be read two ways. The team was told that the {first} is first.")
    if footer := next((row for row in layout.below if any(row)), None):
        doubts.append(
            f"The team was told that the end of {name}, from `{_lines([footer], layout.separator)}`, is no data."
        )
    return tuple(doubts)


def _columns(layout: Layout) -> dict[object, Column]:
    """By the names that pandas gives them."""
    columns: dict[object, Column] = {}
    for index in range(min(layout.width, MAX_COLUMNS)):
        label: object = index
        if header := layout.header:
            name = header[index].strip() or f"Unnamed: {index}"
            label = f"{name}.{header[:index].count(name)}" if name in columns else name
        columns[label] = [row[index].strip() if index < len(row) else "" for row in layout.rows]
    return columns


def _lines(rows: list[Row], separator: str) -> str:
    quoted = ([f'"{cell}"' if separator in cell else cell for cell in row] for row in rows)
    return "\n".join(" ".join(separator.join(row).replace("`", "'").splitlines())[:SHOWN_LINE_CHARS] for row in quoted)
