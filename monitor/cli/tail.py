"""`rxwatch tail`."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from monitor.cli.table import Table
from monitor.events.message import Channel
from monitor.settings import Settings
from monitor.stream.cluster import Cluster
from monitor.stream.follower import Follower


def tail_events(settings: Settings, channels: Sequence[str], since: float | None, *, follow: bool) -> None:
    """Print events until interrupted or, without `follow`, up to the newest."""
    wanted = cast("Sequence[Channel]", channels)
    with suppress(KeyboardInterrupt), Follower.opened(Cluster(settings), wanted, since) as follower:
        table = Table() if sys.stdout.isatty() else None
        while follow or not follower.caught_up:
            for event, *_ in follower.poll():
                if table:
                    table.show(event)
                else:
                    sys.stdout.buffer.write(event.model_dump_json().encode() + b"\n")
            sys.stdout.flush()
