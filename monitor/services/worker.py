"""The daemon's loop."""

import threading
import time

import structlog

from monitor.kafka import topics
from monitor.kafka.cluster import Client, Cluster
from monitor.kafka.delivery import Delivery, new_transactional_id
from monitor.kafka.probe import probing
from monitor.kafka.source import Source
from monitor.pipeline import Pipeline
from monitor.services.retry import retry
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
        self._source: Source | None = None

    def run(self) -> None:
        """Blocks. Raises only a `FatalError`."""
        with probing(self._cluster.consumer, self._measure_lag):
            retry(self._session, self._stop, self._health, self._metrics.reconnects.inc)

    def _session(self) -> None:
        cluster, settings = self._cluster, self._settings
        cluster.ensure_outputs(self._channels)
        with (
            Delivery.open(cluster, self._transactional_id) as delivery,
            Source.join(cluster, self._report_gap) as source,
        ):
            _log.info("connected", topic=settings.input_topic, group=settings.group)
            self._source = source
            try:
                while not self._stop.is_set():
                    self._process_poll(source, delivery)
            finally:
                self._source = None

    def _measure_lag(self, consumer: Client) -> None:
        if not (source := self._source):
            self._metrics.show_lag({})
            return
        ends = source.end_offsets(consumer)
        lag = {p: max(ends[p] - offset, 0) for p, offset in source.positions.items() if p in ends}
        self._metrics.show_lag(lag)
        self._health.broker_answered(behind=any(lag.values()) or not source.positions_known)

    def _process_poll(self, source: Source, delivery: Delivery) -> None:
        pipeline, metrics, health = self._pipeline, self._metrics, self._health
        began, stages = time.monotonic(), metrics.stage_timer()
        records = source.poll()
        health.working = bool(source.group_metadata)
        stages.end("poll", idle=not records)
        for parsed in pipeline.parse(records):
            stages.end("read")
            batch = pipeline.score(parsed)
            stages.end("score")
            outputs = pipeline.outputs(batch)
            stages.end("compose")
            checkpoint = source.checkpoint(parsed.records)
            delivery.deliver(outputs, checkpoint)
            source.committed(checkpoint)
            stages.end("deliver")
            metrics.committed(batch)
            health.progressed()
            if self._stop.is_set():
                return
        if markers := source.skipped_markers():
            delivery.deliver([], markers)
            source.committed(markers)
            health.progressed()
        health.heartbeat()
        if 0 < len(records) < 100:  # Brokers answer at different times; let a batch gather.
            self._stop.wait(began + self._settings.batch_wait_ms / 1000 - time.monotonic())

    def _report_gap(self, partition: int, records: int) -> None:
        if records < 0:
            _log.warning("a partition was truncated; going back", partition=partition, records=-records)
            self._metrics.truncations.inc()
        else:
            _log.warning("records were deleted before they were read", partition=partition, records=records)
            self._metrics.expired.inc(records)
