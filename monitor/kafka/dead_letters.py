"""Reads dead letters, and finds their records in the input topic."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kafka import TopicPartition

from monitor.errors import FatalError
from monitor.kafka import patches
from monitor.kafka.cluster import Client, Cluster
from monitor.kafka.errors import translate_errors
from monitor.kafka.offsets import end_offsets, offsets_at
from monitor.posts.parser import OVERSIZED_BATCH
from monitor.posts.record import position


class DeadLetter(NamedTuple):
    """What its headers say."""

    id: str
    source: TopicPartition
    offset: int
    reason: str
    detail: str


def read_dead_letters(cluster: Cluster, since: float) -> Iterator[DeadLetter]:
    """Those written from a time on, up to the newest."""
    name = cluster.settings.topic("dead-letter")
    if not (topic := cluster.describe_topics([name]).get(name)):
        raise FatalError(f"{name} does not exist; start `rxwatch run`, or check topic_prefix")
    with cluster.consumer() as consumer:
        for partition in (TopicPartition(name, number) for number in range(topic.partitions)):
            for record in _scan(consumer, partition, offsets_at(consumer, [partition], since)[partition]):
                headers = {key: value.decode() for key, value in record.headers}
                source = TopicPartition(headers["source_topic"], int(headers["source_partition"]))
                yield DeadLetter(
                    headers["ce_id"],
                    source,
                    int(headers["source_offset"]),
                    headers["reason"],
                    headers["detail"],
                )


def source_values(
    cluster: Cluster, letters: Iterable[DeadLetter]
) -> Iterator[tuple[DeadLetter, bytes | None]]:
    """Each letter with its record's value, or with None if that record is gone or too large to read."""
    wanted: dict[TopicPartition, dict[int, DeadLetter]] = defaultdict(dict)
    for letter in letters:
        if replaced := wanted[letter.source].get(letter.offset):
            yield from [(replaced, None)] * (replaced.id != letter.id)
        wanted[letter.source][letter.offset] = letter
    topics = cluster.describe_topics({partition.topic for partition in wanted}) if wanted else {}
    with cluster.consumer() as consumer:
        for partition, by_offset in wanted.items():
            if partition.topic in topics and partition.partition < topics[partition.topic].partitions:
                for record in _scan(consumer, partition, 0, sorted(by_offset)):
                    # The id tells a record from a later one at the same offset.
                    if record.offset in by_offset and position(record).startswith(
                        by_offset[record.offset].id
                    ):
                        value = record.value or b""
                        yield by_offset.pop(record.offset), None if value == OVERSIZED_BATCH else value
            yield from ((letter, None) for letter in by_offset.values())


def _scan(
    consumer: Client, partition: TopicPartition, start: int, only: list[int] | None = None
) -> Iterator[Any]:
    """A partition's records from `start` to its end. Between the offsets of `only`, it skips ahead."""
    consumer.assign([partition])
    at = max(start, offsets_at(consumer, [partition], 0)[partition])
    end = end_offsets(consumer, [partition])[partition]
    stops = None if only is None else [offset for offset in only if offset < end] + [end]
    while at < end and (at := stops[bisect_left(stops, at)] if stops else at) < end:
        consumer.seek(partition, at)
        with translate_errors(f"reading {partition.topic}"):
            records = consumer.poll(2000, 5000).get(partition, ())
        if not records:
            end_offsets(consumer, [partition])  # In an outage a poll is merely empty, but this fails.
        yield from records
        at = patches.positions(consumer)[partition].offset
