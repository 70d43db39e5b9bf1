"""Reads Markdown tables that have a column of results."""

import ast
import re
from collections.abc import Iterator
from itertools import groupby, islice

from tercet_roles.checks.reading.message import MAX_CANDIDATES, Found, Message
from tercet_roles.checks.reading.unnamed import Argument, from_arguments, from_texts, outcome_of
from tercet_roles.checks.reading.values import is_literal, parse_typed

_CELL = re.compile(r"""(?:`[^`]*`|"[^"]*"|\\\||[^|])+""")
_RULER = re.compile(r"[\s|:+-]+")
_WANTED = re.compile(r"expect|want|should|correct|desired", re.I)
_RESULT = re.compile(r"\b(?:out|outputs?|results?|returns?|gives|answer|after|prints|stdout)\b|\w\(", re.I)
_ASIDE = re.compile(r"^(?:#|no\.?|case|test|example)$|note|why|comment|reason|descr|explan|actual|got\b|current", re.I)


def read_markdown_tables(message: Message) -> Iterator[Found]:
    used: set[int] = set()
    rows = islice(((number, line) for number, line in enumerate(message.lines) if "|" in line), MAX_CANDIDATES)
    for _, run in groupby(enumerate(rows), key=lambda pair: pair[1][0] - pair[0]):
        table = [(number, _cells(line)) for _, (number, line) in run if not _RULER.fullmatch(line)]
        header = table[0][1] if table else []
        result = _result_column(message, header)
        for line, cells in table[1:]:
            if (
                result is not None
                and len(cells) == len(header)
                and (found := _row(message, line, header, cells, result))
            ):
                used.add(line)
                yield found
    message.hide(used)


def _cells(line: str) -> list[str]:
    return [cell.strip().strip("`").replace("\\|", "|") for cell in _CELL.findall(line.strip())]


def _result_column(message: Message, header: list[str]) -> int | None:
    """The column of wanted results. A table without one is data, such as a price list."""
    for pattern in (_WANTED, _RESULT):
        for index, title in enumerate(header):
            if index and pattern.search(title) and not _ASIDE.search(title):
                return index
    names = {signature.name for signature in message.signatures}
    return len(header) - 1 if len(header) > 1 and header[-1] in names else None


def _row(message: Message, line: int, header: list[str], cells: list[str], result: int) -> Found | None:
    columns = [index for index in range(result) if not _ASIDE.search(header[index])]
    columns = [index for index in columns if not index or not _RESULT.search(header[index])]
    if len(columns) <= 1:
        return from_texts(message, line, cells[columns[0] if columns else 0], cells[result])
    arguments = [Argument(header[index], _value(cells[index])) for index in columns]
    outcome = outcome_of(cells[result])
    return from_arguments(message, line, arguments, outcome) if outcome else None


def _value(cell: str) -> ast.expr:
    node = parse_typed(cell)
    return node if node and is_literal(node) else ast.Constant(cell)
