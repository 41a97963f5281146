"""Consumes the output topics without a consumer group."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import NamedTuple

import structlog
from kafka import TopicPartition
from pydantic import ValidationError

from monitor.errors import FatalError, RetriableError
from monitor.events.output import SCHEMAS, Channel
from monitor.events.schema import Published
from monitor.kafka.cluster import Client, Cluster, offsets_at
from monitor.kafka.errors import translate_errors

_log = structlog.get_logger()
_MAX_LEAD_MS = 600_000


class ConsumedEvent(NamedTuple):
    """An event, and when and where it was written."""

    event: Published
    written: float
    partition: int
    offset: int


class Follower:
    """Gives committed events in about the order in which they were written, across topics."""

    def __init__(
        self, consumer: Client, schemas: dict[str, type[Published]], ends: dict[TopicPartition, int]
    ) -> None:
        self._consumer, self._schemas, self._ends = consumer, schemas, ends
        self._reached = dict.fromkeys(ends, 0)
        self.end_offsets_time = time.time()
        """When the end offsets that `caught_up` refers to were fetched."""

    @classmethod
    @contextmanager
    def open(cls, cluster: Cluster, channels: Sequence[Channel], since: float | None) -> Iterator[Follower]:
        """From a time on, where 0 is the oldest event and None is now. Missing topics are left out."""
        schemas = {cluster.settings.topic(channel): SCHEMAS[channel] for channel in channels}
        found = cluster.describe_topics(schemas)
        if not found:
            raise FatalError(
                f"none of {', '.join(schemas)} exists; start `rxwatch run`, or check topic_prefix"
            )
        partitions = [
            TopicPartition(name, n) for name, topic in found.items() for n in range(topic.partitions)
        ]
        with cluster.consumer(fetch_max_wait_ms=200, metadata_max_age_ms=30_000) as consumer:
            with translate_errors("finding the events"):
                consumer.assign(partitions)
                ends = consumer.end_offsets(partitions)
                for partition, offset in (
                    ends if since is None else offsets_at(consumer, partitions, since)
                ).items():
                    consumer.seek(partition, offset)
            yield cls(consumer, schemas, ends)

    @property
    def caught_up(self) -> bool:
        """Whether all has been read that was there on opening, or at the last `refresh_end_offsets`."""
        return not self._reached

    def refresh_end_offsets(self) -> None:
        """Fetch the current end offsets, which `caught_up` then refers to."""
        with translate_errors("counting partitions"):
            if sum(
                len(self._consumer.partitions_for_topic(name)) for name in {tp.topic for tp in self._ends}
            ) > len(self._ends):
                raise RetriableError("a topic has gained partitions")
        self.end_offsets_time, self._ends = time.time(), self._end_offsets()
        self._reached = dict.fromkeys(self._ends, 0)

    def offset_ranges(self, topic: str) -> list[range]:
        """By partition, the offsets that a topic holds."""
        partitions = sorted(partition for partition in self._ends if partition.topic == topic)
        with translate_errors("finding the oldest events"):
            starts = offsets_at(self._consumer, partitions, 0)
        return [range(starts[partition], self._ends[partition]) for partition in partitions]

    def seek(self, topic: str, offsets: Sequence[int]) -> None:
        """Read a topic from these offsets, one a partition."""
        for partition, offset in enumerate(offsets):
            self._consumer.seek(TopicPartition(topic, partition), offset)

    def poll(self) -> list[ConsumedEvent]:
        """The next events. Blocks for at most half a second."""
        consumer = self._consumer
        with translate_errors("reading events"):
            self._align_partitions()
            polled = consumer.poll(500, 5000)
            if not polled and self._reached:
                self._end_offsets()  # In an outage a poll is merely empty, but this fails.
            for partition, fetched in polled.items():
                if partition in self._reached:
                    self._reached[partition] = fetched[-1].timestamp
            for partition in list(self._reached):
                if (consumer.position(partition, 1000) or 0) >= self._ends[partition]:
                    del self._reached[partition]
        events = []
        for record in sorted(
            (record for fetched in polled.values() for record in fetched), key=attrgetter("timestamp")
        ):
            try:
                event = self._schemas[record.topic].model_validate_json(record.value or b"")
                events.append(ConsumedEvent(event, record.timestamp / 1000, record.partition, record.offset))
            except ValidationError:
                _log.warning(
                    "not an event", topic=record.topic, partition=record.partition, offset=record.offset
                )
        return events

    def _end_offsets(self) -> dict[TopicPartition, int]:
        with translate_errors("finding the newest events"):
            return dict(self._consumer.end_offsets(list(self._ends), 20_000))

    def _align_partitions(self) -> None:
        """Pause partitions that run ahead, so that retractions come near their events."""
        slowest = min(self._reached.values(), default=0)
        ahead = {partition for partition, time in self._reached.items() if time > slowest + _MAX_LEAD_MS}
        self._consumer.resume(*(self._consumer.paused() - ahead))
        self._consumer.pause(*ahead)
