"""Opens a file of posts and detects its format from its name and its first lines."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from monitor.errors import FatalError
from monitor.files.json_values import json_rows
from monitor.files.layout import find_layout
from monitor.files.row import MAX_LINE, Lines, Row, row_of
from monitor.files.table import table_rows

_OPENS_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[{"\]]|$))')
_SAMPLE = 12


def read_rows(path: str | Path, *, times: bool = True) -> Iterator[Row]:
    """Stream the records of a file, or of standard input for `-`.

    An error in one record is reported in its row. One that spoils the whole file is a `FatalError`.
    Without `times` a table's dates are left out, as spreadsheets rewrite them in ambiguous forms.
    """
    suffix = Path(str(path).lower().removesuffix(".gz")).suffix
    piped = str(path) == "-"
    try:
        with open(0 if piped else path, "rb", closefd=not piped) as stored:
            yield from _rows(_lines(stored), suffix, times)
    except (OSError, EOFError, zlib.error) as error:
        raise FatalError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    except FatalError as error:
        raise FatalError(f"{path}: {error}") from error


def _lines(stored: io.BufferedReader) -> Lines:
    compressed = stored.peek(2).startswith(b"\x1f\x8b")
    text = io.TextIOWrapper(
        gzip.GzipFile(fileobj=stored) if compressed else stored,
        encoding="utf-8-sig",
        errors="surrogateescape",
        newline="",
    )
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
        if len(line) == MAX_LINE:
            raise FatalError(f"line {number} is over {MAX_LINE >> 20} MiB; use one post a line")
        if number == 1 and "\0" in line:
            raise FatalError("this is not UTF-8 text; save it as UTF-8 CSV, TSV or JSON Lines")
        yield number, line


def _rows(lines: Lines, suffix: str, times: bool) -> Iterator[Row]:
    head: list[tuple[int, str]] = []
    sample: list[tuple[int, str]] = []
    for number, line in lines:
        head.append((number, line))
        if line.strip():
            sample.append((number, line))
            # Deciding at once on JSON keeps a live pipe from waiting for more lines.
            if len(sample) <= 2 and suffix not in (".csv", ".tsv") and _OPENS_JSON.match(line):
                return json_rows(chain(head, lines))
            if len(sample) == _SAMPLE:
                break
    lines = chain(head, lines)
    if not sample or suffix in (".json", ".jsonl", ".ndjson"):
        return json_rows(lines)
    if layout := find_layout(sample, suffix):
        if not times:
            layout.columns.pop("created_at", None)
        return table_rows(lines, layout)
    return (row_of(n, {"text": line.rstrip("\r\n")}) for n, line in lines if line.strip())
