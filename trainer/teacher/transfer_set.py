"""Chooses the texts that a teacher scores for a student.

None is in the validation tenth or made from a text that is.
"""

import random
import re
from collections.abc import Iterable

import numpy as np

from monitor.models.bundle import Bundle
from monitor.models.scorer import Scorer
from monitor.tasks import TASKS, Task
from trainer.data.augment import Augmenter
from trainer.data.corpus import Corpus
from trainer.data.reviews import HEADINGS
from trainer.data.supervision import about_vaccines

NEAR_TOPIC = re.compile(
    r"\b(?:pills?|meds?|medic\w+|doses?|mg|shots?|jabs?|flu|doctor|took|prescri\w+|drugs?)\b"
)
TASK_SHARES: dict[Task, float] = {"drug": 1.5, "intake": 5, "adr": 10, "vaccination": 3.5}
"""How many new texts are made from each task's posts. The harder tasks get more."""
_REAL_SHARES = {
    "labelled": 0.1,
    "drugs": 0.1,
    "vaccines": 0.08,
    "symptoms": 0.05,
    "headed": 0.04,
    "other": 0.03,
    "near": 0.04,
    "renamed": 0.07,
}
"""The most of a transfer set that each kind of real text may be."""
_MIN_UNCERTAINTY = 0.01
_POSITIVE_REPEATS = 5


class TransferSet:
    """`real` holds real texts near the topic, of which there are more for a larger `size`."""

    def __init__(self, corpus: Corpus, size: int, rng: random.Random) -> None:
        self._augment = augment = Augmenter(corpus, rng)
        kinds: dict[str, list[str]] = {kind: [] for kind in _REAL_SHARES}
        for text in (part for post in corpus.unlabelled for part in _windows(post, corpus)):
            if about_vaccines(text, corpus.drugs):
                kinds["vaccines"].append(text)
            elif corpus.drugs.occurs_in(text):
                kinds["drugs"].append(text)
            else:
                kinds["symptoms" if corpus.reactions.occurs_in(text) else "other"].append(text)
        kinds["labelled"] = [part for text in corpus.train.texts for part in _windows(text, corpus)]
        kinds["near"] = [
            text
            for text in corpus.ordinary
            if NEAR_TOPIC.search(text) or corpus.drugs.occurs_in(text) or corpus.reactions.occurs_in(text)
        ]
        # Reviews and replies often leave their drug to the page that they stand on.
        kinds["headed"] = [
            corpus.preprocessor.normalise(rng.choice(HEADINGS).format(augment.names.drug())) + text
            for text in kinds["symptoms"]
        ]
        kinds["renamed"] = [augment.renamed(text, None)[0] for text in kinds["labelled"] + kinds["drugs"]]
        real = [
            text
            for kind, texts in kinds.items()
            for text in rng.sample(texts, min(len(texts), int(size * _REAL_SHARES[kind])))
        ]
        rng.shuffle(real)
        self.real = list(dict.fromkeys(filter(None, real)))

        self._pools = {task: corpus.train[corpus.train.knows(task)].texts for task in TASKS}
        self._pools["adr"] += corpus.train[corpus.train.answers("adr") == 1].texts * _POSITIVE_REPEATS
        self._pools["adr"] += [text for text in kinds["drugs"] if corpus.reactions.occurs_in(text)]
        self._pools["vaccination"] += kinds["vaccines"][::5]
        self._pools["drug"] += kinds["near"][::2]
        self._validation = frozenset(corpus.validation.texts)
        self._student = Scorer.of(Bundle.open("distilled"))

    def altered(self, count: int, rng: random.Random) -> list[str]:
        """About that many texts, each made from one or two real ones."""
        tasks = rng.choices(list(TASK_SHARES), list(TASK_SHARES.values()), k=count)
        return [self._augment.altered(self._pools[task]) for task in tasks if self._pools[task]]

    def uncertain(self, candidates: Iterable[str], count: int, rng: random.Random) -> list[str]:
        """Uncertainty sampling: a random choice that favours texts of which the default bundle is unsure."""
        texts = [text for text in dict.fromkeys(candidates) if text and text not in self._validation]
        scores = self._student.score_normalised(texts).scores
        uncertainty = _MIN_UNCERTAINTY + (scores * (1 - scores)).max(1)
        keys = np.random.default_rng(rng.getrandbits(32)).exponential(1 / uncertainty)
        return [texts[at] for at in np.argsort(keys)[:count]]


def _windows(text: str, corpus: Corpus) -> list[str]:
    width = corpus.preprocessor.settings.window
    if text.count(" ") <= width:
        return [text]
    tokens = text.split()
    return [
        " ".join(tokens[start : start + width]) + " " for start in range(0, len(tokens) - width // 4, width)
    ]
