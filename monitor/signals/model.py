"""How unusual a count is: a negative binomial around the series' usual share of all posts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

Numbers = NDArray[np.float64]
_OUTLIER = 3.0
"""Standard deviations beyond which a past window counts as a surge and is trimmed."""
_PRIOR_WINDOWS, _PRIOR_DISPERSION = 4, 0.03


class Judgement(NamedTuple):
    """By series: the count to expect, and the chance of one as high as that observed."""

    expected: Numbers
    p_value: Numbers


def judge(
    history: Numbers, volumes: Numbers, observed: Numbers, volume: float, rhythms: list[NDArray[np.intp]]
) -> Judgement:
    """Judge one window of many series against their past windows.

    `history` is by window and series. Each of `rhythms` puts the past windows, and last the
    present one, in groups such as the hour of the day. The series share their rhythm, as most
    are too small to show their own.
    """
    exposure = np.append(volumes, volume)
    for groups in rhythms:
        exposure = exposure * _rhythm(history.sum(1), exposure[:-1], groups)
    past, present = exposure[:-1, None], exposure[-1]

    rate, dispersion = _fit(history, past)
    usual = rate * past
    spread = np.sqrt(usual + np.minimum(dispersion, 0.25) * usual**2)
    history = np.minimum(history, np.ceil(usual + _OUTLIER * spread) + 1)
    rate, dispersion = _fit(history, past)

    # The rate and the dispersion are only estimates, which widens the prediction.
    windows = len(history)
    expected = rate * present
    inflation = dispersion * (1 + 6 / windows) + 1 / (rate * past.sum())
    size = 1 / inflation
    tail = betainc(np.maximum(observed, 1), size, expected / (expected + size))
    return Judgement(expected, np.where(observed > 0, tail, 1.0))


def _fit(history: Numbers, exposure: Numbers) -> tuple[Numbers, Numbers]:
    """Each series' rate, and its k in: variance = mean + k * mean**2."""
    rate = (history.sum(0) + 0.5) / exposure.sum()
    usual, windows = rate * exposure, len(history)
    excess = ((history - usual) ** 2 / usual).sum(0) * windows / max(windows - 1, 1) - windows
    measured = np.maximum(excess / usual.sum(0), 0)
    return rate, (windows * measured + _PRIOR_WINDOWS * _PRIOR_DISPERSION) / (windows + _PRIOR_WINDOWS)


def _rhythm(counts: Numbers, exposure: Numbers, groups: NDArray[np.intp]) -> Numbers:
    """For each window, its group's rate against the overall one, shrunk as far as noise explains it."""
    past, size = groups[:-1], groups.max() + 1
    usual = exposure * (counts.sum() + 0.5) / exposure.sum()
    expected = np.bincount(past, usual, size)
    ratio = (np.bincount(past, counts, size) + 1e-9) / (expected + 1e-9)
    within = ((counts - usual * ratio[past]) ** 2 / usual).sum() / max(
        len(past) - np.count_nonzero(expected), 1
    )
    noise = max(within, 1) / (expected + 1e-9)
    seen = expected > 0
    real = max(float(np.average(((ratio - 1) ** 2 - noise)[seen], weights=expected[seen])), 0)
    shrunk: Numbers = np.maximum(1 + (ratio - 1) * real / (real + noise), 0.05)
    return shrunk[groups]
