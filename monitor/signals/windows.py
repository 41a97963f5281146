"""Chooses a window's baseline, and finds the series that stand out from it."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np

from monitor.events.identity import digest
from monitor.events.schema import Signal
from monitor.signals.model import tail_probability
from monitor.signals.tally import Span, Tally, Window
from monitor.tasks import Task

ALPHA: dict[Span, float] = {"day": 0.005, "hour": 0.0005}
"""The significance level for one window: for each task, and for all ingredients together."""
BASELINE_DAYS = 28
WARM_UP_DAYS: dict[Span, int] = {"day": 14, "hour": 7}
_FRESH_SECONDS = 6 * 3600
_MIN_CASES_PER_REACTION = 3
"""A reaction that fewer cases share could identify a person."""


def high_series(tally: Tally, number: int, task: Task, minimum: int, now: float) -> Iterator[Signal]:
    """What would be signalled for one task in one window, were it the start of an episode."""
    window = tally.windows[number]
    large = [name for name, n in window.cases.items() if n >= minimum and name.partition(":")[0] == task]
    if not large or not (past := _baseline(tally, number, task)):
        return
    series, numbers = [task, *(name for name in large if name != task)], np.array([*past, number])
    results = tail_probability(
        np.array([[old.cases.get(name, 0) for name in series] for old in past.values()], float),
        np.array([window.cases[name] for name in series], float),
        np.array([*(old.distinct for old in past.values()), window.scored], float),
        numbers,
        [numbers % tally.per_day, numbers // tally.per_day % 7],
    )
    ingredients = max(sum(":" in name for name in window.cases), 1)
    start, end = number * tally.seconds, (number + 1) * tally.seconds
    for name, expected, p_value in zip(series, *results, strict=True):
        if name in large and p_value <= ALPHA[tally.span] / (1 if name == task else ingredients):
            shared = {
                term: n for term, n in window.reactions[name].most_common(5) if n >= _MIN_CASES_PER_REACTION
            }
            yield Signal(
                id=digest(name, tally.span, start),
                series=name,
                task=task,
                ingredient=name.partition(":")[2] or None,
                window=tally.span,
                start=datetime.fromtimestamp(start, UTC),
                end=datetime.fromtimestamp(end, UTC),
                observed=window.cases[name],
                expected=round(expected, 2),
                p_value=float(f"{p_value:.3g}"),
                scored=window.scored,
                reactions=shared,
                replayed=end < now - _FRESH_SECONDS,
            )


def _baseline(tally: Tally, number: int, task: Task) -> dict[int, Window]:
    """The comparable past windows, or none if they are too few. One without volume is unknown."""
    model_config, per_day = tally.windows[number].model_configs.get(task, set()), tally.per_day
    # The last day is left out, so that a surge does not hide its own start.
    earlier = range(number - (BASELINE_DAYS + 1) * per_day, number - per_day)
    past = {
        n: old
        for n in earlier
        if (old := tally.windows.get(n)) and old.model_configs.get(task) == model_config
    }
    needed = WARM_UP_DAYS[tally.span] * per_day
    warm = len(past) >= needed / 2 and min(past) <= number - needed
    return past if warm and len(model_config) == 1 else {}
