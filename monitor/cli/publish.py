"""`rxwatch publish`."""

from itertools import chain, islice

import click

from monitor.errors import FatalError
from monitor.events.printable import printable
from monitor.files.columns import ColumnChoice
from monitor.files.reader import read_rows
from monitor.kafka.cluster import Cluster
from monitor.kafka.publisher import Publisher
from monitor.services.memory import loading
from monitor.settings import Settings


def publish_file(settings: Settings, file: str, columns: ColumnChoice) -> int:
    """Send each row as it is, and return the exit status. The daemon parses the payloads."""
    rows, refused = read_rows(file, columns), 0
    with loading():
        first = list(islice(rows, 1))  # A file that cannot be read fails before any topic is made.
    with Publisher.open(Cluster(settings)) as publisher:
        try:
            for line, payload, error in chain(first, rows):
                if len(payload) > publisher.max_bytes:
                    error = f"{len(payload)} bytes is more than max.message.bytes or max_request_bytes allows"
                if error:
                    refused += 1
                    click.echo(f"{file}: line {line}: {printable(error)}", err=True)
                else:
                    publisher.send(payload)
            publisher.flush()
        except FatalError, KeyboardInterrupt:
            publisher.flush()
            raise
        finally:
            click.echo(f"published {publisher.acknowledged} records to {settings.input_topic}", err=True)
    return int(bool(refused))
