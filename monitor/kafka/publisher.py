"""Puts payloads on the input topic."""

import random
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from monitor.kafka import topics
from monitor.kafka.cluster import Client, Cluster, flush
from monitor.kafka.errors import translate_errors

_STICKY_RECORDS = 500
_MAX_IN_FLIGHT_BYTES, _RECORD_OVERHEAD_BYTES = 8 * 2**20, 500


class Publisher:
    """Fills one partition's batch at a time, which is cheaper than spreading single records."""

    def __init__(self, producer: Client, name: str, topic: topics.Topic) -> None:
        self._producer, self._name, self._partitions = producer, name, topic.partitions
        self._pending: deque[tuple[Any, int]] = deque()
        self._in_flight = 0
        # Small files must not all go to one partition.
        self._sent = random.randrange(topic.partitions) * _STICKY_RECORDS
        self.max_bytes = topics.max_value_bytes(topic, producer.config["max_request_size"])
        self.acknowledged = 0

    @classmethod
    @contextmanager
    def open(cls, cluster: Cluster) -> Iterator[Publisher]:
        """Creates the topic if it is missing. Leaving without an error waits for the broker."""
        name = cluster.settings.input_topic
        topic = cluster.ensure_topics({name: None})[name]
        with cluster.producer(linger_ms=20) as producer, translate_errors(f"writing to {name}"):
            publisher = cls(producer, name, topic)
            yield publisher
            publisher.flush()

    def send(self, payload: bytes) -> None:
        """Queue a payload. Blocks while too much is unacknowledged."""
        partition = self._sent // _STICKY_RECORDS % self._partitions
        self._pending.append((self._producer.send(self._name, payload, partition=partition), len(payload)))
        self._sent += 1
        self._in_flight += len(payload) + _RECORD_OVERHEAD_BYTES
        self._collect_acks()
        if self._in_flight > _MAX_IN_FLIGHT_BYTES:
            self.flush()

    def flush(self) -> None:
        """Wait until the broker has acknowledged every record."""
        flush(self._producer)
        self._collect_acks(wait=True)

    def _collect_acks(self, *, wait: bool = False) -> None:
        while self._pending and (wait or self._pending[0][0].is_done):
            future, size = self._pending.popleft()
            if not future.succeeded():
                future.get(self._producer.config["delivery_timeout_ms"] / 1000)
            self._in_flight -= size + _RECORD_OVERHEAD_BYTES
            self.acknowledged += 1
