"""The default recipe: one encoder for all four tasks, taught by a teacher and by the labels."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from gensim.models import KeyedVectors

from monitor.models.network import build
from monitor.tasks import TASKS, Floats, Task
from monitor.text.preprocessor import Preprocessor
from monitor.text.terms import TABLES, read_table
from monitor.text.vocabulary import Vocabulary
from trainer.augmenting import Augmenter
from trainer.corpus import Corpus
from trainer.examples import Examples
from trainer.loop import Lesson, Student
from trainer.patterns import patterned
from trainer.recipes import Recipe
from trainer.transfer import NEAR_TOPIC
from trainer.tuning import calibrate, choose_thresholds
from trainer.vectors import commonest, start_from

_MINED_FROM = 250_000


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

    labelled, augment = corpus.train.with_implied(), Augmenter(corpus, draws)
    naming = labelled[
        np.array([bool(corpus.drugs.find(text)) for text in labelled.texts]) & (labelled.targets[:, 0] == 1)
    ]

    def lesson(own: Examples = labelled, mined: Sequence[Examples] = ()) -> Lesson:
        # Names that the texts lack, so that the lexicon and the pieces of words carry weight.
        names = draws.sample(lexicon, 500) + [
            augment.misspelt(name) for name in draws.choices(corpus.drug_names, k=300)
        ]
        renamed = naming.sample(len(labelled) // 10, rng)
        renamed = Examples(
            [augment.renamed(text, draws.choice(names)) for text in renamed.texts], renamed.targets
        )
        written = patterned(corpus.drug_names * 3 + names, 30, draws)
        known = [renamed, written, negatives.sample(recipe.ordinary, rng)]
        padded = Examples.join(
            [
                written.sample(700, rng),
                negatives.sample(recipe.ordinary // 20, rng),
                labelled.sample(len(labelled) // 30, rng),
            ]
        )
        known.append(_amid(padded, negatives.texts, draws))
        return Lesson.of([own, *known, *mined], [taught])

    student.train(lesson, Lesson.of([corpus.validation]), recipe.schedule, rng)
    # One more epoch, in small steps, with the ordinary posts that it comes nearest to flagging.
    candidates = Examples.negatives(
        t for t in negatives.sample(_MINED_FROM, rng).texts if not NEAR_TOPIC.search(t)
    )
    mined = candidates[student.scores(candidates.texts).max(1) > 0.1]
    # A stream names other drugs than the labelled files, and scores are lower for those.
    varied = Examples.join([augment.some_renamed(labelled, share) for share in (0.5, 1)])
    last = replace(recipe.schedule, epochs=1, rate=recipe.schedule.rate / 3)
    student.train(lambda: lesson(varied, [mined] * 2), Lesson.of([corpus.validation]), last, rng)
    validation = Examples.join([augment.some_renamed(corpus.validation, share) for share in (0, 1, 1, 1)])
    calibrate(student.model, student.scores(validation.texts), validation)
    scores = student.scores(validation.texts)
    return student, choose_thresholds(scores, validation, student.scores(corpus.negatives[1]))


def _amid(examples: Examples, ordinary: list[str], rng: random.Random) -> Examples:
    """Each text between two ordinary ones, as a window of a long post shows it."""
    if not ordinary:
        return examples
    texts = [
        " ".join([*rng.choice(ordinary).split()[-18:], text, rng.choice(ordinary)]) for text in examples.texts
    ]
    return Examples(texts, examples.targets)
