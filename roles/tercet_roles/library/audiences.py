"""Draws personas from the rows of a table, so that a panel mirrors a real audience."""

import csv
import io
import re
from dataclasses import dataclass

from tercet_roles.library.shapes import Profile
from tercet_roles.wording import counted, one_line
from tercet_tools.errors import InputError
from tercet_tools.tables.layout import Row, find_layout
from tercet_tools.tables.reading import is_table
from tercet_tools.uploads.tables import MAX_ROWS, sheets_in

MAX_COLUMNS = 15
MAX_HEADING_CHARS = 50
MAX_CELL_CHARS = 200
MAX_ABOUT_CHARS = 100
MAX_GROUPS = 12  # A column with no more values than this sorts the audience into groups.
REPLY_TOKENS = 300
PERSONA = "You are one member of an audience. Think and speak as this person would, in the first person:"

_IDENTIFYING = re.compile(
    r"\b(?:(?:first|last|full|sur|user|nick|vor|nach)?names?|nom|prénom|nombre|apellidos?|nome|e ?mail|(?:tele)?phone"
    r"|telefon|mobile|address|adresse|street|ids?|ip|handle|discord|birth\w*|dob|ssn|iban|timestamp)\b"
)
_CONTACT = re.compile(
    r"(?<![\w.+-])[\w.+-]*+@[\w.-]{2,}+|https?://\S+|\+\d[\d ()./-]{7,}\d|\d{3}[ )./-]+\d{3}[ ./-]\d{4}|\d{9,}"
)


@dataclass(frozen=True)
class Audience:
    personas: dict[str, Profile]
    notes: list[str]  # How they were drawn, and what was left out.


def draw(name: str, file: str, text: str, size: int) -> Audience:
    """The same table gives the same personas. None has a person's name or address. Blocks: call it in a thread."""
    header, rows, notes = _read(file, text)
    columns = [index for index, heading in enumerate(header) if not _identifies(heading)]
    if hidden := [heading for heading in header if _identifies(heading)]:
        notes.append(f"Left out, as they could identify someone: {one_line(', '.join(hidden), MAX_CELL_CHARS)}.")
    if len(columns) > MAX_COLUMNS:
        notes.append(f"Only the first {MAX_COLUMNS} of {len(columns)} columns are used.")
    headings = [one_line(header[index], MAX_HEADING_CHARS) or f"Column {index + 1}" for index in columns[:MAX_COLUMNS]]
    people = [[row[index].strip() if index < len(row) else "" for index in columns[:MAX_COLUMNS]] for row in rows]
    if not (people := [person for person in people if any(person)]):
        raise InputError(f"{file} says nothing of anyone but who they are. Add rows with such columns as age or job.")
    drawn = _in_proportion(people, size)
    personas = {f"{name}_{number}": _persona(headings, person) for number, person in enumerate(drawn, 1)}
    return Audience(personas, [f"{counted(len(drawn), 'persona')}, drawn from {counted(len(people), 'row')}.", *notes])


def _read(file: str, text: str) -> tuple[Row, list[Row], list[str]]:
    if not is_table(file):
        raise InputError(f"{file} is no table. Send a .csv, .tsv or .xlsx file with one person in each row.")
    notes, separator = [], ""
    if sheets := list(sheets_in(text)):
        (title, count, text), separator = sheets[0], ","
        notes += [f"Only the sheet {title!r} is used."] if len(sheets) > 1 else []
        if count is None or count > MAX_ROWS:
            notes.append(f"Only a workbook's first {MAX_ROWS} rows are read. Save it as CSV to draw from all.")
    layout = find_layout(text, separator)
    if not (layout and layout.header):
        raise InputError(f"{file} has no row of headings. Add one, such as: age, job, city.")
    if layout.count is not None:
        return layout.header, layout.rows, notes
    try:  # The layout holds only a sample of a long table.
        rows = list(
            csv.reader(io.StringIO(text), delimiter=layout.separator, skipinitialspace=layout.separator != "\t")
        )
    except csv.Error as error:
        raise InputError(f"{file} could not be read ({error}). Look for a quote that is never closed.") from error
    return layout.header, rows[len(layout.above) + 1 : len(rows) - len(layout.below)], notes


def _identifies(heading: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", heading[:MAX_CELL_CHARS])
    return bool(_IDENTIFYING.search(words.casefold()))


def _in_proportion(people: list[Row], size: int) -> list[Row]:
    """Sorted into groups, the coarsest first, and taken at even steps: each group gets about its share of seats."""
    values = [len(set(column)) for column in zip(*people, strict=True)]
    grouping = sorted((index for index, count in enumerate(values) if count <= MAX_GROUPS), key=values.__getitem__)
    ordered = sorted(people, key=lambda person: [person[index].casefold() for index in grouping])
    size = min(size, len(people))
    return [ordered[(2 * seat + 1) * len(people) // (2 * size)] for seat in range(size)]


def _persona(headings: list[str], person: Row) -> Profile:
    cells = [one_line(_CONTACT.sub("…", cell[: 2 * MAX_CELL_CHARS]), MAX_CELL_CHARS) for cell in person]
    facts = [f"- {heading}: {cell}" for heading, cell in zip(headings, cells, strict=True) if cell]
    about = one_line(", ".join(filter(None, cells)), MAX_ABOUT_CHARS)
    return Profile(about=about, prompt="\n".join([PERSONA, *facts]), max_tokens=REPLY_TOKENS)
