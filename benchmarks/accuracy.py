"""Holds the shipped bundles and tables to their targets on the test files. Exits 1 on a new miss."""

import sys
from collections import Counter
from pathlib import Path

from monitor.posts.batch import parse_batches
from monitor.posts.record import Record
from monitor.tasks import COLUMNS, TASKS
from monitor.text.drugs import Drugs
from monitor.text.terms import SPELLING
from trainer.data.readers import read_labelled, read_texts
from trainer.evaluation import traffic
from trainer.evaluation.predictor import Predictor
from trainer.evaluation.report import table
from trainer.evaluation.spans import drugs_of, read_marked, span_scores
from trainer.metrics import f1_by_task, measures

F1 = {"distilled": (0.953, 0.743, 0.57, 0.854), "paper": (0.88, 0.64, 0.40, 0.80)}
ORDINARY_FLAGGED = {"distilled": (0.003, 0.001, 0.0005, 0.0005), "paper": (0.01,) * 4}
MORE_ADR_F1 = {"adr-reddit": 0.62, "adr-vaccines": 0.90}
SPAN_F1, GROUPING = 0.76, 0.68
SHORT_OF_TARGET = {
    "distilled adr: F1": 0.56,
    "distilled adr: F1 apart from Keras": 0.007,
    "screen: ordinary Bluesky posts passed": 0.14,
    "adr-reddit: F1": 0.51,
    "adr-vaccines: F1": 0.865,
    "grouping of reactions": 0.515,
}
"""Targets that the shipped bundle misses. Each shows as SHORT, and fails if it gets worse than this."""


def bundle_checks(name, folder, timeline):
    """Each as: what, the figure, "at least" or "at most", and the bound."""
    int8, keras = Predictor.open(name), Predictor.open(name, "keras")
    false = traffic.shares(int8, traffic.split(timeline)[0])
    for task, floor, most in zip(TASKS, F1[name], ORDINARY_FLAGGED[name], strict=True):
        examples, columns = read_labelled({task: [folder / f"{task}.test.tsv"]}), COLUMNS[task]
        flags = [predictor.flags(examples.texts)[:, columns] for predictor in (int8, keras)]
        f1, reference = (measures(flagged, examples.targets[:, columns])[2] for flagged in flags)
        yield f"{name} {task}: F1", f1, "at least", floor
        yield f"{name} {task}: ordinary posts flagged", false[task], "at most", most
        yield f"{name} {task}: decisions as Keras", (flags[0] == flags[1]).all(1).mean(), "at least", 0.995
        yield f"{name} {task}: F1 apart from Keras", abs(f1 - reference), "at most", 0.005


def stream_checks(default, folder, timeline):
    """The default bundle on ordinary and long posts, and its screen."""
    ordinary, mentions = traffic.split(timeline)
    bluesky = read_texts([folder / "ordinary-bluesky.test.tsv"])
    yield "timeline drug mentions found", traffic.shares(default, mentions)["drug"], "at least", 0.8
    yield "Bluesky posts flagged ADR", traffic.shares(default, bluesky)["adr"], "at most", 0.0005
    false, (long, _) = traffic.shares(default, ordinary), traffic.by_length(default, ordinary, 2000)
    for task in TASKS:
        yield (
            f"{task}: 2,000 characters against one post",
            long[task] / max(false[task], 1 / len(ordinary)),
            "at most",
            3,
        )
    labelled = read_texts(folder / f"{name}.test.tsv" for name in [*TASKS, *MORE_ADR_F1])
    for name, posts in (("tweets", ordinary), ("Bluesky posts", bluesky)):
        passed, kept = traffic.screen_shares("distilled", posts, mentions + labelled)
        yield f"screen: ordinary {name} passed", passed, "at most", 0.1
        yield f"screen: flags kept, with {name}", kept, "at least", 0.997
    drugs = Drugs.shipped()
    matched = sum(drugs.occurs_in(SPELLING.normalise(text)) for text in ordinary)
    yield "drug terms in ordinary posts", matched / len(ordinary), "at most", 0.01


def case_checks(default, folder):
    """Its reactions and drugs, end to end."""
    for name, floor in MORE_ADR_F1.items():
        examples = read_labelled({"adr": [folder / f"{name}.test.tsv"]})
        yield (
            f"{name}: F1",
            f1_by_task(default.scores(examples.texts), examples, default.thresholds)["adr"],
            "at least",
            floor,
        )
    yield (
        "drug spans: F1",
        span_scores(default, read_marked(folder / "drug-spans.test.tsv"), drugs_of).f1,
        "at least",
        0.9,
    )
    for name in ("adr-spans", "adr-spans-forum"):
        scores = span_scores(default, read_marked(folder / f"{name}.test.tsv"))
        yield f"{name}: F1", scores.f1, "at least", SPAN_F1
    yield "grouping of reactions", scores.grouping, "at least", GROUPING


def payload_checks(folder):
    """Of the real payloads, only the one that was captured cut off is unreadable."""
    lines = [line for path in folder.glob("*.jsonl") for line in path.read_bytes().splitlines()]
    batches = parse_batches([Record("", 0, n, 0, None, line) for n, line in enumerate(lines)], reposts=False)
    outcomes = sum((batch.outcomes for batch in batches), Counter())
    yield "real payloads read", outcomes.total() - outcomes["dead_letter"], "at least", max(len(lines) - 1, 1)


def status(what, value, way, target):
    """Whether a figure meets its target, or at least holds what it had reached."""
    for word, bound in (("ok", target), ("SHORT", SHORT_OF_TARGET.get(what, target))):
        if value >= bound if way == "at least" else value <= bound:
            return word
    return "FAILED"


if __name__ == "__main__":
    data = Path(sys.argv[1])
    stream = read_labelled({"drug": [data / "labelled/drug-timeline.test.tsv"]})
    checks = [check for bundle in F1 for check in bundle_checks(bundle, data / "labelled", stream)]
    distilled = Predictor.open("distilled")
    checks += [
        *stream_checks(distilled, data / "labelled", stream),
        *case_checks(distilled, data / "labelled"),
    ]
    checks += payload_checks(data / "payloads")
    rows = [
        [what, f"{value:.4f}", f"{way} {bound}", status(what, value, way, bound)]
        for what, value, way, bound in checks
    ]
    table(["check", "measured", "target", ""], rows)
    sys.exit(any(row[-1] == "FAILED" for row in rows))
