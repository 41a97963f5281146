"""Opens a file of posts and detects its format from its name and its first lines."""

import io
import re
import shutil
import tempfile
import zipfile
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from compression import bz2, gzip, lzma, zlib, zstd
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from monitor.errors import FatalError
from monitor.files.columns import ColumnChoice, without_bytes_literal
from monitor.files.json_values import json_rows
from monitor.files.layout import find_layout
from monitor.files.row import MAX_LINE, Lines, Row, row_of
from monitor.files.table import table_rows
from monitor.files.typed_tables import mapped_rows, parquet_rows, workbook_rows

_ANY_COLUMNS = ColumnChoice()
# Reddit's dumps are written with the largest window.
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
    b"BZh91AY&SY": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_TYPED_TABLES = {b"PAR1\x15": parquet_rows, b"PK\x03\x04": workbook_rows, b"\xd0\xcf\x11\xe0": workbook_rows}
_DAMAGED = OSError, EOFError, UnicodeError, zlib.error, zstd.ZstdError, lzma.LZMAError, zipfile.BadZipFile
_OPENS_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[{"\]]|$))')
_ASSIGNMENT = re.compile(r"\s*(?:(?:var|let|const) \w+|(?:window\.YTD|Grailbird)[\w.]+)\s*=")
"""How X's archives open."""
_NOT_READ = {
    "XML or HTML": re.compile(
        r"\s*<(?:\?xml|!doctype|[a-z][\w:-]*(?: [\w:-]+=[^<>]*)?>\s*(?:<|$))", re.IGNORECASE
    ),
    "Python's print-out of its objects": re.compile(r"\s*\[?\{'\w+': "),
    "YAML": re.compile(r"---\s*$|- [a-z_]+: "),
    "SQL": re.compile(r"INSERT INTO |CREATE TABLE |-- (?:MySQL|PostgreSQL)"),
    "a PDF or RTF document": re.compile(r"%PDF-|\{\\rtf"),
    "binary, or in an encoding other than UTF-8 or UTF-16": re.compile(r".*?[\0-\x06]"),
}
_SAMPLE, _MAX_BLANK_CHARACTERS = 12, 2**20


def read_rows(path: str | Path, choice: ColumnChoice = _ANY_COLUMNS) -> Iterator[Row]:
    """Stream the records of a file, or of standard input for `-`.

    An error in one record is reported in its row. One that spoils the whole file is a `FatalError`.
    """
    suffix = Path(re.sub(r"\.(gz|zst|bz2|xz)$", "", str(path).lower())).suffix
    piped = str(path) == "-"
    try:
        with ExitStack() as files:
            stored: Any = files.enter_context(open(0 if piped else path, "rb", closefd=not piped))
            if read_table := _by_magic(stored, _TYPED_TABLES):
                if not stored.seekable():  # These formats keep their index at the end.
                    shutil.copyfileobj(stored, stored := files.enter_context(tempfile.TemporaryFile()))
                yield from read_table(stored, choice)
            else:
                decompress = _by_magic(stored, _DECOMPRESSORS)
                yield from _rows(_lines(decompress(stored) if decompress else stored), suffix, choice)
    except (*_DAMAGED, FatalError) as error:
        raise FatalError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _by_magic[Reader](stored: io.BufferedReader, readers: dict[bytes, Reader]) -> Reader | None:
    return next((reader for magic, reader in readers.items() if stored.peek(16).startswith(magic)), None)


def _lines(stored: io.BufferedReader) -> Lines:
    encoding = "utf-16" if stored.peek(2).startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    text = io.TextIOWrapper(stored, encoding, errors="surrogateescape", newline="")
    blank = 0
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
        if len(line) == MAX_LINE:
            raise FatalError(f"line {number} is over {MAX_LINE >> 20} MiB; use one post a line")
        blank = blank + len(line) if line.isspace() else 0
        if blank > _MAX_BLANK_CHARACTERS:
            raise FatalError(f"line {number}: more than {_MAX_BLANK_CHARACTERS >> 20} MiB of blank lines")
        yield number, line


def _rows(lines: Lines, suffix: str, choice: ColumnChoice) -> Iterator[Row]:
    def as_json(lines: Lines) -> Iterator[Row]:
        return mapped_rows(json_rows(lines), choice) if choice.named else json_rows(lines)

    head: list[tuple[int, str]] = []
    sample: list[tuple[int, str]] = []
    for number, line in lines:
        if not sample and (assignment := _ASSIGNMENT.match(line)):
            return as_json(chain([(number, line[assignment.end() :])], lines))
        head.append((number, line))
        if line.strip():
            if not sample and (
                kind := next((kind for kind, opens in _NOT_READ.items() if opens.match(line)), None)
            ):
                raise FatalError(f"this is {kind}, which is not read; save it as CSV or JSON Lines")
            sample.append((number, line))
            # Deciding at once on JSON keeps a live pipe from waiting for more lines.
            if len(sample) <= 2 and suffix not in (".csv", ".tsv") and _OPENS_JSON.match(line):
                return as_json(chain(head, lines))
            if len(sample) == _SAMPLE:
                break
    lines = chain(head, lines)
    if (
        not sample
        or suffix in (".json", ".jsonl", ".ndjson")
        or 2 * sum(line.startswith('{"') for _, line in sample) > len(sample)
    ):
        return as_json(lines)
    if layout := find_layout(sample, suffix, choice):
        return table_rows(lines, layout, choice)
    return (
        row_of(n, {"text": without_bytes_literal(line.rstrip("\r\n"))}) for n, line in lines if line.strip()
    )
