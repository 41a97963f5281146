"""An independent client (confluent-kafka) on either side of the daemon."""

import json
import uuid

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import OffsetSpec

from monitor.demo.feed import SAMPLES
from tests.rig.daemon import until

TASKS = ("drug", "intake", "adr", "vaccination")
TEXTS = SAMPLES["everyday"] + SAMPLES["health"]
REACTION = "this seroquel is making me so dizzy and nauseous"


def posts(count, start=0, texts=TEXTS):
    """Payloads with distinct ids."""
    return [
        json.dumps({"id": str(n), "text": texts[n * 7 % len(texts)]}).encode()
        for n in range(start, start + count)
    ]


class Site:
    """An input topic, a prefix and a group for one test, on a shared broker."""

    def __init__(self, kafka, partitions=4, **config):
        self.kafka, self.name, self.partitions = kafka, f"t{uuid.uuid4().hex[:8]}", partitions
        self.input = f"{self.name}.raw"
        self.connection = {
            "bootstrap_servers": kafka.servers,
            "input_topic": self.input,
            "topic_prefix": self.name,
        }
        self.options = self.connection | {"group": self.name}
        self._offset_consumers = {}
        kafka.create(self.input, partitions, **config)

    def producer(self, **config):
        defaults = {
            "bootstrap.servers": self.kafka.servers,
            "enable.idempotence": True,
            "message.max.bytes": 2**25,
            "log_level": 0,
            "reconnect.backoff.max.ms": 500,
        }
        return Producer(defaults | {key.replace("_", "."): value for key, value in config.items()})

    def publish(self, payloads, producer=None):
        producer, failures = producer or self.producer(), []
        for number, payload in enumerate(payloads):
            while len(producer) > 50_000:
                producer.poll(0.05)
            producer.produce(
                self.input,
                payload,
                partition=number % self.partitions,
                on_delivery=lambda error, _: error and failures.append(error),
            )
        assert producer.flush(300) == 0
        assert not failures

    def reader(self, *channels):
        """Reads committed records from the start of some output topics."""
        config = {
            "bootstrap.servers": self.kafka.servers,
            "group.id": "reader",
            "isolation.level": "read_committed",
        }
        consumer = Consumer(
            config
            | {
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "log_level": 0,
                "fetch.wait.max.ms": 10,
                "reconnect.backoff.max.ms": 500,
            }
        )
        topics = consumer.list_topics(timeout=30).topics
        names = [f"{self.name}.{channel}" for channel in channels]
        consumer.assign(
            [TopicPartition(name, p, OFFSET_BEGINNING) for name in names for p in topics[name].partitions]
        )
        return consumer

    def records(self, *channels):
        """All that is committed on some output topics."""
        until(self.settled)
        consumer, records = self.reader(*channels), []
        waiting = {(tp.topic, tp.partition) for tp in consumer.assignment()}
        while waiting:
            record = consumer.poll(60)
            if not record.error():
                records.append(record)
            elif record.error().code() == KafkaError._PARTITION_EOF:
                waiting.discard((record.topic(), record.partition()))
        consumer.close()
        return records

    def events(self, *channels):
        return [json.loads(record.value()) for record in self.records(*channels or TASKS)]

    def settled(self):
        """Whether no open transaction, such as a killed worker's, hides events from readers."""
        topics, names = (
            self.kafka.admin.list_topics(timeout=30).topics,
            [f"{self.name}.{task}" for task in TASKS],
        )
        ends = {
            TopicPartition(name, p): OffsetSpec.latest() for name in names for p in topics[name].partitions
        }
        stable, written = (
            {
                tp: end.result().offset
                for tp, end in self.kafka.admin.list_offsets(ends, isolation_level=level).items()
            }
            for level in (IsolationLevel.READ_COMMITTED, IsolationLevel.READ_UNCOMMITTED)
        )
        return stable == written

    def committed(self, group=None):
        """The sum of a group's committed offsets."""
        # The admin client's call for this can crash librdkafka while the coordinator is being chosen.
        group = group or self.name
        if group not in self._offset_consumers:
            config = {"bootstrap.servers": self.kafka.servers, "group.id": group, "log_level": 0}
            self._offset_consumers[group] = Consumer(
                config | {"isolation.level": "read_uncommitted", "reconnect.backoff.max.ms": 500}
            )
        partitions = [TopicPartition(self.input, partition) for partition in range(self.partitions)]
        try:
            return sum(max(tp.offset, 0) for tp in self._offset_consumers[group].committed(partitions, 30))
        except KafkaException:  # The coordinator is loading or moving.
            return 0


def flagged(events):
    """Each event's post and label, sorted, with any repeats."""
    return sorted((event["post"]["id"], event["label"]) for event in events)


def expected(results):
    """The same from the lines of `classify`."""
    return sorted((result["id"], label) for result in results for label in result["flags"])
