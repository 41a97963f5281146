"""How unusual a count is: a negative binomial around the series' usual share of all posts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]
_OUTLIER_SIGMAS = 3.0
"""Standard deviations beyond which a past window counts as a surge and is winsorised."""
_PRIOR_WINDOWS, _PRIOR_DISPERSION = 4, 0.03


class TestResult(NamedTuple):
    """By series: the expected count, and the upper-tail probability of the observed one."""

    expected: Doubles
    p_value: Doubles


def tail_probability(
    history: Doubles, observed: Doubles, volumes: Doubles, times: Indices, seasons: list[Indices]
) -> TestResult:
    """Test one window of many series against their past windows.

    `history` is by window and series. `volumes`, `times` and each of `seasons` have an entry for
    each past window and then one for the present. A season groups them, such as by hour of the day.
    The series share their seasonality, as most are too small to show their own.
    """
    for groups in seasons:
        volumes = volumes * _seasonality(history.sum(1), volumes[:-1], groups)
    exposure = volumes[:, None]

    mean, dispersion = _fit(history, exposure[:-1])
    spread = np.sqrt(mean + np.minimum(dispersion, 0.25) * mean**2)
    history = np.minimum(history, np.ceil(mean + _OUTLIER_SIGMAS * spread) + 1)
    exposure = exposure * _trend(history, *_fit(history, exposure[:-1]), times)
    mean, dispersion = _fit(history, exposure[:-1])

    # The rate and the dispersion are only estimates, which widens the predictive distribution.
    expected = mean[-1] * exposure[-1] / exposure[-2]
    size = 1 / (dispersion * (1 + 6 / len(history)) + 1 / mean.sum(0))
    tail = betainc(np.maximum(observed, 1), size, expected / (expected + size))
    return TestResult(expected, np.where(observed > 0, tail, 1.0))


def _fit(history: Doubles, exposure: Doubles) -> tuple[Doubles, Doubles]:
    """The mean of each count, and each series' k in: variance = mean + k * mean**2."""
    mean, windows = exposure * (history.sum(0) + 0.5) / exposure.sum(0), len(history)
    excess = ((history - mean) ** 2 / mean).sum(0) * windows / max(windows - 1, 1) - windows
    measured = np.maximum(excess / mean.sum(0), 0)
    return mean, (windows * measured + _PRIOR_WINDOWS * _PRIOR_DISPERSION) / (windows + _PRIOR_WINDOWS)


def _trend(history: Doubles, mean: Doubles, dispersion: Doubles, times: Indices) -> Doubles:
    """For each window and series, the factor of a log-linear upward trend, shrunk towards none."""
    centred = ((times - times[:-1].mean()) / np.ptp(times))[:, None]
    past, damping = centred[:-1], 1 + dispersion * mean
    information = (mean / damping * past**2).sum(0)
    slope = np.clip(((history - mean) / damping * past).sum(0) / information, 1e-9, 1)
    factors: Doubles = np.exp(centred * np.maximum(slope - 1 / (information * slope), 0))
    return factors


def _seasonality(counts: Doubles, exposure: Doubles, groups: Indices) -> Doubles:
    """For each window, its group's rate against the overall one, shrunk as far as noise explains it."""
    past, size = groups[:-1], groups.max() + 1
    mean = exposure * (counts.sum() + 0.5) / exposure.sum()
    expected = np.bincount(past, mean, size)
    ratio = (np.bincount(past, counts, size) + 1e-9) / (expected + 1e-9)
    within = ((counts - mean * ratio[past]) ** 2 / mean).sum() / max(
        len(past) - int(np.count_nonzero(expected)), 1
    )
    noise = np.maximum(within, 1) / (expected + 1e-9)
    seen = expected > 0
    between = max(float(np.average(((ratio - 1) ** 2 - noise)[seen], weights=expected[seen])), 0)
    shrunk: Doubles = np.maximum(1 + (ratio - 1) * between / (between + noise), 0.05)
    return shrunk[groups]
