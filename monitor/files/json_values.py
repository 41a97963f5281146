"""Rows from JSON Lines, from a JSON array, or from indented JSON."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice

from monitor.errors import FatalError
from monitor.files.row import MAX_LINE, Lines, Row, row_of

_BETWEEN_VALUES = re.compile(r"[\s,;\[\]]*")
_OPENS_DOCUMENT = re.compile(r"\s*(?:\[|\{\s*$)")


def json_rows(lines: Lines) -> Iterator[Row]:
    """One row for each JSON value; those of JSON Lines keep their original bytes."""
    lines = ((number, line) for number, line in lines)
    first = next((numbered for numbered in lines if numbered[1].strip()), None)
    if first and _OPENS_DOCUMENT.match(first[1]):
        yield from _document_rows(chain([first], lines), first[0])
    elif first:
        for number, line in chain([first], lines):
            if value := line.strip(" \t\r\n\ufeff"):
                yield Row(number, value.encode(errors="surrogateescape"))


def _document_rows(lines: Lines, number: int) -> Iterator[Row]:
    decoder, buffer, at = json.JSONDecoder(), "", 0
    while True:
        gap = _BETWEEN_VALUES.match(buffer, at)
        start = gap.end() if gap else at
        number += buffer.count("\n", at, start)
        try:
            value, at = decoder.raw_decode(buffer, start)
        except (ValueError, RecursionError) as error:
            # The value may only be incomplete. Doubling the buffer keeps the retries linear.
            rest = buffer[start:]
            more = "".join(line for _, line in islice(lines, 1 + rest.count("\n")))
            if not more and not rest:
                return
            if not more or len(rest) > MAX_LINE:
                cause = getattr(error, "msg", "too deep or too long")
                raise FatalError(f"line {number}: invalid JSON in the value here: {cause}") from error
            buffer, at = rest + more, 0
            continue
        if isinstance(value, str):
            yield row_of(number, {"text": value})
        else:
            yield Row(number, buffer[start:at].encode(errors="surrogateescape"))
        number += buffer.count("\n", start, at)
