import numpy as np
import pytest

from monitor.signals.model import tail_probability
from tests.rig.ears import limit

DAYS, VOLUMES = np.arange(29), np.full(29, 1e4)


def test_false_alarms_stay_rare_on_overdispersed_series():
    counts = np.random.default_rng(0).negative_binomial(8, 8 / 48, (29, 5000)).astype(float)
    p_values = tail_probability(counts[:-1], counts[-1], VOLUMES, DAYS, []).p_value
    assert 0 < (p_values <= 0.005).mean() < 0.015


def test_weekly_seasonality_is_expected():
    counts = np.random.default_rng(0).poisson(np.where(DAYS % 7 == 0, 300, 100))[:, None].astype(float)
    result = tail_probability(counts[:-1], counts[-1], VOLUMES, DAYS, [DAYS % 7])
    assert result.expected[0] == pytest.approx(300, rel=0.1)


def test_steady_growth_is_expected():
    counts = np.random.default_rng(0).poisson(1000 * np.exp(0.02 * DAYS))[:, None].astype(float)
    assert tail_probability(counts[:-1], counts[-1], VOLUMES, DAYS, []).expected[0] == pytest.approx(
        1750, rel=0.1
    )


def test_a_past_surge_does_not_hide_the_next():
    history = np.full((28, 1), 10.0)
    history[20] = 200
    assert tail_probability(history, np.array([45.0]), VOLUMES, DAYS, []).p_value[0] < 0.005


def test_the_benchmarks_ears_gives_the_known_limits():
    counts = np.array([150, 130, 122, 160, 155, 128, 144, 125, 300, 319, 289, 277, 500], float)[:, None]
    limits = [limit(counts[day - 7 : day])[0] for day in range(7, 13)]
    assert limits == pytest.approx([179.752, 177.6355, 182.0451, 397.9135, 441.4116, 458.0706], abs=1e-3)
