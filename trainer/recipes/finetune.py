"""Goes on from a bundle with corrected labels, while rehearsing what it knew."""

import random

import numpy as np

from monitor.models.bundle import KERAS, Bundle
from monitor.models.network import load
from monitor.models.scorer import Scorer
from monitor.text.preprocessor import Preprocessor
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples
from trainer.data.patterns import patterned
from trainer.student.loop import Lesson, Schedule, Student

_REHEARSED = 12_000


def continue_from(
    bundle: Bundle, corpus: Corpus, schedule: Schedule, rng: np.random.Generator
) -> dict[str, Student]:
    """The bundle's networks after training on the corpus's labels.

    The bundle is its own teacher on other texts: the corpus's unlabelled ones, and made-up ones
    in case there are none. Its word vectors stay as they are.
    """
    before, draws = Scorer.of(bundle), random.Random(int(rng.integers(2**31)))
    corrected = corpus.train.merged()
    # What a reviewer was not asked about stays as the bundle had it.
    kept = Examples(
        corrected.texts, np.where(np.isnan(corrected.targets), before(corrected.texts).scores, np.nan)
    )
    real = Examples.unlabelled(corpus.ordinary + corpus.unlabelled)
    repeats = int(np.clip(_REHEARSED / 8 / len(corrected), 1, 20))

    students = {}
    for name, tasks in bundle.manifest.networks.items():
        vocabulary = bundle.vocabulary(name)
        student = Student(
            load(bundle.folder / (name + KERAS)), vocabulary, tasks, Preprocessor(bundle.manifest.text)
        )
        student.model.get_layer("words").trainable = False
        drugs = [word for word in vocabulary.words if any(corpus.drugs.phrases([word]))] or corpus.drug_names

        def lesson(known: list[str] = vocabulary.words, drugs: list[str] = drugs) -> Lesson:
            texts = real.sample(_REHEARSED // 2, rng).texts + patterned(drugs, 20, draws).texts
            texts += _made_up(known, texts, _REHEARSED - len(texts), draws)
            return Lesson.of([corrected] * repeats, [kept, Examples(texts, before(texts).scores)])

        student.train(lesson, Lesson.of([corrected]), schedule, rng)
        students[name] = student
    return students


def _made_up(known: list[str], models: list[str], count: int, rng: random.Random) -> list[str]:
    """Runs of words drawn as often as people use them, half with part of a real sentence inside."""
    frequencies = np.cumsum(1 / np.arange(3, len(known) + 3)).tolist()
    texts = []
    for number in range(count):
        tokens = rng.choices(known, cum_weights=frequencies, k=rng.randint(4, 20))
        if number % 2:
            at = rng.randrange(len(tokens))
            tokens[at:at] = [word for word in rng.choice(models).split() if rng.random() < 0.7]
        texts.append(" ".join(tokens))
    return texts
