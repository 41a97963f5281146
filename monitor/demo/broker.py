"""The broker inside librdkafka, which needs no Java."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, override

import confluent_kafka
from kafka import KafkaConsumer

from monitor.kafka.cluster import Client, Cluster, TopicWatch
from monitor.kafka.topics import Topic
from monitor.settings import Settings

_PARTITIONS = 4


class EmbeddedCluster(Cluster):
    """It speaks an old protocol, has no transactions, and creates topics as they are used."""

    @override
    def describe_topics(self, names: Iterable[str]) -> dict[str, Topic]:
        return dict.fromkeys(names, Topic(_PARTITIONS, {}))

    @override
    def ensure_topics(
        self, retention_days: Mapping[str, int | None], *, validate_only: bool = False
    ) -> dict[str, Topic]:
        return self.describe_topics(retention_days)

    @override
    @contextmanager
    def topic_watch(self) -> Iterator[TopicWatch]:
        yield self.describe_topics

    @override
    @contextmanager
    def connect(self, kind: Any, options: dict[str, object]) -> Iterator[Client]:
        options |= {"api_version": (2, 3), "allow_auto_create_topics": True}
        if kind is KafkaConsumer:
            options["isolation_level"] = "read_uncommitted"
        with super().connect(kind, options) as client:
            yield client


@contextmanager
def embedded_broker(settings: Settings) -> Iterator[Cluster]:
    """The broker lives as long as the client that asked for it."""
    owner = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = owner.list_topics(timeout=10).brokers.values()
    local = {"bootstrap_servers": f"{broker.host}:{broker.port}", "security_protocol": "PLAINTEXT"}
    yield EmbeddedCluster(settings.model_copy(update=local | {"delivery": "at-least-once"}))
    del owner
