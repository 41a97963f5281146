"""`rxwatch tail`."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from monitor.cli.output import standard_output
from monitor.events.output import Channel
from monitor.events.table import Table
from monitor.kafka.cluster import Cluster
from monitor.kafka.follower import Follower
from monitor.settings import Settings


def tail_events(settings: Settings, channels: Sequence[str], since: float | None, *, follow: bool) -> None:
    """Print events until interrupted or, without `follow`, up to the newest."""
    wanted = cast("Sequence[Channel]", channels)
    with (
        suppress(KeyboardInterrupt),
        Follower.open(Cluster(settings), wanted, since) as follower,
        standard_output() as output,
    ):
        table = Table() if sys.stdout.isatty() else None
        while follow or not follower.caught_up:
            for event, *_ in follower.poll():
                if table:
                    table.show(event)
                else:
                    output.write(event.model_dump_json().encode() + b"\n")
            output.flush()
