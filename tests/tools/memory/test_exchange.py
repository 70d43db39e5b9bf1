from datetime import UTC, datetime

import pytest

from tercet_tools.errors import InputError
from tercet_tools.memory.exchange import read_notes, write_notes
from tercet_tools.memory.notes import MAX_NOTE_CHARS, Note


async def test_export_and_import_round_trip_through_the_store(memory):
    notes = [
        Note(text="first\nsecond\u2028third 日本語", kind="episode", author="7", audience="42", source="job-1"),
        Note(text="We indent with tabs"),
    ]
    await memory.add("a", notes)
    await memory.add("b", read_notes(write_notes(await memory.notes("a"))))
    assert await memory.notes("b") == notes


def test_only_the_text_is_required_and_blank_lines_are_passed_over():
    first, second = read_notes('\ufeff{"text": "a", "id": 7}\r\n\r\n  \n{"text": "b", "id": null, "other": 1}')
    assert (first.id, first.text, first.kind, first.audience) == ("7", "a", "fact", "server")
    assert second.id


@pytest.mark.parametrize(
    ("written", "hour"),
    [("2023-05-08", 0), ("2023-05-08T14:00:00", 14), ("2023-05-08T14:00Z", 14), ("2023-05-08T14:00:00+02:00", 12)],
)
def test_a_date_or_a_time_is_read_as_utc(written, hour):
    [note] = read_notes(f'{{"text": "a", "created": "{written}"}}')
    assert note.created == datetime(2023, 5, 8, hour, tzinfo=UTC)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("not json", "not valid JSON"),
        ('["text"]', "not a JSON object"),
        ('{"id": 2}', "`text`"),
        ('{"text": 5}', "`text`"),
        ('{"text": "a", "audiance": "7"}', "Write `audience`"),
        ('{"text": " "}', "no text"),
        ('{"text": "a", "id": ""}', "id is empty"),
        ('{"text": "a", "id": "x\\ny"}', "one line"),
        ('{"text": "a", "created": "last week"}', "ISO 8601"),
        ('{"text": "a", "created": "0001-01-01T00:00+05:00"}', "out of range"),
        ('{"text": "a", "importance": 2}', "`importance`"),
        ('{"text": "a", "importance": NaN}', "`importance`"),
        ('{"text": "a", "parents": "b"}', "`parents`"),
        ('{"text": "a", "messages": ["x\\ny"]}', "`messages` must be one line"),
        ('{"text": "a", "id": "1"}', "Line 1 has the id '1' too"),
        pytest.param(f'{{"text": "{"a" * (MAX_NOTE_CHARS + 1)}"}}', "the limit is", id="too long"),
    ],
)
def test_a_bad_line_is_reported_by_number(line, cause):
    with pytest.raises(InputError, match=f"line 3.*{cause}"):
        read_notes(f'{{"text": "fine", "id": 1}}\n\n{line}\n')
