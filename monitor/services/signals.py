"""The surge detector's loop."""

import threading
import time

import structlog

from monitor.events.output import Channel, output_record
from monitor.events.schema import Summary, Volume
from monitor.kafka.cluster import Cluster, TopicWatch
from monitor.kafka.delivery import Delivery
from monitor.kafka.errors import translate_errors
from monitor.kafka.follower import Follower
from monitor.kafka.probe import probing
from monitor.services.retry import retry
from monitor.signals.detector import Detector
from monitor.signals.summaries import Summariser
from monitor.tasks import TASKS
from monitor.telemetry.health import Health
from monitor.telemetry.metrics import SignalMetrics

_log = structlog.get_logger()
_CHANNELS: list[Channel] = [*TASKS, "retractions", "volume", "signals"]
_EVALUATION_INTERVAL_SECONDS = 2


class SignalService:
    """Each session rebuilds the detector from the topics, the earlier signals included."""

    def __init__(
        self, cluster: Cluster, metrics: SignalMetrics, health: Health, stop: threading.Event
    ) -> None:
        self._cluster, self._metrics, self._health, self._stop = cluster, metrics, health, stop

    def run(self) -> None:
        """Blocks. Raises only a `FatalError`."""
        with probing(self._cluster.topic_watch, self._ask_broker):
            retry(self._session, self._stop, self._health, self._metrics.reconnects.inc)

    def _ask_broker(self, watch: TopicWatch) -> None:
        watch([self._cluster.settings.topic("signals")])
        self._health.broker_answered(behind=False)

    def _session(self) -> None:
        cluster, settings, health = self._cluster, self._cluster.settings, self._health
        volumes = settings.topic("volume")
        topic_id = cluster.ensure_outputs([*_CHANNELS, "summaries"])[volumes].id
        detector = Detector(settings.signal_minimum, settings.signal_lateness_minutes * 60)
        _log.info("rebuilding from the topics")
        earlier = self._summaries()
        with (
            Follower.open(cluster, _CHANNELS, since=0, fixed_topics=True) as follower,
            cluster.producer() as producer,
        ):
            summariser = Summariser(topic_id, follower.offset_ranges(volumes), earlier)
            follower.seek(volumes, summariser.starts)
            for volume in (volume for summary in summariser.usable for volume in summary.volumes):
                detector.count(volume, time.time())
            delivery, last_evaluated = Delivery(producer, cluster), 0.0
            while not self._stop.is_set():
                events = follower.poll()
                for event, written, partition, offset in events:
                    if isinstance(event, Volume):
                        summariser.add(partition, offset, written, detector.count(event, written))
                    else:
                        detector.observe(written, event)
                if finished := summariser.take_finished():
                    with translate_errors("publishing summaries"):
                        delivery.send([output_record("summaries", None, summary) for summary in finished])
                health.heartbeat()
                if follower.caught_up and time.monotonic() > last_evaluated + _EVALUATION_INTERVAL_SECONDS:
                    self._publish(detector, delivery, follower.end_offsets_time)
                    follower.refresh_end_offsets()
                    last_evaluated, health.working = time.monotonic(), True

    def _summaries(self) -> list[Summary]:
        summaries = []
        with Follower.open(self._cluster, ["summaries"], since=0) as follower:
            while not follower.caught_up and not self._stop.is_set():
                summaries += [event for event, *_ in follower.poll() if isinstance(event, Summary)]
                self._health.heartbeat()
        return summaries

    def _publish(self, detector: Detector, delivery: Delivery, now: float) -> None:
        signals = detector.signals(now)
        with translate_errors("publishing signals"):
            delivery.send([output_record("signals", signal.series, signal) for signal in signals])
        for signal in signals:
            _log.info(
                "signal",
                series=signal.series,
                observed=signal.observed,
                expected=signal.expected,
                replayed=signal.replayed,
            )
            self._metrics.published.labels(str(signal.replayed).lower()).inc()
        self._metrics.show(detector.active(now), *detector.top_counts(now))
