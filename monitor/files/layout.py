"""Finds a table's delimiter and the meaning of its columns, with or without a header."""

import csv
import re
from dataclasses import dataclass
from statistics import mode

from monitor.errors import FatalError
from monitor.tasks import LABELS

# For each field, the column names that mean it, the most specific first.
_NAMES = {
    "text": ("fulltext", "text", "tweettext", "tweetcontent", "tweet", "content", "body", "post", "message"),
    "id": ("idstr", "tweetid", "postid", "statusid", "id"),
    "label": ("label", "class"),
    "created_at": ("createdat", "timestamp", "date"),
    "lang": ("lang", "language"),
    "visibility": ("visibility",),
    "private": ("private", "isprivate"),
    "protected": ("protected", "userprotected", "authorprotected"),
    "task": ("task",),
    "span": ("span",),
}
_LABEL = re.compile(rf"[0-3](?:\.0)?|yes|no|noadr|{'|'.join(LABELS)}", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """How to read the lines after line `header`, which is 0 for a table that has none."""

    delimiter: str
    width: int
    columns: dict[str, int]
    header: int


def find_layout(sample: list[tuple[int, str]], suffix: str) -> Layout | None:
    """The layout of a table that starts with these lines, or None for plain text."""
    is_table = suffix in (".csv", ".tsv", ".tab")
    headers = [
        layout
        for number, line in sample
        for delimiter in "\t,;|"
        if (layout := _as_header(number, line, delimiter))
    ]
    # A title, or a post, can hold the word "text" too. A real header names the most columns.
    best = max(
        (
            layout
            for layout in headers
            if "text" in layout.columns and _heads_table(layout, sample, declared=is_table)
        ),
        key=lambda layout: (len(layout.columns), -layout.header, layout.width, layout.delimiter),
        default=None,
    )
    if best:
        return best
    first = sample[0][0]
    if not any(
        layout.header == first and layout.width > 1 and layout.columns.keys() & {"id", "label"}
        for layout in headers
    ):
        if layout := _headerless([line.rstrip("\r\n").split("\t") for _, line in sample]):
            return layout
        if not is_table:
            return None
    raise FatalError(f"line {first}: no column is named text, tweet or full_text; add such a header")


def _as_header(number: int, line: str, delimiter: str) -> Layout | None:
    if len(line) > 20_000:
        return None
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    names = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
    columns = {
        field: names.index(name)
        for field, known in _NAMES.items()
        for name in reversed(known)
        if name in names
    }
    if "text" in columns and names.count(names[columns["text"]]) > 1 and len(columns) > 1:
        raise FatalError(f"line {number}: two columns are named {cells[columns['text']].strip()}")
    return Layout(delimiter, len(cells), columns, number) if columns else None


def _heads_table(layout: Layout, sample: list[tuple[int, str]], *, declared: bool) -> bool:
    """Whether only titles stand above a header and, unless the file is a `declared` table, rows below."""
    above = [line for number, line in sample if number < layout.header]
    below = [line[:20_000] for number, line in sample if number > layout.header]
    filled = [sum(bool(cell.strip()) for cell in line.split(layout.delimiter)) for line in above]
    if "id" not in layout.columns and any(count >= layout.width for count in filled) and layout.width > 1:
        return False
    if declared or layout.columns.keys() & {"id", "label"}:
        return True
    widths = [len(cells) for cells in csv.reader(below, delimiter=layout.delimiter)]
    return not above and (layout.width == 1 or 2 * widths.count(layout.width) > len(widths))


def _headerless(rows: list[list[str]]) -> Layout | None:
    """The shared task's files: tab-separated ids and a label, with the text among them."""
    width = mode(map(len, rows))
    whole = [row for row in rows if len(row) >= width]
    columns = [[cell.strip() for cell in column] for column in zip(*whole, strict=False)]
    text = max(range(len(columns)), key=lambda c: sum(cell.count(" ") for cell in columns[c]))
    found = {"text": text}
    for index, cells in enumerate(columns):
        if index != text and all(map(_LABEL.fullmatch, cells)):
            found["label"] = index
        elif index != text and all(re.fullmatch(r"\S*\d\S*", cell) for cell in cells):
            found.setdefault("id", index)
    return Layout("\t", len(columns), found, 0) if len(found) > 1 else None
