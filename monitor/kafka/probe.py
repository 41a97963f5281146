"""Asks the broker from a thread of its own, since in an outage a consumer just goes quiet."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from monitor.errors import FatalError, RetriableError

_INTERVAL_SECONDS = 2


@contextmanager
def probing[Client](
    connect: Callable[[], AbstractContextManager[Client]], ask: Callable[[Client], None]
) -> Iterator[None]:
    """Call `ask` every 2 s, with a new client after each error. The main loop reports the errors."""
    done = threading.Event()

    def probe() -> None:
        while not done.is_set():
            with suppress(RetriableError, FatalError), connect() as client:
                while not done.is_set():
                    ask(client)
                    done.wait(_INTERVAL_SECONDS)
            done.wait(_INTERVAL_SECONDS)

    threading.Thread(target=probe, name="probe", daemon=True).start()
    try:
        yield
    finally:
        done.set()
