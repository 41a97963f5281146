"""Asks the broker where partitions begin and end."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import TopicPartition

from monitor.errors import RetriableError
from monitor.kafka.errors import translate_errors

type Offsets = dict[TopicPartition, int]


def end_offsets(consumer: Any, partitions: list[TopicPartition], timeout_ms: int = 20_000) -> Offsets:
    """For a read_committed consumer, the last stable offsets."""
    with _listing():
        return dict(consumer.end_offsets(partitions, timeout_ms))


def offsets_at(consumer: Any, partitions: list[TopicPartition], time: float) -> Offsets:
    """Where to start so as to read what was written from a time on; 0 is the oldest record."""
    with _listing():
        if not time:
            return dict(consumer.beginning_offsets(partitions))
        ends = end_offsets(consumer, partitions)
        found = consumer.offsets_for_times(dict.fromkeys(partitions, int(time * 1000)))
        return {tp: at.offset if at else ends[tp] for tp, at in found.items()}


@contextmanager
def _listing() -> Iterator[None]:
    try:
        with translate_errors("listing offsets"):
            yield
    except KeyError as error:  # The client's, for a partition that has gone.
        raise RetriableError("listing offsets: a topic was deleted") from error
