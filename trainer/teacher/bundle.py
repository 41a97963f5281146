"""A bundle as a teacher, for when no transformer can be fine-tuned."""

import random

import numpy as np

from monitor.models.bundle import Bundle
from monitor.models.scorer import Scorer
from monitor.tasks import COLUMNS
from trainer.data.augment import Augmenter
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples
from trainer.data.supervision import about_vaccines, with_weak_tags
from trainer.teacher.prose import as_prose
from trainer.teacher.transfer_set import TransferSet

_REAL_SHARE, _RENAMED_SHARE = 0.3, 0.3
_SURELY_NO, _SURELY_YES = 0.05, 0.7


class BundleTeacher:
    """It is quick enough to score new texts for every epoch, and is asked only what it was trained on."""

    def __init__(self, bundle: Bundle, corpus: Corpus, size: int, rng: random.Random) -> None:
        self._manifest, self._corpus, self._size, self._rng = bundle.manifest, corpus, size, rng
        self._scorer = Scorer.of(bundle, thresholds={"drug": 0})
        self._transfer, self._augment = TransferSet(corpus, 2 * size, rng), Augmenter(corpus, rng)
        self._real = [text for text in self._transfer.real if text.count(" ") <= bundle.manifest.text.window]

    def __call__(self) -> Examples:
        """One epoch's texts with its scores, and the weak tags that follow where it is sure."""
        rng, corpus = self._rng, self._corpus
        texts = rng.sample(self._real, min(len(self._real), int(_REAL_SHARE * self._size)))
        wanted = self._size - len(texts)
        altered = self._transfer.altered(2 * wanted, rng)
        texts += self._transfer.uncertain(
            (t for t in altered if t.count(" ") <= self._manifest.text.window), wanted, rng
        )
        scores = self._scorer(["".join(map(as_prose, text.split())) for text in texts]).scores
        if not self._manifest.tagger:  # Such a bundle knows no vaccine but flu.
            other = np.array(
                [about_vaccines(text, corpus.drugs) and "flu" not in text for text in texts], dtype=bool
            )
            scores[other, COLUMNS["adr"]] = scores[other, COLUMNS["vaccination"]] = np.nan
        sure = np.select([scores < _SURELY_NO, scores > _SURELY_YES], [0, 1], np.nan).astype(np.float32)
        tags = with_weak_tags(
            Examples(texts, sure, [None] * len(texts)), corpus.drugs, corpus.common_words
        ).tags
        # Renamed after scoring, so that the student learns names that the teacher does not know.
        return self._augment.some_renamed(
            Examples(texts, scores, tags), _RENAMED_SHARE, where=(sure[:, 0] == 1) | (sure[:, -1] == 1)
        )
