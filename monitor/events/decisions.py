"""From scores to flags."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from monitor.tasks import COLUMNS, Floats, Task

Flags = NDArray[np.bool_]


def decide(scores: Floats, thresholds: Mapping[Task, float]) -> Flags:
    """By post and label: whether it is its task's likeliest label and reaches the threshold."""
    flags = np.zeros(scores.shape, bool)
    posts = np.arange(len(scores))
    for task, columns in COLUMNS.items():
        likeliest = columns.start + scores[:, columns].argmax(1)
        flags[posts, likeliest] = scores[posts, likeliest] >= thresholds[task]
    return flags
