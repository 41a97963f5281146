"""Texts with what is known about them, and the one split into training and validation."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from monitor.tasks import COLUMNS, LABELS, Floats, Task
from monitor.text.preprocessor import Preprocessor, TextSettings

ABOUT_VACCINES = re.compile(r"flu|vacc|vax|shot|jab|immuni|inocul", re.IGNORECASE)
_WORDS = Preprocessor(TextSettings())


@dataclass(frozen=True)
class Examples:
    """Texts and their targets: one column a label, NaN where a task's answer is unknown."""

    texts: list[str]
    targets: Floats

    @classmethod
    def unlabelled(cls, texts: Iterable[str]) -> Self:
        """Texts of which nothing is known."""
        texts = list(texts)
        return cls(texts, np.full((len(texts), len(LABELS)), np.nan, np.float32))

    @classmethod
    def negatives(cls, texts: Iterable[str]) -> Self:
        """Texts taken to be "no" for every task."""
        texts = list(texts)
        return cls(texts, np.zeros((len(texts), len(LABELS)), np.float32))

    @classmethod
    def join(cls, parts: Sequence[Examples]) -> Self:
        """All the parts, in order."""
        parts = [cls.unlabelled([]), *parts]
        return cls([t for p in parts for t in p.texts], np.concatenate([p.targets for p in parts]))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> Self:
        chosen = np.arange(len(self))[rows].tolist()
        return type(self)([self.texts[row] for row in chosen], self.targets[chosen])

    def sample(self, size: int, rng: np.random.Generator) -> Self:
        """That many different examples, or all of them."""
        return self[rng.permutation(len(self))[:size]]

    def knows(self, task: Task) -> NDArray[np.bool_]:
        """Which examples have an answer for the task."""
        known: NDArray[np.bool_] = ~np.isnan(self.targets[:, COLUMNS[task].start])
        return known

    def split(self) -> tuple[Self, Self]:
        """Nine tenths for training and one for validation."""
        held = np.array([held_out(text) for text in self.texts], dtype=bool)
        return self[~held], self[held]

    def merged(self) -> Self:
        """One example a text, with all that its rows know. Where they disagree, the last wins."""
        merged = self.unlabelled(dict.fromkeys(self.texts))
        rows = dict(zip(merged.texts, merged.targets, strict=True))
        for text, target in zip(self.texts, self.targets, strict=True):
            np.copyto(rows[text], target, where=~np.isnan(target))
        return merged

    def with_implied(self) -> Self:
        """Fill in the unknown answers that follow from the known ones."""
        targets = self.targets.copy()
        drug, took, might, adr, vaccination = targets.T
        vaccine = np.array([bool(ABOUT_VACCINES.search(text)) for text in self.texts], dtype=bool)
        for column, follows, value in (
            (took, (drug == 0) | self.knows("vaccination"), 0),
            (might, (drug == 0) | self.knows("vaccination"), 0),
            (adr, (drug == 0) & ~vaccine, 0),
            (drug, ((took == 1) | (might == 1) | (adr == 1)) & ~vaccine, 1),
            (vaccination, ~vaccine, 0),
        ):
            column[follows & np.isnan(column)] = value
        return type(self)(self.texts, targets)


def held_out(text: str) -> bool:
    """Whether a text is in the validation tenth.

    It depends on the words alone, so a text that stands in several files, or is seen by both the
    teacher and the student, is always on the same side.
    """
    return zlib.crc32(_WORDS.normalise(text).encode()) % 10 == 0
