"""Tunes Python's garbage collector for batches."""

import gc


def spare_the_collector() -> None:
    """Call once all is loaded. A batch makes many objects and few cycles, so collect seldom."""
    gc.freeze()
    gc.set_threshold(50_000, 5, 5)
