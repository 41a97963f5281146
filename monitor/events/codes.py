"""A team's own codes for reaction terms, such as those of its MedDRA licence."""

import csv
import re
from pathlib import Path

from monitor.errors import FatalError
from monitor.text.reactions import OTHER, Reactions
from monitor.text.terms import entry_for

_WHOLE_NUMBER = re.compile(r"^(\d+)\.0$")
"""As a spreadsheet saves a numeric code. One such as R11.0 keeps its ending."""


def read_codes(path: Path, reactions: Reactions) -> dict[str, str]:
    """From term to code. The file is a table with a `term` and a `code` column.

    A term may be given by any of its phrases. Rows for terms that the vocabulary lacks are passed over,
    so that a whole dictionary can be given.
    """
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise FatalError(f"{path}: {error}") from error
    names = {term.name: term for term in [*reactions.entries.values(), OTHER]}
    exact: dict[str, str] = {}
    by_phrase: dict[str, str] = {}
    for number, name, code in _rows(path, lines):
        if name in names:
            if exact.setdefault(name, code) != code:
                raise FatalError(f"{path}: line {number}: {name} already has the code {exact[name]}")
        elif term := reactions.entries.get(entry_for(name)):
            by_phrase.setdefault(term.name, code)
    if not (exact or by_phrase):
        raise FatalError(f"{path}: no row has both a code and a term of the vocabulary")
    return by_phrase | exact


def _rows(path: Path, lines: list[str]) -> list[tuple[int, str, str]]:
    for delimiter in "\t,;":
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)]
        for at, row in enumerate(rows):
            header = [cell.lower() for cell in row]
            if "term" in header and "code" in header:
                term, code = header.index("term"), header.index("code")
                return [
                    (number, cells[term].lower(), _WHOLE_NUMBER.sub(r"\1", cells[code]))
                    for number, cells in enumerate(rows[at + 1 :], at + 2)
                    if len(cells) > max(term, code) and cells[term] and cells[code]
                ]
    raise FatalError(f"{path}: no header names a term and a code column")
