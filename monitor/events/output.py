"""Records as they go to the output topics."""

from typing import Literal, NamedTuple, get_args

from monitor.events.schema import Event, Published, Retraction, Sample, Signal, Source, Summary, Volume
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
_MAX_VALUE_BYTES = 990_000
_HEADERS = {
    channel: [
        ("ce_specversion", b"1.0"),
        ("ce_type", f"rxwatch.{channel}.v1".encode()),
        ("content-type", b"application/json" if channel in SCHEMAS else b"application/octet-stream"),
    ]
    for channel in CHANNELS
}


class OutputRecord(NamedTuple):
    """An output record, with CloudEvents headers in binary mode. `Delivery` adds `ce_source`."""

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


def post_record(channel: Channel, value: Sample) -> OutputRecord:
    """The record for an event or a sample. One that a broker would refuse goes without its words and tags."""
    record = output_record(channel, value.case, value)
    if len(record.value) <= _MAX_VALUE_BYTES:
        return record
    spans = {
        name: [span.model_copy(update={"text": None}) for span in getattr(value, name)]
        for name in ("drugs", "reactions", "evidence")
        if isinstance(value, Event)
    }
    post = value.post.model_copy(update={"text": None, "tags": ()})
    return output_record(channel, value.case, value.model_copy(update={"post": post, **spans}))


def source_of(record: Record) -> Source:
    """Where a record came from."""
    return Source(topic=record.topic, partition=record.partition, offset=record.offset)


def dead_letter(record: Record, errors: list[ParseError]) -> OutputRecord:
    """The cause and the position, in headers. Nothing of the record, which may hold a private post."""
    details = {
        "ce_id": position(record),
        "reason": errors[0].reason,
        "detail": "; ".join(error.detail for error in errors)[:300],
        "source_topic": record.topic,
        "source_partition": record.partition,
        "source_offset": record.offset,
        "size": len(record.value or b""),
        "cut": "true" if record.value else "false",
    }
    headers = [*_HEADERS["dead-letter"], *((name, str(detail).encode()) for name, detail in details.items())]
    return OutputRecord("dead-letter", None, b"", headers)
