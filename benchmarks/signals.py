"""The surge detector beside the modified EARS on simulated daily series, and its rebuild time."""

import argparse
import sys
import time

import numpy as np
import psutil

from monitor.signals.model import tail_probability
from monitor.signals.windows import ALPHA, BASELINE_DAYS
from tests.rig import ears
from tests.rig.broker import Kafka
from tests.rig.client import Site
from tests.rig.daemon import Daemon
from tests.rig.events import event, volume
from trainer.evaluation.report import table

SERIES, DAYS, SURGE_DAYS, MINIMUM = 200, 40, 3, 5
SCENARIOS = {
    "rare: 2 a day": {"mean": 2, "dispersion": 0.05},
    "Poisson: 20 a day": {"mean": 20, "dispersion": 1e-6},
    "overdispersed: 20 a day": {"mean": 20, "dispersion": 0.15},
    "large: 500 a day": {"mean": 500, "dispersion": 0.02},
    "weekly seasonality": {"mean": 100, "dispersion": 0.02, "weekend": 0.6},
    "uneven traffic": {"mean": 100, "dispersion": 0.02, "unevenness": 0.25},
    "drift of 1% a day": {"mean": 100, "dispersion": 0.02, "drift": 0.01},
}


def simulate(rng, surge, mean, dispersion, weekend=1.0, unevenness=0.0, drift=0.0):
    """Counts by day and series, and volumes. A surge adds 3 standard deviations to the last days."""
    days = np.arange(DAYS)
    volumes = 1e6 * rng.lognormal(0, unevenness, DAYS)
    usual = (
        mean
        * volumes
        / 1e6
        * np.where((days + rng.integers(7)) % 7 < 2, weekend, 1)
        * np.exp(drift * (days - DAYS))
    )
    counts = rng.poisson(rng.gamma(1 / dispersion, dispersion * usual[:, None], (DAYS, SERIES)))
    extra = 3 * np.sqrt(usual + dispersion * usual**2) * (days >= DAYS - SURGE_DAYS)
    return (counts + surge * rng.poisson(extra[:, None], counts.shape)).astype(float), volumes


def anomaly_scores(counts, volumes, day):
    """How high each series is on a day: -log p for rxwatch, and standard errors for EARS."""
    past = np.arange(day - BASELINE_DAYS - 1, day - 1)
    days = np.r_[past, day]
    p_value = tail_probability(counts[past], counts[day], volumes[days], days, [days % 7]).p_value
    mean, spread = ears.fit(counts[day - ears.DAYS : day])
    ours = -np.log(np.maximum(p_value, 1e-300)) * (counts[day] >= MINIMUM)
    return (
        ours,
        (counts[day] - mean) / np.maximum(spread, 1e-9),
        counts[day] > ears.limit(counts[day - ears.DAYS : day]),
    )


def compare(name, scenario, rng):
    """A row of the table, and whether the targets hold."""
    quiet, surging = (
        np.concatenate(
            [[anomaly_scores(*series, day) for day in range(DAYS - SURGE_DAYS, DAYS)] for series in runs], 2
        )
        for runs in ([simulate(rng, surge, **scenario) for _ in range(40)] for surge in (0, 1))
    )
    threshold = -np.log(ALPHA["day"])
    false_alarm_rate = (quiet[:, 0] >= threshold).mean()
    ours = (surging[:, 0] >= threshold).any(0).mean()
    theirs = (surging[:, 1] > np.quantile(quiet[:, 1], 1 - false_alarm_rate)).any(0).mean()
    return [
        name,
        *(f"{share:.1%}" for share in (false_alarm_rate, quiet[:, 2].mean(), ours, theirs)),
    ], false_alarm_rate <= 0.015 and ours >= theirs


def rebuild(events):
    """Time from the start of `rxwatch signals` until it has evaluated 60 days of ADR events."""
    rng, now = np.random.default_rng(0), time.time()
    times = np.linspace(now - 60 * 86_400, now, events)
    with Kafka(quick_start=False) as kafka:
        site = Site(kafka)
        for channel in ("adr", "volume"):
            kafka.create(f"{site.name}.{channel}", 4, retention_ms=-1)
        producer = site.producer(linger_ms=50)
        for number, (written, drug) in enumerate(
            zip(times.tolist(), rng.zipf(1.3, events) % 1000, strict=True)
        ):
            records = [("adr", event(number, written, drug=f"drug {drug}"))] + [
                ("volume", volume(number, written, 10**5))
            ] * (number % 100 == 0)
            for channel, value in records:
                producer.produce(
                    f"{site.name}.{channel}", value.model_dump_json(), timestamp=int(written * 1000)
                )
            if number % 50_000 == 0:
                producer.flush()
        producer.flush()
        began = time.monotonic()
        with Daemon("signals", **site.connection) as detector:
            detector.until(lambda: detector.status("/readyz") == 200, 900)
            size = psutil.Process(detector.process.pid).memory_info().rss / 1e6
            signals = detector.metric("signals_total")
            print(
                f"{events:,} events: {time.monotonic() - began:.0f} s, {size:.0f} MB, {signals:.0f} signals"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="for the rebuild; 0 leaves it out")
    given = parser.parse_args()
    results = [compare(name, scenario, np.random.default_rng(1)) for name, scenario in SCENARIOS.items()]
    heading = [
        "series",
        "false alarms",
        "EARS false alarms",
        "surges found",
        "EARS found, at equal false alarms",
    ]
    table(heading, [row for row, _ in results])
    if given.events:
        rebuild(given.events)
    sys.exit(not all(met for _, met in results))
