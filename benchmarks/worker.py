"""A worker with default settings: start-up, idling, latency, scaling, and awkward streams."""

import json
import random
import sys
import threading
import time
from datetime import datetime

import numpy as np
import psutil

from benchmarks import traffic
from benchmarks.draining import backlog, drain
from tests.rig.broker import Kafka
from tests.rig.client import REACTION, TASKS
from tests.rig.daemon import Daemon, rxwatch
from trainer.data.augment import long_posts
from trainer.evaluation.report import table


def latencies(site, payloads, rate):
    """Milliseconds from each input record's timestamp until a committed reader has its event."""
    reader, producer, delays = site.reader(*TASKS), site.producer(linger_ms=2), []

    waiting = len(reader.assignment())
    while waiting:  # Until the reader has connected and is past the earlier events.
        waiting -= bool((record := reader.poll(1)) and record.error())

    def feed():
        for number, payload in enumerate(payloads):
            if number % max(rate // 200, 1) == 0:
                time.sleep(max(began + number / rate - time.time(), 0))
            producer.produce(site.input, payload, partition=number % site.partitions)
        producer.flush()
        time.sleep(1)  # Lets the last events arrive. Their number is not known.

    began, feeder = time.time(), threading.Thread(target=feed)
    feeder.start()
    while feeder.is_alive():
        if (record := reader.poll(0.1)) and not record.error():
            # A post without a time of its own has its record's.
            sent = datetime.fromisoformat(json.loads(record.value())["post"]["created_at"]).timestamp()
            delays.append(1000 * (time.time() - sent))
    reader.close()
    return f"median {np.median(delays):.0f} ms, 99th percentile {np.percentile(delays, 99):.0f} ms"


def live(kafka, payloads):
    """Rows for one worker from its start to a live stream."""
    site, began = backlog(kafka, payloads[:20_000]), time.monotonic()
    rxwatch("--help")
    yield "`--help`", f"{time.monotonic() - began:.2f} s"
    began = time.monotonic()
    with Daemon(**site.options) as daemon:
        daemon.until(lambda: "connected" in daemon.log)
        yield "start until connected", f"{time.monotonic() - began:.1f} s"
        daemon.has_read(20_000)
        process = psutil.Process(daemon.process.pid)
        latencies(site, payloads[:10_000], 2000)  # Warms up the broker's JIT compiler.
        process.cpu_percent()
        yield "latency at 2,000 posts a second", latencies(site, payloads[20_000:80_000], 2000)
        yield "CPU at that rate", f"{process.cpu_percent():.0f}%"
        yield "latency of lone posts", latencies(site, [traffic.small(n, REACTION) for n in range(15)], 1)
        time.sleep(3)
        process.cpu_percent()
        time.sleep(15)  # The measurement window.
        yield "idle CPU", f"{process.cpu_percent():.1f}%"


def backlogs(kafka, texts, payloads):
    """Rows for backlogs of different shapes."""
    usual, many = backlog(kafka, payloads * 2), backlog(kafka, payloads * 2, 48)
    flagged = [traffic.small(number, f"{REACTION} {text}") for number, text in enumerate(texts[:30_000])]
    long = [
        traffic.small(number, text)
        for number, text in enumerate(long_posts(texts, 40_000, 300, random.Random(0)))
    ]
    for name, site, posts, workers in (
        ("1 worker, 4 partitions", usual, 2 * len(payloads), 1),
        ("2 workers, 4 partitions", usual, 2 * len(payloads), 2),
        ("1 worker, 48 partitions", many, 2 * len(payloads), 1),
        ("every post flagged", backlog(kafka, flagged), len(flagged), 1),
        ("posts of 40,000 characters", backlog(kafka, long), len(long), 1),
    ):
        drained = drain(site, posts, workers=workers)
        yield name, f"{drained.per_cpu_second:,.0f} posts per CPU-second, {drained.megabytes:.0f} MB"


if __name__ == "__main__":
    tweets = traffic.texts(sys.argv[1], 90_000)
    records = [traffic.small(number, text) for number, text in enumerate(tweets)]
    with Kafka(quick_start=False) as broker:
        table(["measure", "result"], [*backlogs(broker, tweets, records), *live(broker, records)])
