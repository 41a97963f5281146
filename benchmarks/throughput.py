"""Kafka to Kafka, every contender on the same backlog. Exits 1 if a ratio misses its target."""

import argparse
import subprocess
import sys
import tempfile
from statistics import median

from benchmarks import traffic
from benchmarks.draining import backlog, drain
from tests.rig.broker import Kafka
from trainer.evaluation.report import table

PEER, PEER_OURS, OURS = "2 optimised peer, paper", "3 optimised peer, distilled", "4 rxwatch, distilled"


def contenders(graphs):
    """How to start each."""
    other = {"launcher": [sys.executable, "-m", "benchmarks.contenders"]}
    return {
        "1 plain, paper": other | {"command": "plain", "model": "paper"},
        PEER: other | {"command": "peer", "model": "paper", "graphs": graphs},
        PEER_OURS: other | {"command": "peer", "model": "distilled", "graphs": graphs},
        "4 rxwatch, paper": {"model": "paper"},
        OURS: {},
        "5 rxwatch, no models": other | {"command": "ceiling"},
    }


def compare(site, posts, entrants, rounds, seconds):
    """Print the medians, and return whether the targets hold."""
    runs = {name: [] for name in entrants}
    for _ in range(rounds):
        for name, how in entrants.items():
            runs[name].append(drain(site, posts, seconds, **how))
    rate = {name: median(run.per_cpu_second for run in results) for name, results in runs.items()}
    rows = [
        [
            name,
            f"{rate[name]:,.0f} ({min(results).per_cpu_second:,.0f}-{max(results).per_cpu_second:,.0f})",
            f"{rate[name] / rate[PEER]:.2f}",
            f"{median(run.per_second for run in results):,.0f}",
            f"{max(run.megabytes for run in results):.0f}",
        ]
        for name, results in runs.items()
    ]
    table(["contender", "posts per CPU-second", "against 2", "posts per second", "peak MB"], rows)
    stages = {stage: median(run.stages[stage] for run in runs[OURS]) for stage in runs[OURS][0].stages}
    table(["microseconds a post", *stages], [[OURS, *(f"{value:.1f}" for value in stages.values())]])
    return rate[OURS] >= 6 * rate[PEER] and rate[OURS] > rate[PEER_OURS]


def main():
    """Run with small payloads, and then with large."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tweets", help="a file of posts, or a folder with everyday and drug-tweets")
    parser.add_argument("--posts", type=int, default=90_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=6, help="the longest that one run is measured")
    given = parser.parse_args()
    texts, met = traffic.texts(given.tweets, given.posts), []
    with tempfile.TemporaryDirectory() as graphs, Kafka(quick_start=False) as kafka:
        for bundle in ("paper", "distilled"):
            subprocess.run(
                [sys.executable, "-m", "benchmarks.stock", bundle, graphs], check=True, capture_output=True
            )
        for form in (traffic.small, traffic.large):
            payloads = [form(number, text) for number, text in enumerate(texts)]
            print(f"{len(payloads):,} payloads of {sum(map(len, payloads)) / len(payloads):,.0f} bytes\n")
            met.append(
                compare(backlog(kafka, payloads), len(texts), contenders(graphs), given.rounds, given.seconds)
            )
    print("targets met" if all(met) else "a target was missed: 6 times contender 2, and ahead of contender 3")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
