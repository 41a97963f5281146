"""The paper's recipe: one network a task, with class weights and early stopping."""

import random
from collections import deque
from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import StratifiedKFold

from monitor.events.decisions import decide
from monitor.models.network import build
from monitor.tasks import COLUMNS, TASKS, Floats, Ints, Task
from monitor.text.vocabulary import Vocabulary
from trainer.data.augment import Augmenter
from trainer.data.corpus import Corpus, most_common_words
from trainer.data.examples import Examples
from trainer.metrics import measures
from trainer.progress import say
from trainer.recipes.config import Recipe
from trainer.student.batches import Encoded
from trainer.student.embeddings import WordVectors, initialise_embeddings
from trainer.student.loop import Student

THRESHOLDS = dict.fromkeys(TASKS, 0.5)
_WORDS, _RENAMED_SHARE = 7000, 0.5
_MINED_AN_EPOCH, _HARD_NEGATIVE_EPOCHS = 30_000, 3
"""Ordinary posts scored after each epoch, and for how many epochs its hard negatives are kept."""


def train_task(
    task: Task, corpus: Corpus, recipe: Recipe, vectors: WordVectors, rng: np.random.Generator
) -> Student:
    """The network for one task."""
    train, validation = (part[part.knows(task)] for part in (corpus.train, corpus.validation))
    return _train(task, train, validation, corpus, recipe, vectors, rng)


def cross_validate(
    task: Task, folds: int, corpus: Corpus, recipe: Recipe, vectors: WordVectors, rng: np.random.Generator
) -> None:
    """Report F1 over stratified folds. Each fold's network stops early on a tenth of its own part."""
    examples = Examples.join([part[part.knows(task)] for part in (corpus.train, corpus.validation)])
    columns, results = COLUMNS[task], []
    splitter = StratifiedKFold(folds, shuffle=True, random_state=int(rng.integers(2**31)))
    for rest, fold in splitter.split(examples.texts, _classes(examples, task)):
        inner = examples[rest]
        held = inner.held_out()
        student = _train(task, inner[~held], inner[held], corpus, recipe, vectors, rng)
        tested = examples[fold]
        flags = decide(student.scores(tested.texts), THRESHOLDS)
        results.append(measures(flags[:, columns], tested.targets[:, columns])[2])
    say(f"{task}: F1 {np.mean(results):.3f} (standard deviation {np.std(results):.3f}) over {folds} folds")


def _train(
    task: Task,
    train: Examples,
    validation: Examples,
    corpus: Corpus,
    recipe: Recipe,
    vectors: WordVectors,
    rng: np.random.Generator,
) -> Student:
    negatives = Examples.negatives(corpus.negatives)
    augment = Augmenter(corpus, random.Random(int(rng.integers(2**31))))

    def drawn() -> Examples:
        # The ADR tweets name few drugs. Beside ordinary posts, it would learn to flag only those.
        labelled = augment.some_renamed(train, _RENAMED_SHARE) if task == "adr" else train
        return Examples.join([labelled, negatives.sample(recipe.ordinary, rng)])

    vocabulary = Vocabulary(words=most_common_words(drawn().texts, _WORDS))
    student = Student(build(vocabulary, [task], recipe.shape), vocabulary, [task], recipe.text)
    initialise_embeddings(vectors, student.model, vocabulary)
    counts = np.bincount(_classes(train, task), minlength=3)
    weight: Floats = (counts.max() / np.maximum(counts, 1)).astype(np.float32)

    def weighted(*parts: Examples) -> Encoded:
        examples = Examples.join(parts)
        return student.batcher.encode(examples, weights=weight[_classes(examples, task)])

    def epochs() -> Iterator[Encoded]:
        yield weighted(drawn())
        hard_negatives: deque[Examples] = deque(maxlen=_HARD_NEGATIVE_EPOCHS)
        while True:
            # Few ordinary posts name a symptom, and only those can teach that one is not enough.
            tried = negatives.sample(_MINED_AN_EPOCH, rng)
            hard_negatives.append(
                tried[student.scores(tried.texts).max(1) > 0.5].sample(recipe.ordinary // 4, rng)
            )
            yield weighted(drawn(), *hard_negatives)

    student.train(epochs(), validation, recipe.schedule, rng)
    return student


def _classes(examples: Examples, task: Task) -> Ints:
    """0 for "no", then 1 and 2."""
    targets = examples.targets[:, COLUMNS[task]]
    classes: Ints = (targets @ np.arange(1, targets.shape[1] + 1)).astype(np.int32)
    return classes
