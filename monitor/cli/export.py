"""`rxwatch export`."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import cast

import click

from monitor.cli.output import new_file, require_absent, standard_output
from monitor.events.ledger import Ledger
from monitor.events.output import Channel
from monitor.events.review import Rows, in_order, rows_of, write_sheet
from monitor.events.schema import Event, Retraction, Sample
from monitor.kafka.cluster import Cluster
from monitor.kafka.follower import Follower
from monitor.settings import Settings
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
    if output:
        require_absent(output)
    wanted = cast("Sequence[Task]", tasks)
    channels: list[Channel] = [*(TASKS if other_tasks else wanted), "review", "retractions"]
    start = max(since.timestamp() - _CLOCK_SKEW, 0) if since else 0
    ledger = Ledger[Rows]()
    with Follower.open(Cluster(settings), channels, start) as follower:
        while not follower.caught_up:
            for event, *_ in follower.poll():
                if isinstance(event, Retraction):
                    (ledger.restore if event.reason == "restored" else ledger.retract)(event)
                elif isinstance(event, Sample) and ledger.admits(event):
                    time = event.post.created_at
                    if (not since or since <= time) and (not until or time < until):
                        ledger.replaced_by(event)
                        asked = [event.task] if isinstance(event, Event) and not other_tasks else wanted
                        ledger.add(event, rows_of(event, asked))
    rows = in_order(chain.from_iterable(ledger))
    with new_file(output) if output else standard_output() as sheet:
        write_sheet(rows, sheet)
    click.echo(f"exported {len(rows)} rows", err=True)
