"""Makes kafka-python's clients, which have no type hints, from the settings."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError, KafkaTimeoutError

from monitor.errors import Problem
from monitor.posts.reader import LARGEST_RECORD
from monitor.settings import Settings
from monitor.stream.failures import translated
from monitor.stream.internals import (
    close_at_once,
    give_up_on_transactions_after,
    receive_in_bulk,
    retry_unsent_requests,
)

Client = Any
TRANSACTION_TIMEOUT_MS = 10_000
DELIVERY_SECONDS = 30
receive_in_bulk()
give_up_on_transactions_after(TRANSACTION_TIMEOUT_MS + 2000)  # By then the broker has given up too.


def flush(producer: Client) -> None:
    """Send what is waiting. Only the futures tell the outcome.

    The client's flush() returns normally after failed writes, and raises as soon as a batch is
    split for a topic that takes only smaller ones. After a leader is lost, its sending thread can
    sleep until the batches expire, so each half second a new flush wakes it.
    """
    for _ in range(2 * DELIVERY_SECONDS):
        try:
            producer.flush(0.5)
        except KafkaTimeoutError:
            continue
        except KafkaError:
            pass
        return


def offsets_at(consumer: Client, partitions: list[TopicPartition], time: float) -> dict[TopicPartition, int]:
    """Where to start so as to read what was written from a time on; 0 is the oldest record."""
    if not time:
        return dict(consumer.beginning_offsets(partitions))
    ends = consumer.end_offsets(partitions)
    found = consumer.offsets_for_times(dict.fromkeys(partitions, int(time * 1000)))
    return {tp: at.offset if at else ends[tp] for tp, at in found.items()}


@dataclass(frozen=True)
class Cluster:
    """Each client is a context manager. Opening one blocks for up to 5 s."""

    settings: Settings
    embedded: bool = False
    """The demo's broker, which speaks an old protocol and makes topics as they are used."""

    @contextmanager
    def consumer(self, **options: object) -> Iterator[Client]:
        """A consumer that sees only committed records and commits nothing by itself."""
        defaults = {
            "metrics_enabled": False,
            "enable_auto_commit": False,
            "isolation_level": "read_uncommitted" if self.embedded else "read_committed",
            "allow_auto_create_topics": self.embedded,
            "auto_offset_reset": "earliest",
            "fetch_max_bytes": 6 * 2**20,
        }
        consumer = self._open(KafkaConsumer, defaults | options)
        try:
            yield consumer
        finally:
            with suppress(KafkaError):
                consumer.close(autocommit=False, timeout_ms=2000)

    @contextmanager
    def producer(self, **options: object) -> Iterator[Client]:
        """An idempotent producer. Closing it drops whatever has not been flushed."""
        compression = self.settings.compression
        defaults = {
            "metrics_enabled": False,
            "enable_idempotence": True,
            "allow_auto_create_topics": self.embedded,
            "compression_type": None if compression == "none" else compression,
            "batch_size": 256 * 2**10,
            "max_request_size": LARGEST_RECORD + 2**16,
            "request_timeout_ms": TRANSACTION_TIMEOUT_MS,
            "delivery_timeout_ms": DELIVERY_SECONDS * 1000,
            "max_block_ms": 15_000,
            "retry_backoff_ms": 20,
            # It does not ask for a new leader when the old one refuses connections.
            "metadata_max_age_ms": 3000,
        }
        producer = self._open(KafkaProducer, defaults | options)
        retry_unsent_requests(producer)
        try:
            yield producer
        finally:
            close_at_once(producer)

    @contextmanager
    def admin(self) -> Iterator[Client]:
        """A client for topics and their settings."""
        admin = self._open(KafkaAdminClient, {"request_timeout_ms": 10_000})
        try:
            yield admin
        finally:
            admin.close()

    def _open(self, kind: Any, options: dict[str, object]) -> Client:
        settings = self.settings
        options |= {
            "bootstrap_servers": settings.bootstrap_servers.replace(" ", "").split(","),
            "client_id": "rxwatch",
            "bootstrap_timeout_ms": 5000,
            "reconnect_backoff_max_ms": 2000,
            "api_version": (2, 3) if self.embedded else None,
            "security_protocol": settings.security_protocol,
        }
        if settings.security_protocol.endswith("SSL"):
            options |= {"ssl_context": self._tls(), "ssl_check_hostname": settings.tls_check_hostname}
        if settings.sasl_username:
            options |= {
                "sasl_mechanism": settings.sasl_mechanism,
                "sasl_plain_username": settings.sasl_username,
                "sasl_plain_password": settings.secret("sasl_password"),
            }
        with translated(f"connecting to {settings.bootstrap_servers}", connecting=True):
            return kind(**options)

    def _tls(self) -> ssl.SSLContext:
        settings = self.settings
        try:
            context = ssl.create_default_context(cafile=settings.tls_ca_file)
            context.check_hostname = settings.tls_check_hostname
            if settings.tls_cert_file:
                password = settings.secret("tls_key_password") or ""
                context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file, password)
        except OSError as error:
            raise Problem(
                f"cannot load the TLS files; check that they are PEM, and tls_key_password ({error})"
            ) from error
        return context
