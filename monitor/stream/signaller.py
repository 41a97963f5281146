"""The surge detector's loop."""

import threading
import time

import structlog

from monitor.events.message import Channel, message
from monitor.events.schema import Summary, Volume
from monitor.signals.detector import Detector
from monitor.signals.summaries import Summariser
from monitor.stream import topics
from monitor.stream.cluster import Cluster
from monitor.stream.delivery import Delivery
from monitor.stream.failures import translated
from monitor.stream.follower import Follower
from monitor.stream.persistence import persist
from monitor.tasks import TASKS
from monitor.telemetry.health import Health
from monitor.telemetry.metrics import SignalMetrics

_log = structlog.get_logger()
_CHANNELS: list[Channel] = [*TASKS, "retractions", "volume", "signals"]
_EVERY_SECONDS = 2


class Signaller:
    """Each session rebuilds the detector from the topics, the earlier signals included."""

    def __init__(
        self, cluster: Cluster, metrics: SignalMetrics, health: Health, stop: threading.Event
    ) -> None:
        self._cluster, self._metrics, self._health, self._stop = cluster, metrics, health, stop

    def run(self) -> None:
        """Blocks. Raises only a `Problem`."""
        persist(self._session, self._stop, self._health, self._metrics.reconnects.inc)

    def _session(self) -> None:
        cluster, settings, health = self._cluster, self._cluster.settings, self._health
        volumes = settings.topic("volume")
        topic_id = topics.ensure_outputs(cluster, [*_CHANNELS, "summaries"])[volumes].id
        detector = Detector(settings.signal_minimum, settings.signal_lateness_minutes * 60)
        _log.info("rebuilding from the topics")
        earlier = self._summaries()
        with Follower.opened(cluster, _CHANNELS, since=0) as follower, cluster.producer() as producer:
            summariser = Summariser(topic_id, follower.extents(volumes), earlier)
            follower.skip_to(volumes, summariser.starts)
            for volume in (volume for summary in summariser.usable for volume in summary.volumes):
                detector.count(volume, time.time())
            delivery, looked = Delivery(producer, cluster), 0.0
            while not self._stop.is_set():
                events = follower.poll()
                for event, written, partition, offset in events:
                    if isinstance(event, Volume):
                        summariser.add(partition, offset, written, detector.count(event, written))
                    else:
                        detector.observe(written, event)
                if finished := summariser.take_finished():
                    with translated("publishing summaries"):
                        delivery.send([message("summaries", None, summary) for summary in finished])
                health.looped()
                if events:
                    health.broker_answered(behind=False)
                if follower.caught_up and time.monotonic() > looked + _EVERY_SECONDS:
                    self._publish(detector, delivery, follower.marked)
                    follower.look_ahead()
                    health.broker_answered(behind=False)
                    looked, health.working = time.monotonic(), True

    def _summaries(self) -> list[Summary]:
        summaries = []
        with Follower.opened(self._cluster, ["summaries"], since=0) as follower:
            while not follower.caught_up and not self._stop.is_set():
                summaries += [event for event, *_ in follower.poll() if isinstance(event, Summary)]
                self._health.looped()
        return summaries

    def _publish(self, detector: Detector, delivery: Delivery, now: float) -> None:
        signals = detector.signals(now)
        with translated("publishing signals"):
            delivery.send([message("signals", signal.series, signal) for signal in signals])
        for signal in signals:
            _log.info(
                "signal",
                series=signal.series,
                observed=signal.observed,
                expected=signal.expected,
                replayed=signal.replayed,
            )
            self._metrics.published.labels(str(signal.replayed).lower()).inc()
        self._metrics.show(detector.active(now), *detector.leaders(now))
