"""The modified EARS detector that ECDC's epitweetr uses, from its published formulas."""

import numpy as np
from scipy.stats import t

DAYS = 7


def fit(history):
    """The weighted mean, and the spread of a prediction, for each column of the last 7 counts."""
    others = np.array([np.delete(history, day, 0).std(0, ddof=1) for day in range(DAYS)])
    residuals = (history - history.mean(0)) / np.maximum(others * np.sqrt(1 - 1 / DAYS), 1e-9)
    bound = t.ppf(0.95, DAYS - 2)
    weights = (bound / np.maximum(residuals, bound)) ** 4
    weights *= DAYS / weights.sum(0)
    mean = (weights * history).sum(0) / DAYS
    variance = (weights * (history - mean) ** 2).sum(0) / (DAYS - 1)
    return mean, np.sqrt(variance * (1 + 1 / DAYS))


def limit(history):
    """The count above which it alarms."""
    mean, spread = fit(history)
    return mean + t.ppf(0.975, DAYS - 1) * spread
