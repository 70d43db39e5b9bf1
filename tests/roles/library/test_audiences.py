"""Personas from the rows of a table."""

import io

import openpyxl
import pytest

from tercet_roles.library.audiences import draw
from tercet_tools.errors import InputError
from tercet_tools.uploads import read_upload

ROWS = [
    ["First name", "customerId", "Plan", "Comment"],
    ["Zoë", "u-17", "free", "Très cher, write to zoe@example.test or +49 30 1234567"],
    ["Bo", "u-18", "paid", "Fine"],
]


def drawn(file, content, size=6):
    return draw("fans", file, read_upload(file, content).files[file], size)


def as_text(separator):
    return "\r\n".join(separator.join(f'"{cell}"' for cell in row) for row in ROWS)


def as_workbook():
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_table_gives_the_same_personas_however_it_is_saved_and_none_can_be_identified():
    clean = drawn("a.csv", as_text(",").encode())
    facts = [persona.prompt.split("\n")[1:] for persona in clean.personas.values()]
    assert facts == [["- Plan: free", "- Comment: Très cher, write to … or …"], ["- Plan: paid", "- Comment: Fine"]]
    assert "First name, customerId" in clean.notes[1]
    assert drawn("a.csv", f"Survey 2026\r\n\r\n{as_text(';')}\r\n;;;\r\n".encode("cp1252")) == clean
    assert drawn("a.tsv", as_text("\t").encode("utf-16")) == clean
    assert drawn("a.xlsx", as_workbook()) == clean


def test_each_group_gets_its_share_of_the_seats_from_all_of_a_long_table():
    rows = [f"{'paid' if 4000 <= number < 7000 else 'free'},says a few words {number}" for number in range(10_000)]
    audience = drawn("a.csv", "\n".join(["plan,comment", *rows]).encode(), size=10)
    assert sum("paid" in persona.prompt for persona in audience.personas.values()) == 3
    assert audience.notes == ["10 personas, drawn from 10000 rows."]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("a.txt", "a,b\nc,d", "is no table"),
        ("a.csv", "31,2\n45,3", "no row of headings"),
        ("a.csv", "age,job", "Add rows"),
        ("a.csv", "name,email\nAnn,ann@example.test", "Add rows"),
    ],
)
def test_a_table_that_describes_nobody_is_refused(file, text, message):
    with pytest.raises(InputError, match=message):
        drawn(file, text.encode())
