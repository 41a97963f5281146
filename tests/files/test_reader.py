import gzip
import json
from compression import zstd

import pytest

from monitor.errors import FatalError
from monitor.files.reader import read_rows

ID = "1212092628029698049"
CLEAN = [{"id": ID, "text": 'so "tired", again'}, {"id": "2", "text": "café; closed"}]
CSV = f'id,text\n{ID},"so ""tired"", again"\n2,café; closed\n'


@pytest.fixture
def rows(tmp_path):
    def read(content, name="posts.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [
            (row.line, row.error) if row.error else json.loads(row.payload)
            for row in read_rows(tmp_path / name)
        ]

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("no-suffix", CSV),
        ("a.csv", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("a.csv", CSV.replace("\n", "\r")),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("a.zst", zstd.compress(CSV.encode())),
        ("a.csv", CSV.encode("utf-16")),
        (
            "a.txt",
            f'Hit Sentence\tDocument ID\r\nso "tired", again\t"""{ID}"""\r\ncafé; closed\t2'.encode("utf-16"),
        ),
        ("a.csv", f"""status_id,text\nx{ID},"b'so ""tired"", again'"\n2,b'caf\\xc3\\xa9; closed'\n"""),
        ("a.js", "window.YTD.tweets.part0 = [ " + json.dumps(CLEAN, indent=2)[2:]),
        ("a.js", "Grailbird.data.tweets_2013_01 = \n" + json.dumps(CLEAN)),
        ("a.csv", "Posts, text and ids\n\n" + CSV.replace("\n2", "\n,\n\n2")),
        ("a.csv", f' Tweet ID ;Full_Text;\n{ID};"so ""tired"", again";\n2.0;"café; closed";\n'),
        ("a.tsv", f'tweet\ttweet_id\nso "tired", again\t{ID}\ncafé; closed\t2'),
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, CLEAN))),
        ("a.json", json.dumps(CLEAN)),
        ("a.txt", json.dumps(CLEAN, indent=2)),
        ("a.json", "\n".join(json.dumps(row, indent=2) for row in CLEAN)),
    ],
)
def test_files_as_people_save_them(rows, name, content):
    assert rows(content, name) == CLEAN


def test_quoted_line_breaks(rows):
    assert rows('id,text\n1,"two\n\nlines"\n2,x\n') == [
        {"id": "1", "text": "two\n\nlines"},
        {"id": "2", "text": "x"},
    ]


@pytest.mark.parametrize("header", ["", "id\tuser\tlabel\ttext\n"])
def test_stray_quotes_in_tsv_swallow_nothing(rows, header):
    read = rows(
        f'{header}{ID}\t77\t1\t"never again\n12\t78\t0\tshe said so"\n13\t79\t0\t"a" b c\n', "task.tsv"
    )
    assert [(row["label"], row["text"]) for row in read] == [
        ("1", '"never again'),
        ("0", 'she said so"'),
        ("0", '"a" b c'),
    ]
    assert read[0]["id"] == ID


def test_a_row_is_never_taken_for_the_header(rows):
    with pytest.raises(FatalError, match="no column is named text"):
        rows("Number,Kind,Words\n11,Tweet,a rash\n12,Reply,fine\n")


def test_a_table_is_recognised_without_a_suffix(rows):
    assert rows('user,text\nbob,"two\nlines"\namy,x\n', "piped") == [
        {"text": "two\nlines", "author": "bob"},
        {"text": "x", "author": "amy"},
    ]


def test_plain_text_is_a_post_a_line_whatever_it_says(rows):
    lines = ["[sigh] ok, then", "Text, date, repeat", '"quoted', "text"]
    assert rows("\n".join(lines), "posts.txt") == [{"text": line} for line in lines]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"1.21209E+18,x", "rounded"),
        (b"1,x,y", "3 cells"),
        (b"1", "1 cells"),
        (b'1,"x', "not closed"),
        (b"1,caf\xe9", "not UTF-8"),
    ],
)
def test_a_bad_row_is_reported_and_the_rest_are_read(rows, row, cause):
    (line, error), good = rows(b"id,text\n" + row + b"\n2,fine\n")
    assert line == 2
    assert cause in error
    assert good == {"id": "2", "text": "fine"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,words\n1,x\n", r"a\.csv: line 1: no column is named text"),
        (
            "a.txt",
            "Number,Words\n11,a rash\n12,fine\n",
            "the columns are: Number, Words. Name .* --text-column",
        ),
        ("a.csv", CSV.encode("utf-16-le"), "encoding other than"),
        ("a.txt", "<?xml version='1.0'?>\n<posts/>", "XML"),
        ("a.txt", "{'id': 1, 'text': 'a rash'}\n", "Python"),
        ("a.db", b"SQLite format 3\0\x10", "binary"),
        ("a.parquet", b"PAR1\x15 cut short", "not a Parquet file"),
        ("a.xlsx", b"PK\x03\x04 cut short", "not a workbook"),
        pytest.param("a.zst", zstd.compress(b"x" * 2**27), "over 16 MiB", id="one endless line"),
        pytest.param("a.gz", gzip.compress(b"\n" * 2**27), "blank lines", id="endless blank lines"),
        ("a.json", '[\n{"text": "a"},\n{"text": }\n]', "line 3: invalid JSON"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-12], "ended before"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(rows, name, content, cause):
    with pytest.raises(FatalError, match=cause):
        rows(content, name)
