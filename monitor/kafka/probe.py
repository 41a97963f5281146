"""Polls the input's end offsets, since in an outage the consumer just goes quiet."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kafka import TopicPartition

from monitor.errors import FatalError, RetriableError
from monitor.kafka.cluster import Cluster
from monitor.kafka.errors import translate_errors
from monitor.kafka.source import Source
from monitor.telemetry.health import Health
from monitor.telemetry.metrics import WorkerMetrics

_INTERVAL_SECONDS = 2


@contextmanager
def probing(cluster: Cluster, source: Source, health: Health, metrics: WorkerMetrics) -> Iterator[None]:
    """Keep readiness and lag current from a thread of its own."""
    done = threading.Event()
    topic = cluster.settings.input_topic

    def probe() -> None:
        while not done.is_set():
            with (
                suppress(RetriableError, FatalError),
                cluster.consumer() as consumer,
                translate_errors("probing"),
            ):
                while not done.is_set():
                    # For a reader of committed records, the end is the last stable offset.
                    asked = [TopicPartition(topic, partition) for partition in source.positions or [0]]
                    ends, positions = consumer.end_offsets(asked, 3000), source.positions
                    lag = {
                        tp.partition: max(end - positions[tp.partition], 0)
                        for tp, end in ends.items()
                        if tp.partition in positions
                    }
                    if not done.is_set():
                        metrics.show_lag(lag)
                        health.broker_answered(behind=any(lag.values()) or not source.positions_known)
                    done.wait(_INTERVAL_SECONDS)
            done.wait(_INTERVAL_SECONDS)

    threading.Thread(target=probe, name="probe", daemon=True).start()
    try:
        yield
    finally:
        done.set()
        metrics.show_lag({})
