"""Prints the measures as Markdown tables."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import click
import numpy as np

from monitor.events.decisions import decide
from monitor.tasks import COLUMNS, TASKS
from trainer.data.examples import Examples
from trainer.evaluation import traffic
from trainer.evaluation.behaviour import failures
from trainer.evaluation.predictor import Predictor
from trainer.evaluation.spans import read_marked, span_scores
from trainer.metrics import Curve, calibration_error, curve, intervals, measures

_LONG_POSTS = (500, 2000, 10_000)


def accuracy(
    predictors: Sequence[Predictor],
    sets: Sequence[tuple[str, Examples]],
    wanted: float | None,
    plots: Path | None,
) -> None:
    """Precision, recall and F1 on each set with 95% intervals, and the threshold for a precision."""
    heading = [
        "task",
        "model",
        "file",
        "posts",
        "threshold",
        "precision",
        "recall",
        "F1",
        "calibration error",
    ]
    rows = []
    for task, columns in COLUMNS.items():
        known = [
            (name, labelled[labelled.knows(task)]) for name, labelled in sets if labelled.knows(task).any()
        ]
        curves = {}
        for (name, examples), predictor in product(known, predictors):
            scores, answers = predictor.scores(examples.texts), examples.targets[:, columns]
            flags, scores = decide(scores, predictor.thresholds)[:, columns], scores[:, columns]
            point, ranges, traced = (
                measures(flags, answers),
                intervals(flags, answers),
                curve(scores, answers),
            )
            cells = [
                f"{value:.3f} ({low:.3f}-{high:.3f})"
                for value, (low, high) in zip(point, ranges, strict=True)
            ]
            cells.append(f"{calibration_error(scores, answers):.3f}")
            cells += [] if wanted is None else [_reaching(traced, wanted)]
            rows.append([task, predictor.name, name, len(examples), predictor.thresholds[task], *cells])
            curves[f"{predictor.name}, {name}"] = traced, point[0], point[1]
        if plots and curves:
            from trainer.evaluation.plots import plot

            plot(plots / f"{task}.png", task, curves)
    table(heading + ([] if wanted is None else [f"threshold for precision {wanted}"]), rows)


def spans(predictors: Sequence[Predictor], files: Sequence[Path]) -> None:
    """The reactions on events against the marked ones."""
    rows = []
    for path, predictor in product(files, predictors):
        scores = span_scores(predictor, read_marked(path))
        rows.append(
            [predictor.name, path.name, *("" if value is None else f"{value:.3f}" for value in scores)]
        )
    table(["model", "reactions of", "precision", "recall", "F1", "grouping"], rows)


def stream(predictors: Sequence[Predictor], timelines: Sequence[tuple[str, Examples]]) -> None:
    """False flags on ordinary posts, alone and joined into long ones."""
    rows, long_rows = [], []
    for (name, timeline), predictor in product(timelines, predictors):
        ordinary, mentions = traffic.split(timeline)
        false = traffic.shares(predictor, ordinary)
        rows.append(
            [predictor.name, name, len(ordinary), *(f"{1e6 * false[task]:,.0f}" for task in TASKS), "", ""]
        )
        if mentions:
            found = traffic.shares(predictor, mentions)["drug"]
            rows[-1][-2:] = f"{found:.1%}", f"{traffic.natural_precision(found, false['drug']):.2f}"
        for characters in _LONG_POSTS if predictor.pipeline and timeline is timelines[0][1] else ():
            false, found = traffic.by_length(predictor, ordinary, characters)
            long_rows.append(
                [predictor.name, characters, *(f"{1e6 * false[task]:,.0f}" for task in TASKS), f"{found:.0%}"]
            )
    click.echo("Flags per million ordinary posts:\n")
    table(["model", "file", "posts", *TASKS, "drug mentions found", "drug precision at 0.25%"], rows)
    click.echo(f"Flags per million long posts, joined from those of {timelines[0][0]}:\n")
    table(["model", "characters", *TASKS, "planted reactions found"], long_rows)


def screen(models: Sequence[str], timelines: Sequence[tuple[str, Examples]], others: list[str]) -> None:
    """What each screen passes, and what it keeps of the flags on those posts and the others."""
    rows = []
    for model, (name, timeline) in product(models, timelines):
        ordinary, mentions = traffic.split(timeline)
        passed, kept = traffic.screen_shares(model, ordinary, mentions + others)
        rows.append([model, name, f"{passed:.1%}", f"{kept:.2%}"])
    table(["screen of", "file", "ordinary posts passed", "flags kept"], rows)


def behaviour(predictors: Sequence[Predictor]) -> None:
    """Sentences passed, by kind."""
    results = [failures(predictor) for predictor in predictors]
    rows = [
        [kind, *(f"{result[kind][1] - len(result[kind][0])}/{result[kind][1]}" for result in results)]
        for kind in results[0]
    ]
    table(["kind", *(predictor.name for predictor in predictors)], rows)


def table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns."""
    cells = [[str(cell) for cell in row] for row in [heading, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        click.echo("| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |")
    click.echo()


def _reaching(traced: Curve, precision: float) -> str:
    enough = np.flatnonzero(traced.precision >= precision)
    if not len(enough):
        return "none reaches it"
    threshold, recall = np.floor(traced.thresholds[enough[-1]] * 1e4) / 1e4, traced.recall[enough[-1]]
    return f"{threshold:.4f}, with recall {recall:.3f}"
