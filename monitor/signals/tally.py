"""Counts of cases and of scored posts, in windows of one length."""

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

from monitor.tasks import Task

Span = Literal["hour", "day"]
SECONDS: dict[Span, int] = {"hour": 3600, "day": 86_400}
KEPT_DAYS = 91


@dataclass(slots=True)
class Window:
    """One hour or day."""

    scored: int = 0
    events: int = 0
    repeats: int = 0
    model_configs: dict[Task, set[tuple[str, float]]] = field(default_factory=dict)
    """The models and thresholds that scored its posts. Counts compare only under the same one."""
    cases: Counter[str] = field(default_factory=Counter)
    """By series."""
    reactions: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By series and reaction."""

    @property
    def distinct(self) -> float:
        """The posts scored, less duplicates, as estimated from the share of duplicate events."""
        return self.scored * max(1 - self.repeats / max(self.events, 1), 0.2)


@dataclass(slots=True, frozen=True)
class Case:
    """As much of an event as it takes to count it, and to take it back."""

    time: int
    series: tuple[str, ...]
    reactions: tuple[str, ...]
    dedup_keys: tuple[int, ...]
    """Hashes of its text and its author. Each counts once in a window of a series."""


class Tally:
    """Windows by their number since 1970, back to `KEPT_DAYS` before the newest."""

    def __init__(self, span: Span) -> None:
        self.span, self.seconds = span, SECONDS[span]
        self.per_day = SECONDS["day"] // self.seconds
        self.windows: dict[int, Window] = {}
        self._changed: set[int] = set()
        self._counted: dict[int, Case] = {}
        self._oldest = 0

    def add_volume(self, time: float, scored: int, model: str, thresholds: dict[Task, float]) -> None:
        """Count scored posts."""
        if window := self._window(time):
            window.scored += scored
            for task, threshold in thresholds.items():
                window.model_configs.setdefault(task, set()).add((sys.intern(model), threshold))

    def add_event(self, time: float, *, repeat: bool) -> None:
        """Note that an event came, whether or not it counts as a case."""
        if window := self._window(time):
            window.events += 1
            window.repeats += repeat

    def add(self, case: Case) -> None:
        """Count a case in each of its series where its text and its author are new."""
        if window := self._window(case.time):
            for series in case.series:
                dedup_keys = self._dedup_keys(case, series)
                if self._counted.keys().isdisjoint(dedup_keys):
                    self._counted.update(dict.fromkeys(dedup_keys, case))
                    _count(window, series, case, 1)

    def remove(self, case: Case, *, uncount: bool) -> None:
        """Forget a case. With `uncount` it was retracted, and not merely evicted from memory."""
        for series in case.series:
            dedup_keys = self._dedup_keys(case, series)
            if self._counted.get(dedup_keys[0]) is case:
                for key in dedup_keys:
                    del self._counted[key]
                if uncount and (window := self._window(case.time)):
                    _count(window, series, case, -1)

    def take_changed(self, ended_by: float) -> list[int]:
        """The windows that have changed since they were last taken, of those that have ended."""
        due = sorted(number for number in self._changed if (number + 1) * self.seconds <= ended_by)
        self._changed.difference_update(due)
        return due

    def _dedup_keys(self, case: Case, series: str) -> list[int]:
        number = case.time // self.seconds
        return [hash((number, series, key)) for key in case.dedup_keys]

    def _window(self, time: float) -> Window | None:
        number = int(time // self.seconds)
        if number < self._oldest:
            return None
        if number not in self.windows:
            self.windows[number] = Window()
            self._oldest = max(self._oldest, number - KEPT_DAYS * self.per_day)
            for old in [old for old in self.windows if old < self._oldest]:
                del self.windows[old]
                self._changed.discard(old)
        self._changed.add(number)
        return self.windows[number]


def _count(window: Window, series: str, case: Case, step: int) -> None:
    window.cases[series] += step
    for reaction in case.reactions:
        window.reactions[series][reaction] += step
