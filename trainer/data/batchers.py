"""Batches of similar length, so that little time goes on padding."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def by_length(lengths: ArrayLike, size: int, rng: np.random.Generator) -> list[NDArray[np.intp]]:
    """Row numbers for one epoch: every row once, batches in random order."""
    jittered = np.asarray(lengths) + rng.uniform(0, 3, np.shape(lengths))
    order = np.argsort(jittered)
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[index] for index in rng.permutation(len(batches))]


def of_one_length(lengths: ArrayLike, size: int) -> list[NDArray[np.intp]]:
    """Row numbers in batches that need no padding."""
    groups = [np.flatnonzero(np.equal(lengths, length)) for length in np.unique(lengths)]
    return [rows[start : start + size] for rows in groups for start in range(0, len(rows), size)]
