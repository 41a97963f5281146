"""What is chosen on validation data after training: calibration, thresholds, length penalties."""

import random
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from monitor.events.decisions import decide
from monitor.models.network import keras
from monitor.models.scorer import Scorer, penalty_factor
from monitor.tasks import COLUMNS, Floats, Task, log_odds, probabilities
from trainer.data.augment import long_posts
from trainer.data.examples import Examples
from trainer.metrics import Doubles
from trainer.optimisation import masked_cross_entropy

MAX_ORDINARY_FLAGGED: dict[Task, float] = {"drug": 2e-3, "intake": 7e-4, "adr": 3.5e-4, "vaccination": 3.5e-4}
"""About 70% of what a bundle may flag, which leaves room for chance."""
_FALSE_FLAG_COST = 10
"""Flagging 0.1% of ordinary posts is as bad as 0.01 of F1, which is often flat over many thresholds."""
_OVER_LIMIT_COST, _STEP_WIDTH = 1e3, 0.04
_ORDINARY_PASSED, _MAX_SCREEN_THRESHOLD = 0.06, 0.05
_LONG_POST, _LONG_POSTS, _PENALTY_STEP = 2000, 4000, 0.25
_MAX_PENALTY = 1.5
"""With more, a plain mention of a drug would be missed in a long post."""


def calibrate(model: keras.Model, scores: Floats, validation: Examples) -> None:
    """Platt scaling, folded into each task's output layer."""
    for task, columns in COLUMNS.items():
        known = validation.knows(task)
        logits, answers = log_odds(scores[known])[:, columns], validation.targets[known, columns]
        start = np.r_[1.0, np.zeros(logits.shape[1])]
        slope, *shifts = minimize(_platt_loss, start, (logits, answers, start)).x
        layer = model.get_layer(task)
        kernel, bias = layer.get_weights()
        layer.set_weights([kernel * slope, bias * slope + shifts])


def _platt_loss(fit: Doubles, logits: Floats, answers: Floats, start: Doubles) -> float:
    """With a Gaussian prior at the uncalibrated scores, for when there are few posts."""
    loss = masked_cross_entropy(np, logits * fit[0] + fit[1:], answers, [slice(0, logits.shape[1])]).sum()
    return float(loss + ((fit - start) ** 2).sum())


def choose_screen_threshold(ordinary: Floats) -> float:
    """The threshold at which the screen passes `_ORDINARY_PASSED` of these ordinary posts' scores."""
    if not len(ordinary):
        return 0.0
    return float(f"{min(np.quantile(ordinary.max(1), 1 - _ORDINARY_PASSED), _MAX_SCREEN_THRESHOLD):.3g}")


def choose_thresholds(scores: Floats, validation: Examples, ordinary: Floats) -> dict[Task, float]:
    """The best F1, less a cost for false flags on the ordinary posts' scores."""
    grid = np.arange(5, 96) / 100
    chosen = {}
    for task, columns in COLUMNS.items():
        known = validation.knows(task)
        task_scores, answers = scores[known, columns], validation.targets[known, columns]
        right = answers[np.arange(len(task_scores)), task_scores.argmax(1)]
        # A soft step in place of the hard one keeps a few lucky posts from deciding.
        flagged = expit((task_scores.max(1) - grid[:, None]) / _STEP_WIDTH)
        f1 = 2 * flagged @ right / (flagged.sum(1) + answers.sum() + 1e-9)
        false_rate = (ordinary[:, columns].max(1) >= grid[:, None]).sum(1) / max(len(ordinary), 1)
        cost = _FALSE_FLAG_COST * false_rate + _OVER_LIMIT_COST * np.maximum(
            false_rate - MAX_ORDINARY_FLAGGED[task], 0
        )
        chosen[task] = float(grid[np.argmax(f1 - cost)])
    return chosen


def choose_length_penalties(
    scorer: Scorer, thresholds: dict[Task, float], ordinary: Sequence[str], minimum: float
) -> dict[Task, float]:
    """The least penalty from `minimum` at which long posts are flagged at most twice as often as short.

    `scorer` has no penalties yet.
    """
    chosen = dict.fromkeys(COLUMNS, minimum)
    if not ordinary:
        return chosen
    single = decide(scorer.score_normalised(ordinary).scores, thresholds)
    long = scorer.score_normalised(
        long_posts(ordinary, _LONG_POST, min(len(ordinary), _LONG_POSTS), random.Random(0))
    )
    sizes = [[text.count(" ")] for text in long.normalised]
    step = penalty_factor(sizes, scorer.preprocessor.settings.window)
    for task, columns in COLUMNS.items():
        for penalty in np.arange(minimum, _MAX_PENALTY + _PENALTY_STEP / 2, _PENALTY_STEP):
            chosen[task] = float(penalty)
            flags = decide(
                probabilities((log_odds(long.scores) - penalty * step).astype(np.float32)), thresholds
            )
            if flags[:, columns].sum() <= 2 * single[:, columns].mean(0).sum() * len(flags):
                break
    return chosen
