import numpy as np
import pytest

from monitor.models.network import Shape, build
from monitor.tasks import COLUMNS, TASKS, log_odds, probabilities
from monitor.text.vocabulary import Vocabulary
from trainer.data.examples import Examples
from trainer.optimisation import masked_cross_entropy, warmup_linear_decay
from trainer.student.calibration import calibrate, choose_screen_threshold, choose_thresholds


def with_answers(targets):
    return Examples([""] * len(targets), targets.astype(np.float32), [None] * len(targets))


def test_calibration_undoes_overconfidence_and_bias():
    rng = np.random.default_rng(0)
    truth = probabilities(rng.normal(0, 2, (20_000, 5)).astype(np.float32))
    draws = rng.random(truth.shape)
    answers = draws < truth
    answers[:, 2] = ~answers[:, 1] & (draws[:, 1] < truth[:, 1] + truth[:, 2])
    model = build(Vocabulary(words=["a"]), TASKS, Shape(2, 2, 2))
    before = {task: model.get_layer(task).get_weights()[0] for task in TASKS}
    calibrate(model, probabilities(2 * log_odds(truth) + 1), with_answers(answers))
    for task in TASKS:
        kernel, bias = model.get_layer(task).get_weights()
        assert kernel == pytest.approx(before[task] / 2, rel=0.06)
        assert bias == pytest.approx(-0.5, abs=0.08)


@pytest.fixture
def separable():
    """Negatives score up to 0.2, and positives from 0.5 to 0.9."""
    scores = np.zeros((1000, 5), np.float32)
    answers = np.zeros_like(scores)
    for columns in COLUMNS.values():
        scores[:, columns.start] = np.r_[np.linspace(0, 0.2, 500), np.linspace(0.5, 0.9, 500)]
        answers[500:, columns.start] = 1
    return scores, with_answers(answers)


def test_the_threshold_falls_between_the_classes(separable):
    for threshold in choose_thresholds(*separable, np.zeros((100, 5), np.float32)).values():
        assert threshold == pytest.approx(0.35, abs=0.02)


def test_false_flags_on_ordinary_posts_raise_only_their_tasks_threshold(separable):
    ordinary = np.zeros((1000, 5), np.float32)
    ordinary[:2, COLUMNS["adr"]] = 0.605
    thresholds = choose_thresholds(*separable, ordinary)
    assert thresholds["adr"] == 0.61
    assert thresholds["drug"] == pytest.approx(0.35, abs=0.02)


def test_the_screen_passes_a_fixed_share_of_ordinary_posts():
    scores = np.linspace(0, 0.01, 1000, dtype=np.float32)[:, None]
    assert (scores >= choose_screen_threshold(scores)).mean() == pytest.approx(0.06, abs=0.005)
    assert choose_screen_threshold(scores[:0]) == 0


def test_the_loss_is_the_negative_log_likelihood_of_what_is_known():
    scores = np.array([[0.8, 0.5, 0.25, 0.9, 0.1]], np.float32)
    targets = np.array([[1, 0, 0, np.nan, 0]], np.float32)
    loss = masked_cross_entropy(np, log_odds(scores), targets, COLUMNS.values())
    assert loss == pytest.approx(-np.log(0.8 * 0.25 * 0.9), rel=1e-4)


def test_the_rate_warms_up_and_decays():
    assert [warmup_linear_decay(done) for done in (0, 0.025, 0.05, 0.53, 1)] == pytest.approx(
        [0, 0.5, 1, 0.5, 0], abs=0.01
    )
