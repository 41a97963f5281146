"""Labelled sentences made from the model-written patterns in `resources/patterns.toml`."""

import random
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from monitor.tasks import COLUMNS
from trainer.data.examples import Examples

_PATTERNS = Path(__file__).parents[1] / "resources" / "patterns.toml"
_SLOT = re.compile(r"\{(\w+)\}")


def patterned(drugs: Sequence[str], each: int, rng: random.Random) -> Examples:
    """`each` sentences from every pattern, with drug names drawn from `drugs`."""
    written = tomllib.loads(_PATTERNS.read_text(encoding="utf-8"))
    slots = {**written["slots"], "drug": drugs}

    def filled(pattern: str) -> str:
        return _SLOT.sub(lambda slot: filled(rng.choice(slots[slot[1]])), pattern)

    parts = []
    for kind in written["kinds"].values():
        part = Examples.unlabelled(
            filled(f"{{opening}}{pattern}{{ending}}") for pattern in kind["patterns"] * each
        )
        for task, answer in kind["labels"].items():
            part.targets[:, COLUMNS[task]] = 0
            part.targets[:, COLUMNS[task].start] = answer
        parts.append(part)
    return Examples.join(parts)
