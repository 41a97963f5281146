"""Chooses the texts that a teacher scores for a student."""

import random
import re
from itertools import islice

import numpy as np

from monitor.models.bundle import Bundle
from monitor.models.scorer import Scorer
from monitor.tasks import LABELS, TASKS
from monitor.text.terms import words
from trainer.augmenting import Augmenter
from trainer.corpus import Corpus
from trainer.examples import held_out

NEAR_TOPIC = re.compile(
    r"\b(?:pills?|meds?|medic\w+|doses?|mg|shots?|jabs?|flu|doctor|took|prescri\w+|drugs?)\b", re.IGNORECASE
)
_CANDIDATES = 3


def transfer_texts(corpus: Corpus, most: int, rng: random.Random) -> list[str]:
    """Real texts near the topic first, as they teach most, and then altered ones.

    None is in the validation tenth or made from a text that is.
    """

    def some(texts: list[str], share: float) -> list[str]:
        usable = [text for text in texts if len(text) <= 280 and not held_out(text)]
        return rng.sample(usable, min(len(usable), int(most * share)))

    health = [text for text in corpus.unlabelled if any(corpus.drugs.phrases(words(text)))]
    on_flu = [text for text in corpus.unlabelled if "flu" in words(text)]
    on_drugs = [text for text in health if len(text) <= 200 and not re.search("(?i)vacc|covid", text)]
    near = [
        text
        for text in corpus.ordinary
        if (NEAR_TOPIC.search(text) or any(corpus.drugs.phrases(words(text)))) and not held_out(text)
    ]
    unwell = [text for text in corpus.negatives[0] if any(corpus.reactions.phrases(words(text)))]
    real = some(on_drugs, 0.14) + some(on_flu, 0.03) + some(corpus.unlabelled, 0.02)
    real += some(near, 0.025) + some(unwell, 0.01) + corpus.train.texts
    rng.shuffle(real)

    kin = {task: corpus.train[corpus.train.knows(task)] for task in TASKS}
    reacted = kin["adr"][kin["adr"].targets[:, LABELS.index("adr")] == 1]
    pools = [
        kin["adr"].texts + reacted.texts * 3 + some(on_drugs, 0.1),
        kin["intake"].texts,
        kin["vaccination"].texts + some(on_flu, 0.03),
        kin["drug"].texts + near,
    ]
    augment, drawn = Augmenter(corpus, rng), rng.choices(pools, [10, 5, 3.5, 1.5], k=most * _CANDIDATES)
    altered = _doubtful_first(list(dict.fromkeys(augment(pool) for pool in drawn if pool)), rng)
    usable = (text for text in dict.fromkeys(real + altered) if text.strip() and not held_out(text))
    return list(islice(usable, most))


def _doubtful_first(texts: list[str], rng: random.Random) -> list[str]:
    """A random order that favours texts of which the default bundle is unsure.

    A teacher's time is dear, and is wasted where any student would know the answer.
    """
    scores = Scorer.of(Bundle.open("distilled"))(texts).scores
    doubt = 0.01 + (scores * (1 - scores)).max(1)
    waits = np.random.default_rng(rng.getrandbits(32)).exponential(1 / doubt)
    return [texts[at] for at in np.argsort(waits)]
