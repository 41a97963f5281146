"""Events as a sheet in which a reviewer fills in the label."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import IO

from monitor.events.printable import inert_cell
from monitor.events.schema import Event, Sample
from monitor.tasks import LABELS, TASK_OF, Task

COLUMNS = (
    "written_utc",
    "case",
    "task",
    "flagged",
    "score",
    "label",
    "text",
    "ingredients",
    "reactions",
    "model",
)
_NOT_FLAGGED = "no"
Rows = list[tuple[str, ...]]


def rows_of(event: Sample, tasks: Sequence[Task]) -> Rows:
    """A row for each of the tasks: the event's own as it was flagged, and the others as not flagged."""
    # The case has its platform in front, so no spreadsheet takes a long id for a number.
    start, text = (f"{event.post.created_at:%Y-%m-%d %H:%M:%S}", event.case), event.post.text or ""
    flag = event if isinstance(event, Event) else None
    ingredients = "; ".join(
        dict.fromkeys(name for drug in (flag.drugs if flag else ()) for name in drug.ingredients)
    )
    reactions = "; ".join(dict.fromkeys(reaction.term for reaction in (flag.reactions if flag else ())))
    rows: Rows = []
    for task in tasks:
        flagged = flag.label if flag and flag.task == task else _NOT_FLAGGED
        score = max(event.scores[label] for label in LABELS if TASK_OF[label] == task)
        rows.append((*start, task, flagged, f"{score:.3f}", "", text, ingredients, reactions, event.model))
    return rows


def in_order(rows: Iterable[tuple[str, ...]]) -> Rows:
    """By time, with one row for each case and task: the flagged one, if there is one."""
    ranked = sorted(rows, key=lambda row: row[3] != _NOT_FLAGGED)
    return sorted({row[1:3]: row for row in ranked}.values())


def write_sheet(rows: Iterable[Sequence[str]], stream: IO[bytes]) -> None:
    """CSV with a byte-order mark, by which Excel knows UTF-8, and no formula or escape code in any cell."""
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    writer.writerows(map(inert_cell, row) for row in rows)
    text.detach()
