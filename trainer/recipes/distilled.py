"""The default recipe: one encoder for all four tasks, taught by a teacher and by the labels."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from gensim.models import KeyedVectors

from monitor.models.network import build
from monitor.tasks import TASKS, Floats, Task
from monitor.text.preprocessor import Preprocessor
from monitor.text.terms import TABLES, read_table
from monitor.text.vocabulary import Vocabulary
from trainer.data.augment import Augmenter
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples
from trainer.data.patterns import patterned
from trainer.recipes.config import Recipe
from trainer.student.calibration import calibrate, choose_thresholds
from trainer.student.embeddings import commonest, start_from
from trainer.student.loop import Lesson, Student
from trainer.teacher.transfer_set import NEAR_TOPIC

_MINING_EPOCHS, _MINED_REPEATS = 4, 6


def distil(
    corpus: Corpus,
    taught: Examples,
    taught_words: Mapping[str, Floats] | None,
    recipe: Recipe,
    vectors: KeyedVectors,
    rng: np.random.Generator,
) -> tuple[Student, dict[Task, float]]:
    """A calibrated network and its thresholds."""
    preprocessor, draws = Preprocessor(recipe.text), random.Random(int(rng.integers(2**31)))
    negatives = Examples.negatives(corpus.negatives[0])
    lexicon = [name for name in read_table(TABLES / "drugs.tsv") if " " not in name]
    seen = corpus.train.texts * 2 + corpus.unlabelled + negatives.sample(100_000, rng).texts
    vocabulary = Vocabulary(
        words=commonest(seen, preprocessor, recipe.words), drugs=lexicon, buckets=recipe.buckets
    )
    student = Student(build(vocabulary, TASKS, recipe.shape), vocabulary, TASKS, preprocessor)
    start_from(vectors, student.model, vocabulary, taught_words)

    augment = Augmenter(corpus, draws)
    off_topic = [text for text in negatives.texts if not NEAR_TOPIC.search(text)]

    def lesson(mined: list[Examples], most_taught: int) -> Lesson:
        scored = taught.sample(most_taught, rng)
        ordinary = negatives.sample(max(recipe.ordinary, len(scored) // 12), rng)
        return Lesson.of([*_known(corpus, ordinary, lexicon, draws, rng), *mined], [scored])

    def lessons() -> Iterator[Lesson]:
        mined = []
        for left in range(recipe.schedule.epochs, 0, -1):
            if left <= min(_MINING_EPOCHS, recipe.schedule.epochs - 1):
                mined.append(_nearly_flagged(student, draws.sample(off_topic, len(off_topic) // 4)))
            yield lesson(mined * 2, recipe.taught)

    student.train(lessons().__next__, Lesson.of([corpus.validation]), recipe.schedule, rng)
    # Most false flags take a rare word for a drug. Altered ordinary posts give more such cases to learn from.
    mined = _nearly_flagged(student, off_topic + [augment(off_topic) for _ in off_topic])
    last = replace(recipe.schedule, epochs=1, rate=recipe.schedule.rate / 6)
    student.train(
        lambda: lesson([mined] * _MINED_REPEATS, recipe.taught // 3),
        Lesson.of([corpus.validation]),
        last,
        rng,
    )
    validation = Examples.join([augment.some_renamed(corpus.validation, share) for share in (0, 1, 1, 1)])
    calibrate(student.model, student.scores(validation.texts), validation)
    scores = student.scores(validation.texts)
    return student, choose_thresholds(scores, validation, student.scores(corpus.negatives[1]))


def _known(
    corpus: Corpus, ordinary: Examples, lexicon: list[str], draws: random.Random, rng: np.random.Generator
) -> list[Examples]:
    """One epoch's texts whose answers need no teacher."""
    labelled, augment = corpus.train.with_implied(), Augmenter(corpus, draws)
    # Names that the texts lack, so that the lexicon and the pieces of words carry weight.
    names = draws.sample(lexicon, 500) + [
        augment.misspelt(name) for name in draws.choices(corpus.drug_names, k=300)
    ]
    naming = labelled[
        np.array([bool(corpus.drugs.find(text)) for text in labelled.texts]) & (labelled.targets[:, 0] == 1)
    ].sample(len(labelled) // 5, rng)
    renamed = Examples([augment.renamed(text, draws.choice(names)) for text in naming.texts], naming.targets)
    written = patterned(corpus.drug_names * 3 + names, 60, draws)
    padded = Examples.join(
        [
            written.sample(2000, rng),
            ordinary[: len(ordinary) // 20],
            labelled.sample(len(labelled) // 15, rng),
        ]
    )
    # A stream names other drugs than the labelled files, so a post must not be judged by its drug.
    varied = augment.some_renamed(labelled, 0.5)
    return [varied, renamed, written, ordinary, _amid(padded, corpus.negatives[0], draws)]


def _nearly_flagged(student: Student, ordinary: list[str]) -> Examples:
    return Examples.negatives(ordinary)[student.scores(ordinary).max(1) > 0.1]


def _amid(examples: Examples, ordinary: list[str], rng: random.Random) -> Examples:
    """Each text between two ordinary ones, as a window of a long post shows it."""
    if not ordinary:
        return examples
    texts = [
        " ".join([*rng.choice(ordinary).split()[-18:], text, rng.choice(ordinary)]) for text in examples.texts
    ]
    return Examples(texts, examples.targets)
