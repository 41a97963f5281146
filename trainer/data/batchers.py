"""Batches of similar length, so that little time goes on padding."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Rows = NDArray[np.intp]
_JITTER = 3


def by_length(lengths: ArrayLike, max_rows: int, max_tokens: int, rng: np.random.Generator) -> list[Rows]:
    """Row numbers for one epoch: every row once, batches in random order."""
    jittered = np.asarray(lengths) + rng.uniform(0, _JITTER, np.shape(lengths))
    order, batches = np.argsort(-jittered), []
    while len(order):
        size = int(np.clip(max_tokens // jittered[order[0]], 1, max_rows))
        batches.append(order[:size])
        order = order[size:]
    return [batches[index] for index in rng.permutation(len(batches))]


def of_one_length(lengths: ArrayLike, size: int) -> list[Rows]:
    """Row numbers in batches that need no padding."""
    groups = [np.flatnonzero(np.equal(lengths, length)) for length in np.unique(lengths)]
    return [rows[start : start + size] for rows in groups for start in range(0, len(rows), size)]
