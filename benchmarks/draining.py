"""Measures processes while they drain a backlog."""

import time
import uuid
from contextlib import ExitStack
from typing import NamedTuple

import psutil

from tests.rig.client import TASKS, Site
from tests.rig.daemon import Daemon

ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"], "1")


class Drained(NamedTuple):
    """From the first commit on, so start-up is left out."""

    per_cpu_second: float
    per_second: float
    megabytes: float
    stages: dict[str, float]
    """Microseconds a post, where the process has rxwatch's metrics."""


def backlog(kafka, payloads, partitions=4):
    """A site whose input holds the payloads. Its event topics have four partitions each."""
    site = Site(kafka, partitions)
    for task in TASKS:
        kafka.create(f"{site.name}.{task}", 4)
    site.publish(payloads, site.producer(linger_ms=20))
    return site


def drain(site, posts, seconds=10, workers=1, **daemon):
    """Run in a new group until the backlog is done or the time is up."""
    group = uuid.uuid4().hex
    with ExitStack() as stack:
        running = [
            stack.enter_context(Daemon(env=ONE_THREAD, **site.options | daemon | {"group": group}))
            for _ in range(workers)
        ]
        processes = [psutil.Process(worker.process.pid) for worker in running]
        samples, memory = [], 0
        while len(samples) < 2 or (samples[-1][0] < posts and samples[-1][2] < samples[0][2] + seconds):
            assert all(worker.process.poll() is None for worker in running), running[0].log
            time.sleep(0.02)
            memory = max(memory, *(process.memory_info().rss for process in processes))
            if (done := site.committed(group)) > (samples[-1][0] if samples else 0):
                samples.append(
                    (done, sum(sum(process.cpu_times()[:2]) for process in processes), time.monotonic())
                )
        scored = running[0].metric("posts_scored_total")
        stages = {s.labels["stage"]: 1e6 * s.value / scored for s in running[0].samples("stage_seconds_sum")}
    count, cpu, wall = (last - first for first, last in zip(samples[0], samples[-1], strict=True))
    return Drained(count / cpu, count / wall, memory / 1e6, stages)
