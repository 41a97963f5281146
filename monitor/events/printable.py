"""Keeps a post's text from acting on a terminal or a spreadsheet."""

import re

# Escape codes and changes of direction would let a post rewrite the screen.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str, keep: str = "") -> str:
    """With a space for each control character but those to `keep`. Offsets into it still hold."""
    return _CONTROLS.sub(lambda found: found[0] if found[0] in keep else " ", text)


def printable_json(lines: bytes) -> bytes:
    """JSON Lines with the same values, and with those controls escaped that JSON allows as they are."""
    return _CONTROLS.sub(
        lambda found: "\n" if found[0] == "\n" else rf"\u{ord(found[0]):04x}", lines.decode()
    ).encode()


def inert_cell(cell: str) -> str:
    """Without escape codes, and with an apostrophe before what a spreadsheet would run as a formula."""
    cell = printable(cell, keep="\n\t")
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
