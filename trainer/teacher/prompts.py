"""What a generator is told about each post: where it is from, what it says, and its drug."""

import math
import random
from collections import Counter
from functools import cache
from typing import NamedTuple

from monitor.tasks import LABELS, TASKS
from monitor.text.terms import spelled
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples
from trainer.teacher.transfer_set import TASK_SHARES

_ADR_WEIGHT, _OTHER_DRUG_SHARE = 3, 0.5
_LABEL_THRESHOLD = 0.3
"""The teacher's score from which a prompt names a label."""


class Prompt(NamedTuple):
    """`source` is the task that a post was labelled for, or the number of its unlabelled file."""

    source: str
    labels: tuple[str, ...]
    drug: str

    def __str__(self) -> str:
        return f"{self.source}: {' '.join(self.labels)}; {self.drug}\n"


class Prompts:
    """The real posts that a teacher has scored, each with its prompt, and new prompts like theirs."""

    def __init__(self, corpus: Corpus, scored: Examples) -> None:
        scores = dict(zip(scored.texts, scored.targets.tolist(), strict=True))

        @cache
        def drug_in(text: str) -> str:
            words = spelled(text)
            return next(
                (" ".join(words[span.start : span.stop]) for span, _ in corpus.drugs.search(words)), ""
            )

        def labels(text: str) -> tuple[str, ...]:
            return tuple(
                label for label, score in zip(LABELS, scores[text], strict=True) if score > _LABEL_THRESHOLD
            )

        sources = {str(task): corpus.train[corpus.train.knows(task)].texts for task in TASKS}
        shares = {str(task): share for task, share in TASK_SHARES.items()}
        for number, texts in enumerate(corpus.unlabelled_files):
            sources[str(number)] = texts
            # A file counts by how much it is about drugs, not by its size.
            shares[str(number)] = (
                TASK_SHARES["adr"] * sum(map(bool, map(drug_in, texts))) / max(len(texts), 1)
            )

        self.texts: list[str] = []
        self.prompts: list[Prompt] = []
        self._weights: list[float] = []
        for source, texts in sources.items():
            known = [text for text in texts if text in scores]
            prompts = [Prompt(source, labels(text), drug_in(text)) for text in known]
            weights = [_ADR_WEIGHT if "adr" in prompt.labels else 1 for prompt in prompts]
            each = shares[source] / max(sum(weights), 1)
            self.texts += known
            self.prompts += prompts
            self._weights += [weight * each for weight in weights]
        self._drugs = Counter(prompt.drug for prompt in self.prompts if prompt.drug)

    def draw(self, count: int, rng: random.Random) -> list[str]:
        """Prompts of real posts, half of them with another drug, so that rare drugs are covered."""
        prompts = rng.choices(self.prompts, self._weights, k=count)
        if self._drugs:
            others = rng.choices(list(self._drugs), [math.sqrt(n) for n in self._drugs.values()], k=count)
            prompts = [
                prompt._replace(drug=other) if prompt.drug and rng.random() < _OTHER_DRUG_SHARE else prompt
                for prompt, other in zip(prompts, others, strict=True)
            ]
        return [str(prompt) for prompt in prompts]
