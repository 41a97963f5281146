"""`rxwatch export`."""

import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import cast

import click

from monitor.errors import Problem
from monitor.events.ledger import Ledger
from monitor.events.message import Channel
from monitor.events.review import Rows, in_order, rows_of, write_sheet
from monitor.events.schema import Event, Retraction, Sample
from monitor.settings import Settings
from monitor.stream.cluster import Cluster
from monitor.stream.follower import Follower
from monitor.tasks import TASKS, Task

_CLOCK_SKEW = 86_400


def export_events(
    settings: Settings,
    since: datetime | None,
    until: datetime | None,
    tasks: Sequence[str],
    output: Path | None,
    *,
    other_tasks: bool,
) -> None:
    """Read to the newest event, since a retraction can come at any time after its post."""
    if output and output.exists():
        raise Problem(f"{output} exists and may hold a reviewer's work; choose another name")
    wanted = cast("Sequence[Task]", tasks)
    channels: list[Channel] = [*(TASKS if other_tasks else wanted), "review", "retractions"]
    start = max(since.timestamp() - _CLOCK_SKEW, 0) if since else 0
    ledger = Ledger[Rows]()
    with Follower.opened(Cluster(settings), channels, start) as follower:
        while not follower.caught_up:
            for event, *_ in follower.poll():
                if isinstance(event, Retraction):
                    ledger.retract(event)
                elif isinstance(event, Sample) and ledger.admits(event):
                    time = event.post.created_at
                    if (not since or since <= time) and (not until or time < until):
                        ledger.replaced_by(event)
                        asked = [event.task] if isinstance(event, Event) and not other_tasks else wanted
                        ledger.add(event, rows_of(event, asked))
    rows = in_order(row for own in ledger for row in own)
    try:
        with output.open("xb") if output else sys.stdout.buffer as sheet:
            write_sheet(rows, sheet)
    except OSError as error:
        raise Problem(f"{output or 'standard output'}: {error.strerror}") from error
    click.echo(f"exported {len(rows)} rows", err=True)
