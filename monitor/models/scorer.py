"""Texts to scores: the preprocessor, windows over long posts, and an engine for each network."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from monitor.models.bundle import INT8, KERAS, Bundle
from monitor.models.engine import Engine, EngineName, Outputs
from monitor.tasks import (
    COLUMNS,
    LABELS,
    TAG_COLUMNS,
    TASK_OF,
    TASKS,
    Floats,
    Ints,
    Label,
    Task,
    probabilities,
)
from monitor.text.preprocessor import Preprocessor

NO_WORDS = "<nothing> "
_MAX_BATCH_TOKENS = 24_000
_UNPENALISED_TOKENS, _MAX_LENGTH_RATIO = 64, 8


@dataclass(frozen=True)
class Scored:
    """The scores of some posts, with the attention and tags of their tokens."""

    scores: Floats
    """By post and label."""
    normalised: list[str]
    _outputs: Outputs
    _best: Ints
    """By post and task, the window that scored highest."""
    _windows: Ints
    """By window: where its tokens start in `_outputs`, its length, and its first token in the post."""
    _long_posts: dict[int, list[int]]
    """The windows of each post that has several."""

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
        return first, self._outputs.attention[start : start + length, column].tolist()

    def tags(self, post: int) -> Floats | None:
        """Probabilities by token and tag, or None without a tagger. Of two windows, the higher counts."""
        if not self._outputs.tags.shape[1]:
            return None
        windows = self._windows[self._long_posts.get(post, [post])].tolist()
        tags = np.zeros((windows[-1][2] + windows[-1][1], self._outputs.tags.shape[1]), np.float32)
        for start, length, first in windows:
            part = tags[first : first + length]
            np.maximum(part, probabilities(self._outputs.tags[start : start + length], TAG_COLUMNS), out=part)
        return tags


class Scorer:
    """Scores every text for all four tasks. A text's scores do not depend on the others."""

    def __init__(
        self, preprocessor: Preprocessor, engines: Sequence[Engine], penalties: Mapping[Task, float]
    ) -> None:
        self.preprocessor, self._engines = preprocessor, engines
        self._penalties = np.array([penalties[TASK_OF[label]] for label in LABELS], np.float32)

    @classmethod
    def of(cls, bundle: Bundle, engine: EngineName = "tuned", thresholds: Mapping[Task, float] = {}) -> Self:
        """A scorer that runs a bundle on an engine. Only the encoder's scores can reach the `thresholds`."""
        manifest = bundle.manifest
        screen_threshold = min([manifest.screen_threshold, *thresholds.values()])
        engines = [_engine(bundle, network, engine, screen_threshold) for network in manifest.networks]
        return cls(bundle.preprocessor(), engines, manifest.length_penalties)

    def __call__(self, texts: Sequence[str], rewrite: Callable[[str], str] | None = None) -> Scored:
        """Score texts. `rewrite` swaps tokens of each, one for one, before the networks read it."""
        return self.score_normalised(list(map(self.preprocessor.normalise, texts)), rewrite)

    def score_normalised(self, texts: Sequence[str], rewrite: Callable[[str], str] | None = None) -> Scored:
        """The same after the preprocessor. A text longer than the window is read in overlapping windows."""
        normalised = [text or NO_WORDS for text in texts]
        sizes = np.array([text.count(" ") for text in normalised], np.int32)
        width = self.preprocessor.settings.window
        # Window n is the opening of post n. The further windows of long posts come after those.
        windows, firsts = list(map(rewrite, normalised)) if rewrite else normalised.copy(), [0] * len(texts)
        long_posts: dict[int, list[int]] = {}
        for post in np.flatnonzero(sizes > width).tolist():
            tokens = windows[post].split()
            windows[post] = " ".join(tokens[:width]) + " "
            long_posts[post] = [post]
            for first in _later_starts(len(tokens), width):
                long_posts[post].append(len(windows))
                windows.append(" ".join(tokens[first : first + width]) + " ")
                firsts.append(first)
        lengths = np.full(len(windows), width, np.int32)
        lengths[: len(texts)] = np.minimum(sizes, width)
        outputs = self._run(windows, lengths)

        logits, best = (
            outputs.logits,
            np.repeat(np.arange(len(texts), dtype=np.int32)[:, None], len(TASKS), 1),
        )
        for post, rows in long_posts.items():
            scores = probabilities(logits[rows])
            for index, columns in enumerate(COLUMNS.values()):
                best[post, index] = rows[scores[:, columns].max(1).argmax()]
                logits[post, columns] = logits[best[post, index], columns]
        # More text gives more chances of a false flag, so it needs more evidence.
        logits = logits[: len(texts)] - self._penalties * penalty_factor(sizes[:, None], width)
        layout = np.column_stack([np.cumsum(lengths) - lengths, lengths, firsts])
        return Scored(probabilities(logits), normalised, outputs, best, layout, long_posts)

    def _run(self, windows: list[str], lengths: Ints) -> Outputs:
        if not windows:
            return Outputs(*(np.empty((0, width), np.float32) for width in (len(LABELS), len(TASKS), 0)))
        parts = []
        starts = np.flatnonzero(np.diff(np.cumsum(lengths) // _MAX_BATCH_TOKENS, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(windows)], strict=True):
            tokens = "".join(windows[start:stop]).split()
            by_network = [engine(tokens, lengths[start:stop]) for engine in self._engines]
            parts.append(map(np.hstack, zip(*by_network, strict=True)))
        return Outputs(*map(np.vstack, zip(*parts, strict=True)))


def penalty_factor(tokens: ArrayLike, width: int) -> Floats:
    """What a length penalty is multiplied by. It is bounded, or the longest posts could never be flagged."""
    logarithm: Floats = np.log(
        np.clip(np.divide(tokens, min(width, _UNPENALISED_TOKENS), dtype=np.float32), 1, _MAX_LENGTH_RATIO)
    )
    return logarithm


def _later_starts(size: int, width: int) -> Iterator[int]:
    stride = width * 2 // 3
    yield from range(stride, size - width, stride)
    yield size - width


def _engine(bundle: Bundle, network: str, name: EngineName, screen_threshold: float) -> Engine:
    # Each engine's libraries are slow to import, and TensorFlow may not be installed.
    if name == "keras":
        from monitor.models.network import load
        from monitor.models.reference import KerasEngine

        return KerasEngine(
            load(bundle.folder / (network + KERAS)), bundle.vocabulary(network), screen_threshold
        )
    from monitor.models.int8.engine import Int8Engine

    with np.load(bundle.folder / (network + INT8), allow_pickle=False) as arrays:
        return Int8Engine(arrays, bundle.vocabulary(network), screen_threshold)
