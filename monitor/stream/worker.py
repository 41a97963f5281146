"""The daemon's loop."""

import threading
import time

import structlog

from monitor.errors import Interrupted
from monitor.pipeline import Pipeline
from monitor.stream import topics
from monitor.stream.cluster import Cluster
from monitor.stream.delivery import Delivery, new_transactional_id
from monitor.stream.persistence import persist
from monitor.stream.probe import probing
from monitor.stream.source import Source
from monitor.telemetry.health import Health
from monitor.telemetry.metrics import WorkerMetrics

_log = structlog.get_logger()


class Worker:
    """Reads, scores and publishes until `stop` is set, and then finishes its batch."""

    def __init__(
        self,
        cluster: Cluster,
        pipeline: Pipeline,
        metrics: WorkerMetrics,
        health: Health,
        stop: threading.Event,
    ) -> None:
        self._cluster, self._settings, self._pipeline = cluster, cluster.settings, pipeline
        self._metrics, self._health, self._stop = metrics, health, stop
        self._channels = topics.written_by_workers(cluster.settings)
        self._transactional_id = new_transactional_id(cluster.settings.group)

    def run(self) -> None:
        """Blocks. Raises only a `Problem`."""
        persist(self._session, self._stop, self._health, self._metrics.reconnects.inc)

    def _session(self) -> None:
        cluster, settings = self._cluster, self._settings
        outputs = topics.ensure_outputs(cluster, self._channels)
        if not topics.describe(cluster, [settings.input_topic]):
            raise Interrupted(f"the input topic {settings.input_topic} does not exist yet")
        with (
            Delivery.opened(cluster, self._transactional_id) as delivery,
            Source.joined(cluster, self._report_gap) as source,
            probing(cluster, source, self._health, self._metrics),
        ):
            _log.info("connected", topic=settings.input_topic, group=settings.group)
            dead_letter_room = topics.room_in(outputs[settings.topic("dead-letter")])
            while not self._stop.is_set():
                self._turn(source, delivery, dead_letter_room)

    def _turn(self, source: Source, delivery: Delivery, dead_letter_room: int) -> None:
        pipeline, metrics, health = self._pipeline, self._metrics, self._health
        began, stages = time.monotonic(), metrics.stopwatch()
        records = source.poll()
        health.working = bool(source.membership)
        stages.end("poll", idle=not records)
        for reading in pipeline.read(records):
            stages.end("read")
            verdicts = pipeline.score(reading)
            stages.end("score")
            messages = pipeline.messages(verdicts, dead_letter_room)
            stages.end("compose")
            reached = {record.partition: record.offset + 1 for record in reading.records}
            delivery.deliver(messages, reached, source)
            stages.end("deliver")
            metrics.committed(verdicts)
            health.progressed()
            if self._stop.is_set():
                return
        if passed := source.sweep():
            delivery.deliver([], passed, source)
            health.progressed()
        health.looped()
        if 0 < len(records) < 100:  # Brokers answer at different times; let a batch gather.
            self._stop.wait(began + self._settings.batch_wait_ms / 1000 - time.monotonic())

    def _report_gap(self, partition: int, records: int) -> None:
        if records < 0:
            _log.warning(
                "a partition was cut short; reading it again from its oldest record", partition=partition
            )
        else:
            _log.warning("records were deleted before they were read", partition=partition, records=records)
            self._metrics.expired.inc(records)
