"""Prints the measures as Markdown tables."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from monitor.events.decisions import decide
from monitor.tasks import COLUMNS, TASKS
from trainer.data.examples import Examples
from trainer.evaluation import traffic
from trainer.evaluation.behaviour import failures
from trainer.evaluation.predictor import Predictor
from trainer.metrics import Curve, calibration_error, curve, intervals, measures


def accuracy(
    judges: Sequence[Predictor], labelled: Examples, wanted: float | None, plots: Path | None
) -> None:
    """Precision, recall and F1 with 95% intervals, and the threshold for a wanted precision."""
    heading = ["task", "model", "posts", "threshold", "precision", "recall", "F1", "calibration error"]
    rows = []
    for task, columns in COLUMNS.items():
        own, curves = labelled[labelled.knows(task)], {}
        for judge in judges if own else ():
            scores, answers = judge.scores(own.texts), own.targets[:, columns]
            flags, scores = decide(scores, judge.thresholds)[:, columns], scores[:, columns]
            point, ranges = measures(flags, answers), intervals(flags, answers)
            cells = [
                f"{value:.3f} ({low:.3f}-{high:.3f})"
                for value, (low, high) in zip(point, ranges, strict=True)
            ]
            rows.append(
                [
                    task,
                    judge.name,
                    len(own),
                    judge.thresholds[task],
                    *cells,
                    f"{calibration_error(scores, answers):.3f}",
                ]
            )
            curves[judge.name] = curve(scores, answers), point[0], point[1]
            if wanted is not None:
                rows[-1].append(_reaching(curves[judge.name][0], wanted))
        if plots and curves:
            from trainer.evaluation.plots import plot

            plot(plots / f"{task}.png", task, curves)
    table(heading + ([] if wanted is None else [f"threshold for precision {wanted}"]), rows)


def stream(judges: Sequence[Predictor], timeline: Examples) -> None:
    """False flags on ordinary posts, alone and joined into long ones."""
    ordinary, mentions = traffic.split(timeline)
    rows, long_rows = [], []
    for judge in judges:
        false, found = (
            traffic.shares(judge, ordinary),
            traffic.shares(judge, mentions)["drug"] if mentions else 0,
        )
        precision = traffic.natural_precision(found, false["drug"])
        rows.append(
            [judge.name, *(f"{1e6 * false[task]:,.0f}" for task in TASKS), f"{found:.1%}", f"{precision:.2f}"]
        )
        for characters in (500, 2000, 10_000) if judge.reads_long_posts else ():
            false, found = traffic.by_length(judge, ordinary, characters)
            long_rows.append(
                [judge.name, characters, *(f"{1e6 * false[task]:,.0f}" for task in TASKS), f"{found:.0%}"]
            )
    click.echo(f"Flags per million ordinary posts, from {len(ordinary)}:\n")
    table(["model", *TASKS, "drug mentions found", "drug precision at 0.25%"], rows)
    click.echo("Flags per million long posts, joined from those:\n")
    table(["model", "characters", *TASKS, "planted reactions found"], long_rows)


def behaviour(judges: Sequence[Predictor]) -> None:
    """Sentences passed, by kind."""
    results = [failures(judge) for judge in judges]
    rows = [
        [kind, *(f"{own[kind][1] - len(own[kind][0])}/{own[kind][1]}" for own in results)]
        for kind in results[0]
    ]
    table(["kind", *(judge.name for judge in judges)], rows)


def table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns."""
    cells = [[str(cell) for cell in row] for row in [heading, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        click.echo("| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |")
    click.echo()


def _reaching(own: Curve, precision: float) -> str:
    enough = np.flatnonzero(own.precision >= precision)
    if not len(enough):
        return "none reaches it"
    return f"{np.floor(own.thresholds[enough[-1]] * 1e4) / 1e4:.4f}, with recall {own.recall[enough[-1]]:.3f}"
