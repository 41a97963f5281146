"""`classify` and `publish` on one line and on a million."""

import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from benchmarks import traffic
from tests.rig.broker import Kafka
from tests.rig.daemon import PROGRAMS
from trainer.evaluation.report import table


def timed(*arguments):
    """Wall-clock seconds."""
    began = time.monotonic()
    subprocess.run(
        [PROGRAMS / "rxwatch", *arguments], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    return f"{time.monotonic() - began:.1f} s"


if __name__ == "__main__":
    tweets = traffic.texts(sys.argv[1], 90_000)
    with tempfile.TemporaryDirectory() as folder, Kafka(quick_start=False) as kafka:
        rows = []
        for lines in (1, 1_000_000):
            path = Path(folder, f"{lines}.jsonl")
            path.write_bytes(b"\n".join(map(traffic.small, range(lines), cycle(tweets))))
            rows.append(
                [
                    f"{lines:,}",
                    timed("classify", path),
                    timed("publish", path, "--bootstrap-servers", kafka.servers),
                ]
            )
    table(["lines", "classify", "publish"], rows)
