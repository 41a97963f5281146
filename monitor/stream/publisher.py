"""Puts payloads on the input topic."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from monitor.stream import topics
from monitor.stream.cluster import Client, Cluster
from monitor.stream.failures import translated

_RUN = 500
_MOST_IN_FLIGHT = 8 * 2**20


class Publisher:
    """Fills one partition's batch at a time, which is cheaper than spreading single records."""

    def __init__(self, producer: Client, name: str, topic: topics.Topic) -> None:
        self._producer, self._name, self._partitions = producer, name, topic.partitions
        self._pending: list[Any] = []
        self._in_flight = self._sent = 0
        self.room = topics.room_in(topic)
        self.acknowledged = 0

    @classmethod
    @contextmanager
    def opened(cls, cluster: Cluster) -> Iterator["Publisher"]:
        """Creates the topic if it is missing. Leaving without an error waits for the broker."""
        name = cluster.settings.input_topic
        topic = topics.ensure(cluster, {name: None})[name]
        with cluster.producer(linger_ms=20) as producer, translated(f"writing to {name}"):
            publisher = cls(producer, name, topic)
            yield publisher
            publisher.flush()

    def send(self, payload: bytes) -> None:
        """Queue a payload. Blocks while too much is unacknowledged."""
        partition = self._sent // _RUN % self._partitions
        self._pending.append(self._producer.send(self._name, payload, partition=partition))
        self._sent += 1
        self._in_flight += len(payload) + 500
        if self._in_flight > _MOST_IN_FLIGHT or self._pending[0].failed():
            self.flush()

    def flush(self) -> None:
        """Wait until the broker has taken all that was sent."""
        self._producer.flush()
        for future in self._pending:
            if future.failed():
                raise future.exception
            self.acknowledged += 1
        self._pending, self._in_flight = [], 0
