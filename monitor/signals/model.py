"""How unusual a count is: a negative binomial around the series' usual share of all posts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]
_OUTLIER = 3.0
"""Standard deviations beyond which a past window counts as a surge and is trimmed."""
_PRIOR_WINDOWS, _PRIOR_DISPERSION = 4, 0.03


class TestResult(NamedTuple):
    """By series: the count to expect, and the chance of one as high as that observed."""

    expected: Doubles
    p_value: Doubles


def tail_probability(
    history: Doubles, observed: Doubles, volumes: Doubles, times: Indices, seasons: list[Indices]
) -> TestResult:
    """Predictor one window of many series against their past windows.

    `history` is by window and series. `volumes`, `times` and each of `seasons` have an entry for
    each past window and then one for the present. A season groups them, such as by hour of the day.
    The series share their seasonality, as most are too small to show their own.
    """
    for groups in seasons:
        volumes = volumes * _seasonality(history.sum(1), volumes[:-1], groups)
    exposure = volumes[:, None]

    usual, dispersion = _fit(history, exposure[:-1])
    spread = np.sqrt(usual + np.minimum(dispersion, 0.25) * usual**2)
    history = np.minimum(history, np.ceil(usual + _OUTLIER * spread) + 1)
    exposure = exposure * _growth(history, *_fit(history, exposure[:-1]), times)
    usual, dispersion = _fit(history, exposure[:-1])

    # The rate and the dispersion are only estimates, which widens the prediction.
    expected = usual[-1] * exposure[-1] / exposure[-2]
    size = 1 / (dispersion * (1 + 6 / len(history)) + 1 / usual.sum(0))
    tail = betainc(np.maximum(observed, 1), size, expected / (expected + size))
    return TestResult(expected, np.where(observed > 0, tail, 1.0))


def _fit(history: Doubles, exposure: Doubles) -> tuple[Doubles, Doubles]:
    """The mean of each count, and each series' k in: variance = mean + k * mean**2."""
    usual, windows = exposure * (history.sum(0) + 0.5) / exposure.sum(0), len(history)
    excess = ((history - usual) ** 2 / usual).sum(0) * windows / max(windows - 1, 1) - windows
    measured = np.maximum(excess / usual.sum(0), 0)
    return usual, (windows * measured + _PRIOR_WINDOWS * _PRIOR_DISPERSION) / (windows + _PRIOR_WINDOWS)


def _growth(history: Doubles, usual: Doubles, dispersion: Doubles, times: Indices) -> Doubles:
    """For each window and series, the factor of a steady rise, as far as the past shows one."""
    centred = ((times - times[:-1].mean()) / np.ptp(times))[:, None]
    past, damping = centred[:-1], 1 + dispersion * usual
    information = (usual / damping * past**2).sum(0)
    slope = np.clip(((history - usual) / damping * past).sum(0) / information, 1e-9, 1)
    factors: Doubles = np.exp(centred * np.maximum(slope - 1 / (information * slope), 0))
    return factors


def _seasonality(counts: Doubles, exposure: Doubles, groups: Indices) -> Doubles:
    """For each window, its group's rate against the overall one, shrunk as far as noise explains it."""
    past, size = groups[:-1], groups.max() + 1
    usual = exposure * (counts.sum() + 0.5) / exposure.sum()
    expected = np.bincount(past, usual, size)
    ratio = (np.bincount(past, counts, size) + 1e-9) / (expected + 1e-9)
    within = ((counts - usual * ratio[past]) ** 2 / usual).sum() / max(
        len(past) - np.count_nonzero(expected), 1
    )
    noise = max(float(within), 1) / (expected + 1e-9)
    seen = expected > 0
    real = max(float(np.average(((ratio - 1) ** 2 - noise)[seen], weights=expected[seen])), 0)
    shrunk: Doubles = np.maximum(1 + (ratio - 1) * real / (real + noise), 0.05)
    return shrunk[groups]
