"""Gradient descent on known answers and on a teacher's scores, on any Keras backend."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from monitor.models.int8.engine import Int8Engine
from monitor.models.network import Tensor, keras
from monitor.models.scorer import NO_WORDS
from monitor.tasks import COLUMNS, LABELS, TAG_COLUMNS, Floats, Task, log_odds, probabilities
from monitor.text.preprocessor import TextSettings
from monitor.text.vocabulary import Vocabulary
from trainer.data.examples import Examples
from trainer.export.int8 import quantise
from trainer.optimisation import masked_cross_entropy, warmup_linear_decay
from trainer.progress import progress, say
from trainer.student.batches import Batcher, Encoded

_TAG_LOSS_WEIGHT, _SCREEN_LOSS_WEIGHT = 0.7, 0.3
_SCREEN_SHIFT = 2.5
"""Added to the log-odds of the screen and its target, so that it attends to the low scores that decide."""
_MAX_GRADIENT_NORM = 1.0
_SCORED_AT_ONCE = 2000


@dataclass(frozen=True)
class Schedule:
    """The defaults are the paper's."""

    epochs: int = 40
    batch: int = 50
    rate: float = 1e-3
    early_stopping: bool = True
    """Otherwise the rate has warm-up and linear decay over all the epochs."""
    patience: int = 5
    min_delta: float = 1e-3
    weight_decay: float = 0.0
    epsilon: float = 1e-7
    """Adam's. A larger one keeps rare words near their pretrained vectors."""
    word_dropout: float = 0.0
    """The share of words shown by their pieces alone, as new words will be."""


class _Objective(keras.Model):  # type: ignore[misc]
    """A network whose output is the loss of a batch."""

    def __init__(self, network: keras.Model, tasks: Sequence[Task], batch: int) -> None:
        super().__init__(name="objective")
        self.network, self.batch = network, batch
        first = self.first = COLUMNS[tasks[0]].start
        self.groups = tuple(slice(COLUMNS[task].start - first, COLUMNS[task].stop - first) for task in tasks)
        self.built = True

    def call(self, arrays: Sequence[Tensor], training: bool = False) -> Tensor:
        ops, groups = keras.ops, self.groups
        positions, features, targets, tags, temperatures, weights = arrays
        logits, _, *tagged = self.network([positions, features], training=training)
        loss = (
            masked_cross_entropy(ops, logits / temperatures[:, None], targets[:, self.first :], groups)
            * temperatures**2
        )
        if tagged:
            tag_logits, screen = tagged
            loss += _TAG_LOSS_WEIGHT * ops.sum(masked_cross_entropy(ops, tag_logits, tags, TAG_COLUMNS), 1)
            encoder = ops.stop_gradient(logits) + _SCREEN_SHIFT
            wanted = [ops.softmax(ops.pad(encoder[:, group], [(0, 0), (0, 1)]))[:, :-1] for group in groups]
            loss += _SCREEN_LOSS_WEIGHT * masked_cross_entropy(
                ops, screen + _SCREEN_SHIFT, ops.concatenate(wanted, 1), groups
            )
        return ops.sum(loss * weights, keepdims=True) / self.batch


class Student:
    """A network that is being trained."""

    def __init__(
        self, model: keras.Model, vocabulary: Vocabulary, tasks: Sequence[Task], text: TextSettings
    ) -> None:
        self.model, self.vocabulary, self.tasks, self.text = model, vocabulary, tasks, text
        self.batcher = Batcher(vocabulary, text.window)

    def train(
        self, epochs: Iterator[Encoded], validation: Examples, schedule: Schedule, rng: np.random.Generator
    ) -> None:
        """Train on the next of `epochs` each time. They may be made by the network as it then stands."""
        objective = _Objective(self.model, self.tasks, schedule.batch)
        optimizer = keras.optimizers.Adam(
            schedule.rate,
            epsilon=schedule.epsilon,
            global_clipnorm=_MAX_GRADIENT_NORM,
            weight_decay=schedule.weight_decay or None,
        )
        objective.compile(optimizer, loss=lambda _, loss: loss)
        name, best, best_epoch, best_weights = "+".join(self.tasks), math.inf, 0, None
        for epoch, data in zip(range(schedule.epochs), epochs, strict=False):
            batches, starts = (
                self.batcher.plan(data, schedule.batch, rng),
                np.cumsum(data.lengths) - data.lengths,
            )
            for number, batch in enumerate(progress(batches, f"{name}: epoch {epoch + 1}"), 1):
                if not schedule.early_stopping:
                    done = (epoch + number / len(batches)) / schedule.epochs
                    optimizer.learning_rate = schedule.rate * warmup_linear_decay(done)
                objective.train_on_batch(
                    self.batcher.arrays(data, starts, batch, schedule.word_dropout, rng),
                    np.zeros(1, np.float32),
                )
            if not validation:
                continue
            logits, groups = log_odds(self.scores(validation.texts)), [COLUMNS[task] for task in self.tasks]
            loss = float(masked_cross_entropy(np, logits, validation.targets, groups).mean())
            say(f"{name}: epoch {epoch + 1}: validation loss {loss:.4f}")
            if schedule.early_stopping:
                if loss < best - schedule.min_delta:
                    best, best_epoch, best_weights = loss, epoch, self.model.get_weights()
                elif epoch - best_epoch >= schedule.patience:
                    break
        if best_weights:
            self.model.set_weights(best_weights)

    def scores(self, texts: Sequence[str], screen_threshold: float = 0) -> Floats:
        """The int8 engine's scores for the first window of each normalised text; 0 for other tasks.

        A `screen_threshold` above 1 gives the screen's scores.
        """
        engine = Int8Engine(
            quantise(self.model, self.vocabulary, self.tasks), self.vocabulary, screen_threshold
        )
        logits = np.full((len(texts), len(LABELS)), -np.inf, np.float32)
        columns = slice(COLUMNS[self.tasks[0]].start, COLUMNS[self.tasks[-1]].stop)
        for start in range(0, len(texts), _SCORED_AT_ONCE):
            posts = [
                (text or NO_WORDS).split()[: self.text.window]
                for text in texts[start : start + _SCORED_AT_ONCE]
            ]
            outputs = engine(
                [token for post in posts for token in post], np.array(list(map(len, posts)), np.int32)
            )
            logits[start : start + len(posts), columns] = outputs.logits
        return probabilities(logits)
