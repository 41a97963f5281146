"""The paper's recipe: one network a task, with class weights and early stopping."""

import random
from collections import deque
from collections.abc import Iterator

import numpy as np
from gensim.models import KeyedVectors
from sklearn.model_selection import StratifiedKFold

from monitor.events.decisions import decide
from monitor.models.network import build
from monitor.tasks import COLUMNS, TASKS, Floats, Ints, Task
from monitor.text.preprocessor import Preprocessor
from monitor.text.vocabulary import Vocabulary
from trainer.data.augment import Augmenter
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples
from trainer.evaluation.metrics import measures
from trainer.progress import say
from trainer.recipes.config import Recipe
from trainer.student.embeddings import commonest, start_from
from trainer.student.loop import Lesson, Student

THRESHOLDS = dict.fromkeys(TASKS, 0.5)
_TRIED, _MISTAKES_KEPT = 30_000, 3
"""Ordinary posts scored after each epoch, and for how many epochs those that it flagged are shown."""


def train_task(
    task: Task, corpus: Corpus, recipe: Recipe, vectors: KeyedVectors, rng: np.random.Generator
) -> Student:
    """The network for one task."""
    train, validation = (part[part.knows(task)] for part in (corpus.train, corpus.validation))
    return _train(task, train, validation, corpus, recipe, vectors, rng)


def cross_validate(
    task: Task, folds: int, corpus: Corpus, recipe: Recipe, vectors: KeyedVectors, rng: np.random.Generator
) -> None:
    """Report F1 over stratified folds. Each fold's network stops early on a tenth of its own part."""
    examples = Examples.join([part[part.knows(task)] for part in (corpus.train, corpus.validation)])
    columns, results = COLUMNS[task], []
    splitter = StratifiedKFold(folds, shuffle=True, random_state=int(rng.integers(2**31)))
    for rest, fold in splitter.split(examples.texts, _classes(examples, task)):
        student = _train(task, *examples[rest].split(), corpus, recipe, vectors, rng)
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
    vectors: KeyedVectors,
    rng: np.random.Generator,
) -> Student:
    negatives = Examples.negatives(corpus.negatives[0])
    augment = Augmenter(corpus, random.Random(int(rng.integers(2**31))))

    def drawn() -> Examples:
        # The ADR tweets name few drugs. Beside ordinary posts, it would learn to flag only those.
        own = augment.some_renamed(train, 0.5) if task == "adr" else train
        return Examples.join([own, negatives.sample(recipe.ordinary, rng)])

    preprocessor = Preprocessor(recipe.text)
    vocabulary = Vocabulary(words=commonest(drawn().texts, preprocessor, recipe.words))
    student = Student(build(vocabulary, [task], recipe.shape), vocabulary, [task], preprocessor)
    start_from(vectors, student.model, vocabulary)
    counts = np.bincount(_classes(train, task), minlength=3)
    weight: Floats = (counts.max() / np.maximum(counts, 1)).astype(np.float32)

    def weighed(*parts: Examples) -> Lesson:
        examples = Examples.join(parts)
        return Lesson.of([examples], weights=weight[_classes(examples, task)])

    def lessons() -> Iterator[Lesson]:
        yield weighed(drawn())
        mistaken: deque[Examples] = deque(maxlen=_MISTAKES_KEPT)
        while True:
            # Few ordinary posts name a symptom, and only those can teach that one is not enough.
            tried = negatives.sample(_TRIED, rng)
            mistaken.append(tried[student.scores(tried.texts).max(1) > 0.5].sample(recipe.ordinary // 4, rng))
            yield weighed(drawn(), *mistaken)

    student.train(lessons().__next__, Lesson.of([validation]), recipe.schedule, rng)
    return student


def _classes(examples: Examples, task: Task) -> Ints:
    """0 for "no", then 1 and 2."""
    targets = examples.targets[:, COLUMNS[task]]
    classes: Ints = (targets @ np.arange(1, targets.shape[1] + 1)).astype(np.int32)
    return classes
