"""Every metric. Labels are bounded, and series start at zero."""

import collections
import time
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from itertools import product
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    disable_created_metrics,
)

from monitor.posts.batch import Outcome
from monitor.posts.post import ParseErrorReason, RetractionReason, Skip
from monitor.tasks import LABELS, TASKS, Task
from monitor.telemetry.health import Health

if TYPE_CHECKING:
    from monitor.pipeline import ScoredBatch

Stage = Literal["poll", "read", "score", "compose", "deliver"]
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10, 60, 600, 3600)
_BANDS = ("0.0", "0.2", "0.4", "0.6", "0.8")
disable_created_metrics()  # type: ignore[no-untyped-call]


class _Metrics:
    def __init__(self, health: Health) -> None:
        self.registry = CollectorRegistry()
        self.labels: dict[str, list[str]] = collections.defaultdict(list)
        ProcessCollector(registry=self.registry)
        ready = self._add(Gauge, "ready", "1 while /readyz succeeds.")
        ready.set_function(lambda: health.unready() is None)
        self.reconnects = self._add(Counter, "reconnects", "Times that the Kafka clients reconnected.")

    def _add[Metric: (Counter, Gauge, Histogram)](
        self,
        kind: type[Metric],
        name: str,
        about: str,
        buckets: Iterable[float] = (),
        **labels: Iterable[str],
    ) -> Metric:
        self.labels[f"rxwatch_{name}"] = list(labels)
        options = {"buckets": buckets} if buckets else {}
        metric = kind(f"rxwatch_{name}", about, list(labels), registry=self.registry, **options)  # type: ignore[arg-type]
        for values in product(*labels.values()) if labels else ():
            metric.labels(*values)
        return metric


class StageTimer:
    """Times the stages of one pass of the loop."""

    def __init__(self, seconds: Histogram) -> None:
        self._seconds, self._last = seconds, time.perf_counter()

    def end(self, stage: Stage, *, idle: bool = False) -> None:
        """Give the time since the last stage ended to this one."""
        last, self._last = self._last, time.perf_counter()
        if not idle:
            self._seconds.labels(stage).observe(self._last - last)


class WorkerMetrics(_Metrics):
    """What `rxwatch run` serves. Counters of records and posts move only after the commit."""

    def __init__(self, health: Health, model: str, engine: str, thresholds: Mapping[Task, float]) -> None:
        super().__init__(health)
        add = self._add
        about = Info("rxwatch_model", "The bundle, the engine and the release.", registry=self.registry)
        about.info({"model": model, "engine": engine, "version": version("rxwatch")})
        in_use = add(Gauge, "threshold", "The score at which a task flags.", task=TASKS)
        for task, threshold in thresholds.items():
            in_use.labels(task).set(threshold)
        self._records = add(
            Counter, "records", "Input records, each with one outcome.", outcome=get_args(Outcome)
        )
        self._scored = add(Counter, "posts_scored", "Posts that went through the models.")
        self._skipped = add(Counter, "posts_skipped", "Posts that did not.", reason=get_args(Skip))
        self._flags = add(Counter, "flags", "Events published.", label=LABELS)
        self._bands = add(
            Counter,
            "scores",
            "Scores, in bands 0.2 wide named by their lower edge.",
            label=LABELS,
            band=_BANDS,
        )
        self._retractions = add(
            Counter, "retractions", "Retractions published.", reason=get_args(RetractionReason)
        )
        self._dead = add(
            Counter, "dead_letters", "Records that could not be read.", reason=get_args(ParseErrorReason)
        )
        self.expired = add(
            Counter, "records_expired", "Input offsets that retention deleted before they were read."
        )
        self.truncations = add(
            Counter, "log_truncations", "Times that an input partition was truncated below our position."
        )
        self._batch = add(
            Histogram, "batch_records", "Records in a batch.", (1, 10, 30, 100, 300, 1000, 3000, 10_000)
        )
        self._stages = add(
            Histogram,
            "stage_seconds",
            "Time that a batch spends in each stage.",
            _SECONDS,
            stage=get_args(Stage),
        )
        self._latency = add(
            Histogram,
            "latency_seconds",
            "From the timestamp of a batch's oldest record to its commit.",
            _SECONDS,
        )
        self._last_commit = add(Gauge, "last_commit_timestamp_seconds", "When a batch was last committed.")
        self._lag = add(
            Gauge,
            "lag_records",
            "Records up to the last stable offset, for partitions that this worker owns.",
            partition=(),
        )
        self._lagging: set[int] = set()

    def stage_timer(self) -> StageTimer:
        """Start timing a pass of the loop."""
        return StageTimer(self._stages)

    def committed(self, batch: ScoredBatch) -> None:
        """Count a batch."""
        parsed, now = batch.parsed, time.time()
        for counter, counts in (
            (self._records, parsed.outcomes),
            (self._skipped, collections.Counter(reason for *_, reason in parsed.skipped)),
            (self._retractions, collections.Counter(deletion.reason for _, deletion in parsed.deletions)),
            (self._dead, collections.Counter(errors[0].reason for _, errors in parsed.errors)),
            (self._flags, dict(zip(LABELS, batch.flags.sum(0).tolist(), strict=True))),
        ):
            for value, count in counts.items():
                counter.labels(value).inc(count)
        bands = np.minimum(batch.scored.scores * len(_BANDS), len(_BANDS) - 1).astype(np.intp)
        for label, column in zip(LABELS, bands.T, strict=True):
            for band, count in zip(_BANDS, np.bincount(column).tolist(), strict=False):
                self._bands.labels(label, band).inc(count)
        self._scored.inc(len(parsed.posts))
        self._batch.observe(len(parsed.records))
        self._latency.observe(max(now - min([record.timestamp for record in parsed.records]) / 1000, 0))
        self._last_commit.set(now)

    def show_lag(self, lag: Mapping[int, int]) -> None:
        """Show these partitions and no others."""
        gone, self._lagging = self._lagging - lag.keys(), set(lag)
        for partition in gone:
            self._lag.remove(partition)
        for partition, records in lag.items():
            self._lag.labels(partition).set(records)


class SignalMetrics(_Metrics):
    """What `rxwatch signals` serves."""

    def __init__(self, health: Health) -> None:
        super().__init__(health)
        add = self._add
        self.published = add(Counter, "signals", "Signals published.", replayed=("false", "true"))
        self._active = add(Gauge, "signals_active", "Series that are surging now.", task=TASKS)
        self._surging = add(
            Gauge,
            "signal_observed_cases",
            "Cases in the window of each of the 20 largest active signals.",
            series=(),
        )
        self._ingredients = add(
            Gauge,
            "top_ingredient_cases",
            "ADR cases of the last 24 hours, for the top 20 ingredients.",
            ingredient=(),
        )
        self._reactions = add(
            Gauge,
            "top_reaction_cases",
            "ADR cases of the last 24 hours, for the top 20 reactions.",
            reaction=(),
        )
        self._evaluated = add(
            Gauge, "signals_last_judged_timestamp_seconds", "When the series were last evaluated."
        )

    def show(
        self,
        active: collections.Counter[str],
        ingredients: collections.Counter[str],
        reactions: collections.Counter[str],
    ) -> None:
        """Replace the gauges."""
        for task in TASKS:
            self._active.labels(task).set(sum(series.partition(":")[0] == task for series in active))
        for gauge, counts in (
            (self._surging, active),
            (self._ingredients, ingredients),
            (self._reactions, reactions),
        ):
            gauge.clear()
            for name, count in counts.most_common(20):
                gauge.labels(name).set(count)
        self._evaluated.set_to_current_time()
