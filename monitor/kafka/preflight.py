"""Tries what a worker will need of Kafka, without joining the group or committing."""

from kafka import TopicPartition

from monitor.kafka.cluster import Cluster
from monitor.kafka.delivery import Delivery, new_transactional_id
from monitor.kafka.errors import translate_errors
from monitor.kafka.offsets import end_offsets, offsets_at
from monitor.posts.record import Record


def newest_records(cluster: Cluster, partitions: int, limit: int) -> list[Record]:
    """A few of the input's newest records."""
    name, records = cluster.settings.input_topic, list[Record]()
    with cluster.consumer(group_id=cluster.settings.group) as consumer, translate_errors(f"reading {name}"):
        wanted = [TopicPartition(name, partition) for partition in range(partitions)]
        consumer.assign(wanted)
        consumer.committed(wanted[0], timeout_ms=10_000)  # Needs permission on the group.
        starts, ends = offsets_at(consumer, wanted, 0), end_offsets(consumer, wanted)
        for partition in wanted:
            consumer.seek(partition, max(starts[partition], ends[partition] - limit))
        while len(records) < limit and (polled := consumer.poll(1500, limit - len(records))):
            records += [record for fetched in polled.values() for record in fetched]
    return records


def try_transactions(cluster: Cluster) -> None:
    """Open a producer as a worker does."""
    with Delivery.open(cluster, new_transactional_id(cluster.settings.group)):
        pass
