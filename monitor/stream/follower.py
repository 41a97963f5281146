"""Reads output topics back, outside any group."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import NamedTuple

import structlog
from kafka import TopicPartition
from pydantic import ValidationError

from monitor.errors import Interrupted, Problem
from monitor.events.message import SCHEMAS, Channel
from monitor.events.schema import Published
from monitor.stream import topics
from monitor.stream.cluster import Client, Cluster, offsets_at
from monitor.stream.failures import translated

_log = structlog.get_logger()
_LEAD_MS = 600_000


class Read(NamedTuple):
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
        self.marked = time.time()
        """When the mark for `caught_up` was set."""

    @classmethod
    @contextmanager
    def opened(
        cls, cluster: Cluster, channels: Sequence[Channel], since: float | None
    ) -> Iterator["Follower"]:
        """From a time on, where 0 is the oldest event and None is now. Missing topics are left out."""
        schemas = {cluster.settings.topic(channel): SCHEMAS[channel] for channel in channels}
        found = topics.describe(cluster, schemas)
        if not found:
            raise Problem(f"none of {', '.join(schemas)} exists; start `rxwatch run`, or check topic_prefix")
        partitions = [
            TopicPartition(name, n) for name, topic in found.items() for n in range(topic.partitions)
        ]
        with cluster.consumer(fetch_max_wait_ms=200, metadata_max_age_ms=30_000) as consumer:
            with translated("finding the events"):
                consumer.assign(partitions)
                ends = consumer.end_offsets(partitions)
                for partition, offset in (
                    ends if since is None else offsets_at(consumer, partitions, since)
                ).items():
                    consumer.seek(partition, offset)
            yield cls(consumer, schemas, ends)

    @property
    def caught_up(self) -> bool:
        """Whether all has been read that was there on opening, or at the last `look_ahead`."""
        return not self._reached

    def look_ahead(self) -> None:
        """Move the mark for `caught_up` to the present."""
        with translated("counting partitions"):
            if sum(
                len(self._consumer.partitions_for_topic(name)) for name in {own.topic for own in self._ends}
            ) > len(self._ends):
                raise Interrupted("a topic has gained partitions")
        self.marked, self._ends = time.time(), self._newest()
        self._reached = dict.fromkeys(self._ends, 0)

    def extents(self, topic: str) -> list[range]:
        """By partition, the offsets that a topic holds."""
        own = sorted(partition for partition in self._ends if partition.topic == topic)
        with translated("finding the oldest events"):
            starts = offsets_at(self._consumer, own, 0)
        return [range(starts[partition], self._ends[partition]) for partition in own]

    def skip_to(self, topic: str, offsets: Sequence[int]) -> None:
        """Read a topic from these offsets, one a partition."""
        for partition, offset in enumerate(offsets):
            self._consumer.seek(TopicPartition(topic, partition), offset)

    def poll(self) -> list[Read]:
        """The next events. Blocks for at most half a second."""
        consumer = self._consumer
        with translated("reading events"):
            self._keep_abreast()
            polled = consumer.poll(500, 5000)
            if not polled and self._reached:
                self._newest()  # In an outage a poll is merely empty, but this fails.
            for partition, own in polled.items():
                if partition in self._reached:
                    self._reached[partition] = own[-1].timestamp
            for partition in list(self._reached):
                if (consumer.position(partition, 1000) or 0) >= self._ends[partition]:
                    del self._reached[partition]
        events = []
        for record in sorted(
            (record for own in polled.values() for record in own), key=attrgetter("timestamp")
        ):
            try:
                event = self._schemas[record.topic].model_validate_json(record.value or b"")
                events.append(Read(event, record.timestamp / 1000, record.partition, record.offset))
            except ValidationError:
                _log.warning(
                    "not an event", topic=record.topic, partition=record.partition, offset=record.offset
                )
        return events

    def _newest(self) -> dict[TopicPartition, int]:
        with translated("finding the newest events"):
            return dict(self._consumer.end_offsets(list(self._ends), 20_000))

    def _keep_abreast(self) -> None:
        """Hold back partitions that run ahead, so that retractions come near their events."""
        slowest = min(self._reached.values(), default=0)
        ahead = {partition for partition, time in self._reached.items() if time > slowest + _LEAD_MS}
        self._consumer.resume(*(self._consumer.paused() - ahead))
        self._consumer.pause(*ahead)
