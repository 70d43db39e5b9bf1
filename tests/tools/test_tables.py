"""Each table is read by the very call that a prompt shows, under the real pandas in the sandbox."""

import datetime
import io

import openpyxl
import pytest

from tercet_bot.settings import Settings
from tercet_tools.errors import InputError
from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.opening import open_sandbox
from tercet_tools.sandbox.outcomes import Call
from tercet_tools.sandbox.python import run_calls
from tercet_tools.tables.reading import tables_in
from tercet_tools.uploads import read_upload

PLAIN = "day,town,sum\n2024-01-31,Köln,1234.5\n2024-02-01,Zürich,7.25\n"
GERMAN = "day;town;sum\n31.01.2024;Köln;1.234,5\n01.02.2024;Zürich;7,25\n"
WANTED = "[('2024-01-31', 'Köln', 1234.5), ('2024-02-01', 'Zürich', 7.25)]"


def a_workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    sheet = book.create_sheet("Sales")
    rows = [[datetime.date(2024, 1, 31), "Köln", 1234.5], [datetime.date(2024, 2, 1), "Zürich", 7.25]]
    for row in [[], ["Sales, 2024"], [], ["day", "town", "sum"], *rows, ["Total", None, 1241.75]]:
        sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def table_of(name, content):
    upload = read_upload(name, content)
    return tables_in(name, upload.files[name], upload.originals.get(name))[0]


async def test_a_table_gives_the_same_values_however_it_was_saved():
    texts = [
        PLAIN,
        GERMAN,
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ", "),
        PLAIN.replace("1234.5", '"1,234.5"').replace("2024-01-31", "01/31/2024").replace("2024-02-01", "02/01/2024"),
        GERMAN.replace("1.234", "1\u00a0234"),
        f"Sales, by town\n\n{PLAIN}\nSource: the shop\n",
        f"sep=;\nSales;;\nYear;2024;\n;;\n{GERMAN}Summe;;1.241,75\n;;\n",
        f"{GERMAN};;\n;;\n".replace("\n", "\r"),
    ]
    saved = [text.encode() for text in texts]
    saved += [GERMAN.replace("\n", "\r\n").encode(each) for each in ("utf-8-sig", "utf-16", "cp1252")]
    files = {f"{index}.csv": content for index, content in enumerate(saved)} | {"book.xlsx": a_workbook()}
    values = "[(str(r.day.date()), r.town, r.sum) for r in df[['day', 'town', 'sum']].itertuples()]"
    calls = [Call(setup=table_of(name, content).call, expression=values) for name, content in files.items()]
    sandbox = await open_sandbox(Limits(timeout_s=120), Settings().cache, packages=["pandas", "openpyxl"])
    ran = await run_calls(sandbox, {**files, "main.py": b"import pandas as pd"}, ["main.py"], calls)
    read = {call.setup: outcome.value or outcome.problem for call, outcome in zip(calls, ran.outcomes, strict=True)}
    assert read == dict.fromkeys(read, WANTED)


def test_a_long_table_is_shown_by_its_start_and_what_is_left_open_is_said():
    table = table_of("a.csv", ("day;sum\n" + "01/02/2024;1.234\n" * 50_000 + "02/02/2024;5.678\n").encode())
    assert "about 50,002 rows" in table.description
    assert len(table.description) < 600
    assert [doubt.split("`")[1] for doubt in table.doubts] == ["1.234", "01/02/2024"]
    assert table_of("a.csv", PLAIN.encode()).doubts == ()


def test_one_column_and_no_header_are_told_apart_from_a_title():
    assert table_of("a.csv", b"price\n1,5\n2,25\n").call == "df = pd.read_csv('a.csv', sep=';', decimal=',')"
    assert table_of("a.csv", b"1,2.5\n2,3.5\n").call == "df = pd.read_csv('a.csv', header=None)"
    assert table_of("a.csv", b"land,2023,2024\nA,1,2\n").call == "df = pd.read_csv('a.csv')"


def test_a_damaged_workbook_is_refused_with_the_fix():
    with pytest.raises(InputError, match=r"damaged\. Save it again"):
        read_upload("a.xlsx", a_workbook().replace(b"[Content_Types]", b"[Content_Typos]"))
