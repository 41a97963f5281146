"""Holds the shipped bundles and tables to their targets on the test files. Exits 1 on a miss."""

import sys
from collections import Counter
from pathlib import Path

from trainer.terms.spans import agreement

from monitor.posts.batch import parse_batches
from monitor.posts.record import Record
from monitor.tasks import COLUMNS, TASKS
from monitor.text.terms import Terms
from trainer.data.readers import read_labelled, read_spans
from trainer.evaluation import traffic
from trainer.evaluation.predictor import Predictor
from trainer.evaluation.report import table
from trainer.metrics import measures

F1 = {"distilled": (0.94, 0.72, 0.53, 0.85), "paper": (0.88, 0.64, 0.40, 0.80)}
ORDINARY_FLAGGED = {"distilled": (0.003, 0.001, 0.0005, 0.0005), "paper": (0.01,) * 4}


def bundle_checks(name, folder, timeline):
    """Each as: what, the figure, "at least" or "at most", and the bound."""
    tuned, keras = Predictor.open(name), Predictor.open(name, "keras")
    ordinary, mentions = traffic.split(timeline)
    false = traffic.shares(tuned, ordinary)
    for task, floor, most in zip(TASKS, F1[name], ORDINARY_FLAGGED[name], strict=True):
        own, columns = read_labelled({task: [folder / f"{task}.test.tsv"]}), COLUMNS[task]
        flags = [judge.flags(own.texts)[:, columns] for judge in (tuned, keras)]
        f1, reference = (measures(flagged, own.targets[:, columns])[2] for flagged in flags)
        yield f"{name} {task}: F1", f1, "at least", floor
        yield f"{name} {task}: ordinary posts flagged", false[task], "at most", most
        yield f"{name} {task}: decisions as Keras", (flags[0] == flags[1]).all(1).mean(), "at least", 0.995
        yield f"{name} {task}: F1 apart from Keras", abs(f1 - reference), "at most", 0.005
    if name == "distilled":
        yield (
            "distilled: timeline drug mentions found",
            traffic.shares(tuned, mentions)["drug"],
            "at least",
            0.8,
        )
        long, _ = traffic.by_length(tuned, ordinary, 2000)
        for task in TASKS:
            single = max(false[task], 1 / len(ordinary))
            yield f"distilled {task}: 2,000 characters against one post", long[task] / single, "at most", 3


def term_checks(folder, timeline):
    """The same for the term tables."""
    drugs, reactions = Terms.shipped()
    ordinary, _ = traffic.split(timeline)
    yield "drug spans: F1", agreement(drugs, read_spans(folder / "drug-spans.test.tsv")).f1, "at least", 0.9
    yield (
        "drug terms in ordinary posts",
        sum(bool(drugs.find(text)) for text in ordinary) / len(ordinary),
        "at most",
        0.01,
    )
    yield (
        "reaction spans: F1",
        agreement(reactions, read_spans(folder / "adr-spans.test.tsv")).f1,
        "at least",
        0.6,
    )


def payload_checks(folder):
    """Of the real payloads, only the one that was captured cut off is unreadable."""
    lines = [line for path in folder.glob("*.jsonl") for line in path.read_bytes().splitlines()]
    batches = parse_batches([Record("", 0, n, 0, None, line) for n, line in enumerate(lines)], reposts=False)
    outcomes = sum((batch.outcomes for batch in batches), Counter())
    yield "real payloads read", outcomes.total() - outcomes["dead_letter"], "at least", max(len(lines) - 1, 1)


def verdict(value, way, target):
    """Whether a figure keeps to its bound."""
    return "ok" if (value >= target if way == "at least" else value <= target) else "FAILED"


if __name__ == "__main__":
    data = Path(sys.argv[1])
    stream = read_labelled({"drug": [data / "labelled/drug-timeline.test.tsv"]})
    checks = [check for bundle in F1 for check in bundle_checks(bundle, data / "labelled", stream)]
    checks += [*term_checks(data / "labelled", stream), *payload_checks(data / "payloads")]
    rows = [
        [what, f"{value:.4f}", f"{way} {bound}", verdict(value, way, bound)]
        for what, value, way, bound in checks
    ]
    table(["check", "measured", "target", ""], rows)
    sys.exit(any(row[-1] == "FAILED" for row in rows))
