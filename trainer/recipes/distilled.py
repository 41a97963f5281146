"""The default recipe: one encoder for the four tasks and the tags, distilled from teachers' scores."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from monitor.models.bundle import Bundle
from monitor.tasks import Task
from trainer.data.augment import Augmenter
from trainer.data.corpus import Corpus
from trainer.data.epochs import supervised_epoch
from trainer.data.examples import Examples
from trainer.recipes.config import Recipe
from trainer.student.batches import Encoded
from trainer.student.calibration import calibrate, choose_screen_threshold, choose_thresholds
from trainer.student.loop import Student
from trainer.teacher.bundle import BundleTeacher
from trainer.teacher.transfer_set import NEAR_TOPIC

_SENTENCES_A_PATTERN = 100
_SOFT_TEXTS_PER_ORDINARY, _BUNDLE_TEXTS_PER_LABEL = 8, 5
_MIN_STEPS, _MIN_BATCH, _MIN_RATE_SHARE = 150, 32, 0.4
"""A small corpus gets smaller batches and a lower rate, so that an epoch has this many steps."""
_HARD_NEGATIVE_SCORE, _HARD_NEGATIVE_REPEATS, _MINING_EPOCHS = 0.1, 4, 4
_MINED_AN_EPOCH = 60_000
_VALIDATION_RENAMED = (0, 1, 1, 1)
"""A stream names other drugs than the labelled files, so thresholds are chosen mostly on renamed posts."""


def distil(
    student: Student,
    corpus: Corpus,
    teacher_scores: Examples,
    bundles: Sequence[Bundle],
    recipe: Recipe,
    rng: np.random.Generator,
) -> tuple[dict[Task, float], float]:
    """Train and calibrate the student. Returns its thresholds, and that of its screen."""
    draws = random.Random(int(rng.integers(2**31)))
    augment, schedule = Augmenter(corpus, draws), recipe.schedule
    size = _BUNDLE_TEXTS_PER_LABEL * len(corpus.train)
    teachers = [BundleTeacher(bundle, corpus, size, draws) for bundle in bundles]
    soft = student.batcher.encode(teacher_scores, soft=True)
    ordinary = max(recipe.ordinary, len(teacher_scores) // _SOFT_TEXTS_PER_ORDINARY)
    per_pattern = int(np.clip(len(corpus.train) // 400, 4, _SENTENCES_A_PATTERN))
    off_topic = [text for text in corpus.negatives if not NEAR_TOPIC.search(text)]

    def epochs() -> Iterator[Encoded]:
        hard_negatives = []
        for left in range(schedule.epochs, 0, -1):
            if off_topic and left <= min(_MINING_EPOCHS, schedule.epochs - 1):
                # Most false flags take a rare word for a drug. Altered posts give more such cases.
                real = draws.sample(off_topic, min(len(off_topic), _MINED_AN_EPOCH))
                tried = real + [augment.altered(off_topic) for _ in real[::2]]
                tried = corpus.without_drugs(tried)
                hard_negatives += [
                    text
                    for text, high in zip(
                        tried, student.scores(tried).max(1) > _HARD_NEGATIVE_SCORE, strict=True
                    )
                    if high
                ]
            known = [
                supervised_epoch(corpus, ordinary, per_pattern, rng),
                Examples.negatives(hard_negatives * _HARD_NEGATIVE_REPEATS),
            ]
            fresh = [student.batcher.encode(teacher(), soft=True) for teacher in teachers]
            yield Encoded.join([student.batcher.encode(Examples.join(known)), soft, *fresh])

    batch = int(np.clip((len(corpus.train) + len(teacher_scores)) // _MIN_STEPS, _MIN_BATCH, schedule.batch))
    rate = schedule.rate * math.sqrt(max(batch / schedule.batch, _MIN_RATE_SHARE**2))
    student.train(epochs(), corpus.validation, replace(schedule, batch=batch, rate=rate), rng)
    validation = Examples.join(
        [augment.some_renamed(corpus.validation, share) for share in _VALIDATION_RENAMED]
    )
    calibrate(student.model, student.scores(validation.texts), validation)
    negatives = corpus.without_drugs(corpus.ordinary_validation)
    thresholds = choose_thresholds(student.scores(validation.texts), validation, student.scores(negatives))
    return thresholds, choose_screen_threshold(student.scores(corpus.ordinary_validation, screen_threshold=2))
