"""`rxwatch demo`."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import click

from monitor.demo.broker import embedded_broker
from monitor.demo.feed import feed
from monitor.errors import FatalError
from monitor.events.output import Channel
from monitor.events.schema import Event
from monitor.events.table import Table
from monitor.kafka.cluster import Cluster
from monitor.kafka.follower import Follower
from monitor.services.lifecycle import prepare_worker, stop_on_signal
from monitor.services.retry import retry
from monitor.services.signals import SignalService
from monitor.settings import Settings
from monitor.tasks import TASKS
from monitor.telemetry import logs
from monitor.telemetry.health import Health
from monitor.telemetry.metrics import SignalMetrics

_DEMO_NAMES = {"input_topic": "demo.tweets.raw", "topic_prefix": "demo.health", "group": "demo.rxwatch"}
_SHOWN: list[Channel] = [*TASKS, "signals"]


def run_demo(settings: Settings, flags: set[str], seconds: float | None, *, feed_only: bool) -> None:
    """Run the feed, a worker and the surge detector, and print what comes out."""
    # The environment or a config file may name production topics and groups. Only a flag selects those.
    given = settings.model_fields_set
    settings = settings.model_copy(
        update={name: value for name, value in _DEMO_NAMES.items() if name not in flags}
    )
    logs.configure(settings.log_level if "log_level" in given else "warning")
    health = Health(settings.stall_seconds)
    stop = stop_on_signal(health)
    if "bootstrap_servers" not in given:
        if feed_only:
            raise FatalError("--feed-only needs --bootstrap-servers")
        with embedded_broker(settings) as cluster:
            _watch(cluster, seconds, health, stop)
    elif feed_only:
        _stop_after(seconds, stop)
        retry(lambda: feed(Cluster(settings), stop), stop, health, lambda: None)
    else:
        _watch(Cluster(settings), seconds, health, stop)


def _watch(cluster: Cluster, seconds: float | None, health: Health, stop: threading.Event) -> None:
    click.echo("Starting. The posts are model-written samples; Ctrl-C stops.", err=True)
    work = prepare_worker(cluster, health, stop)
    unwatched = Health(cluster.settings.stall_seconds)
    detect = SignalService(cluster, SignalMetrics(unwatched), unwatched, stop).run
    cluster.ensure_outputs(_SHOWN)
    with Follower.open(cluster, _SHOWN, since=None) as follower, ThreadPoolExecutor() as threads:
        began, table = int(time.time()), Table()
        jobs = [threads.submit(feed, cluster, stop), threads.submit(work), threads.submit(detect)]
        _stop_after(seconds, stop)
        try:
            while not (stop.is_set() or any(job.done() for job in jobs)):
                for event, *_ in follower.poll():
                    # The made-up past is there only for the detector's sake.
                    if not isinstance(event, Event) or event.post.created_at.timestamp() >= began:
                        table.show(event)
        finally:
            stop.set()
    for job in jobs:
        job.result()


def _stop_after(seconds: float | None, stop: threading.Event) -> None:
    if seconds:
        timer = threading.Timer(seconds, stop.set)
        timer.daemon = True
        timer.start()
