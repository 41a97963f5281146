"""Makes kafka-python's clients, which have no type hints, from the settings."""

import ssl
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError, KafkaTimeoutError

from monitor.errors import FatalError
from monitor.events.output import Channel
from monitor.kafka import patches, topics
from monitor.kafka.errors import capture_client_log, translate_errors
from monitor.posts.parser import MAX_RECORD_BYTES
from monitor.settings import Settings

Client = Any
TRANSACTION_TIMEOUT_MS = 10_000
DELIVERY_SECONDS = 30


def flush(producer: Client) -> None:
    """Send the buffered records. Only their futures tell the outcome.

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


class Cluster:
    """Each client is a context manager. Opening one blocks for up to 5 s."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        capture_client_log()
        patches.receive_in_bulk()
        patches.time_out_transactions(TRANSACTION_TIMEOUT_MS + 2000)  # By then the broker has aborted.

    def describe_topics(self, names: Iterable[str]) -> dict[str, topics.Topic]:
        """Those of the topics that exist."""
        with self.admin() as admin, translate_errors("looking up topics"):
            return topics.describe(admin, list(names))

    def ensure_topics(
        self, retention_days: Mapping[str, int | None], *, validate_only: bool = False
    ) -> dict[str, topics.Topic]:
        """Create the topics that are missing or, with `validate_only`, fail if that could not be done."""
        with self.admin() as admin, translate_errors("creating topics"):
            return topics.ensure(admin, retention_days, validate_only=validate_only)

    def ensure_outputs(self, channels: Iterable[Channel]) -> dict[str, topics.Topic]:
        """Create the output topics that are missing."""
        return self.ensure_topics({self.settings.topic(c): topics.RETENTION_DAYS[c] for c in channels})

    @contextmanager
    def consumer(self, **options: object) -> Iterator[Client]:
        """A consumer that sees only committed records and commits nothing by itself."""
        defaults = {
            "metrics_enabled": False,
            "enable_auto_commit": False,
            "isolation_level": "read_committed",
            "allow_auto_create_topics": False,
            "auto_offset_reset": "earliest",
            "fetch_max_bytes": 6 * 2**20,
        }
        consumer = self.connect(KafkaConsumer, defaults | options)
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
            "allow_auto_create_topics": False,
            "compression_type": None if compression == "none" else compression,
            "batch_size": 256 * 2**10,
            "max_request_size": MAX_RECORD_BYTES + 2**16,
            "request_timeout_ms": TRANSACTION_TIMEOUT_MS,
            "delivery_timeout_ms": DELIVERY_SECONDS * 1000,
            "max_block_ms": 15_000,
            "retry_backoff_ms": 20,
            # The client does not ask for a new leader when the old one refuses connections.
            "metadata_max_age_ms": 3000,
        }
        producer = self.connect(KafkaProducer, defaults | options)
        patches.retry_unsent_requests(producer)
        try:
            yield producer
        finally:
            patches.close_without_flush(producer)

    @contextmanager
    def admin(self) -> Iterator[Client]:
        """A client for topics and their settings."""
        admin = self.connect(KafkaAdminClient, {"request_timeout_ms": 10_000})
        try:
            yield admin
        finally:
            admin.close()

    def connect(self, kind: Any, options: dict[str, object]) -> Client:
        """A client of that class, with the connection settings added to its options."""
        settings = self.settings
        options |= {
            "bootstrap_servers": settings.bootstrap_servers.replace(" ", "").split(","),
            "client_id": "rxwatch",
            "bootstrap_timeout_ms": 5000,
            "reconnect_backoff_max_ms": 2000,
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
        with translate_errors(f"connecting to {settings.bootstrap_servers}", connecting=True):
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
            raise FatalError(
                f"cannot load the TLS files; check that they are PEM, and tls_key_password ({error})"
            ) from error
        return context
