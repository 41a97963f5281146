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
from monitor.kafka import patches
from monitor.kafka.cluster import Client, Cluster, TopicWatch
from monitor.kafka.errors import translate_errors
from monitor.kafka.offsets import end_offsets, offsets_at

_log = structlog.get_logger()
_MAX_LEAD_MS = 600_000
_TOPIC_CHECK_SECONDS = 2


class ConsumedEvent(NamedTuple):
    """An event, and when and where it was written."""

    event: Published
    written: float
    partition: int
    offset: int


class Follower:
    """Gives committed events in about the order in which they were written, across topics."""

    def __init__(
        self, consumer: Client, watch: TopicWatch, schemas: dict[str, type[Published]], *, fixed_topics: bool
    ) -> None:
        self._consumer, self._watch, self._schemas, self._fixed_topics = (
            consumer,
            watch,
            schemas,
            fixed_topics,
        )
        self._topics, self._topics_checked = watch(schemas), time.monotonic()
        if not self._topics:
            raise FatalError(
                f"none of {', '.join(schemas)} exists; start `rxwatch run`, or check topic_prefix"
            )
        consumer.assign(self._partitions())
        self._ends = end_offsets(consumer, self._partitions())
        self._reached = dict.fromkeys(self._ends, 0)
        self.end_offsets_time = time.time()
        """When the end offsets that `caught_up` refers to were fetched."""

    @classmethod
    @contextmanager
    def open(
        cls, cluster: Cluster, channels: Sequence[Channel], since: float | None, *, fixed_topics: bool = False
    ) -> Iterator[Follower]:
        """From a time on, where 0 is the oldest event and None is now.

        Topics and partitions that appear later are read from their start, and deleted ones are dropped.
        With `fixed_topics`, any such change is a `RetriableError` instead.
        """
        schemas = {cluster.settings.topic(channel): SCHEMAS[channel] for channel in channels}
        with cluster.topic_watch() as watch, cluster.consumer(fetch_max_wait_ms=200) as consumer:
            follower = cls(consumer, watch, schemas, fixed_topics=fixed_topics)
            starts = follower._ends if since is None else offsets_at(consumer, list(follower._ends), since)
            for partition, offset in starts.items():
                consumer.seek(partition, offset)
            yield follower

    @property
    def caught_up(self) -> bool:
        """Whether all has been read that was there on opening, or at the last `refresh_end_offsets`."""
        return not self._reached

    def refresh_end_offsets(self) -> None:
        """Fetch the current end offsets, which `caught_up` then refers to."""
        self._check_topics()
        self.end_offsets_time, self._ends = time.time(), end_offsets(self._consumer, list(self._ends))
        self._reached = dict.fromkeys(self._ends, 0)

    def offset_ranges(self, topic: str) -> list[range]:
        """By partition, the offsets that a topic holds."""
        partitions = sorted(partition for partition in self._ends if partition.topic == topic)
        starts = offsets_at(self._consumer, partitions, 0)
        return [range(starts[partition], self._ends[partition]) for partition in partitions]

    def seek(self, topic: str, offsets: Sequence[int]) -> None:
        """Read a topic from these offsets, one a partition."""
        for partition, offset in enumerate(offsets):
            self._consumer.seek(TopicPartition(topic, partition), offset)

    def poll(self) -> list[ConsumedEvent]:
        """The next events. While Kafka is up, blocks for at most half a second."""
        consumer = self._consumer
        if time.monotonic() > self._topics_checked + _TOPIC_CHECK_SECONDS:
            self._check_topics()
        with translate_errors("reading events"):
            self._align_partitions()
            polled = consumer.poll(500, 5000)
            if not polled and self._reached:
                self._watch(self._schemas)  # In an outage a poll is merely empty, but this fails.
            for partition, fetched in polled.items():
                if partition in self._reached:
                    self._reached[partition] = fetched[-1].timestamp
            for partition, position in patches.positions(consumer).items():
                if partition in self._reached and position.offset >= self._ends[partition]:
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

    def _partitions(self) -> list[TopicPartition]:
        return [
            TopicPartition(name, n) for name, topic in self._topics.items() for n in range(topic.partitions)
        ]

    def _check_topics(self) -> None:
        try:
            found = self._watch(self._schemas)
        except RetriableError:
            if self._fixed_topics:
                raise
            return  # Following goes on when Kafka is back.
        finally:
            self._topics_checked = time.monotonic()
        changed = sorted(name for name in self._schemas if found.get(name) != self._topics.get(name))
        if not changed:
            return
        if self._fixed_topics:
            raise RetriableError(f"{changed[0]} was deleted, recreated or given more partitions")
        _log.warning("topics were created, deleted or given more partitions", topics=changed)
        same = {name for name, topic in self._topics.items() if name in found and found[name].id == topic.id}
        kept = {tp: at.offset for tp, at in patches.positions(self._consumer).items() if tp.topic in same}
        self._topics, self._reached = found, {tp: at for tp, at in self._reached.items() if tp.topic in same}
        self._consumer.unsubscribe()
        self._consumer.assign(self._partitions())
        for partition, offset in kept.items():
            self._consumer.seek(partition, offset)

    def _align_partitions(self) -> None:
        """Pause partitions that run ahead, so that retractions come near their events."""
        slowest = min(self._reached.values(), default=0)
        ahead = {partition for partition, time in self._reached.items() if time > slowest + _MAX_LEAD_MS}
        self._consumer.resume(*(self._consumer.paused() - ahead))
        self._consumer.pause(*ahead)
