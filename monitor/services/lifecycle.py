"""Starts and ends the two long-running processes."""

import os
import signal
import threading
import time
from collections.abc import Callable

import structlog
from prometheus_client import CollectorRegistry

from monitor.kafka.cluster import Cluster
from monitor.services.memory import import_numba_without_blas, loading
from monitor.settings import Settings
from monitor.telemetry.health import Health
from monitor.telemetry.metrics import SignalMetrics, WorkerMetrics
from monitor.telemetry.server import serve

_log = structlog.get_logger()
_SHUTDOWN_SECONDS = 20
_WORKER_PORTS, _SIGNALS_PORT = 100, 9564


def run_worker(settings: Settings) -> None:
    """`rxwatch run`."""
    health = Health(settings.stall_seconds)
    stop = stop_on_signal(health)
    prepare_worker(Cluster(settings), health, stop)()
    _log.info("stopped")


def prepare_worker(cluster: Cluster, health: Health, stop: threading.Event) -> Callable[[], None]:
    """Load the bundle, so that a bad one fails before the group sees this worker, and serve metrics."""
    settings = cluster.settings
    with loading():
        import_numba_without_blas()
        from monitor.pipeline import Pipeline
        from monitor.services.worker import Worker

        pipeline = Pipeline(settings)
        metrics = WorkerMetrics(health, pipeline.model, settings.engine, pipeline.thresholds)
        worker = Worker(cluster, pipeline, metrics, health, stop)
        pipeline.warm_up()
    port = _serve(settings, settings.metrics_port, metrics.registry, health)
    _log.info(
        "started", model=pipeline.model, engine=settings.engine, delivery=settings.delivery, metrics_port=port
    )
    return worker.run


def run_signals(settings: Settings) -> None:
    """`rxwatch signals`."""
    with loading():
        from monitor.services.signals import SignalService

    health = Health(settings.stall_seconds)
    metrics = SignalMetrics(health)
    stop = stop_on_signal(health)
    _log.info("started", metrics_port=_serve(settings, _SIGNALS_PORT, metrics.registry, health))
    SignalService(Cluster(settings), metrics, health, stop).run()
    _log.info("stopped")


def stop_on_signal(health: Health) -> threading.Event:
    """An event that SIGTERM and SIGINT set.

    Kafka's calls can block forever, so a watchdog ends a process that cannot finish, or that
    stays stuck. That loses nothing: what was not committed is read again.
    """
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From a thread, as the handler may have interrupted a wait on this very event.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())

    def watch() -> None:
        while not stop.wait(1):
            if failure := health.unhealthy(stall_factor=3):
                _log.error("exiting, so as to be restarted", cause=failure)
                os._exit(1)
        time.sleep(_SHUTDOWN_SECONDS)
        _log.warning("stopped without finishing the batch; it will be read again")
        os._exit(0)

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    return stop


def _serve(settings: Settings, first: int, registry: CollectorRegistry, health: Health) -> int:
    chosen = "metrics_port" in settings.model_fields_set
    ports = [settings.metrics_port] if chosen else range(first, first + _WORKER_PORTS)
    return serve(settings.metrics_host, ports, registry, health)
