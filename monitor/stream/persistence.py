"""Keeps a long-running command going through outages."""

import threading
from collections.abc import Callable

import structlog

from monitor.errors import Interrupted
from monitor.telemetry.health import Health

_log = structlog.get_logger()


def persist(
    session: Callable[[], None], stop: threading.Event, health: Health, on_retry: Callable[[], None]
) -> None:
    """Run `session` until it returns, afresh after each interruption.

    A session opens its own clients and starts from what Kafka holds, so there is one way to
    recover, whatever went wrong.
    """
    last_cause = ""
    while not stop.is_set():
        try:
            session()
        except Interrupted as interruption:
            on_retry()
            if health.working or str(interruption) != last_cause:
                _log.warning("waiting for Kafka", cause=str(interruption))
            last_cause, health.working = str(interruption), False
            health.looped()
            stop.wait(0.5)
