"""Progress on standard error: a bar on a terminal, a line a minute in a log."""

import sys
import time
from collections.abc import Collection, Iterator

from tqdm import tqdm


def progress[T](steps: Collection[T], label: str) -> Iterator[T]:
    """Yield the steps, showing how many are done and how long the rest will take."""
    began = shown = time.monotonic()
    for done, step in enumerate(tqdm(steps, label, leave=False, disable=None), 1):
        yield step
        if not sys.stderr.isatty() and time.monotonic() > shown + 60:
            shown = time.monotonic()
            say(tqdm.format_meter(done, len(steps), shown - began, 0, label))


def say(message: str) -> None:
    """Report a result on the way."""
    tqdm.write(message, sys.stderr)
