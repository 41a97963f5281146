"""Tells a process that is waiting for Kafka from one that is stuck."""

import time
from collections.abc import Callable

_SILENCE_SECONDS = 6


class Health:
    """Written by the loop and the probe, and read by the HTTP server."""

    def __init__(self, stall_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._stall_seconds, self._clock = stall_seconds, clock
        self._last_heartbeat = self._last_progress = self._broker_since = clock()
        self._broker_last = -float("inf")
        self.working = False
        """In the group, or caught up with the topics."""

    def heartbeat(self) -> None:
        """The loop has finished an iteration."""
        self._last_heartbeat = self._clock()

    def progressed(self) -> None:
        """Something was committed."""
        self._last_heartbeat = self._last_progress = self._clock()

    def broker_answered(self, *, behind: bool) -> None:
        """The broker is up, and has records for us or has none."""
        now = self._clock()
        if not self._broker_up():
            self._broker_since = now
        self._broker_last = now
        if not behind:
            self._last_progress = now

    def unready(self) -> str | None:
        """Why /readyz fails, if it does."""
        if not self._broker_up():
            return "Kafka does not answer, or the input topic is missing"
        return None if self.working else "joining or catching up"

    def unhealthy(self, stall_factor: float = 1) -> str | None:
        """Why /healthz fails, if it does. A restart would not end an outage, so that is healthy."""
        limit = self._clock() - stall_factor * self._stall_seconds
        if not self._broker_up() or self._broker_since > limit:
            return None
        if self._last_heartbeat < limit:
            return "the loop is stuck"
        return "there is lag and no progress" if self._last_progress < limit else None

    def _broker_up(self) -> bool:
        return self._clock() < self._broker_last + _SILENCE_SECONDS
