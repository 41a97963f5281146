"""Texts with what is known about them, and the one split into training and validation."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from monitor.tasks import COLUMNS, LABELS, TAGS, Floats, Task
from monitor.text.preprocessor import Preprocessor, TextSettings

type Tags = NDArray[np.float16]
"""By token and tag; NaN where unknown."""
_WORDS = Preprocessor(TextSettings())
_VALIDATION_ONE_IN = 10


def uniform_tags(text: str, value: float) -> Tags:
    """The same value for every token of a normalised text."""
    return np.full((text.count(" "), len(TAGS)), value, np.float16)


@dataclass(frozen=True)
class Examples:
    """Texts and their targets: one column a label, NaN where a task's answer is unknown.

    Texts are raw as files are read, and normalised from the `Corpus` on. Only those have tags.
    """

    texts: list[str]
    targets: Floats
    tags: Sequence[Tags | None]

    @classmethod
    def unlabelled(cls, texts: Iterable[str]) -> Self:
        """Texts of which nothing is known."""
        texts = list(texts)
        return cls(texts, np.full((len(texts), len(LABELS)), np.nan, np.float32), [None] * len(texts))

    @classmethod
    def negatives(cls, texts: Iterable[str]) -> Self:
        """Texts taken to be "no" for every task and tag."""
        texts = list(texts)
        return cls(
            texts, np.zeros((len(texts), len(LABELS)), np.float32), [uniform_tags(text, 0) for text in texts]
        )

    @classmethod
    def join(cls, parts: Sequence[Examples]) -> Self:
        """All the parts, in order."""
        parts = [cls.unlabelled([]), *parts]
        return cls(
            [text for part in parts for text in part.texts],
            np.concatenate([part.targets for part in parts]),
            [tags for part in parts for tags in part.tags],
        )

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> Self:
        chosen = np.arange(len(self))[rows].tolist()
        return type(self)(
            [self.texts[row] for row in chosen], self.targets[chosen], [self.tags[row] for row in chosen]
        )

    def sample(self, size: int, rng: np.random.Generator) -> Self:
        """That many different examples, or all of them."""
        return self[rng.permutation(len(self))[:size]]

    def knows(self, task: Task) -> NDArray[np.bool_]:
        """Which examples have an answer for the task."""
        known: NDArray[np.bool_] = ~np.isnan(self.answers(task))
        return known

    def answers(self, task: Task) -> Floats:
        """The target of the task's first label."""
        return self.targets[:, COLUMNS[task].start]

    def held_out(self) -> NDArray[np.bool_]:
        """Which raw examples are in the validation tenth."""
        return np.array([held_out(text) for text in self.texts], dtype=bool)

    def merged(self) -> Self:
        """One example a text, with all the labels of its rows. Where they disagree, the last wins."""
        merged = self.unlabelled(dict.fromkeys(self.texts))
        rows = dict(zip(merged.texts, merged.targets, strict=True))
        for text, target in zip(self.texts, self.targets, strict=True):
            np.copyto(rows[text], target, where=~np.isnan(target))
        return merged


def held_out(text: str) -> bool:
    """Whether a raw text is in the validation tenth.

    It depends on the words alone, so a text that stands in several files, or is seen by both the
    teacher and the student, is always on the same side.
    """
    return zlib.crc32(_WORDS.normalise(text).encode()) % _VALIDATION_ONE_IN == 0
