"""`rxwatch classify`."""

import os
import select
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from monitor.cli.output import standard_output
from monitor.cli.results import csv_writer, json_writer, results_of
from monitor.errors import FatalError
from monitor.events.printable import printable
from monitor.files.columns import ColumnChoice
from monitor.files.reader import read_rows
from monitor.files.row import Row
from monitor.pipeline import Pipeline
from monitor.posts.record import Record
from monitor.services.memory import import_numba_without_blas, loading
from monitor.settings import Settings

_MAX_BATCH_BYTES = 8 * 2**20


def classify_file(
    settings: Settings, file: str, columns: ColumnChoice, *, as_csv: bool, explain: bool
) -> int:
    """Print a line for each post, and return the exit status."""
    with loading():
        import_numba_without_blas()
        pipeline = Pipeline(settings)
        pipeline.warm_up()
    status = done = 0
    with standard_output() as output, _progress() as show:
        write = csv_writer(output) if as_csv else json_writer(output)
        for rows in _batches(file, replace(columns, times=False), settings.batch_records):
            records = [Record("", 0, done + n, 0, None, row.payload) for n, row in enumerate(rows, 1)]
            errors = [(row.line, row.error) for row in rows if row.error]
            for parsed in pipeline.parse(records):
                write(results_of(pipeline, pipeline.score(parsed), explain=explain))
                for record, parse_errors in parsed.errors:
                    errors += [(rows[record.offset - done - 1].line, error.detail) for error in parse_errors]
            output.flush()
            for line, error in sorted(errors):
                print(f"{file}: line {line}: {printable(error)}", file=sys.stderr)
            status, done = status or int(bool(errors)), done + len(rows)
            show(done)
    return status


@contextmanager
def _progress() -> Iterator[Callable[[int], None]]:
    """A count of rows on a terminal, unless the results go there too."""
    if not sys.stderr.isatty() or sys.stdout.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.completed:,} rows", TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        task = progress.add_task("", total=None)
        yield lambda done: progress.update(task, completed=done)


def _batches(file: str, columns: ColumnChoice, size: int) -> Iterator[list[Row]]:
    """Full batches, or from a pipe whatever has arrived when no more is ready."""
    live = file == "-" and not stat.S_ISREG(os.fstat(0).st_mode)
    rows: list[Row] = []
    buffered_bytes = 0
    try:
        for row in read_rows(file, columns):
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
