"""How a model behaves on an ordinary stream, where few posts name a drug."""

import random

import numpy as np

from monitor.events.decisions import decide
from monitor.models.bundle import Bundle
from monitor.models.scorer import Scorer
from monitor.tasks import COLUMNS, TASKS, Task
from trainer.data.augment import long_posts
from trainer.data.examples import Examples
from trainer.evaluation.predictor import Predictor

NATURAL_SHARE = 0.0025
"""Of tweets that name a drug, in the timelines of BioCreative VII."""
_LONG_POSTS, _LONG_CHARACTERS, _PLANTED = 4000, 4_000_000, 200
_CLEAR_REACTIONS = [
    "This sertraline is making me so dizzy and nauseous.",
    "Seroquel gave me terrible nightmares and weight gain.",
    "I had to stop the cipro because it gave me awful tendon pain.",
    "Cymbalta withdrawal is giving me brain zaps all day.",
    "Tramadol made me throw up and now I have a rash from it.",
]


def shares(predictor: Predictor, texts: list[str]) -> dict[Task, float]:
    """The share of texts flagged for each task."""
    flags = predictor.flags(texts)
    return {task: float(flags[:, columns].any(1).mean()) for task, columns in COLUMNS.items()}


def screen_shares(model: str, ordinary: list[str], others: list[str]) -> tuple[float, float]:
    """The share of ordinary posts that pass a bundle's screen, and the share kept of the flags without it."""
    bundle = Bundle.open(model)
    screened, unscreened = Scorer.of(bundle), Scorer.of(bundle, thresholds=dict.fromkeys(TASKS, 0))
    scored = screened(ordinary + others)
    passed = np.mean([any(scored.attention(post, "drug")[1]) for post in range(len(ordinary))])
    kept, wanted = (
        decide(one.scores, bundle.manifest.thresholds) for one in (scored, unscreened(ordinary + others))
    )
    return float(passed), float((kept & wanted).sum() / (wanted.sum() or 1))


def split(timeline: Examples) -> tuple[list[str], list[str]]:
    """The ordinary posts, and those that name a drug."""
    names_one = timeline.targets[:, COLUMNS["drug"].start] == 1
    return timeline[~names_one].texts, timeline[names_one].texts


def natural_precision(recall: float, false_rate: float) -> float:
    """The share of drug flags that are right at `NATURAL_SHARE`."""
    right = NATURAL_SHARE * recall
    return right / (right + (1 - NATURAL_SHARE) * false_rate or 1)


def by_length(predictor: Predictor, ordinary: list[str], characters: int) -> tuple[dict[Task, float], float]:
    """For ordinary posts joined to a length: the shares flagged, and of reactions put in, the share found."""
    rng = random.Random(0)
    posts = long_posts(ordinary, characters, min(_LONG_POSTS, _LONG_CHARACTERS // characters), rng)
    planted = []
    for post in posts[:_PLANTED]:
        words = post.split()
        words.insert(rng.randint(0, len(words)), rng.choice(_CLEAR_REACTIONS))
        planted.append(" ".join(words))
    return shares(predictor, posts), shares(predictor, planted)["adr"]
