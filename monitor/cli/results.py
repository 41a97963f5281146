"""What `rxwatch classify` prints for each post, as JSON Lines or as CSV."""

import csv
import io
from codecs import BOM_UTF8
from collections.abc import Callable
from typing import Any, BinaryIO

import msgspec

from monitor.events.printable import inert_cell, printable_json
from monitor.pipeline import Pipeline, ScoredBatch
from monitor.tasks import LABELS

type Result = dict[str, Any]
_COLUMNS = ("id", "flags", "skipped", *LABELS, "text", "ingredients", "reactions", "blamed", "serious")
_encode_lines = msgspec.json.Encoder().encode_lines


def results_of(pipeline: Pipeline, batch: ScoredBatch, *, explain: bool) -> list[Result]:
    """One for each post, skipped or not, in order."""
    results: list[Result] = [
        {"id": post.id, "flags": (), "scores": batch.scored.named(row)}
        for row, post in enumerate(batch.parsed.posts)
    ]
    for row, events in pipeline.events(batch):
        results[row] |= {
            "flags": [event.label for event in events],
            "text": events[0].post.text,
            "drugs": [vars(drug) for drug in events[0].drugs],
            "reactions": [vars(reaction) for event in events for reaction in event.reactions],
            "evidence": [vars(word) | {"task": event.task} for event in events for word in event.evidence],
        }
    for row, result in enumerate(results if explain else ()):
        if "adr" not in result["flags"]:
            text, drugs, reactions = pipeline.explain(batch, row)
            result |= {"text": text, "drugs": list(map(vars, drugs)), "reactions": list(map(vars, reactions))}
    for before, post, reason in reversed(batch.parsed.skipped):
        results.insert(before, {"id": post.id, "flags": (), "skipped": reason})
    return results


def json_writer(output: BinaryIO) -> Callable[[list[Result]], object]:
    """Writes a line for each result."""
    escape = printable_json if output.isatty() else bytes
    return lambda results: output.write(escape(_encode_lines(results)))


def csv_writer(output: BinaryIO) -> Callable[[list[Result]], object]:
    """Writes the header at once, after a byte-order mark by which Excel knows UTF-8."""

    def write(rows: Any) -> int:
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        return output.write(text.getvalue().encode())

    output.write(BOM_UTF8)
    write([_COLUMNS])
    return lambda results: write(map(_cells, results))


def _cells(result: Result) -> list[object]:
    scores = result["scores"].values() if "scores" in result else [""] * len(LABELS)
    cells = [inert_cell(result["id"]), " ".join(result["flags"]), result.get("skipped", ""), *scores]
    if "drugs" not in result:
        return cells + [""] * (len(_COLUMNS) - len(cells))
    reactions = result["reactions"]
    lists = (
        [name for drug in result["drugs"] for name in drug["ingredients"]],
        [reaction["term"] for reaction in reactions],
        [name for reaction in reactions for name in reaction["ingredients"]],
        [reaction["term"] for reaction in reactions if reaction["serious"]],
    )
    return [*cells, inert_cell(result["text"] or ""), *("; ".join(dict.fromkeys(names)) for names in lists)]
