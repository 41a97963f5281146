"""Consumes a worker's assigned partitions of the input topic."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

from kafka import OffsetAndMetadata, TopicPartition
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.errors import LogTruncationError, NoOffsetForPartitionError, OffsetOutOfRangeError

from monitor.errors import RetriableError
from monitor.kafka import patches
from monitor.kafka.cluster import Client, Cluster, TopicWatch
from monitor.kafka.errors import translate_errors
from monitor.kafka.offsets import end_offsets, offsets_at
from monitor.posts.record import Record

_POSITION_CHECK_SECONDS, _IDLE_TOPIC_CHECK_SECONDS = 1.0, 2.0
_TOPIC_ID = "topic_id="
"""Opens the metadata of each committed offset, which says which topic of that name it belongs to."""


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

    def __init__(
        self, consumer: Client, cluster: Cluster, watch: TopicWatch, on_gap: Callable[[int, int], None]
    ) -> None:
        self._consumer, self._settings, self._watch, self._on_gap = consumer, cluster.settings, watch, on_gap
        if not (topic_id := self._current_topic_id()):
            raise RetriableError(f"the input topic {self._settings.input_topic} does not exist yet")
        self._topic_id, self._topic_checked, self._positions_checked = topic_id, time.monotonic(), 0.0
        patches.resume_with_epochs(consumer, self._resume_at)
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
        with (
            cluster.topic_watch() as watch,
            cluster.consumer(
                group_id=settings.group,
                partition_assignment_strategy=[CooperativeStickyAssignor],
                auto_offset_reset="none",
                session_timeout_ms=10_000,
                heartbeat_interval_ms=1500,
                metadata_max_age_ms=60_000,
                # A transaction costs as much as a hundred posts, so large payloads need large fetches.
                max_partition_fetch_bytes=2 * 2**20,
            ) as consumer,
        ):
            source = cls(consumer, cluster, watch, on_gap)
            consumer.subscribe([settings.input_topic])
            yield source

    def poll(self) -> list[Record]:
        """The next records, partition by partition. While Kafka is up, blocks for at most 2 s."""
        consumer = self._consumer
        # The broker does the waiting: for a batch to fill, or on a quiet topic for any record at all.
        if self._idle:
            patches.set_fetch_wait(consumer, min_bytes=1, max_wait_ms=500)
        else:
            patches.set_fetch_wait(consumer, min_bytes=2**20, max_wait_ms=self._settings.batch_wait_ms)
        with translate_errors(f"reading {self._settings.input_topic}"):
            try:
                # A join that ends between two short polls is thrown away.
                polled = consumer.poll(500 if self.group_metadata else 2000, self._settings.batch_records)
            except NoOffsetForPartitionError as error:
                polled = self._start(error.args[0])
            except OffsetOutOfRangeError as error:
                polled = self._skip_gap(error.args[0])
            except LogTruncationError as error:
                polled = self._rewind(error.divergent_offsets)
        # Records are fetched by the topic's name, so only a check after the fetch shows whose they are.
        if polled or time.monotonic() > self._topic_checked + _IDLE_TOPIC_CHECK_SECONDS:
            if self._current_topic_id() != self._topic_id:
                raise RetriableError(f"the input topic {self._settings.input_topic} was deleted or recreated")
            self._topic_checked = time.monotonic()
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
        return records

    def skipped_markers(self) -> Checkpoint | None:
        """Now and then, after all is committed: positions that moved past transaction markers.

        Committing them keeps other tools from seeing lag that no worker could clear.
        """
        if not self.group_metadata or time.monotonic() < self._positions_checked + _POSITION_CHECK_SECONDS:
            return None
        known, found = (
            self.positions,
            {tp.partition: at for tp, at in patches.positions(self._consumer).items()},
        )
        if len(found) < len(self._consumer.assignment()):
            return None  # A new partition has no position until the next poll gives it one.
        self._positions_checked = time.monotonic()
        self.positions = {p: known.get(p, at.offset) for p, at in found.items()}
        moved = {p: (at.offset, at.leader_epoch) for p, at in found.items() if at.offset != self.positions[p]}
        return self._checkpoint(moved) if moved else None

    @property
    def positions_known(self) -> bool:
        """Whether `positions` covers all our partitions. Until then there may be lag unseen."""
        return self._positions_checked > 0

    def end_offsets(self, consumer: Client) -> dict[int, int]:
        """Where our partitions end, asked through another thread's consumer."""
        asked = [TopicPartition(self._settings.input_topic, partition) for partition in self.positions or [0]]
        return {tp.partition: end for tp, end in end_offsets(consumer, asked, 3000).items()}

    def checkpoint(self, records: Sequence[Any]) -> Checkpoint:
        """The offsets after these records from `poll`."""
        last = {record.partition: record for record in records}
        return self._checkpoint({p: (record.offset + 1, record.leader_epoch) for p, record in last.items()})

    def committed(self, checkpoint: Checkpoint) -> None:
        """Note that a checkpoint is durable."""
        self.positions = self.positions | {tp.partition: at.offset for tp, at in checkpoint.offsets.items()}

    def _checkpoint(self, positions: dict[int, tuple[int, int]]) -> Checkpoint:
        topic = self._settings.input_topic
        offsets = {
            TopicPartition(topic, p): OffsetAndMetadata(offset, self._topic_id, epoch)
            for p, (offset, epoch) in positions.items()
        }
        return Checkpoint(offsets, self.group_metadata, self._consumer)

    def _start(self, partitions: set[TopicPartition]) -> dict[TopicPartition, list[Record]]:
        consumer, since = self._consumer, self._settings.start_at
        for partition, offset in offsets_at(
            consumer, list(partitions), since.timestamp() if since else 0
        ).items():
            consumer.seek(partition, offset)
        return {}

    def _skip_gap(self, lost: dict[TopicPartition, int]) -> dict[TopicPartition, list[Record]]:
        for partition, oldest in offsets_at(self._consumer, list(lost), 0).items():
            self._consumer.seek(partition, oldest)
            self._on_gap(partition.partition, oldest - lost[partition])
        return {}

    def _rewind(
        self, divergent: dict[TopicPartition, OffsetAndMetadata | None]
    ) -> dict[TopicPartition, list[Record]]:
        """After truncation: to where the logs diverge or, if the broker cannot tell, to the oldest record."""
        positions = patches.positions(self._consumer)
        for partition in divergent.keys() & positions.keys():
            if offset := divergent[partition]:
                patches.seek(self._consumer, partition, offset)
                self._on_gap(partition.partition, offset.offset - positions[partition].offset)
            else:
                self._skip_gap({partition: positions[partition].offset})
        return {}

    def _resume_at(self, committed: OffsetAndMetadata) -> OffsetAndMetadata:
        """A commit can land after its topic was recreated. Such an offset says nothing about the new one."""
        stale = (committed.metadata or "").startswith(_TOPIC_ID) and committed.metadata != self._topic_id
        return OffsetAndMetadata(0) if stale else committed

    def _current_topic_id(self) -> str | None:
        topic = self._watch([self._settings.input_topic]).get(self._settings.input_topic)
        return _TOPIC_ID + topic.id if topic else None
