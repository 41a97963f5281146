"""`rxwatch publish`."""

from itertools import chain, islice

import click

from monitor.cli.memory import loading
from monitor.errors import Problem
from monitor.files.reader import read_rows
from monitor.settings import Settings
from monitor.stream.cluster import Cluster
from monitor.stream.publisher import Publisher


def publish_file(settings: Settings, file: str) -> int:
    """Send each row as it is, and return the exit status. The daemon judges the payloads."""
    rows, refused = read_rows(file), 0
    with loading():
        first = list(islice(rows, 1))  # A file that cannot be read fails before any topic is made.
    with Publisher.opened(Cluster(settings)) as publisher:
        try:
            for line, payload, fault in chain(first, rows):
                if len(payload) > publisher.room:
                    fault = f"{len(payload)} bytes is more than the topic's max.message.bytes allows"
                if fault:
                    refused += 1
                    click.echo(f"{file}: line {line}: {fault}", err=True)
                else:
                    publisher.send(payload)
            publisher.flush()
        except (Problem, KeyboardInterrupt):
            publisher.flush()
            raise
        finally:
            click.echo(f"published {publisher.acknowledged} records to {settings.input_topic}", err=True)
    return int(bool(refused))
