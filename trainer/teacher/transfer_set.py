"""Chooses the texts that a teacher scores for a student.

None is in the validation tenth or made from a text that is.
"""

import random
import re
from collections.abc import Iterable

import numpy as np

from monitor.models.bundle import Bundle
from monitor.models.scorer import Scorer
from monitor.tasks import LABELS, TASKS, Task
from monitor.text.terms import words
from trainer.data.augment import Augmenter
from trainer.data.corpus import Corpus
from trainer.data.examples import held_out

NEAR_TOPIC = re.compile(
    r"\b(?:pills?|meds?|medic\w+|doses?|mg|shots?|jabs?|flu|doctor|took|prescri\w+|drugs?)\b", re.IGNORECASE
)
SHARES: dict[Task, float] = {"drug": 1.5, "intake": 5, "adr": 10, "vaccination": 3.5}
"""How many new texts are made from each task's posts. The harder tasks get more."""


class Transfer:
    """`real` holds the real texts near the topic, of which there are more for a larger `most`."""

    def __init__(self, corpus: Corpus, most: int, rng: random.Random) -> None:
        def some(texts: list[str], share: float) -> list[str]:
            usable = [text for text in texts if len(text) <= 280 and not held_out(text)]
            return rng.sample(usable, min(len(usable), int(most * share)))

        health = [text for text in corpus.unlabelled if any(corpus.drugs.phrases(words(text)))]
        on_flu = [text for text in corpus.unlabelled if "flu" in words(text)]
        on_drugs = [text for text in health if not re.search("(?i)vacc|covid", text)]
        near = [
            text
            for text in corpus.ordinary
            if (NEAR_TOPIC.search(text) or any(corpus.drugs.phrases(words(text)))) and not held_out(text)
        ]
        unwell = [text for text in corpus.negatives[0] if any(corpus.reactions.phrases(words(text)))]
        real = some(on_drugs, 0.14) + some(on_flu, 0.03) + some(corpus.unlabelled, 0.02)
        real += some(near, 0.025) + some(unwell, 0.01) + corpus.train.texts
        rng.shuffle(real)
        self.real = list(dict.fromkeys(real))[:most]

        kin = {task: corpus.train[corpus.train.knows(task)].texts for task in TASKS}
        reacted = corpus.train[corpus.train.targets[:, LABELS.index("adr")] == 1]
        kin["adr"] += reacted.texts * 3 + some(on_drugs, 0.1)
        kin["vaccination"] += some(on_flu, 0.03)
        kin["drug"] += near
        self._corpus, self._kin = corpus, kin
        self._student = Scorer.of(Bundle.open("distilled"))

    def altered(self, count: int, rng: random.Random) -> list[str]:
        """About that many texts, each made from one or two real ones."""
        augment, drawn = Augmenter(self._corpus, rng), rng.choices(list(SHARES), [*SHARES.values()], k=count)
        return [augment(self._kin[task]) for task in drawn if self._kin[task]]

    def doubtful(self, candidates: Iterable[str], most: int, rng: random.Random) -> list[str]:
        """A random choice that favours texts of which the default bundle is unsure.

        Time is wasted where any student would know the answer.
        """
        texts = [text for text in dict.fromkeys(candidates) if text.strip() and not held_out(text)]
        if not texts:
            return []
        scores = self._student(texts).scores
        doubt = 0.01 + (scores * (1 - scores)).max(1)
        waits = np.random.default_rng(rng.getrandbits(32)).exponential(1 / doubt)
        return [texts[at] for at in np.argsort(waits)[:most]]
