"""Texts to scores: the preprocessor, windows over long posts, and an engine for each network."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from monitor.models.bundle import INT8, KERAS, Bundle
from monitor.tasks import COLUMNS, LABELS, TASK_OF, TASKS, Floats, Ints, Label, Task, probabilities
from monitor.text.preprocessor import Preprocessor, preprocessor_for

EngineName = Literal["tuned", "keras"]
Engine = Callable[[list[str], Ints], tuple[Floats, Floats]]
"""Takes windows' tokens end to end, and their lengths. Gives log-odds by window and label, and
attention by token and task."""

NO_WORDS = "<nothing> "
_MAX_BATCH_TOKENS = 24_000
_MAX_PENALISED = 8


@dataclass(frozen=True)
class Scored:
    """The scores of some posts, and where the attention behind them fell."""

    scores: Floats
    """By post and label."""
    normalised: list[str]
    _attention: Floats
    _best: Ints
    """By post and task, the window that scored highest."""
    _windows: Ints
    """By window: where its attention starts, its length, and its first token's place in the post."""

    def named(self, post: int) -> dict[Label, float]:
        """A post's scores as they are published."""
        return dict(zip(LABELS, self._rounded[post].tolist(), strict=True))

    @cached_property
    def _rounded(self) -> NDArray[np.float64]:
        return self.scores.astype(float).round(5)

    def attention(self, post: int, task: Task) -> tuple[int, list[float]]:
        """The first token of the window that decided a task, and the weights from there on."""
        column = TASKS.index(task)
        start, length, first = self._windows[self._best[post, column]].tolist()
        return first, self._attention[start : start + length, column].tolist()


class Scorer:
    """Scores every text for all four tasks. A text's scores do not depend on the others."""

    def __init__(
        self, preprocessor: Preprocessor, engines: Sequence[Engine], penalties: dict[Task, float]
    ) -> None:
        self.preprocessor, self._engines = preprocessor, engines
        self._penalties = np.array([penalties[TASK_OF[label]] for label in LABELS], np.float32)

    @classmethod
    def of(cls, bundle: Bundle, engine: EngineName = "tuned") -> Self:
        """A scorer that runs a bundle on an engine."""
        manifest = bundle.manifest
        engines = [_engine(bundle, network, engine) for network in manifest.networks]
        return cls(preprocessor_for(manifest.text), engines, manifest.length_penalties)

    def __call__(self, texts: Sequence[str]) -> Scored:
        """Score texts. One that is longer than the window is read in overlapping windows."""
        normalised = [self.preprocessor.normalise(text) or NO_WORDS for text in texts]
        sizes = np.array([text.count(" ") for text in normalised], np.int32)
        width = self.preprocessor.settings.window
        # Window n is the opening of post n. The further windows of long posts come after those.
        windows, firsts = normalised.copy(), [0] * len(texts)
        further: dict[int, list[int]] = {}
        for post in np.flatnonzero(sizes > width).tolist():
            tokens = normalised[post].split()
            windows[post] = " ".join(tokens[:width]) + " "
            further[post] = [post]
            for first in _later_starts(len(tokens), width):
                further[post].append(len(windows))
                windows.append(" ".join(tokens[first : first + width]) + " ")
                firsts.append(first)
        lengths = np.full(len(windows), width, np.int32)
        lengths[: len(texts)] = np.minimum(sizes, width)
        logits, attention = self._run(windows, lengths)

        best = np.repeat(np.arange(len(texts), dtype=np.int32)[:, None], len(TASKS), 1)
        for post, own in further.items():
            scores = probabilities(logits[own])
            for index, columns in enumerate(COLUMNS.values()):
                best[post, index] = own[scores[:, columns].max(1).argmax()]
                logits[post, columns] = logits[best[post, index], columns]
            # The best of many windows is high by chance alone, so more text needs more evidence.
            logits[post] -= self._penalties * excess(sizes[post], width)
        places = np.column_stack([np.cumsum(lengths) - lengths, lengths, firsts])
        return Scored(probabilities(logits[: len(texts)]), normalised, attention, best, places)

    def _run(self, windows: list[str], lengths: Ints) -> tuple[Floats, Floats]:
        logits = [np.empty((0, len(LABELS)), np.float32)]
        attention = [np.empty((0, len(TASKS)), np.float32)]
        part = np.cumsum(lengths) // _MAX_BATCH_TOKENS
        starts = np.flatnonzero(np.diff(part, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(windows)], strict=False):
            tokens = "".join(windows[start:stop]).split()
            answers = [engine(tokens, lengths[start:stop]) for engine in self._engines]
            logits.append(np.hstack([answer[0] for answer in answers]))
            attention.append(np.hstack([answer[1] for answer in answers]))
        return np.vstack(logits), np.vstack(attention)


def excess(tokens: ArrayLike, width: int) -> Floats:
    """What a length penalty is multiplied by. It is bounded, or the longest posts could never be flagged."""
    logarithm: Floats = np.log(np.clip(np.divide(tokens, width, dtype=np.float32), 1, _MAX_PENALISED))
    return logarithm


def _later_starts(size: int, width: int) -> Iterator[int]:
    stride = width * 2 // 3
    yield from range(stride, size - width, stride)
    yield size - width


def _engine(bundle: Bundle, network: str, name: EngineName) -> Engine:
    # Each engine's libraries are slow to import, and TensorFlow may not be installed.
    if name == "keras":
        from monitor.models.network import load
        from monitor.models.reference import KerasEngine

        return KerasEngine(load(bundle.folder / (network + KERAS)), bundle.vocabulary(network))
    from monitor.models.int8.engine import Int8Engine

    return Int8Engine(bundle.folder / (network + INT8), bundle.vocabulary(network))
