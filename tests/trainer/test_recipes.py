import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from monitor.demo.feed import SAMPLES
from monitor.models.bundle import MANIFEST, Bundle
from monitor.models.network import build
from monitor.models.scorer import Scorer
from monitor.tasks import LABELS, REACTION_BEGIN, TASKS
from tests.rig.daemon import classify, rxwatch
from trainer.data.examples import Examples
from trainer.evaluation.behaviour import failures
from trainer.evaluation.predictor import Predictor
from trainer.recipes.config import DISTILLED
from trainer.student.loop import Student
from trainer.student.warm_start import warm_start
from trainer.teacher.scores import PRETRAINED, add_scores

ADR = LABELS.index("adr")


def train(*arguments, **options):
    done = rxwatch(*arguments, program="rxwatch-train", **options)
    assert done.returncode == 0, done.stderr
    return done


def write(path, rows):
    with path.open("w", newline="") as sheet:
        csv.writer(sheet).writerows(rows)
    return path


@pytest.mark.timeout(900)
def test_the_distilled_recipe_learns_from_labels_and_from_the_teacher_and_is_seeded(files, written, tmp_path):
    # Only the teacher says that "blorp" is a reaction and "snib" is none.
    scored = Examples.negatives([f"the {word} again " for word in ("blorp", "snib")] * 300)
    scored.targets[:], scored.targets[::2, ADR] = 0.01, 0.99
    for tags in scored.tags[::2]:
        tags[1, REACTION_BEGIN] = 1
    (tmp_path / PRETRAINED).write_text("made up")
    add_scores(tmp_path, scored[:400])
    add_scores(tmp_path, scored[400:])
    for name in ("one", "two"):
        train("fit", tmp_path / name, epochs=2, teacher=tmp_path, **files)
    manifest = json.loads((tmp_path / "one" / MANIFEST).read_text())
    # The patterns have few positives for the other two tasks.
    assert manifest["validation_f1"]["drug"] > 0.9
    assert manifest["validation_f1"]["adr"] > 0.9
    assert "600 texts scored by a teacher" in manifest["data"]
    one, two = (
        Scorer.of(Bundle.open(tmp_path / name))(scored.texts[:2] + written.texts) for name in ("one", "two")
    )
    assert one.scores[0, ADR] > 0.7
    assert one.scores[1, ADR] < 0.3
    assert one.tags(0)[:, REACTION_BEGIN].round().tolist() == [0, 1, 0]
    assert np.array_equal(one.scores, two.scores)
    assert "exists" in rxwatch("fit", tmp_path / "one", program="rxwatch-train", **files).stderr


def test_a_warm_start_scores_as_its_parent_does():
    parent = Bundle.open("distilled")
    vocabulary = parent.vocabulary("shared")
    wider = replace(DISTILLED.shape, cells=DISTILLED.shape.cells + 32)
    student = Student(build(vocabulary, TASKS, wider), vocabulary, TASKS, parent.manifest.text)
    warm_start(student, parent)
    before = Scorer.of(parent, thresholds={"adr": 0})(SAMPLES["health"])
    assert student.scores(before.normalised) == pytest.approx(before.scores, abs=1e-3)


def test_the_papers_recipe_takes_glove_vectors_and_cross_validates(files, tmp_path):
    (tmp_path / "glove.txt").write_text(
        "".join(f"{word} {' '.join(['0.1'] * 100)}\n" for word in ("xanax", "flu"))
    )
    ordinary = write(tmp_path / "ordinary.csv", [["text"], *([text] for text in SAMPLES["everyday"])])
    options = {"epochs": 1, "folds": 2, "vectors": tmp_path / "glove.txt", "ordinary": ordinary}
    done = train("fit", tmp_path / "out", recipe="paper", **options, **files)
    assert "over 2 folds" in done.stderr
    assert list(json.loads((tmp_path / "out" / MANIFEST).read_text())["networks"]) == list(TASKS)
    assert tuple(classify(stdin="flu shot", model=tmp_path / "out")[0]["scores"]) == LABELS


def test_corrections_are_learnt_without_forgetting(tmp_path):
    wrong = [
        f"{drug} has me {how} about the {what}"
        for drug in ("xanax", "zoloft")
        for how in ("dizzy", "sweating")
        for what in ("playoffs", "election")
    ]
    answers = {"adr": "no", "drug": "yes", "vaccination": "no"}
    rows = [("task", "label", "text"), ("adr", "", "not reviewed")]
    rows += [(task, label, text) for text in wrong for task, label in answers.items()]
    done = train("fit", tmp_path / "next", reviewed=write(tmp_path / "r.csv", rows), **{"from": "distilled"})
    assert "1 rows have no label" in done.stderr
    assert "adr has 8 labels; a gain is unlikely below 200" in done.stderr
    assert Bundle.open(tmp_path / "next").manifest.parent == Bundle.open("distilled").version
    before, after = Predictor.open("distilled"), Predictor.open(str(tmp_path / "next"))
    assert before.flags(wrong)[:, ADR].sum() >= 4
    assert after.flags(wrong)[:, ADR].sum() == 0
    failed = [sum(len(texts) for texts, _ in failures(predictor).values()) for predictor in (before, after)]
    assert failed[1] <= failed[0] + 6
