"""`rxwatch dead-letters`."""

import sys
from collections.abc import Collection

import click

from monitor.cli.output import standard_output
from monitor.events.printable import printable
from monitor.kafka.cluster import Cluster
from monitor.kafka.dead_letters import DeadLetter, read_dead_letters, source_values
from monitor.settings import Settings

_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")


def show_dead_letters(settings: Settings, positions: Collection[str], since: float, *, records: bool) -> int:
    """Print a line for each dead letter, or for its record, and return the exit status."""
    cluster, missing = Cluster(settings), set(positions)
    letters = [
        letter
        for letter in read_dead_letters(cluster, since)
        if not positions or _position(letter) in positions
    ]
    with standard_output() as output:
        if not (records or positions):
            output.writelines(
                f"{_position(letter)}\t{letter.reason}\t{printable(letter.detail)}\n".encode()
                for letter in letters
            )
            return 0
        for letter, value in source_values(cluster, letters):
            if value is None:
                missing.add(_position(letter))
                continue
            missing.discard(_position(letter))
            line = value.translate(_ONE_LINE)
            output.write(
                (printable(line.decode(errors="backslashreplace")).encode() if sys.stdout.isatty() else line)
                + b"\n"
            )
    for position in sorted(missing):
        click.echo(
            f"{position}: no dead letter is there, or the input topic no longer holds its record", err=True
        )
    return int(bool(missing))


def _position(letter: DeadLetter) -> str:
    return f"{letter.source.partition}:{letter.offset}"
