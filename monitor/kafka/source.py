"""Consumes a worker's assigned partitions of the input topic."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

from kafka import OffsetAndMetadata, TopicPartition
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.errors import NoOffsetForPartitionError, OffsetOutOfRangeError

from monitor.errors import RetriableError
from monitor.kafka.cluster import Client, Cluster, offsets_at
from monitor.kafka.errors import translate_errors
from monitor.kafka.patches import set_fetch_wait
from monitor.posts.record import Record

_MAX_BATCH_BYTES = 16 * 2**20
_POSITION_CHECK_SECONDS = 1.0


class Checkpoint(NamedTuple):
    """Offsets to commit, and the generation in which their records were ours."""

    offsets: dict[TopicPartition, OffsetAndMetadata]
    group_metadata: Any
    consumer: Client

    def commit_directly(self) -> None:
        """Commit outside a transaction."""
        self.consumer.commit(self.offsets, timeout_ms=10_000)


class Source:
    """The one owner of the input's offsets.

    Whatever `poll` returns must be committed before the next `poll`, which may rebalance.
    """

    def __init__(self, consumer: Client, cluster: Cluster, on_gap: Callable[[int, int], None]) -> None:
        self._consumer, self._settings, self._on_gap = consumer, cluster.settings, on_gap
        self._max_records, self._positions_checked = min(200, self._settings.batch_records), 0.0
        self._idle = True
        self.group_metadata: Any = None
        """The generation in which the last records were ours. The broker refuses any other."""
        self.positions: dict[int, int] = {}
        """For each assigned partition, the offset below which everything has been processed."""

    @classmethod
    @contextmanager
    def join(cls, cluster: Cluster, on_gap: Callable[[int, int], None]) -> Iterator[Source]:
        """A member of the group.

        `on_gap` is called with a partition and the number of records by which its position had to
        move: forward after retention, or back after log truncation.
        """
        settings = cluster.settings
        with cluster.consumer(
            group_id=settings.group,
            partition_assignment_strategy=[CooperativeStickyAssignor],
            auto_offset_reset="none",
            session_timeout_ms=10_000,
            heartbeat_interval_ms=1500,
            metadata_max_age_ms=60_000,
            # A transaction costs as much as a hundred posts, so large payloads need large fetches.
            max_partition_fetch_bytes=2 * 2**20,
        ) as consumer:
            consumer.subscribe([settings.input_topic])
            yield cls(consumer, cluster, on_gap)

    def poll(self) -> list[Record]:
        """The next records, partition by partition. Blocks for at most 2 s."""
        consumer = self._consumer
        # The broker does the waiting: for a batch to fill, or on a quiet topic for any record at all.
        if self._idle:
            set_fetch_wait(consumer, min_bytes=1, max_wait_ms=500)
        else:
            set_fetch_wait(consumer, min_bytes=2**20, max_wait_ms=self._settings.batch_wait_ms)
        with translate_errors(f"reading {self._settings.input_topic}"):
            try:
                # A join that ends between two short polls is thrown away.
                polled = consumer.poll(500 if self.group_metadata else 2000, self._max_records)
            except NoOffsetForPartitionError as error:
                polled = self._start(error.args[0])
            except OffsetOutOfRangeError as error:
                polled = self._skip_gap(error.args[0])
        group_metadata = consumer.group_metadata()
        # Without a generation the broker would take our offsets unchecked.
        joined = group_metadata.generation_id >= 0 and bool(group_metadata.member_id)
        if polled and not joined:
            raise RetriableError("dropped from the group")
        if not self.group_metadata or self.group_metadata.generation_id != group_metadata.generation_id:
            self.positions, self._positions_checked = {}, 0
        self.group_metadata = (
            group_metadata if joined and (polled or group_metadata.state == "<stable>") else None
        )
        records = list(chain.from_iterable(polled.values()))
        self._idle = not records
        if records:
            size = sum(len(record.value or b"") for record in records[::16]) / len(records[::16])
            self._max_records = max(1, min(self._settings.batch_records, int(_MAX_BATCH_BYTES / (size + 1))))
        return records

    def skipped_markers(self) -> Checkpoint | None:
        """Now and then, after all is committed: positions that moved past transaction markers.

        Committing them keeps other tools from seeing lag that no worker could clear.
        """
        if not self.group_metadata or time.monotonic() < self._positions_checked + _POSITION_CHECK_SECONDS:
            return None
        known = self.positions
        try:
            with translate_errors("finding positions"):
                found = {tp.partition: self._consumer.position(tp, 200) for tp in self._consumer.assignment()}
        except RetriableError:  # A new partition has no position until the next poll gives it one.
            return None
        self._positions_checked = time.monotonic()
        found = {partition: at for partition, at in found.items() if at is not None}
        self.positions = found | {p: at for p, at in known.items() if p in found}
        moved = {p: at for p, at in found.items() if at != known.get(p, at)}
        return self._checkpoint(moved) if moved else None

    @property
    def positions_known(self) -> bool:
        """Whether `positions` covers all our partitions. Until then there may be lag unseen."""
        return self._positions_checked > 0

    def checkpoint(self, records: Sequence[Record]) -> Checkpoint:
        """The offsets after these records."""
        return self._checkpoint({record.partition: record.offset + 1 for record in records})

    def committed(self, checkpoint: Checkpoint) -> None:
        """Note that a checkpoint is durable."""
        self.positions = self.positions | {tp.partition: at.offset for tp, at in checkpoint.offsets.items()}

    def _checkpoint(self, positions: dict[int, int]) -> Checkpoint:
        topic = self._settings.input_topic
        offsets = {TopicPartition(topic, p): OffsetAndMetadata(at) for p, at in positions.items()}
        return Checkpoint(offsets, self.group_metadata, self._consumer)

    def _start(self, partitions: set[TopicPartition]) -> dict[TopicPartition, list[Record]]:
        consumer, since = self._consumer, self._settings.start_at
        for partition, offset in offsets_at(
            consumer, list(partitions), since.timestamp() if since else 0
        ).items():
            consumer.seek(partition, offset)
        return {}

    def _skip_gap(self, lost: dict[TopicPartition, int]) -> dict[TopicPartition, list[Record]]:
        for partition, oldest in self._consumer.beginning_offsets(list(lost)).items():
            self._consumer.seek(partition, oldest)
            self._on_gap(partition.partition, oldest - lost[partition])
        return {}
