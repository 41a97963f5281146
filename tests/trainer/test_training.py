import csv
import json
import random

import numpy as np
import pytest

from monitor.demo.feed import SAMPLES
from monitor.errors import FatalError
from monitor.models.bundle import MANIFEST
from monitor.tasks import COLUMNS, LABELS, TASKS
from tests.rig.daemon import classify, rxwatch
from trainer.data.corpus import Corpus
from trainer.data.examples import held_out
from trainer.data.patterns import patterned
from trainer.data.readers import read_labelled
from trainer.evaluation.behaviour import failures
from trainer.evaluation.predictor import Predictor
from trainer.metrics import calibration_error, curve, intervals, measures
from trainer.teacher.prompts import Cues
from trainer.teacher.scores import SCORES
from trainer.teacher.transfer_set import Transfer

EXAMPLES = patterned(["ibuprofen", "sertraline", "tramadol", "xanax"], 8, random.Random(0))


def train(*arguments, **options):
    done = rxwatch(*arguments, program="rxwatch-train", **options)
    assert done.returncode == 0, done.stderr
    return done


def write(path, rows):
    with path.open("w", newline="") as sheet:
        csv.writer(sheet).writerows(rows)
    return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("labelled"), {}
    for task, columns in COLUMNS.items():
        own = EXAMPLES[EXAMPLES.knows(task)]
        files[task] = write(
            folder / f"{task}.csv",
            [("text", "label"), *zip(own.texts, own.targets[:, columns.start], strict=True)],
        )
    return files


def test_the_distilled_recipe_learns_and_is_seeded(files, tmp_path):
    (tmp_path / SCORES).write_text(
        json.dumps({"text": "xanax made me dizzy", "scores": [0.9, 0.5, 0.2, 0.8, 0]}) + '\n{"cut'
    )
    for name in ("one", "two"):
        train("fit", tmp_path / name, "--teacher", tmp_path, epochs=3, teacher=tmp_path, **files)
    manifest = json.loads((tmp_path / "one" / MANIFEST).read_text())
    assert min(manifest["validation_f1"].values()) > 0.7
    assert "2 texts scored by a teacher" in manifest["data"]
    one, two = (Predictor.open(str(tmp_path / name)).scores(EXAMPLES.texts) for name in ("one", "two"))
    assert np.array_equal(one, two)
    assert "exists" in rxwatch("fit", tmp_path / "one", program="rxwatch-train", **files).stderr


def test_the_papers_recipe_takes_glove_vectors_and_cross_validates(files, tmp_path):
    (tmp_path / "glove.txt").write_text(
        "".join(f"{word} {' '.join(['0.1'] * 100)}\n" for word in ("xanax", "flu"))
    )
    ordinary = write(tmp_path / "ordinary.csv", [["text"], *([text] for text in SAMPLES["everyday"])])
    options = {"epochs": 2, "folds": 2, "vectors": tmp_path / "glove.txt", "ordinary": ordinary}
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
    assert (
        "1 rows have no label"
        in train(
            "fit", tmp_path / "next", reviewed=write(tmp_path / "r.csv", rows), **{"from": "distilled"}
        ).stderr
    )
    before, after = Predictor.open("distilled"), Predictor.open(str(tmp_path / "next"))
    adr = LABELS.index("adr")
    assert (before.flags(wrong)[:, adr].sum() >= 4, after.flags(wrong)[:, adr].sum()) == (True, 0)
    failed = [sum(len(texts) for texts, _ in failures(judge).values()) for judge in (before, after)]
    assert failed[1] <= failed[0] + 6


def test_evaluate_compares_bundles_and_plots(files, tmp_path):
    report = train(
        "evaluate", "distilled", "paper", "--behaviour", adr=files["adr"], precision=0.5, plots=tmp_path
    ).stdout
    assert [
        line.split()[3].partition("-")[0] for line in report.splitlines() if line.startswith("| adr")
    ] == ["distilled", "paper"]
    assert "with recall" in report
    assert "| negation" in report
    assert (tmp_path / "adr.png").read_bytes().startswith(b"\x89PNG")


def test_labels_may_be_numbers_or_names(tmp_path):
    labels = ["1", "1.0", "Intake", "possible intake", "2", "3", "no"]
    examples = read_labelled(
        {"intake": [write(tmp_path / "a.csv", [("Tweet", "Class"), *(("x", own) for own in labels)])]}
    )
    assert examples.targets[:, COLUMNS["intake"]].tolist() == [[1, 0]] * 3 + [[0, 1]] * 2 + [[0, 0]] * 2
    with pytest.raises(FatalError, match=r"a\.csv: line 4: 'Intake' is not a label for adr"):
        read_labelled({"adr": [tmp_path / "a.csv"]})


def test_the_teacher_scores_nothing_from_the_validation_tenth():
    rng = random.Random(0)
    transfer = Transfer(Corpus(*EXAMPLES.split(), [], [EXAMPLES.texts]), 2000, rng)
    new = transfer.doubtful(transfer.altered(1500, rng), 500, rng)
    assert len(set(new)) == 500
    assert transfer.real
    assert not any(map(held_out, transfer.real + new))


def test_an_unlabelled_file_is_cued_by_how_much_it_is_about_drugs():
    files = [["metformin upset my stomach"], [f"hospital {n} opens" for n in range(50)]]
    scores = dict.fromkeys(files[1], (0, 0, 0, 0, 0)) | {files[0][0]: (1, 0, 0.2, 0.8, 0)}
    cues = Cues(Corpus(EXAMPLES[:0], EXAMPLES[:0], [], files), scores)
    assert cues.texts == files[0] + files[1]
    assert set(cues.draw(100, random.Random(0))) == {"0: drug adr; metformin\n"}


def test_measures_micro_average_and_count_a_wrong_class_twice():
    answers = np.array([[1, 0], [0, 1], [0, 1], [0, 0]] * 25, np.float32)
    scores = np.array([[0.9, 0], [0.8, 0.1], [0.1, 0.2], [0, 0]] * 25, np.float32)
    assert measures(scores > 0.5, answers) == pytest.approx([1 / 2, 1 / 3, 2 / 5])
    low, high = intervals(scores > 0.5, answers)[2]
    assert 0.25 < low < 0.4 < high < 0.55
    assert curve(scores, answers).recall.tolist() == pytest.approx([1 / 3, 1 / 3, 2 / 3, 2 / 3])
    assert calibration_error(np.full((4, 1), 0.75), np.array([[1], [1], [0], [0]])) == 0.25
