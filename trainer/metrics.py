"""The shared task's measures: class 1 alone, or intake's two classes micro-averaged."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.events.decisions import Flags, decide
from monitor.tasks import COLUMNS, Floats, Task
from trainer.data.examples import Examples

Doubles = NDArray[np.float64]


class Curve(NamedTuple):
    """Precision and recall at each threshold, the highest first."""

    thresholds: Floats
    precision: Doubles
    recall: Doubles


def measures(flags: Flags, answers: Floats, counts: Doubles | None = None) -> Doubles:
    """Precision, recall and F1 from one task's columns; a row of them for each row of `counts`."""
    outcomes = np.column_stack([(flags * answers).sum(1), flags.sum(1), answers.sum(1)])
    right, flagged, wanted = (outcomes.sum(0) if counts is None else counts @ outcomes).T
    result: Doubles = np.stack(
        [
            right / np.maximum(flagged, 1),
            right / np.maximum(wanted, 1),
            2 * right / np.maximum(flagged + wanted, 1),
        ],
        -1,
    )
    return result


def f1_by_task(scores: Floats, examples: Examples, thresholds: Mapping[Task, float]) -> dict[Task, float]:
    """For each task that the examples have answers for."""
    flags = decide(scores, thresholds)
    return {
        task: round(float(measures(flags[known, columns], examples.targets[known, columns])[2]), 3)
        for task, columns in COLUMNS.items()
        if (known := examples.knows(task)).any()
    }


def intervals(flags: Flags, answers: Floats) -> Doubles:
    """The 95% bootstrap interval of each measure."""
    # Posts with the same outcome are interchangeable, so only their numbers are resampled.
    kinds, sizes = np.unique(np.hstack([flags, answers]), axis=0, return_counts=True)
    counts = np.random.default_rng(0).multinomial(len(flags), sizes / len(flags), 2000)
    drawn = measures(kinds[:, : flags.shape[1]] > 0, kinds[:, flags.shape[1] :], counts.astype(float))
    return np.percentile(drawn, [2.5, 97.5], axis=0).T


def curve(scores: Floats, answers: Floats) -> Curve:
    """How one task's precision and recall move with its threshold."""
    order = np.argsort(-scores.max(1), kind="stable")
    top, right = (scores.max(1)[order], np.cumsum(answers[order, scores.argmax(1)[order]], dtype=float))
    last = np.flatnonzero(np.diff(top, append=-1))
    return Curve(top[last], right[last] / (last + 1), right[last] / max(float(answers.sum()), 1))


def calibration_error(scores: Floats, answers: Floats) -> float:
    """The mean gap between score and share of true answers, over ten bins of score."""
    bins = np.minimum(scores * 10, 9).astype(int).ravel()
    return float(np.abs(np.bincount(bins, (scores - answers).ravel())).sum() / len(bins))
