"""The int8 engine, without its screen, against stock ONNX Runtime's best setting on the same weights."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import traffic
from benchmarks.stock import Stock, convert
from monitor.models.bundle import INT8, Bundle
from monitor.models.int8.engine import Int8Engine
from trainer.evaluation.report import table


def rates(engines, batches):
    """Posts per CPU-second for each engine. They take turns, so a busy host slows them alike."""
    seconds = dict.fromkeys(engines, 0.0)
    for batch in batches * 4:
        for name, run in engines.items():
            began = time.thread_time()
            run(*batch)
            seconds[name] += time.thread_time() - began
    return {name: 4 * sum(len(lengths) for _, lengths in batches) / spent for name, spent in seconds.items()}


def measure(name, texts, folder):
    """A row of the table, and the ratio."""
    bundle = Bundle.open(name)
    convert(bundle, folder)
    preprocessor, window = bundle.preprocessor(), bundle.manifest.text.window
    posts = [preprocessor.tokens(text)[:window] or ["_"] for text in texts]
    parts = [posts[start : start + 4000] for start in range(0, len(posts), 4000)]
    batches = [
        ([token for post in part for token in post], np.array(list(map(len, part)), np.int32))
        for part in parts
    ]
    network = next(iter(bundle.manifest.networks))
    vocabulary = bundle.vocabulary(network)
    int8 = Int8Engine(np.load(bundle.folder / (network + INT8)), vocabulary)
    stocks = {
        (precision, rows): Stock(folder, network, vocabulary, precision, rows)
        for precision in ("float32", "int8")
        for rows in (32, 128, 512)
    }
    assert np.abs(stocks["float32", 128](*batches[0]) - int8(*batches[0])[0]).mean() < 0.1
    measured = rates(stocks | {"int8": int8}, batches)
    ours, (best, setting) = measured["int8"], max((measured[setting], setting) for setting in stocks)
    return [
        f"{name}: {network}",
        f"{best:,.0f} ({setting[0]}, {setting[1]} rows)",
        f"{ours:,.0f}",
        f"{ours / best:.2f}",
    ], ours / best


if __name__ == "__main__":
    tweets = traffic.texts(sys.argv[1], 12_000)
    with tempfile.TemporaryDirectory() as scratch:
        results = [
            measure("distilled", tweets, Path(scratch)),
            measure("paper", tweets[:4000], Path(scratch)),
        ]
    table(["network", "stock, posts per CPU-second", "int8", "ratio"], [row for row, _ in results])
    sys.exit(results[0][1] < 1.5)
