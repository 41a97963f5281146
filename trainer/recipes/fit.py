"""From a corpus to a bundle, by one of the recipes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from monitor.errors import FatalError
from monitor.models.bundle import Bundle
from monitor.models.network import keras, tf
from monitor.tasks import TASKS
from monitor.text.preprocessor import Preprocessor
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples
from trainer.export.bundle import check_free, write_bundle
from trainer.recipes import paper
from trainer.recipes.config import CONTINUED, DISTILLED, PAPER
from trainer.recipes.distilled import distil
from trainer.recipes.finetune import continue_from
from trainer.student.embeddings import pretrain, read_glove
from trainer.teacher.scores import read_scores, read_words


def fit(
    out: Path,
    corpus: Corpus,
    recipe_name: str,
    *,
    teachers: Sequence[Path] = (),
    glove: Path | None = None,
    epochs: int | None = None,
    folds: int = 0,
    seed: int = 0,
) -> None:
    """Train a new bundle."""
    rng = _begin(out, seed)
    for task in TASKS:
        if not (corpus.train.knows(task).any() and corpus.validation.knows(task).any()):
            raise FatalError(
                f"too few posts labelled for {task}; give --{task} FILE, or go on --from a bundle"
            )
    recipe = PAPER if recipe_name == "paper" else DISTILLED
    recipe = replace(recipe, schedule=replace(recipe.schedule, epochs=epochs or recipe.schedule.epochs))
    taught = Examples.join([read_scores(teacher) for teacher in teachers])
    texts = corpus.train.texts + corpus.unlabelled + corpus.ordinary
    texts = [texts[at] for at in rng.permutation(len(texts))]
    vectors = (
        read_glove(glove, recipe.shape.dimensions)
        if glove
        else pretrain(texts, Preprocessor(recipe.text), recipe.skip_gram, seed)
    )

    if recipe_name == "paper":
        if folds:
            paper.cross_validate("vaccination", folds, corpus, recipe, vectors, rng)
        students = {str(task): paper.train_task(task, corpus, recipe, vectors, rng) for task in TASKS}
        write_bundle(out, students, paper.THRESHOLDS, corpus, corpus.describe(), penalties=0.0)
    else:
        taught_words = read_words(teachers[0]) if teachers else None
        student, thresholds = distil(corpus, taught, taught_words, recipe, vectors, rng)
        data = f"{corpus.describe()}, {len(taught)} texts scored by a teacher"
        write_bundle(out, {"shared": student}, thresholds, corpus, data, penalties=0.5)


def fit_further(out: Path, corpus: Corpus, bundle: Bundle, epochs: int | None, seed: int) -> None:
    """Train a copy of a bundle on every label given. It keeps its thresholds."""
    rng = _begin(out, seed)
    labelled = Examples.join([corpus.train, corpus.validation])
    if not labelled:
        raise FatalError("no labels; fill in the label column of a file from `rxwatch export`")
    corpus = replace(corpus, train=labelled, validation=Examples.unlabelled([]))
    students = continue_from(bundle, corpus, replace(CONTINUED, epochs=epochs or CONTINUED.epochs), rng)
    manifest = bundle.manifest
    data = f"{bundle.version} ({manifest.data}), then {len(labelled)} more labels"
    write_bundle(out, students, manifest.thresholds, corpus, data, manifest.length_penalties)


def _begin(out: Path, seed: int) -> np.random.Generator:
    check_free(out)
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()
    return np.random.default_rng(seed)
