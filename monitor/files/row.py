"""What every kind of file is read into."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

Lines = Iterator[tuple[int, str]]
"""Numbered lines, each with its line break."""

MAX_LINE = 16 * 2**20


class Row(NamedTuple):
    """One record of a file as a JSON payload, or the `error` that kept it from being one."""

    line: int
    payload: bytes
    error: str = ""


def row_of(line: int, fields: dict[str, str]) -> Row:
    """The row that holds these fields."""
    try:
        return Row(line, msgspec.json.encode(fields))
    except UnicodeEncodeError:
        return Row(line, b"", "the text is not UTF-8; save the file as UTF-8")
