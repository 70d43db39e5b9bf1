"""Reads the tables that a query is about, and the result that it should give."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from tercet_roles.checks.example import Example
from tercet_roles.checks.reading.message import MAX_LINES, MAX_NAME_CHARS, Found
from tercet_tools.languages.running import QUERY
from tercet_tools.sandbox.literals import read_literal

MAX_TABLES_CHARS = 200_000
MAX_RESULTS = 10
MAX_RESULT_ROWS = 1_000  # The runner reports one more, so that a longer result cannot pass for it.
MAX_CACHED_FILES = 32

Row = tuple[object, ...]

_GROUP = r"\((?:'[^']*'|[^()']|\((?:'[^']*'|[^()']|\([^()]*\))*+\))*+\)"
_NAME = r"""[`"\[]?(?P<name>\w+)[`"\]]?"""
DATA = re.compile(
    rf"\b(?:(?P<create>create\s+table\s+(?:if\s+not\s+exists\s+)?)|insert\s+into\s+)(?:\w+\.)?{_NAME}\s*"
    rf"(?P<rest>(?(create){_GROUP}|(?:{_GROUP}\s*)?values\s*{_GROUP}(?:\s*,\s*{_GROUP})*+))",
    re.I,
)
# What other databases write, as SQLite takes it. Only `INTEGER PRIMARY KEY` numbers its rows.
_DIALECT = (
    (
        r"\b(?:big|small)?serial\b"
        r"|\b\w*int(?:eger)?\b(?:\(\d+\))?(?: unsigned)?(?=[^,]{0,200}(?:auto_increment|identity))",
        "INTEGER",
    ),
    (r"\bauto_increment\b|\bgenerated \w+(?: default)? as identity\b|\bidentity(?: ?\([\d, ]*\))?", ""),
    (r"\benum ?\([^()]*\)|\bn?varchar ?\(max\)", "TEXT"),
    (r"\bdefault (?:now|getdate)\(\)", "DEFAULT CURRENT_TIMESTAMP"),
)
_EXPECTED = re.compile(
    r"\b(?:expect\w*|desired|outputs?|results?|should (?:be|give|return|get|show|look)"
    r"|(?:want|need) (?:this|back|to get))\b",
    re.I,
)
_REPORTED = re.compile(r"\b(?:actual\w*|current\w*|instead|wrong|I(?:['’]?m)? g[eo]t\w*|it gives)\b[^.,]*$", re.I)
_RULER = re.compile(r"(?=.*?[-=]{2})[\s|:+=-]*+")
_ORDERED = re.compile(
    r"\b(?:order(?:ed)? (?:\w+ ){0,3}by|in (?!any\b)(?:\w+ )?order\b(?! to)|sort|ascending|descending|alphabetical"
    r"|\w+est first|most \w* ?first)",
    re.I,
)
_INLINE = re.compile(
    r"\b(?:expect\w*(?: \w+)?|(?:output|result|answer)(?= ?:| is)|should (?:be|give|return))(?: is)?:? `?"
    r"(?:(?P<value>\[?\(.{0,2000}\)\]?|\[\]|no rows|-?\d+(?:\.\d+)?|'[^'\n]*')`?\.?[ \t]*$"
    r"|\[?\(.{2001})",  # Too long to read.
    re.I | re.M,
)


class _Table(NamedTuple):
    lead: str  # The words just before it.
    line: int
    rows: list[list[str]]
    is_barred: bool
    is_ruled: bool = False  # A ruler sets off its first row.


def read_queries(text: str, earlier: str = "") -> tuple[list[Found], list[str]]:
    """One example for each expected result, on the tables that come before it. With only one, on all of them."""
    text = text.replace("\r\n", "\n")
    expected, data = [table for table in _tables(text) if _is_expected(table.lead)], read_tables(text, earlier)
    results = [(table.line, _result(table, data)) for table in expected[: MAX_RESULTS + 1]]
    inline = list(islice(_INLINE.finditer(text), MAX_RESULTS + 1))
    results += [(text.count("\n", 0, one.start()), _inline(one["value"] or "")) for one in inline]
    results.sort(key=lambda result: result[0])
    relation, lines = "ordered rows" if _ORDERED.search(text) else "rows", text.split("\n")
    found, unread = [], [f"the results after the first {MAX_RESULTS}"] if results[MAX_RESULTS:] else []
    for line, rows in results[:MAX_RESULTS]:
        tables = read_tables("\n".join(lines[:line]) if len(results) > 1 else text, earlier)
        if rows is None or len(rows) > MAX_RESULT_ROWS or not tables:
            unread.append(f"the expected result {' '.join(lines[line].split())}"[:MAX_NAME_CHARS])
        else:
            example = Example(expression=QUERY, setup=tables, expected=repr(rows))
            found.append(Found(line, example.model_copy(update={"relation": relation})))
    return found, unread


def read_tables(text: str, earlier: str = "") -> str:
    """The statements that make and fill the tables of `earlier` and `text`. A table that comes again starts afresh."""
    made: dict[str, list[str]] = {}
    for source in (earlier, text.replace("\r\n", "\n")):
        if len(source) > MAX_TABLES_CHARS or any("|" in line for line in source.split("\n")[MAX_LINES:]):
            return ""  # On a part of the rows, a right query would fail.
        for found in DATA.finditer(source):
            name, rest = found["name"], found["rest"]
            if found["create"]:
                for pattern, replacement in _DIALECT:
                    rest = re.sub(pattern, replacement, rest, flags=re.I)
                made[name.lower()] = [f'CREATE TABLE "{name}" {rest};']
            elif name.lower() in made:
                made[name.lower()].append(f'INSERT INTO "{name}" {rest};')
        for table in _tables(source):
            name, (header, *rows) = _name_in(table.lead), table.rows
            is_description = len(header) == 2 and header[1].lower() == "type"
            if name and not is_description and not _is_expected(table.lead) and not _REPORTED.search(table.lead):
                made[name.lower()] = _filled(name, header, rows, made.get(name.lower(), [])[:1])
    return "\n".join(statement for statements in made.values() for statement in statements)


@lru_cache(maxsize=MAX_CACHED_FILES)
def is_data(sql: str) -> bool:
    """Whether it only makes and fills tables."""
    rest = re.sub(r"--.*|/\*(?s:.*?)(?:\*/|\Z)", "", DATA.sub("", sql[:MAX_TABLES_CHARS]))
    return bool(DATA.search(sql, 0, MAX_TABLES_CHARS)) and not re.search(r"(?i)\b(?:select|update|delete)\b", rest)


def _filled(name: str, header: list[str], rows: list[list[str]], created: list[str]) -> list[str]:
    columns = ['"{}"'.format(title.replace('"', "")) for title in header]
    cells = [list(map(_cell, row)) for row in rows if len(row) == len(header)]
    # A column with one fraction is all fractions, or `/` would round its whole numbers down.
    kinds = [{type(row[index]) for row in cells} for index in range(len(header))]
    types = ["TEXT" if str in kind else "REAL" if float in kind else "INTEGER" for kind in kinds]
    typed = ", ".join(f"{column} {kind}" for column, kind in zip(columns, types, strict=True))
    values = (", ".join(map(_literal, row)) for row in cells)
    inserts = (f'INSERT INTO "{name}" ({", ".join(columns)}) VALUES ({row});' for row in values)
    return [*(created or [f'CREATE TABLE "{name}" ({typed});']), *inserts]


def _tables(text: str) -> Iterator[_Table]:
    """Runs of lines with bars, and after a word such as "Expected:", any short lines up to the next gap."""
    lead, table = "", None
    for number, line in enumerate([*islice(text.split("\n"), MAX_LINES), ""]):
        line = line.strip().replace("│", "|")
        if _RULER.fullmatch(line) or re.fullmatch("[─-╿]+", line):
            table = table._replace(is_ruled=table.is_ruled or len(table.rows) == 1) if table else None
            continue
        is_listed = lead.endswith(":") and _is_expected(lead) and not line.endswith(":")
        is_barred = re.search(r"(?<!\|)\|(?!\|)", line) and not line.endswith(":")
        is_loose = is_listed and line and not line.startswith("```") and not re.fullmatch(r"\(\d+ rows?\)", line)
        if is_barred or (is_loose and not (table and table.is_barred)):
            table = table or _Table(lead, number, [], is_barred=bool(is_barred))
            table.rows.append(_cells(line))
            continue
        if table:
            yield table
            lead, table = "", None
        if line and not line.startswith("```"):
            lead = line.strip("*_# ")[-200:]


def _cells(line: str) -> list[str]:
    if "|" in line:
        return [cell.strip() for cell in line.strip("|").split("|")]
    line = re.sub(r"^[-*•] ", "", line)
    line = line.rstrip(",")[1:-1] if line.startswith("(") and line.rstrip(",").endswith(")") else line
    return [cell.strip() for cell in re.split(r"\t+|,| {2,}", line)]


def _is_expected(lead: str) -> bool:
    sentence = re.split(r"[.!?] ", lead)[-1]
    is_named = re.search(r"(?i)\btable:? \W?results?\b|\bresults\W? table\b", sentence)
    return bool(_EXPECTED.search(sentence)) and not is_named and not _REPORTED.search(sentence)


def _name_in(lead: str) -> str:
    """As in "Employee table:", "a table called `users`" or "orders:"."""
    other = r"(?!(?:a|an|the|this|my|one|following|input|example|sample|is|looks|like|with|has|that|of|have|data)\b)"
    patterns = (rf"\btable(?: called| named|:)? \W?{other}(\w+)", rf"\b{other}(\w+)\W? table\b", rf"\b{other}(\w+)\W*$")
    return next((found[-1] for pattern in patterns if (found := re.findall(pattern, lead, re.I))), "")


def _result(table: _Table, data: str) -> list[Row] | None:
    first, *rest = table.rows
    words = all(re.fullmatch(r"[A-Za-z_][\w ().*]*", cell) and cell.upper() != "NULL" for cell in first)
    # With no ruler, a first row is data if its words are values of the tables.
    is_header = table.is_ruled or (words and bool(rest) and not any(_literal(cell) in data for cell in first))
    rows = [tuple(map(_cell, row)) for row in (rest if is_header else table.rows)]
    is_prose = any(isinstance(cell, str) and " " in cell and _literal(cell) not in data for row in rows for cell in row)
    is_sound = len(set(map(len, table.rows))) == 1 and not any(cell in ("...", "…") for row in rows for cell in row)
    return rows if is_sound and (table.is_barred or not is_prose) else None


def _inline(value: str) -> list[Row] | None:
    try:
        read = read_literal("[]" if value.lower() == "no rows" else re.sub(r"(?i)\bnull\b", "None", value))
    except ValueError:
        return None
    has_rows = isinstance(read, list) or (isinstance(read, tuple) and all(isinstance(row, tuple) for row in read))
    rows = read if has_rows and isinstance(read, list | tuple) else [read]
    return [row if isinstance(row, tuple) else (row,) for row in rows]


def _cell(text: str) -> object:
    if re.fullmatch(r"-?(?:0|[1-9]\d{0,17})(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    if re.fullmatch(r"""'.*'|".*"|`.*`""", text):
        return text[1:-1]
    return {"null": None, "none": None, "": None, "true": 1, "false": 0}.get(text.lower(), text)


def _literal(cell: object) -> str:
    return "NULL" if cell is None else "'{}'".format(cell.replace("'", "''")) if isinstance(cell, str) else str(cell)
