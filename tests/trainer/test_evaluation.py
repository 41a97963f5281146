import numpy as np
import pytest

from tests.rig.daemon import rxwatch
from trainer.evaluation.behaviour import failures
from trainer.evaluation.predictor import Predictor
from trainer.evaluation.spans import Marked, b_cubed, span_scores
from trainer.metrics import calibration_error, curve, intervals, measures

# Kinds that the shipped bundle is known to miss the target on, with how many of their cases it fails.
SHORT_OF_TARGET = {
    "advertisements and headlines": 2,
    "pets, prices and hangovers": 4,
    "getting another vaccine": 3,
    "blame": 4,
    "denied, feared and treated symptoms beside a reaction": 5,
}


def test_the_default_bundle_passes_nine_tenths_of_each_kind_of_behaviour_but_the_known_ones():
    results = failures(Predictor.open("distilled"))
    short = {kind: wrong for kind, (wrong, total) in results.items() if len(wrong) > total / 10}
    assert {kind: wrong for kind, wrong in short.items() if len(wrong) > SHORT_OF_TARGET.get(kind, 0)} == {}


def test_evaluate_compares_bundles_and_plots(files, tmp_path):
    (tmp_path / "spans.tsv").write_text("span\tcode\ttext\nrash\t1\tLamictal gave me a rash\n")
    options = {"adr": files["adr"], "spans": tmp_path / "spans.tsv", "precision": 0.5, "plots": tmp_path}
    done = rxwatch("evaluate", "distilled", "paper", "--behaviour", program="rxwatch-train", **options)
    assert done.returncode == 0, done.stderr
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in done.stdout.splitlines()]
    assert [row[1].partition("-")[0] for row in rows if row[:1] == ["adr"]] == ["distilled", "paper"]
    assert next(row for row in rows if "spans.tsv" in row)[2:] == ["1.000"] * 4
    assert "with recall" in done.stdout
    assert "| negation" in done.stdout
    assert (tmp_path / "adr.png").read_bytes().startswith(b"\x89PNG")


def test_a_span_matches_one_marked_phrase_and_an_unflagged_post_finds_none():
    marked = {
        "Lamictal gave me a rash and insomnia": [Marked("a rash and insomnia", "")],
        "the bus is late": [Marked("late", "")] * 3,
    }
    scores = span_scores(Predictor.open("distilled"), marked)
    assert scores.precision == 1 / 2
    assert scores.recall == 1 / 4


def test_grouping_punishes_terms_that_are_too_broad_or_too_fine():
    assert b_cubed([("a", 1), ("a", 1), ("b", 2)]) == 1
    assert b_cubed([("a", 1), ("a", 2)]) == pytest.approx(2 / 3)
    assert b_cubed([("a", 1), ("b", 1)]) == pytest.approx(2 / 3)


def test_measures_micro_average_and_count_a_wrong_class_twice():
    answers = np.array([[1, 0], [0, 1], [0, 1], [0, 0]] * 25, np.float32)
    scores = np.array([[0.9, 0], [0.8, 0.1], [0.1, 0.2], [0, 0]] * 25, np.float32)
    assert measures(scores > 0.5, answers) == pytest.approx([1 / 2, 1 / 3, 2 / 5])
    low, high = intervals(scores > 0.5, answers)[2]
    assert 0.25 < low < 0.4 < high < 0.55
    assert curve(scores, answers).recall.tolist() == pytest.approx([1 / 3, 1 / 3, 2 / 3, 2 / 3])
    assert calibration_error(np.full((4, 1), 0.75), np.array([[1], [1], [0], [0]])) == 0.25
