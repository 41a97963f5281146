"""Fine-tunes a bundle on corrected labels, with replay."""

import random
from collections.abc import Iterator

import numpy as np

from monitor.models.bundle import KERAS, Bundle
from monitor.models.network import load
from monitor.models.scorer import Scorer
from trainer.data.augment import Augmenter
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples
from trainer.data.patterns import from_patterns
from trainer.student.batches import Encoded
from trainer.student.loop import Schedule, Student

_REPLAYED, _SENTENCES_A_PATTERN = 12_000, 8
_LABELLED_AN_EPOCH, _MAX_REPEATS = 1500, 20
_RENAMED_SHARE = 0.3


def fine_tune(
    bundle: Bundle, corpus: Corpus, schedule: Schedule, rng: np.random.Generator
) -> dict[str, Student]:
    """The bundle's networks after training on the corpus's labels.

    The bundle is its own teacher on other texts: the corpus's unlabelled ones, and synthetic ones
    in case there are none. Its word vectors are frozen.
    """
    parent, draws = Scorer.of(bundle, thresholds={"drug": 0}), random.Random(int(rng.integers(2**31)))
    augment, corrected = Augmenter(corpus, draws), corpus.train.merged()
    # What a reviewer was not asked about stays as the bundle had it. Tags stay unless the ADR label is new.
    before = _scored(parent, corrected.texts)
    tags = [None if known else old for known, old in zip(corrected.knows("adr"), before.tags, strict=True)]
    kept = Examples(corrected.texts, np.where(np.isnan(corrected.targets), before.targets, np.nan), tags)
    real = corpus.ordinary + corpus.unlabelled
    repeats = int(np.clip(_LABELLED_AN_EPOCH / len(corrected), 1, _MAX_REPEATS))

    def epochs(student: Student) -> Iterator[Encoded]:
        while True:
            texts = draws.sample(real, min(len(real), _REPLAYED // 2))
            texts += from_patterns(augment.names, corpus.preprocessor, _SENTENCES_A_PATTERN, draws).texts
            texts += _synthetic(student.vocabulary.words, texts, _REPLAYED - len(texts), draws)
            labelled = augment.some_renamed(Examples.join([corrected] * repeats), _RENAMED_SHARE)
            replayed = Examples.join([kept, _scored(parent, texts)])
            yield Encoded.join(
                [student.batcher.encode(labelled), student.batcher.encode(replayed, soft=True)]
            )

    students = {}
    for name, tasks in bundle.manifest.networks.items():
        student = Student(
            load(bundle.folder / (name + KERAS)), bundle.vocabulary(name), tasks, bundle.manifest.text
        )
        student.model.get_layer("words").trainable = False
        student.train(epochs(student), corpus.validation, schedule, rng)
        students[name] = student
    return students


def _scored(scorer: Scorer, texts: list[str]) -> Examples:
    scored = scorer.score_normalised(texts)
    tags = map(scored.tags, range(len(texts)))
    return Examples(texts, scored.scores, [None if row is None else row.astype(np.float16) for row in tags])


def _synthetic(words: list[str], sentences: list[str], count: int, rng: random.Random) -> list[str]:
    """Runs of words drawn by Zipf's law, half with part of a real sentence inside."""
    frequencies = np.cumsum(1 / np.arange(3, len(words) + 3)).tolist()
    texts = []
    for number in range(count):
        tokens = rng.choices(words, cum_weights=frequencies, k=rng.randint(4, 20))
        if number % 2:
            at = rng.randrange(len(tokens))
            tokens[at:at] = [word for word in rng.choice(sentences).split() if rng.random() < 0.7]
        texts.append(" ".join(tokens) + " ")
    return texts
