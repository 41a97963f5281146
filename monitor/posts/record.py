"""A record of input, from a topic or from a file."""

from typing import NamedTuple


class Record(NamedTuple):
    """Kafka's records have these fields too. The rows of a file have no topic."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    """Milliseconds since 1970."""
    key: bytes | None
    value: bytes | None


def position(record: Record) -> str:
    """An id for a record that does not depend on its content.

    Offsets are used again after a topic is recreated or truncated, so it has the timestamp too.
    """
    return (
        f"{record.topic}:{record.partition}:{record.offset}:{record.timestamp}"
        if record.topic
        else str(record.offset)
    )
