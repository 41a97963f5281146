"""What is chosen on validation data after training: calibration, thresholds, length penalties."""

import random
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from monitor.events.decisions import decide
from monitor.models.network import keras
from monitor.models.scorer import Scorer, excess
from monitor.tasks import COLUMNS, Floats, Task, log_odds, probabilities
from trainer.data.examples import Examples
from trainer.evaluation.metrics import Numbers

MOST_ORDINARY_FLAGGED: dict[Task, float] = {
    "drug": 2e-3,
    "intake": 7e-4,
    "adr": 3.5e-4,
    "vaccination": 3.5e-4,
}
"""About 70% of what a bundle may flag, which leaves room for chance."""
_COST_OF_NOISE = 10
"""Flagging 0.1% of ordinary posts is as bad as 0.01 of F1, which is often flat over many thresholds."""
_LONG_POST = 2000
_LARGEST_PENALTY = 1.5
"""With more, a plain mention of a drug would be missed in a long post."""


def calibrate(model: keras.Model, scores: Floats, validation: Examples) -> None:
    """Platt scaling, folded into each task's output layer."""
    for task, columns in COLUMNS.items():
        known = validation.knows(task)
        logits, answers = log_odds(scores[known])[:, columns], validation.targets[known, columns]
        start = np.r_[1.0, np.zeros(logits.shape[1])]
        slope, *shifts = minimize(_misfit, start, (logits, answers, start)).x
        layer = model.get_layer(task)
        kernel, bias = layer.get_weights()
        layer.set_weights([kernel * slope, bias * slope + shifts])


def _misfit(fit: Numbers, logits: Floats, answers: Floats, start: Numbers) -> float:
    moved = logits * fit[0] + fit[1:]
    loss = logsumexp(np.pad(moved, ((0, 0), (0, 1))), 1).sum() - (moved * answers).sum()
    return float(loss + ((fit - start) ** 2).sum())


def choose_thresholds(scores: Floats, validation: Examples, ordinary: Floats) -> dict[Task, float]:
    """The best F1, less a cost for false flags on the ordinary posts' scores."""
    grid = np.arange(5, 96) / 100
    chosen = {}
    for task, columns in COLUMNS.items():
        known = validation.knows(task)
        own, answers = scores[known, columns], validation.targets[known, columns]
        right = answers[np.arange(len(own)), own.argmax(1)]
        # A soft step in place of the hard one keeps a few lucky posts from deciding.
        flagged = expit((own.max(1) - grid[:, None]) / 0.04)
        f1 = flagged @ right / (flagged.sum(1) + answers.sum() + 1e-9)
        noise = (ordinary[:, columns].max(1) >= grid[:, None]).sum(1) / max(len(ordinary), 1)
        cost = _COST_OF_NOISE * noise + 1e3 * np.maximum(noise - MOST_ORDINARY_FLAGGED[task], 0)
        chosen[task] = float(grid[np.argmax(f1 - cost)])
    return chosen


def joined(texts: Sequence[str], characters: int, count: int, rng: random.Random) -> list[str]:
    """Long posts of about that many characters, made of whole texts drawn at random."""
    posts = []
    for _ in range(count):
        post = rng.choice(texts)
        while len(post) < characters - 40:
            post += " " + rng.choice(texts)
        posts.append(post)
    return posts


def choose_length_penalties(
    scorer: Scorer, thresholds: dict[Task, float], ordinary: Sequence[str], least: float
) -> dict[Task, float]:
    """The least penalty, from `least`, at which long posts are flagged at most twice as often as single ones.

    `scorer` has no penalties yet.
    """
    chosen = dict.fromkeys(COLUMNS, least)
    if not ordinary:
        return chosen
    single = decide(scorer(ordinary).scores, thresholds)
    long = scorer(joined(ordinary, _LONG_POST, min(len(ordinary), 4000), random.Random(0)))
    sizes = [[text.count(" ")] for text in long.normalised]
    step = excess(sizes, scorer.preprocessor.settings.window)
    for task, columns in COLUMNS.items():
        for penalty in np.arange(least, _LARGEST_PENALTY + 0.1, 0.25):
            chosen[task] = float(penalty)
            flags = decide(
                probabilities((log_odds(long.scores) - penalty * step).astype(np.float32)), thresholds
            )
            if flags[:, columns].sum() <= 2 * single[:, columns].mean(0).sum() * len(flags):
                break
    return chosen
