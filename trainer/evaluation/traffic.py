"""How a model behaves on an ordinary stream, where few posts name a drug."""

import random

from monitor.tasks import COLUMNS, Task
from trainer.data.examples import Examples
from trainer.evaluation.predictor import Predictor
from trainer.student.calibration import joined

NATURAL_SHARE = 0.0025
"""Of tweets that name a drug, in the timelines of BioCreative VII."""
_CLEAR_REACTIONS = [
    "This sertraline is making me so dizzy and nauseous.",
    "Seroquel gave me terrible nightmares and weight gain.",
    "I had to stop the cipro because it gave me awful tendon pain.",
    "Cymbalta withdrawal is giving me brain zaps all day.",
    "Tramadol made me throw up and now I have a rash from it.",
]


def shares(judge: Predictor, texts: list[str]) -> dict[Task, float]:
    """The share of texts flagged for each task."""
    flags = judge.flags(texts)
    return {task: float(flags[:, columns].any(1).mean()) for task, columns in COLUMNS.items()}


def split(timeline: Examples) -> tuple[list[str], list[str]]:
    """The ordinary posts, and those that name a drug."""
    names_one = timeline.targets[:, COLUMNS["drug"].start] == 1
    return timeline[~names_one].texts, timeline[names_one].texts


def natural_precision(recall: float, false_rate: float) -> float:
    """The share of drug flags that are right at `NATURAL_SHARE`."""
    right = NATURAL_SHARE * recall
    return right / (right + (1 - NATURAL_SHARE) * false_rate or 1)


def by_length(judge: Predictor, ordinary: list[str], characters: int) -> tuple[dict[Task, float], float]:
    """For ordinary posts joined to a length: the shares flagged, and of reactions put in, the share found."""
    rng = random.Random(0)
    posts = joined(ordinary, characters, 4_000_000 // max(characters, 1000), rng)
    planted = []
    for post in posts[:200]:
        words = post.split()
        words.insert(rng.randint(0, len(words)), rng.choice(_CLEAR_REACTIONS))
        planted.append(" ".join(words))
    return shares(judge, posts), shares(judge, planted)["adr"]
