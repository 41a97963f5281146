"""The long fault run. Exits 1 if any event was lost or duplicated, or an outage leaked resources."""

import argparse
import sys
import time
from collections import defaultdict
from statistics import median

from tests.rig import log_faults
from tests.rig.broker import Kafka
from tests.rig.client import Site
from tests.rig.daemon import until
from tests.rig.faults import Trial
from trainer.evaluation.report import table


def lose_leader(trial):
    """Kill the broker that leads the input's first partition, and go on without it for a while."""
    site = trial.site
    leader = site.kafka.admin.list_topics(site.input, timeout=30).topics[site.input].partitions[0].leader
    site.kafka.kill(leader)
    behind = trial.sent
    trial.workers[0].until(lambda: site.committed() > behind + 5000, 180)
    site.kafka.start()
    until(site.kafka.replicas_in_sync, 120)  # Before the next broker is killed.


def main():
    """Inject faults at random until there have been enough faults and enough posts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--rate", type=int, default=1200, help="posts a second")
    parser.add_argument(
        "--brokers", type=int, choices=[1, 3], default=1, help="with 3, every fault is a lost leader"
    )
    parser.add_argument("--outage", type=int, default=20 * 60, help="seconds of the one long outage")
    given = parser.parse_args()
    kinds = (
        [lose_leader]
        if given.brokers > 1
        else [Trial.sigkill] * 2
        + [Trial.kill_in_transaction] * 3
        + [Trial.scale] * 3
        + [Trial.pause, Trial.restart_broker]
    )
    periods, done = defaultdict(list), 0
    with Kafka(given.brokers) as kafka, Trial(Site(kafka, 6), given.rate) as trial:
        while done < given.faults or trial.sent < given.posts:
            fault, began = kinds[done * 3 % len(kinds)], int(time.time())
            fault(trial)
            until(trial.site.settled, 120)  # So that one fault's stall is not attributed to the next.
            time.sleep(1)  # Periods are whole seconds, and must include the last one.
            periods[fault.__name__].append(range(began, int(time.time())))
            done += 1
            print(f"{done}: {fault.__name__}, {trial.sent:,} posts so far", file=sys.stderr)
        leaked = trial.outage(given.outage).max(0) if given.brokers == 1 else (0, 0)
        errors = dict(zip(["live reader", "reader afterwards"], trial.errors(), strict=True))
    with Kafka(3) as kafka:
        errors["recreated topic"] = log_faults.recreate_topic(kafka)
        errors["unclean election, worker paused"] = log_faults.unclean_election(kafka, restart=False)
        errors["unclean election, worker down"] = log_faults.unclean_election(kafka, restart=True)
    print(f"{trial.sent:,} posts; the outage leaked {leaked[0]} threads and {leaked[1]} descriptors\n")
    stalls = {
        name: [max(trial.delays.get(second, 0) for second in period) for period in fault_periods]
        for name, fault_periods in periods.items()
    }
    table(
        ["fault", "times", "median stall", "longest"],
        [
            [name, len(seconds), f"{median(seconds):.1f} s", f"{max(seconds):.1f} s"]
            for name, seconds in stalls.items()
        ],
    )
    table(["run", "events", "lost", "duplicated"], [[name, *counts] for name, counts in errors.items()])
    return int(max(leaked) > 2 or any(lost or duplicated for _, lost, duplicated in errors.values()))


if __name__ == "__main__":
    sys.exit(main())
