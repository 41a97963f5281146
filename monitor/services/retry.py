"""Keeps a long-running command going through outages."""

import threading
from collections.abc import Callable

import structlog

from monitor.errors import RetriableError
from monitor.telemetry.health import Health

_log = structlog.get_logger()


def retry(
    session: Callable[[], None], stop: threading.Event, health: Health, on_retry: Callable[[], None]
) -> None:
    """Run `session` until it returns, and again after each retriable error.

    A session opens its own clients and starts from what Kafka holds, so there is one way to
    recover, whatever went wrong.
    """
    last_cause = ""
    while not stop.is_set():
        try:
            session()
        except RetriableError as error:
            on_retry()
            if health.working or str(error) != last_cause:
                _log.warning("waiting for Kafka", cause=str(error))
            last_cause, health.working = str(error), False
            health.heartbeat()
            stop.wait(0.5)
