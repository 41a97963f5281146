"""Records as they go to the output topics."""

from typing import Literal, NamedTuple, get_args

from monitor.events.schema import Event, Published, Retraction, Sample, Signal, Source, Summary, Volume
from monitor.posts.direct_messages import may_be_private
from monitor.posts.post import ParseError
from monitor.posts.record import Record, position
from monitor.tasks import TASKS

Channel = Literal[
    "drug",
    "intake",
    "adr",
    "vaccination",
    "retractions",
    "volume",
    "review",
    "signals",
    "summaries",
    "dead-letter",
]
"""An output topic without its prefix."""
CHANNELS: tuple[Channel, ...] = get_args(Channel)
SCHEMAS: dict[Channel, type[Published]] = {
    **dict.fromkeys(TASKS, Event),
    "retractions": Retraction,
    "volume": Volume,
    "review": Sample,
    "signals": Signal,
    "summaries": Summary,
}
_HEADERS = {
    channel: [
        ("ce_specversion", b"1.0"),
        ("ce_source", b"urn:rxwatch"),
        ("ce_type", f"rxwatch.{channel}.v1".encode()),
        ("content-type", b"application/json" if channel in SCHEMAS else b"application/octet-stream"),
    ]
    for channel in CHANNELS
}


class OutputRecord(NamedTuple):
    """An output record, with CloudEvents headers in binary mode."""

    channel: Channel
    key: bytes | None
    value: bytes
    headers: list[tuple[str, bytes]]


def output_record(channel: Channel, key: str | None, value: Published) -> OutputRecord:
    """The record that publishes a value."""
    headers = [*_HEADERS[channel], ("ce_id", value.id.encode())]
    return OutputRecord(
        channel, key.encode() if key else None, value.__pydantic_serializer__.to_json(value), headers
    )


def source_of(record: Record) -> Source:
    """Where a record came from."""
    return Source(topic=record.topic, partition=record.partition, offset=record.offset)


def dead_letter(record: Record, errors: list[ParseError], max_bytes: int) -> OutputRecord:
    """The record's own bytes, truncated to `max_bytes`, with the cause in the headers."""
    value = record.value or b""
    max_bytes = 0 if may_be_private(value) else max_bytes
    key = record.key if max_bytes and len(record.key or b"") < 512 else None
    details = {
        "ce_id": position(record),
        "reason": errors[0].reason,
        "detail": "; ".join(error.detail for error in errors)[:300],
        "source_topic": record.topic,
        "source_partition": record.partition,
        "source_offset": record.offset,
        "size": len(value),
        "cut": "true" if len(value) > max_bytes else "false",
    }
    headers = [*_HEADERS["dead-letter"], *((name, str(detail).encode()) for name, detail in details.items())]
    return OutputRecord("dead-letter", key, value[:max_bytes], headers)
