"""One epoch's examples whose answers need no teacher. The teacher and the student both train on them."""

import random

import numpy as np

from monitor.tasks import COLUMNS
from trainer.data.augment import Augmenter
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples
from trainer.data.patterns import from_patterns

_RENAMED_SHARE, _OTHER_REACTIONS_SHARE = 0.5, 0.5
_CONTRAST_SHARE, _LONG_POST_SHARE, _LONG_POST_PARTS = 0.04, 0.04, 10
_SHORT_TOKENS = 40


def supervised_epoch(corpus: Corpus, ordinary: int, per_pattern: int, rng: np.random.Generator) -> Examples:
    """The labelled posts and their variations, that many ordinary posts, and sentences from the patterns."""
    draws = random.Random(int(rng.integers(2**31)))
    augment = Augmenter(corpus, draws)
    labelled = augment.some_renamed(corpus.supervised, _RENAMED_SHARE)
    negatives = Examples.negatives(draws.sample(corpus.negatives, min(ordinary, len(corpus.negatives))))
    written = from_patterns(augment.names, corpus.preprocessor, per_pattern, draws)
    reworded = augment.with_other_reactions(
        augment.some_renamed(corpus.supervised, 1), _OTHER_REACTIONS_SHARE
    )

    # No public data marks blame. A reaction beside a harmless post about another drug shows it in real words.
    short = labelled[np.array([text.count(" ") <= _SHORT_TOKENS for text in labelled.texts], dtype=bool)]
    reactions = short[short.answers("adr") == 1].sample(int(_CONTRAST_SHARE * len(labelled)), rng)
    contrasts = augment.amid(reactions, short[short.answers("adr") == 0], 1)
    contrasts.targets[:, COLUMNS["intake"]] = np.nan

    count = int(_LONG_POST_SHARE * len(labelled))
    embedded = Examples.join(
        [written.sample(count // 2, rng), short.sample(count // 2, rng), negatives[: count // 2]]
    )
    return Examples.join(
        [
            labelled,
            reworded,
            contrasts,
            written,
            negatives,
            augment.amid(embedded, negatives, _LONG_POST_PARTS),
        ]
    )
