"""Records as they go to the output topics."""

from typing import Literal, NamedTuple, get_args

from monitor.events.schema import Event, Published, Retraction, Sample, Signal, Source, Summary, Volume
from monitor.posts.messages import may_be_private
from monitor.posts.post import Unreadable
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


class Message(NamedTuple):
    """An output record, with CloudEvents headers in binary mode."""

    channel: Channel
    key: bytes | None
    value: bytes
    headers: list[tuple[str, bytes]]


def message(channel: Channel, key: str | None, value: Published) -> Message:
    """The record that publishes a value."""
    headers = [*_HEADERS[channel], ("ce_id", value.id.encode())]
    return Message(
        channel, key.encode() if key else None, value.__pydantic_serializer__.to_json(value), headers
    )


def source_of(record: Record) -> Source:
    """Where a record came from."""
    return Source(topic=record.topic, partition=record.partition, offset=record.offset)


def dead_letter(record: Record, faults: list[Unreadable], room: int) -> Message:
    """The record's own bytes, as many as there is room for, with the cause in the headers."""
    value = record.value or b""
    room = 0 if may_be_private(value) else room
    key = record.key if room and len(record.key or b"") < 512 else None
    facts = {
        "ce_id": position(record),
        "reason": faults[0].fault,
        "detail": "; ".join(fault.detail for fault in faults)[:300],
        "source_topic": record.topic,
        "source_partition": record.partition,
        "source_offset": record.offset,
        "size": len(value),
        "cut": "true" if len(value) > room else "false",
    }
    headers = [*_HEADERS["dead-letter"], *((name, str(fact).encode()) for name, fact in facts.items())]
    return Message("dead-letter", key, value[:room], headers)
