import json
import zipfile
from datetime import UTC, datetime

import pyarrow
import pytest
import xlsxwriter
from pyarrow import parquet

from monitor.errors import FatalError
from monitor.files.columns import ColumnChoice
from monitor.files.reader import read_rows

WHEN = datetime(2024, 3, 1, 12, 30)


def rows(path, **named):
    return [row.error or json.loads(row.payload) for row in read_rows(path, ColumnChoice(named))]


def test_every_sheet_of_posts_is_read_below_its_title(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Summary").write_row(0, 0, ["Total", 3])
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Posts")
        cells = [
            ["Our export"],
            [],
            ["ID", "Date", "Text", "Is Retweet"],
            [7, WHEN, "a rash", False],
            [],
            [1.2e18, WHEN, "x"],
        ]
        for number, row in enumerate(cells):
            sheet.write_row(number, 1, row)
    good, rounded = rows(tmp_path / "a.xlsx")
    assert good == {"id": "7", "created_at": "2024-03-01T12:30:00", "text": "a rash", "is_retweet": "False"}
    assert "rounded the id" in rounded
    with pytest.raises(FatalError, match="no column is named Words; the columns are: ID, Date, Text"):
        rows(tmp_path / "a.xlsx", text="Words")


def test_an_archive_that_is_no_workbook_or_expands_too_far_is_refused(tmp_path):
    for name, part, cause in (
        ("a.zip", "data/tweets.js", "unpack it"),
        ("a.xlsx", "xl/sharedStrings.xml", "expands to 64 MiB"),
    ):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(part, bytes(2**26))
        with pytest.raises(FatalError, match=cause):
            rows(tmp_path / name)


def test_parquet_keeps_long_ids_times_and_nested_private_marks(tmp_path):
    posts = [
        {
            "id": 2**60 + 1,
            "text": "a rash",
            "date": WHEN.replace(tzinfo=UTC),
            "user": {"protected": True},
            "tags": ["a"],
        },
        {"id": 2, "text": None, "date": None, "user": None, "tags": []},
    ]
    parquet.write_table(pyarrow.Table.from_pylist(posts), tmp_path / "a.parquet")
    assert rows(tmp_path / "a.parquet") == [
        {"id": str(2**60 + 1), "text": "a rash", "created_at": "2024-03-01T12:30:00", "protected": "True"},
        {"id": "2", "text": ""},
    ]


def test_columns_can_be_named_in_tables_and_in_json(tmp_path):
    (tmp_path / "a.csv").write_text("Ref;Words;When;text\n7;a rash;02/01/2024;other\n8;x;never;y\n")
    choice = ColumnChoice({"id": "ref", "text": "Words", "created_at": "When"}, "%d/%m/%Y")
    good, bad = read_rows(tmp_path / "a.csv", choice)
    assert json.loads(good.payload) == {"id": "7", "text": "a rash", "created_at": "2024-01-02T00:00:00"}
    assert "does not fit --time-format" in bad.error
    (tmp_path / "a.jsonl").write_text('{"note": {"words": "a rash"}, "is_private": true}\n{"other": 1}')
    assert rows(tmp_path / "a.jsonl", text="note.words") == [
        {"text": "a rash", "private": "True"},
        "no column is named note.words; the columns are: other",
    ]
