"""A worker's memory through a soak, and through backlogs of two sizes. Exits 1 if it grows."""

import argparse
import sys
import time
from itertools import cycle, islice

import psutil

from benchmarks import traffic
from benchmarks.draining import backlog, drain
from tests.rig.broker import Kafka
from tests.rig.daemon import Daemon
from trainer.evaluation.report import table


def soak(kafka, texts, minutes, rate):
    """Megabytes at the end of each tenth of the time. The seventh and eighth tenths are idle."""
    site, sizes = backlog(kafka, []), []
    payloads, producer = map(traffic.small, range(10**9), cycle(texts)), site.producer()
    with Daemon(**site.options) as daemon:
        began = time.monotonic()
        for tenth in range(10):
            while time.monotonic() < began + (tenth + 1) * minutes * 6:
                site.publish(islice(payloads, 0 if tenth in (6, 7) else rate // 2), producer)
                time.sleep(0.5)
            sizes.append(psutil.Process(daemon.process.pid).memory_info().rss / 1e6)
        print(f"soak: {daemon.metric('posts_scored_total'):,.0f} posts in {minutes} minutes")
    return sizes


def main():
    """Flat means that the later figure is within a tenth of the earlier."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tweets")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=int, default=1000)
    given = parser.parse_args()
    texts = traffic.texts(given.tweets, 90_000)
    with Kafka() as kafka:
        sizes = soak(kafka, texts, given.minutes, given.rate)
        table(
            [f"{(tenth + 1) * given.minutes / 10:g} min" for tenth in range(10)],
            [[f"{size:.0f}" for size in sizes]],
        )
        peaks = {}
        for posts in (len(texts), 10 * len(texts)):
            site = backlog(kafka, map(traffic.small, range(posts), cycle(texts)))
            peaks[f"backlog of {posts:,}"] = drain(site, posts, seconds=600).megabytes
    table(list(peaks), [[f"{peak:.0f} MB" for peak in peaks.values()]])
    usual, tenfold = peaks.values()
    return int(sizes[-1] > 1.1 * sizes[2] or tenfold > 1.1 * usual)


if __name__ == "__main__":
    sys.exit(main())
