"""The four questions asked of every post, the tags of its tokens, and the layout of the answers."""

from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Task = Literal["drug", "intake", "adr", "vaccination"]
Label = Literal["drug", "intake", "possible_intake", "adr", "vaccination"]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]

TASKS: tuple[Task, ...] = get_args(Task)
LABELS: tuple[Label, ...] = get_args(Label)
TASK_OF: dict[Label, Task] = {
    "drug": "drug",
    "intake": "intake",
    "possible_intake": "intake",
    "adr": "adr",
    "vaccination": "vaccination",
}
# A row of scores or logits has one column a label. Each task's "no" is the implicit remainder.
COLUMNS: dict[Task, slice] = {
    "drug": slice(0, 1),
    "intake": slice(1, 3),
    "adr": slice(3, 4),
    "vaccination": slice(4, 5),
}

# The tagger's row for a token. A reaction has BIO tags; the others are independent of each other.
REACTION_BEGIN, REACTION_INSIDE, DRUG, BLAMED, SERIOUS_OUTCOME = TAGS = range(5)
TAG_COLUMNS = (slice(0, 2), slice(2, 3), slice(3, 4), slice(4, 5))


def probabilities(logits: Floats, groups: Iterable[slice] = COLUMNS.values()) -> Floats:
    """Turn log-odds against "no" into scores: a sigmoid, or a softmax for intake."""
    odds = np.exp(np.clip(logits, -40, 40))
    for columns in groups:
        odds[:, columns] /= 1 + odds[:, columns].sum(axis=1, keepdims=True)
    return odds


def log_odds(scores: Floats) -> Floats:
    """The inverse of `probabilities`."""
    logits = np.log(np.maximum(scores, 1e-7))
    for columns in COLUMNS.values():
        logits[:, columns] -= np.log(np.maximum(1 - scores[:, columns].sum(1, keepdims=True), 1e-7))
    return logits
