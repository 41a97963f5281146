"""Events as a sheet in which a reviewer fills in the label."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import IO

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
Rows = list[tuple[str, ...]]


def rows_of(event: Sample, tasks: Sequence[Task]) -> Rows:
    """One row for an event, and one a task for an unflagged post, which any of them may have missed."""
    # The case has its platform in front, so no spreadsheet takes a long id for a number.
    start, text = (f"{event.post.created_at:%Y-%m-%d %H:%M:%S}", event.case), event.post.text or ""
    if isinstance(event, Event):
        ingredients = "; ".join(dict.fromkeys(name for drug in event.drugs for name in drug.ingredients))
        reactions = "; ".join(dict.fromkeys(reaction.term for reaction in event.reactions))
        return [
            (
                *start,
                event.task,
                event.label,
                f"{event.score:.3f}",
                "",
                text,
                ingredients,
                reactions,
                event.model,
            )
        ]
    best = {task: max(event.scores[label] for label in LABELS if TASK_OF[label] == task) for task in tasks}
    return [
        (*start, task, "no", f"{score:.3f}", "", text, "", "", event.model) for task, score in best.items()
    ]


def write_sheet(rows: Iterable[Sequence[str]], stream: IO[bytes]) -> None:
    """CSV with a byte-order mark, by which Excel knows UTF-8, and no cell that is a formula."""
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    writer.writerows(
        [f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") else cell for cell in row] for row in rows
    )
    text.detach()
