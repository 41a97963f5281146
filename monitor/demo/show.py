"""`rxwatch demo`."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import click
import confluent_kafka

from monitor.cli.daemons import prepare_worker, stop_on_signal
from monitor.cli.table import Table
from monitor.demo.feed import feed
from monitor.errors import Problem
from monitor.events.message import Channel
from monitor.events.schema import Event
from monitor.settings import Settings
from monitor.stream import topics
from monitor.stream.cluster import Cluster
from monitor.stream.follower import Follower
from monitor.stream.persistence import persist
from monitor.stream.signaller import Signaller
from monitor.tasks import TASKS
from monitor.telemetry import logs
from monitor.telemetry.health import Health
from monitor.telemetry.metrics import SignalMetrics

_APART = {"input_topic": "demo.tweets.raw", "topic_prefix": "demo.health", "group": "demo.rxwatch"}
_SHOWN: list[Channel] = [*TASKS, "signals"]


def show(settings: Settings, seconds: float | None, *, feed_only: bool) -> None:
    """Run the feed, a worker and the surge detector, and print what comes out."""
    # A variable or a file may hold the live workers' topics and group, which only a flag may ask for.
    given, flags = settings.model_fields_set, click.get_current_context().params
    settings = settings.model_copy(update={name: value for name, value in _APART.items() if not flags[name]})
    logs.configure(settings.log_level if "log_level" in given else "warning")
    health = Health(settings.stall_seconds)
    stop = stop_on_signal(health)
    if "bootstrap_servers" not in given:
        if feed_only:
            raise Problem("--feed-only needs --bootstrap-servers")
        with _embedded_broker(settings) as cluster:
            _watch(cluster, seconds, health, stop)
    elif feed_only:
        _stop_after(seconds, stop)
        persist(lambda: feed(Cluster(settings), stop), stop, health, lambda: None)
    else:
        _watch(Cluster(settings), seconds, health, stop)


def _watch(cluster: Cluster, seconds: float | None, health: Health, stop: threading.Event) -> None:
    click.echo("Starting. The posts are model-written samples; Ctrl-C stops.", err=True)
    work = prepare_worker(cluster, health, stop)
    unwatched = Health(cluster.settings.stall_seconds)
    detect = Signaller(cluster, SignalMetrics(unwatched), unwatched, stop).run
    topics.ensure_outputs(cluster, _SHOWN)
    with Follower.opened(cluster, _SHOWN, since=None) as follower, ThreadPoolExecutor() as threads:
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


@contextmanager
def _embedded_broker(settings: Settings) -> Iterator[Cluster]:
    """The broker inside librdkafka, which lives as long as the client that asked for it."""
    owner = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = owner.list_topics(timeout=10).brokers.values()
    local = {"bootstrap_servers": f"{broker.host}:{broker.port}", "security_protocol": "PLAINTEXT"}
    yield Cluster(settings.model_copy(update=local | {"delivery": "at-least-once"}), embedded=True)
    del owner
