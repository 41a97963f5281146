"""Aggregates the volume topic, whose millions of small records would take hours to read again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from monitor.events.identity import digest
from monitor.events.schema import HourlyCount, Summary, Volume
from monitor.tasks import Task

_ModelConfig = tuple[str, tuple[tuple[Task, float], ...]]
_SECONDS = 3600
_MAX_HOURS = 5000
"""Keeps a summary far below a topic's largest record."""


@dataclass
class _Run:
    first: int
    began: float | None = None
    hours: dict[_ModelConfig, Counter[datetime]] = field(default_factory=lambda: defaultdict(Counter))


class Summariser:
    """Cuts each partition into runs of about an hour, and sums each run."""

    def __init__(self, topic_id: str, offset_ranges: Sequence[range], earlier: Iterable[Summary]) -> None:
        """`offset_ranges` has the offsets that each partition holds now."""
        self._topic_id, self._runs = topic_id, [_Run(offsets.start) for offsets in offset_ranges]
        self._finished: list[Summary] = []
        self.usable: list[Summary] = []
        """The earlier summaries that cover all records before `starts`, each once."""
        for summary in sorted(earlier, key=lambda summary: (summary.first, -summary.next)):
            if summary.topic_id == topic_id and summary.partition < len(offset_ranges):
                run = self._runs[summary.partition]
                if summary.first <= run.first < summary.next <= offset_ranges[summary.partition].stop:
                    # Drop a summary whose records retention has begun to delete: its events are expiring too.
                    if summary.first == run.first:
                        self.usable.append(summary)
                    run.first = summary.next
        self.starts = [run.first for run in self._runs]
        """By partition, the first offset that is left to read."""

    def add(self, partition: int, offset: int, written: float, volume: Volume) -> None:
        """Ingest the next record of a partition, as it was counted."""
        run = self._runs[partition]
        if run.began is not None and (
            written >= run.began + _SECONDS or sum(map(len, run.hours.values())) > _MAX_HOURS
        ):
            self._finished.append(self._summary(partition, run, offset))
            run = self._runs[partition] = _Run(offset)
        run.began = written if run.began is None else run.began
        hours = run.hours[volume.model, tuple(volume.thresholds.items())]
        for count in volume.hours:
            hours[count.hour] += count.scored

    def take_finished(self) -> list[Summary]:
        """The summaries that are not yet published."""
        finished, self._finished = self._finished, []
        return finished

    def _summary(self, partition: int, run: _Run, stop: int) -> Summary:
        name = digest(self._topic_id, partition, run.first, stop)
        volumes = [
            Volume(
                id=digest(name, number),
                model=model,
                thresholds=dict(thresholds),
                hours=[HourlyCount(hour=hour, scored=scored) for hour, scored in hours.items()],
            )
            for number, ((model, thresholds), hours) in enumerate(run.hours.items())
        ]
        return Summary(
            id=name, topic_id=self._topic_id, partition=partition, first=run.first, next=stop, volumes=volumes
        )
