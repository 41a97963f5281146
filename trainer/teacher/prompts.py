"""What a writer is told about each post: where it is from, what it says, and its drug."""

import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from monitor.tasks import LABELS, TASKS
from monitor.text.terms import words
from trainer.data.corpus import Corpus
from trainer.teacher.transfer_set import SHARES

_SAYS = 0.3
"""The teacher's score from which a cue names a label."""


class Cue(NamedTuple):
    """`source` is the task that a post was labelled for, or the number of its unlabelled file."""

    source: str
    labels: tuple[str, ...]
    drug: str

    def __str__(self) -> str:
        return f"{self.source}: {' '.join(self.labels)}; {self.drug}\n"


class Cues:
    """The real posts that a teacher has scored, each with its cue, and new cues like theirs."""

    def __init__(self, corpus: Corpus, scores: Mapping[str, Sequence[float]]) -> None:
        def drug_in(text: str) -> str:
            return next((phrase for *_, phrase in corpus.drugs.phrases(words(text))), "")

        def labels(text: str) -> tuple[str, ...]:
            return tuple(label for label, score in zip(LABELS, scores[text], strict=True) if score > _SAYS)

        sources = {str(task): corpus.train[corpus.train.knows(task)].texts for task in TASKS}
        shares = {str(task): share for task, share in SHARES.items()}
        for number, texts in enumerate(corpus.unlabelled_files):
            sources[str(number)] = texts
            # A file counts by how much it is about drugs, not by its size.
            shares[str(number)] = SHARES["adr"] * sum(map(bool, map(drug_in, texts))) / max(len(texts), 1)

        self.texts: list[str] = []
        self.cues: list[Cue] = []
        self._weights: list[float] = []
        for source, texts in sources.items():
            scored = [text for text in texts if text in scores]
            cues = [Cue(source, labels(text), drug_in(text)) for text in scored]
            weights = [3 if "adr" in cue.labels else 1 for cue in cues]
            each = shares[source] / max(sum(weights), 1)
            self.texts += scored
            self.cues += cues
            self._weights += [weight * each for weight in weights]
        self._drugs = Counter(cue.drug for cue in self.cues if cue.drug)

    def draw(self, count: int, rng: random.Random) -> list[str]:
        """Cues of real posts, half of them with another drug, so that the rarer drugs are written about."""
        cues = rng.choices(self.cues, self._weights, k=count)
        if self._drugs:
            others = rng.choices(list(self._drugs), [math.sqrt(n) for n in self._drugs.values()], k=count)
            cues = [
                cue._replace(drug=other) if cue.drug and rng.random() < 0.5 else cue
                for cue, other in zip(cues, others, strict=True)
            ]
        return [str(cue) for cue in cues]
