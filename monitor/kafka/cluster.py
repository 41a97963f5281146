"""Makes kafka-python's clients, which have no type hints, from the settings."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import KafkaError, KafkaTimeoutError

from monitor.events.output import Channel
from monitor.kafka import patches, topics
from monitor.kafka.errors import capture_client_log, translate_errors
from monitor.kafka.security import Security
from monitor.posts.parser import MAX_RECORD_BYTES, OVERSIZED_BATCH
from monitor.settings import Settings

Client = Any
type TopicWatch = Callable[[Iterable[str]], dict[str, topics.Topic]]
_REQUESTS_A_DELIVERY = 3
_MAX_DECOMPRESSED_BYTES = 4 * MAX_RECORD_BYTES


def flush(producer: Client) -> None:
    """Send the buffered records. Only their futures tell the outcome.

    The client's flush() returns normally after failed writes, and raises as soon as a batch is
    split for a topic that takes only smaller ones. After a leader is lost, its sending thread can
    sleep until the batches expire, so each half second a new flush wakes it.
    """
    for _ in range(producer.config["delivery_timeout_ms"] // 500):
        try:
            producer.flush(0.5)
        except KafkaTimeoutError:
            continue
        except KafkaError:
            pass
        return


class Cluster:
    """Each client is a context manager. Opening one blocks for up to 5 s."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self._security = settings, Security(settings)
        self.timeout_ms = 1000 * settings.request_timeout_seconds
        capture_client_log()
        patches.receive_in_bulk()
        patches.close_failed_sockets()
        patches.limit_decompression(_MAX_DECOMPRESSED_BYTES, OVERSIZED_BATCH)
        patches.time_out_transactions(self.timeout_ms + 2000)  # By then the broker has aborted.

    def describe_topics(self, names: Iterable[str]) -> dict[str, topics.Topic]:
        """Those of the topics that exist."""
        with self.admin() as admin, translate_errors("looking up topics"):
            return topics.describe(admin, list(names))

    def ensure_topics(
        self, retention_days: Mapping[str, int | None], *, validate_only: bool = False
    ) -> dict[str, topics.Topic]:
        """Create the topics that are missing or, with `validate_only`, fail if that could not be done."""
        with self.admin() as admin, translate_errors("creating topics"):
            configs = {name: topics.config_for(days, self.settings) for name, days in retention_days.items()}
            return topics.ensure(admin, configs, validate_only=validate_only)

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
            "request_timeout_ms": max(self.timeout_ms, 30_000),
            "fetch_max_bytes": 6 * 2**20,
        }
        with self.connect(KafkaConsumer, defaults | options) as consumer:
            patches.limit_poll_bytes(consumer, MAX_RECORD_BYTES)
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
            "max_request_size": self.settings.max_request_bytes,
            "request_timeout_ms": self.timeout_ms,
            "delivery_timeout_ms": _REQUESTS_A_DELIVERY * self.timeout_ms,
            "max_block_ms": 15_000,
            "retry_backoff_ms": 20,
            # The client does not ask for a new leader when the old one refuses connections.
            "metadata_max_age_ms": 3000,
        }
        with self.connect(KafkaProducer, defaults | options) as producer:
            patches.retry_unsent_requests(producer)
            try:
                yield producer
            finally:
                patches.close_without_flush(producer)

    @contextmanager
    def admin(self) -> Iterator[Client]:
        """A client for topics and their settings."""
        with self.connect(KafkaAdminClient, {"request_timeout_ms": self.timeout_ms}) as admin, closing(admin):
            yield admin

    @contextmanager
    def topic_watch(self) -> Iterator[TopicWatch]:
        """Looks topics up over one connection. It is cheap enough to call for every batch."""
        with self.admin() as admin:

            def look_up(names: Iterable[str]) -> dict[str, topics.Topic]:
                with translate_errors("looking up topics"):
                    return topics.identify(admin, list(names))

            yield look_up

    @contextmanager
    def connect(self, kind: Any, options: dict[str, object]) -> Iterator[Client]:
        """A client of that class, with the connection settings added to its options."""
        servers = self.settings.bootstrap_servers
        defaults = {
            "bootstrap_servers": servers.replace(" ", "").split(","),
            "client_id": "rxwatch",
            "bootstrap_timeout_ms": 5000,
            "reconnect_backoff_max_ms": 2000,
        }
        with patches.closing_network() as network:
            with translate_errors(f"connecting to {servers}", connecting=True):
                client = kind(kafka_client=network, **defaults | self._security.options() | options)
            yield client
