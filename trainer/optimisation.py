"""The loss and the learning-rate schedule that the teacher, the student and calibration share."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

WARMUP_SHARE = 0.05
_FINAL_RATE_SHARE = 0.005


def masked_cross_entropy(xp: Any, logits: Any, targets: Any, groups: Iterable[slice]) -> Any:
    """Negative log-likelihood summed over groups of the last axis, each with "no" as its remainder.

    A group whose target is NaN adds nothing. `xp` is `numpy`, `torch` or `keras.ops`.
    """
    total = 0
    for group in groups:
        columns = [logits[..., column] for column in range(group.start, group.stop)]
        normaliser = reduce(xp.logaddexp, columns, xp.zeros_like(columns[0]))
        loss = normaliser - xp.sum(logits[..., group] * xp.nan_to_num(targets[..., group]), -1)
        total = total + xp.where(xp.isnan(targets[..., group.start]), 0.0, loss)
    return total


def warmup_linear_decay(done: float) -> float:
    """The share of the peak learning rate when that share of the training is done."""
    return min(done / WARMUP_SHARE, (1 + _FINAL_RATE_SHARE - done) / (1 - WARMUP_SHARE))
