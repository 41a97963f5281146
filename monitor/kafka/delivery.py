"""The order in which events and offsets are made durable. Nothing else commits."""

import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from kafka.errors import KafkaError

from monitor.errors import FatalError
from monitor.events.output import OutputRecord
from monitor.kafka.cluster import Client, Cluster, flush
from monitor.kafka.errors import translate_errors
from monitor.kafka.source import Checkpoint


class Delivery:
    """Publishes a batch's outputs and commits its input offsets."""

    def __init__(self, producer: Client, cluster: Cluster) -> None:
        self._producer, self._settings = producer, cluster.settings
        self._transactional = cluster.settings.delivery == "exactly-once"

    @classmethod
    @contextmanager
    def open(cls, cluster: Cluster, transactional_id: str) -> Iterator[Delivery]:
        """Opening with an id that was used before aborts its open transaction."""
        options: dict[str, object] = {"linger_ms": 1000}  # Each batch is flushed as a whole.
        if cluster.settings.delivery == "exactly-once":
            options |= {"transactional_id": transactional_id, "transaction_timeout_ms": cluster.timeout_ms}
        with cluster.producer(**options) as producer:
            if "transactional_id" in options:
                with translate_errors("starting transactions"):
                    producer.init_transactions()
            try:
                yield cls(producer, cluster)
            except FatalError:
                _abort(producer)
                raise

    def deliver(self, outputs: Sequence[OutputRecord], checkpoint: Checkpoint) -> None:
        """Commit both. After any error the caller must start again from the committed offsets."""
        producer = self._producer
        with translate_errors("publishing"):
            if self._transactional:
                producer.begin_transaction()
                # 1. Events, which read_committed consumers cannot see yet.
                self.send(outputs)
                # 2. Offsets, with our generation, which fences us if the group has rebalanced.
                producer.send_offsets_to_transaction(checkpoint.offsets, checkpoint.group_metadata)
                # 3. Both take effect at once.
                producer.commit_transaction()
            else:
                # A crash between these two repeats the events, with the same ids.
                self.send(outputs)
                checkpoint.commit_directly()

    def send(self, outputs: Sequence[OutputRecord]) -> None:
        """Return once the broker has acknowledged every record."""
        send, topic = self._producer.send, self._settings.topic
        sent, source = [], [("ce_source", f"urn:rxwatch:{self._settings.topic_prefix}".encode())]
        try:
            for channel, key, value, headers in outputs:
                sent.append(send(topic(channel), value, key, headers + source))
        finally:  # A failed write makes a later send() raise, without the cause.
            flush(self._producer)
            for future, output in zip(sent, outputs, strict=False):
                if not future.succeeded():
                    with translate_errors(f"writing to {topic(output.channel)}"):
                        future.get(self._producer.config["delivery_timeout_ms"] / 1000)


def _abort(producer: Client) -> None:
    """Best effort: spares consumers the wait for the transaction timeout."""

    def abort() -> None:
        with suppress(KafkaError):
            producer.abort_transaction()

    attempt = threading.Thread(target=abort, daemon=True)
    attempt.start()
    attempt.join(2)


def new_transactional_id(group: str) -> str:
    """Unique to a live worker. The group's generation, not this id, fences a former owner."""
    return f"{group}-{uuid.uuid4()}"
