"""Pass rates on model-written sentences that each probe one skill."""

import tomllib
from pathlib import Path

from monitor.tasks import COLUMNS
from trainer.evaluation.predictor import Predictor

_SENTENCES = Path(__file__).parents[1] / "resources" / "behaviour.toml"


def failures(judge: Predictor) -> dict[str, tuple[list[str], int]]:
    """For each kind: the sentences that were judged wrongly, and how many there are in all."""
    results = {}
    for name, kind in tomllib.loads(_SENTENCES.read_text("utf-8")).items():
        texts = kind["sentences"]
        wrong = [
            text
            for text, flags in zip(texts, judge.flags(texts), strict=True)
            if any(flags[COLUMNS[task]].any() != wanted for task, wanted in kind["expect"].items())
        ]
        results[name] = wrong, len(texts)
    return results
