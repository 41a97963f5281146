"""Finds a table's delimiter and the meaning of its columns, with or without a header."""

import csv
import re
from dataclasses import dataclass, replace
from statistics import mode

from monitor.errors import FatalError
from monitor.files.columns import ColumnChoice
from monitor.tasks import LABELS

_LABEL = re.compile(rf"[0-3](?:\.0)?|yes|no|noadr|{'|'.join(LABELS)}", re.IGNORECASE)
_DELIMITERS, _MAX_HEADER = "\t,;|", 20_000
_COLUMN_NAME = re.compile(r"[^\W\d][\w .()/-]{0,39}|")


@dataclass(frozen=True)
class Layout:
    """How to read the lines after line `header`, which is 0 for a table that has none."""

    delimiter: str
    width: int
    columns: dict[str, int]
    header: int


def find_layout(sample: list[tuple[int, str]], suffix: str, choice: ColumnChoice) -> Layout | None:
    """The layout of a table that starts with these lines, or None for plain text."""
    is_table = suffix in (".csv", ".tsv", ".tab") or bool(choice.named)
    headers = [
        layout
        for number, line in sample
        for delimiter in _DELIMITERS
        if (layout := _as_header(number, line, delimiter, choice))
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
        return replace(best, columns=_columns(best.header, dict(sample)[best.header], best.delimiter, choice))
    first = sample[0][0]
    if not any(
        layout.header == first and layout.width > 1 and layout.columns.keys() & {"id", "label"}
        for layout in headers
    ):
        if not choice.named and (
            layout := _headerless([line.rstrip("\r\n").split("\t") for _, line in sample])
        ):
            return layout
        if not (is_table or _looks_like_table(sample)):
            return None
    # The error lists the columns of the widest line, as any title above it is narrower.
    _, number, delimiter = min(
        (-len(_cells(line, mark)), n, mark) for n, line in sample for mark in _DELIMITERS
    )
    line = dict(sample)[number]
    return Layout(delimiter, len(_cells(line, delimiter)), _columns(number, line, delimiter, choice), number)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:_MAX_HEADER]], delimiter=delimiter, skipinitialspace=True))


def _columns(number: int, header: str, delimiter: str, choice: ColumnChoice) -> dict[str, int]:
    try:
        return choice.require(_cells(header, delimiter))
    except FatalError as error:
        raise FatalError(f"line {number}: {error}") from None


def _as_header(number: int, line: str, delimiter: str, choice: ColumnChoice) -> Layout | None:
    cells = _cells(line, delimiter) if len(line) < _MAX_HEADER else []
    return Layout(delimiter, len(cells), columns, number) if (columns := choice.find(cells)) else None


def _looks_like_table(sample: list[tuple[int, str]]) -> bool:
    """Whether the first line is short names with no space after their delimiter, above rows of its width."""
    header = sample[0][1]
    return len(sample) > 1 and any(
        len(names := _cells(header, delimiter)) > 1
        and delimiter + " " not in header
        and all(map(_COLUMN_NAME.fullmatch, names))
        and 2 * sum(len(_cells(line, delimiter)) == len(names) for _, line in sample[1:]) >= len(sample)
        for delimiter in _DELIMITERS
    )


def _heads_table(layout: Layout, sample: list[tuple[int, str]], *, declared: bool) -> bool:
    """Whether only titles stand above a header and, unless the file is a `declared` table, rows below."""
    above = [line for number, line in sample if number < layout.header]
    below = [line[:_MAX_HEADER] for number, line in sample if number > layout.header]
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
