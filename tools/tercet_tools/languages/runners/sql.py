"""Runs a draft of SQL on a fresh SQLite database that holds the person's tables."""

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MAX_ROWS = 1001  # One more than a person can expect, so that a result that was cut equals none.

_CHANGES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)


def attempt(order: dict[str, Any]) -> dict[str, Any]:
    """The rows of the last query, or if the last statement changed a table, of that table."""
    database, changed = sqlite3.connect(":memory:", isolation_level=None), []
    try:
        database.executescript(order["setup"])
    except sqlite3.Error as error:
        return {"status": "withheld", "problem": f"SQLite could not load your tables ({error})"}

    def note(action: int, table: str | None, *_: object) -> int:
        if action in _CHANGES and table and not table.startswith("sqlite_"):
            changed.append(table)
        return sqlite3.SQLITE_OK

    database.set_authorizer(note)
    rows: list[Any] = []
    pieces = [(path, *piece) for path in order["modules"] for piece in _statements(Path(path).read_text("utf-8-sig"))]
    for path, line, statement in [*pieces, *([("", 0, order["query"])] if order["query"] else [])]:
        changed.clear()
        try:
            cursor = database.execute(statement)
            if changed and not cursor.description:
                cursor = database.execute('SELECT * FROM "{}"'.format(changed[0].replace('"', '""')))
            rows = cursor.fetchmany(MAX_ROWS) if cursor.description else rows
        except sqlite3.Error as error:
            problem, want = f"SQLite error: {error}", _want(str(error), order)
            report = {"summary": problem, "error_types": ["Exception"], "frames": [[path, line, ""]]}
            return report | {"status": "withheld" if want else "raised", "problem": want or problem}
    return {"status": "returned", "value": repr(rows)}


def _want(error: str, order: dict[str, Any]) -> str:
    if (table := re.match(r"no such table: (.*)", error)) and not order["setup"]:
        return f"needs your table {table[1]}: give its columns and a few rows"
    if re.match("Incorrect number of bindings|You did not supply a value", error):
        return "needs values for its parameters"
    is_dialect = re.search("syntax error|no such function|unrecognized token", error)
    return f"needs {order['dialect']}: SQLite says {error}" if is_dialect and order["dialect"] else ""


def _statements(script: str) -> Iterator[tuple[int, str]]:
    """Each with the line on which it starts."""
    start = 0
    for end in [*(found.end() for found in re.finditer(";", script)), len(script)]:
        statement = script[start:end]
        if statement.strip() and (end == len(script) or sqlite3.complete_statement(statement)):
            yield script.count("\n", 0, end - len(statement.lstrip())) + 1, statement
            start = end
