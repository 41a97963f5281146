"""What the scorer asks of an engine."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.tasks import Floats, Ints, probabilities

EngineName = Literal["tuned", "keras"]
"""`tuned` is the int8 engine."""


class Outputs(NamedTuple):
    """Tokens of a window that left at the screen have no attention and no tags."""

    logits: Floats
    """By window and label."""
    attention: Floats
    """By token and task."""
    tags: Floats
    """Log-odds by token and tag. A network without a tagger has no columns here."""


type Engine = Callable[[list[str], Ints], Outputs]
"""Takes windows' tokens end to end, and their lengths."""
NO_TAG = -40.0


def passes_screen(logits: Floats, threshold: float) -> NDArray[np.bool_]:
    """Which windows go on to the encoder."""
    passes: NDArray[np.bool_] = probabilities(logits).max(1) >= threshold
    return passes
