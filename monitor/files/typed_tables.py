"""Rows from tables whose cells have types: workbooks, Parquet, and JSON objects of an unknown shape."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import chain, islice
from typing import Any, BinaryIO

from monitor.errors import FatalError
from monitor.files.columns import ColumnChoice
from monitor.files.row import MAX_LINE, Row

_HEADER_ROWS = 12
_MAX_WORKBOOK_BYTES, _MAX_EXPANSION = 2 * 2**30, 200
_PARQUET_BATCH_ROWS, _MAX_PARQUET_CELL_BYTES = 1024, 2**20
_EXACT_FLOATS = 1e15


def workbook_rows(stored: BinaryIO, choice: ColumnChoice) -> Iterator[Row]:
    """The rows of every sheet that has a text column. One sheet at a time is held in memory."""
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(stored):
        _check_archive(stored)
    stored.seek(0)
    found, refusal = False, FatalError("the workbook is empty")
    try:
        workbook = CalamineWorkbook.from_filelike(stored)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = enumerate(
                (list(map(_cell, row)) for row in (sheet.iter_rows() if sheet.height else ())), 1
            )
            if not (head := list(islice(rows, _HEADER_ROWS))):
                continue
            # A title may stand above the header, which names the most columns or else is the widest row.
            at, header = max(head, key=lambda row: (len(choice.find(row[1])), sum(map(bool, row[1]))))
            try:
                columns = choice.require(header)
            except FatalError as error:
                refusal = FatalError(f"sheet {name}: {error}")
                continue
            found = True
            yield from (choice.row(n, cells, columns) for n, cells in chain(head[at:], rows) if any(cells))
    except CalamineError as error:
        raise FatalError(f"not a workbook that can be read: {error}") from error
    if not found:
        raise refusal


def parquet_rows(stored: BinaryIO, choice: ColumnChoice) -> Iterator[Row]:
    """Only the columns that mean something are read, a batch at a time."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(stored, buffer_size=2**20, pre_buffer=False)
        # A struct's fields count as columns, such as user.protected. Lists do not.
        header = [column.path for column in table.schema if not column.max_repetition_level]
        paths = {field: header[index] for field, index in choice.require(header).items()}
        for group in map(table.metadata.row_group, range(table.num_row_groups)):
            if group.total_byte_size > max(group.num_rows * _MAX_PARQUET_CELL_BYTES, MAX_LINE):
                raise FatalError("its rows expand to more than 1 MiB each")
        columns, number = {field: index for index, field in enumerate(paths)}, 0
        for batch in table.iter_batches(_PARQUET_BATCH_ROWS, columns=list(paths.values()), use_threads=False):
            flat = pyarrow.Table.from_batches([batch])
            while any(pyarrow.types.is_struct(kind) for kind in flat.schema.types):
                flat = flat.flatten()
            cells = [_column_cells(flat[path]) for path in paths.values()]
            for number, row in enumerate(zip(*cells, strict=True), number + 1):  # noqa: B020
                yield choice.row(number, row, columns)
    except pyarrow.ArrowException as error:
        raise FatalError(f"not a Parquet file that can be read: {error}") from error


def mapped_rows(rows: Iterator[Row], choice: ColumnChoice) -> Iterator[Row]:
    """JSON objects as rows of a table, whose columns are their keys. `a.b` names a key inside another."""
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    for row in rows:
        try:
            cells = dict(_flattened(json.loads(row.payload), ""))
            if (header := tuple(cells)) not in layouts:
                layouts = {header: choice.require(header)}
            yield choice.row(row.line, list(cells.values()), layouts[header])
        except (FatalError, ValueError, RecursionError) as error:
            yield Row(row.line, b"", row.error or str(error))


def _flattened(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _flattened(inner, f"{path}.{key}" if path else key)
    else:
        yield path, _cell(value)


def _column_cells(column: Any) -> list[str]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):
        column = column.cast(pyarrow.timestamp("us"), safe=False)  # As UTC, and as fine as Python's times.
    return list(map(_cell, column.to_pylist()))


def _cell(value: object) -> str:
    """As a CSV file would hold it. A number too long for a float keeps its exponent, a sign of rounding."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float():
            return f"{value:e}" if abs(value) >= _EXACT_FLOATS else str(value).removesuffix(".0")
        case date():
            return value.isoformat()
        case bytes():
            return value.decode(errors="surrogateescape")
    return str(value)


def _check_archive(stored: BinaryIO) -> None:
    with zipfile.ZipFile(stored) as archive:
        parts = archive.infolist()
    if not any(part.filename.startswith("xl/") or part.filename == "content.xml" for part in parts):
        raise FatalError("this is a zip archive and no workbook; unpack it, and give the file of posts")
    size = sum(part.file_size for part in parts)
    if size > _MAX_WORKBOOK_BYTES or size > MAX_LINE + _MAX_EXPANSION * sum(
        part.compress_size for part in parts
    ):
        raise FatalError(f"the workbook expands to {size >> 20} MiB, which is past the limit; save it as CSV")
