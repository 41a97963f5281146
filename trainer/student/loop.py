"""Gradient descent on known answers and on a teacher's scores."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from monitor.models.network import SIGNATURE, Tensor, keras, pad, tf
from monitor.models.reference import KerasEngine
from monitor.models.scorer import NO_WORDS
from monitor.tasks import COLUMNS, LABELS, Floats, Task, log_odds, probabilities
from monitor.text.preprocessor import Preprocessor
from monitor.text.vocabulary import IS_DRUG, UNKNOWN, WORD, Vocabulary
from trainer.data.batchers import by_length
from trainer.data.examples import Examples
from trainer.progress import progress, say

TEMPERATURE = 2.0


@dataclass(frozen=True)
class Schedule:
    """The defaults are the paper's."""

    epochs: int = 40
    batch: int = 50
    rate: float = 1e-3
    one_cycle: bool = False
    """Raise the rate and lower it to nothing over all the epochs, instead of stopping early."""
    patience: int = 5
    least_gain: float = 1e-3
    decay: float = 0.0
    epsilon: float = 1e-7
    """Adam's. A larger one keeps rare words near their pretrained vectors."""
    unknown_words: float = 0.0
    """The share of words shown by their pieces alone, as new words will be."""


@dataclass(frozen=True)
class Lesson:
    """Answers and a teacher's scores for some texts. Either may be unknown for any task."""

    answers: Examples
    taught: Floats
    weights: Floats

    @classmethod
    def of(
        cls, answers: Sequence[Examples], taught: Sequence[Examples] = (), weights: Floats | None = None
    ) -> Lesson:
        """Without `weights`, each text weighs 1."""
        known, scored = Examples.join(answers), Examples.join(taught)
        softened = probabilities(log_odds(scored.targets) / np.float32(TEMPERATURE))
        everything = Examples.join([known, Examples.unlabelled(scored.texts)])
        weighed = np.ones(len(everything), np.float32) if weights is None else weights.astype(np.float32)
        return cls(everything, np.vstack([known.targets * np.nan, softened]), weighed)


class Student:
    """A network that is being trained."""

    def __init__(
        self, model: keras.Model, vocabulary: Vocabulary, tasks: Sequence[Task], preprocessor: Preprocessor
    ) -> None:
        self.model, self.vocabulary, self.tasks = model, vocabulary, tasks
        self.preprocessor, self._window = preprocessor, preprocessor.settings.window
        self._signature = [*SIGNATURE, *[tf.TensorSpec((None, len(LABELS)))] * 2, tf.TensorSpec((None,))]

    def train(
        self, lessons: Callable[[], Lesson], validation: Lesson, schedule: Schedule, rng: np.random.Generator
    ) -> None:
        """Train on one of `lessons()` an epoch."""
        optimizer = keras.optimizers.Adam(
            schedule.rate, epsilon=schedule.epsilon, global_clipnorm=1.0, weight_decay=schedule.decay or None
        )
        variables = self.model.trainable_variables
        optimizer.build(variables)

        def descend(*batch: Tensor) -> None:
            with tf.GradientTape() as tape:
                loss = self._loss(batch, training=True) / schedule.batch + sum(self.model.losses)
            pairs = zip(tape.gradient(loss, variables), variables, strict=True)
            optimizer.apply_gradients([(tf.convert_to_tensor(g), v) for g, v in pairs if g is not None])

        step = tf.function(descend, input_signature=self._signature)
        measure = tf.function(
            lambda *batch: self._loss(batch, training=False), input_signature=self._signature
        )
        name, best, best_epoch, best_weights = "+".join(self.tasks), math.inf, 0, None
        for epoch in range(schedule.epochs):
            batches = self._batches(lessons(), schedule.batch, rng)
            for number, batch in enumerate(progress(batches, f"{name}: epoch {epoch + 1}")):
                if schedule.one_cycle:
                    done = (epoch + (number + 1) / len(batches)) / schedule.epochs
                    optimizer.learning_rate = schedule.rate * min(done / 0.05, (1.005 - done) / 0.95)
                step(*batch(schedule.unknown_words))
            total = sum(float(measure(*batch(0))) for batch in self._batches(validation, 256, rng))
            loss = total / max(float(validation.weights.sum()), 1)
            say(f"{name}: epoch {epoch + 1}: validation loss {loss:.4f}")
            if not schedule.one_cycle:
                if loss < best - schedule.least_gain:
                    best, best_epoch, best_weights = loss, epoch, self.model.get_weights()
                elif epoch - best_epoch >= schedule.patience:
                    break
        if best_weights:
            self.model.set_weights(best_weights)

    def scores(self, texts: Sequence[str]) -> Floats:
        """The scores of each text's first window, as the network stands; 0 for other tasks."""
        posts = [normalised.split()[: self._window] for normalised in self._normalise(texts)]
        engine = KerasEngine(self.model, self.vocabulary)
        logits = np.full((len(texts), len(LABELS)), -np.inf, np.float32)
        if posts:
            own, _ = engine(list(chain(*posts)), np.array(list(map(len, posts)), np.int32))
            logits[:, COLUMNS[self.tasks[0]].start : COLUMNS[self.tasks[-1]].stop] = own
        return probabilities(logits)

    def _normalise(self, texts: Sequence[str]) -> list[str]:
        return [self.preprocessor.normalise(text) or NO_WORDS for text in texts]

    def _batches(
        self, lesson: Lesson, size: int, rng: np.random.Generator
    ) -> list[Callable[[float], tuple[Tensor, ...]]]:
        texts = self._normalise(lesson.answers.texts)

        def batch(rows: Tensor, unknown: float) -> tuple[Tensor, ...]:
            positions, described = pad([texts[row].split()[: self._window] for row in rows], self.vocabulary)
            # Rare words are the ones that new words resemble, so they are hidden most often.
            rarity = np.minimum(described[:, WORD] / 500, 2)
            hidden = rng.random(len(described)) < unknown * rarity
            described[hidden, WORD] = UNKNOWN
            described[hidden & (rng.random(len(described)) < 0.5), IS_DRUG] = 0
            return (
                positions,
                described,
                lesson.answers.targets[rows],
                lesson.taught[rows],
                lesson.weights[rows],
            )

        return [partial(batch, rows) for rows in by_length([text.count(" ") for text in texts], size, rng)]

    def _loss(self, batch: Sequence[Tensor], *, training: bool) -> Tensor:
        positions, described, answers, taught, weights = batch
        logits, _ = self.model([positions, described], training=training)
        total, offset = 0.0, COLUMNS[self.tasks[0]].start
        for task in self.tasks:
            columns = COLUMNS[task]
            own = logits[:, columns.start - offset : columns.stop - offset]
            total += _cross_entropy(own, answers[:, columns])
            total += _cross_entropy(own / TEMPERATURE, taught[:, columns]) * TEMPERATURE**2
        return tf.reduce_sum(total * weights)


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Negative log-likelihood by row, with "no" as the remainder; 0 where the target is unknown."""
    unknown = tf.math.is_nan(targets)
    normaliser = tf.reduce_logsumexp(tf.pad(logits, [[0, 0], [0, 1]]), 1)
    loss = normaliser - tf.reduce_sum(logits * tf.where(unknown, 0.0, targets), 1)
    return tf.where(unknown[:, 0], 0.0, loss)
