"""Rows from CSV and TSV, where a stray quote never swallows the rows after it."""

import csv
from collections import deque
from collections.abc import Iterator

from monitor.files.columns import ColumnChoice
from monitor.files.layout import Layout
from monitor.files.row import Lines, Row

csv.field_size_limit(2**20)


def table_rows(lines: Lines, layout: Layout, choice: ColumnChoice) -> Iterator[Row]:
    """One row for each record below the header that is not blank."""
    for number, cells in _records(lines, layout):
        if cells is None:
            yield Row(number, b"", 'a quoted cell is not closed; write a quote inside one as ""')
        elif not "".join(cells).strip():
            continue
        elif len(cells) <= layout.columns["text"] or "".join(cells[layout.width :]).strip():
            yield Row(number, b"", f"{len(cells)} cells where the table has {layout.width} columns")
        else:
            yield choice.row(number, cells, layout.columns)


def _records(lines: Lines, layout: Layout) -> Iterator[tuple[int, list[str] | None]]:
    unread: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def following(line: str) -> Iterator[str]:
        yield line
        while numbered := unread.popleft() if unread else next(lines, None):
            taken.append(numbered)
            yield numbered[1]

    delimiter = layout.delimiter
    # Where nothing can follow the text, a delimiter inside it is part of it.
    open_ended = layout.width == 1 or (not layout.header and layout.columns["text"] == layout.width - 1)
    while numbered := unread.popleft() if unread else next(lines, None):
        number, line = numbered
        if number <= layout.header or not line.strip():
            continue
        as_written = line.rstrip("\r\n").split(delimiter, layout.width - 1 if open_ended else -1)
        cells: list[str] | None = as_written
        if layout.header and '"' in line and any(cell.lstrip(" ").startswith('"') for cell in as_written):
            taken.clear()
            try:
                reader = csv.reader(following(line), delimiter=delimiter, strict=True, skipinitialspace=True)
                cells = next(reader)
            except csv.Error:
                cells = None
            swallowed = (
                delimiter == "\t"
                and any(rest.count("\t") == layout.width - 1 > 0 for _, rest in taken)
                and len(as_written) == layout.width
            )
            if cells is None or swallowed:
                unread.extendleft(reversed(taken))
                cells = as_written if delimiter == "\t" or layout.width == 1 else None
        yield number, cells
