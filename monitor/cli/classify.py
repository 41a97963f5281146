"""`rxwatch classify`."""

import os
import select
import stat
from collections.abc import Iterator
from typing import Any, BinaryIO

import click
import msgspec

from monitor.cli.output import standard_output
from monitor.errors import FatalError
from monitor.events.printable import printable, printable_json
from monitor.files.reader import read_rows
from monitor.files.row import Row
from monitor.pipeline import Pipeline, ScoredBatch
from monitor.posts.record import Record
from monitor.services.memory import import_numba_without_blas, loading
from monitor.settings import Settings

_MAX_BATCH_BYTES = 8 * 2**20
_encode_lines = msgspec.json.Encoder().encode_lines


def classify_file(settings: Settings, file: str) -> int:
    """Print a line for each post, and return the exit status."""
    with loading():
        import_numba_without_blas()
        pipeline = Pipeline(settings)
        pipeline.warm_up()
    with standard_output() as output:
        return _classify(pipeline, file, settings.batch_records, output)


def _classify(pipeline: Pipeline, file: str, batch_records: int, output: BinaryIO) -> int:
    status = done = 0
    for rows in _batches(file, batch_records):
        records = [Record("", 0, done + n, 0, None, row.payload) for n, row in enumerate(rows, 1)]
        errors = [(row.line, row.error) for row in rows if row.error]
        for parsed in pipeline.parse(records):
            lines = _encode_lines(_results(pipeline, pipeline.score(parsed)))
            output.write(printable_json(lines) if output.isatty() else lines)
            for record, parse_errors in parsed.errors:
                errors += [(rows[record.offset - done - 1].line, error.detail) for error in parse_errors]
        output.flush()
        for line, error in sorted(errors):
            click.echo(f"{file}: line {line}: {printable(error)}", err=True)
        status, done = status or int(bool(errors)), done + len(rows)
    return status


def _batches(file: str, size: int) -> Iterator[list[Row]]:
    """Full batches, or from a pipe whatever has arrived when no more is ready."""
    live = file == "-" and not stat.S_ISREG(os.fstat(0).st_mode)
    rows: list[Row] = []
    buffered_bytes = 0
    try:
        for row in read_rows(file, times=False):
            rows.append(row)
            buffered_bytes += len(row.payload)
            if (
                len(rows) >= size
                or buffered_bytes > _MAX_BATCH_BYTES
                or (live and not select.select([0], [], [], 0.002)[0])
            ):
                yield rows
                rows, buffered_bytes = [], 0
    except FatalError:
        yield rows  # The rows before the error are still scored.
        raise
    yield rows


def _results(pipeline: Pipeline, batch: ScoredBatch) -> list[dict[str, Any]]:
    posts = batch.parsed.posts
    results: list[dict[str, Any]] = [
        {"id": post.id, "flags": (), "scores": batch.scored.named(row)} for row, post in enumerate(posts)
    ]
    for row, events in pipeline.events(batch):
        results[row] |= {
            "flags": [event.label for event in events],
            "text": events[0].post.text,
            "drugs": [vars(drug) for drug in events[0].drugs],
            "reactions": [vars(reaction) for event in events for reaction in event.reactions],
            "evidence": [vars(word) | {"task": event.task} for event in events for word in event.evidence],
        }
    for before, post, reason in reversed(batch.parsed.skipped):
        results.insert(before, {"id": post.id, "flags": (), "skipped": reason})
    return results
