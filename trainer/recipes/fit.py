"""From training files to a bundle, by one of the recipes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from monitor.errors import FatalError
from monitor.models.bundle import Bundle, Manifest
from monitor.models.network import build, keras
from monitor.models.scorer import Scorer
from monitor.tasks import TASKS, Task
from monitor.text.preprocessor import Preprocessor
from trainer.data.corpus import Corpus, Sources
from trainer.data.examples import Examples
from trainer.export.bundle import check_writable, manifest_for, staged_bundle
from trainer.metrics import f1_by_task
from trainer.progress import say
from trainer.recipes import paper
from trainer.recipes.config import DISTILLED, FINE_TUNING, PAPER, Recipe
from trainer.recipes.distilled import distil
from trainer.recipes.finetune import fine_tune
from trainer.student.calibration import choose_length_penalties
from trainer.student.embeddings import WordVectors, initialise_embeddings, read_glove, skip_gram
from trainer.student.loop import Student
from trainer.student.warm_start import warm_start
from trainer.teacher.scores import PRETRAINED, read_scores, read_word_vectors

_MIN_LENGTH_PENALTY = 0.5
"""Too few long validation posts are flagged to show that none is needed."""
_LABELS_TO_GAIN = 200
"""Measured in docs/review.md."""


def fit_distilled(
    out: Path,
    sources: Sources,
    teachers: Sequence[Path],
    parent: Bundle | None,
    glove: Path | None,
    epochs: int | None,
    seed: int,
) -> None:
    """Train the default recipe, from a parent's weights or from pretrained word vectors."""
    rng, recipe = _begin(out, seed), _with_epochs(DISTILLED, epochs)
    folders = [teacher for teacher in teachers if (teacher / PRETRAINED).exists()]
    bundles = [Bundle.open(str(teacher)) for teacher in teachers if teacher not in folders]
    teacher_scores = Examples.join([read_scores(folder) for folder in folders])
    vocabulary = sources.vocabulary()
    corpus = _require_labels(Corpus(sources, vocabulary.preprocessor(recipe.text)))
    student = Student(build(vocabulary, TASKS, recipe.shape), vocabulary, TASKS, recipe.text)
    if parent:
        warm_start(student, parent)
    else:
        teacher_vectors = read_word_vectors(folders[0]) if folders else None
        initialise_embeddings(
            _word_vectors(corpus, recipe, glove, rng), student.model, vocabulary, teacher_vectors
        )
    thresholds, screen_threshold = distil(student, corpus, teacher_scores, bundles, recipe, rng)
    data = f"{sources.describe()}, {len(teacher_scores)} texts scored by a teacher"
    data += "".join(f", scores of {bundle.version}" for bundle in bundles)
    students = {"shared": student}
    manifest = manifest_for(out, students, thresholds, data, parent, screen_threshold)
    _write(out, students, manifest, corpus, _MIN_LENGTH_PENALTY)


def fit_paper(
    out: Path, sources: Sources, glove: Path | None, epochs: int | None, folds: int | None, seed: int
) -> None:
    """Train the paper's four networks."""
    rng, recipe = _begin(out, seed), _with_epochs(PAPER, epochs)
    corpus = _require_labels(Corpus(sources, Preprocessor(recipe.text)))
    vectors = _word_vectors(corpus, recipe, glove, rng)
    if folds:
        paper.cross_validate("vaccination", folds, corpus, recipe, vectors, rng)
    students = {str(task): paper.train_task(task, corpus, recipe, vectors, rng) for task in TASKS}
    _write(out, students, manifest_for(out, students, paper.THRESHOLDS, sources.describe()), corpus, 0.0)


def fit_further(out: Path, sources: Sources, parent: Bundle, epochs: int | None, seed: int) -> None:
    """Fine-tune a copy of a bundle on every label given. It keeps its thresholds."""
    rng, old = _begin(out, seed), parent.manifest
    if not sources.labelled:
        raise FatalError("no labels; fill in the label column of a file from `rxwatch export`")
    corpus = Corpus(sources, parent.preprocessor(), validate=False)
    for task in TASKS:
        if 0 < (count := int(corpus.train.knows(task).sum())) < _LABELS_TO_GAIN:
            say(f"{task} has {count} labels; a gain is unlikely below {_LABELS_TO_GAIN}")
    students = fine_tune(parent, corpus, replace(FINE_TUNING, epochs=epochs or FINE_TUNING.epochs), rng)
    data = f"{old.data}, then {len(sources.labelled)} more labels"
    manifest = manifest_for(out, students, old.thresholds, data, parent, old.screen_threshold)
    _write(
        out, students, manifest.model_copy(update={"length_penalties": old.length_penalties}), corpus, None
    )


def _write(
    out: Path, students: dict[str, Student], manifest: Manifest, corpus: Corpus, min_penalty: float | None
) -> None:
    """Without `min_penalty` the manifest's length penalties stay."""
    with staged_bundle(out, students, manifest) as (bundle, measured):
        scorer = Scorer.of(bundle)
        scores = scorer.score_normalised(corpus.validation.texts).scores
        f1: dict[Task, float] = f1_by_task(scores, corpus.validation, manifest.thresholds)
        measured["validation_f1"] = f1
        if min_penalty is not None:
            ordinary = corpus.without_drugs(corpus.ordinary_validation)
            measured["length_penalties"] = choose_length_penalties(
                scorer, manifest.thresholds, ordinary, min_penalty
            )
    listed = ", ".join(f"{task} {value}" for task, value in f1.items())
    say(f"wrote {out}" + (f"; validation F1: {listed}" if listed else ""))


def _begin(out: Path, seed: int) -> np.random.Generator:
    check_writable(out)
    keras.utils.set_random_seed(seed)
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        tf.config.experimental.enable_op_determinism()
    return np.random.default_rng(seed)


def _with_epochs(recipe: Recipe, epochs: int | None) -> Recipe:
    return replace(recipe, schedule=replace(recipe.schedule, epochs=epochs or recipe.schedule.epochs))


def _require_labels(corpus: Corpus) -> Corpus:
    for task in TASKS:
        if not (corpus.train.knows(task).any() and corpus.validation.knows(task).any()):
            raise FatalError(
                f"too few posts labelled for {task}; give --{task} FILE, or fine-tune --from a bundle"
            )
    return corpus


def _word_vectors(
    corpus: Corpus, recipe: Recipe, glove: Path | None, rng: np.random.Generator
) -> WordVectors:
    if glove:
        return read_glove(glove, recipe.shape.dimensions)
    texts = corpus.train.texts + corpus.unlabelled + corpus.ordinary
    return skip_gram([texts[at] for at in rng.permutation(len(texts))], recipe.skip_gram)
