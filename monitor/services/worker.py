"""The daemon's loop."""

import threading
import time

import structlog

from monitor.errors import RetriableError
from monitor.kafka import topics
from monitor.kafka.cluster import Cluster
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

    def run(self) -> None:
        """Blocks. Raises only a `FatalError`."""
        retry(self._session, self._stop, self._health, self._metrics.reconnects.inc)

    def _session(self) -> None:
        cluster, settings = self._cluster, self._settings
        outputs = cluster.ensure_outputs(self._channels)
        if not cluster.describe_topics([settings.input_topic]):
            raise RetriableError(f"the input topic {settings.input_topic} does not exist yet")
        with (
            Delivery.open(cluster, self._transactional_id) as delivery,
            Source.join(cluster, self._report_gap) as source,
            probing(cluster, source, self._health, self._metrics),
        ):
            _log.info("connected", topic=settings.input_topic, group=settings.group)
            dead_letter_bytes = topics.max_value_bytes(outputs[settings.topic("dead-letter")])
            while not self._stop.is_set():
                self._process_poll(source, delivery, dead_letter_bytes)

    def _process_poll(self, source: Source, delivery: Delivery, dead_letter_bytes: int) -> None:
        pipeline, metrics, health = self._pipeline, self._metrics, self._health
        began, stages = time.monotonic(), metrics.stage_timer()
        records = source.poll()
        health.working = bool(source.group_metadata)
        stages.end("poll", idle=not records)
        for parsed in pipeline.parse(records):
            stages.end("read")
            batch = pipeline.score(parsed)
            stages.end("score")
            outputs = pipeline.outputs(batch, dead_letter_bytes)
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
            _log.warning(
                "a partition was truncated; reading it again from its oldest record", partition=partition
            )
        else:
            _log.warning("records were deleted before they were read", partition=partition, records=records)
            self._metrics.expired.inc(records)
