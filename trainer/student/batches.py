"""Examples as the arrays that a training step takes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from monitor.models.scorer import NO_WORDS
from monitor.tasks import TAGS, Floats, Ints, log_odds, probabilities
from monitor.text.vocabulary import FEATURES, IS_DRUG, UNKNOWN, WORD, Vocabulary
from trainer.data.batchers import Rows
from trainer.data.examples import Examples, uniform_tags

TEMPERATURE = 2.0
"""Softens a teacher's scores, and the student's beside them."""
_WIDTHS = (14, 22, 32, 48, 96, 192)
"""Batches have few shapes, since a backend that compiles does so for each."""
_FULL_BATCH_WIDTH = 64
_COMMON_RANK, _MAX_RARITY = 500, 2


@dataclass(frozen=True)
class Encoded:
    """Texts end to end. `tokens` are row numbers of a `Batcher`'s features."""

    tokens: Ints
    tags: NDArray[np.float16]
    lengths: Ints
    targets: Floats
    temperatures: Floats
    weights: Floats

    @classmethod
    def join(cls, parts: Sequence[Encoded]) -> Self:
        """All the parts, in order."""
        return cls(
            *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls))
        )


class Batcher(dict[str, int]):
    """Numbers each word that it meets, and keeps its features."""

    def __init__(self, vocabulary: Vocabulary, window: int) -> None:
        self._vocabulary, self._window = vocabulary, window
        self._features = np.empty((0, FEATURES), np.int32)

    def __missing__(self, word: str) -> int:
        self[word] = number = len(self)
        return number

    def encode(self, examples: Examples, *, soft: bool = False, weights: Floats | None = None) -> Encoded:
        """With `soft`, the targets are a teacher's scores."""
        texts = [text or NO_WORDS for text in examples.texts]
        tokens = np.fromiter((self[word] for text in texts for word in text.split()), np.int32)
        self._features = np.vstack(
            [self._features, self._vocabulary.describe(list(self)[len(self._features) :])]
        )
        tags = [
            uniform_tags(text, np.nan) if known is None or not len(known) else known
            for text, known in zip(texts, examples.tags, strict=True)
        ]
        return Encoded(
            tokens,
            np.concatenate([uniform_tags("", 0), *tags]),
            np.array([text.count(" ") for text in texts], np.int32),
            probabilities(log_odds(examples.targets) / np.float32(TEMPERATURE)) if soft else examples.targets,
            np.full(len(texts), TEMPERATURE if soft else 1, np.float32),
            np.ones(len(texts), np.float32) if weights is None else weights,
        )

    def plan(self, data: Encoded, size: int, rng: np.random.Generator) -> list[tuple[Rows, int, int]]:
        """One epoch's batches in random order: their rows, and their padded height and width."""
        widths = [*(width for width in _WIDTHS if width < self._window), self._window]
        bucket, batches = np.searchsorted(widths, np.minimum(data.lengths, self._window)), []
        for number, width in enumerate(widths):
            rows = rng.permutation(np.flatnonzero(bucket == number))
            height = max(min(size, size * _FULL_BATCH_WIDTH // width), 1)
            batches += [
                (rows[start : start + height], height, width) for start in range(0, len(rows), height)
            ]
        return [batches[index] for index in rng.permutation(len(batches))]

    def arrays(
        self,
        data: Encoded,
        starts: Rows,
        batch: tuple[Rows, int, int],
        word_dropout: float,
        rng: np.random.Generator,
    ) -> tuple[Any, ...]:
        """Positions, features, targets, tags, temperatures and weights. Padding rows weigh nothing."""
        rows, height, width = batch
        weights = np.pad(data.weights[rows], (0, height - len(rows)))
        rows = np.resize(rows, height)
        present = np.arange(width) < data.lengths[rows, None]
        at = (starts[rows, None] + np.arange(width))[present]
        distinct, inverse = np.unique(data.tokens[at], return_inverse=True)
        positions = np.zeros((height, width), np.int32)
        positions[present] = inverse + 1
        tags = np.full((height, width, len(TAGS)), np.nan, np.float32)
        tags[present] = data.tags[at]

        capacity = max(height * width // 3, 1)
        features = self._features[np.resize(distinct, capacity * -(-len(distinct) // capacity))]
        # Rare words are the ones that new words resemble, so they are hidden most often.
        hidden = rng.random(len(features)) < word_dropout * np.minimum(
            features[:, WORD] / _COMMON_RANK, _MAX_RARITY
        )
        features[hidden, WORD] = UNKNOWN
        features[hidden & (rng.random(len(features)) < 0.5), IS_DRUG] = 0
        return positions, features, data.targets[rows], tags, data.temperatures[rows], weights
