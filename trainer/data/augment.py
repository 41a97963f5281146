"""New texts near the training texts."""

import random
import re
import string
from collections.abc import Sequence

import numpy as np

from monitor.tasks import COLUMNS
from monitor.text.terms import Terms
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples

_VACCINE = re.compile(r"\bflu(?!o|c|n|t|v)|influenza|vacc|vax", re.IGNORECASE)


class Augmenter:
    """Alters texts. Any of this may change the answer, so a teacher must score the result."""

    def __init__(self, corpus: Corpus, rng: random.Random) -> None:
        self._corpus, self._rng = corpus, rng

    def __call__(self, kin: Sequence[str]) -> str:
        """A text made from one or two of `kin`."""
        rng = self._rng
        own, other = rng.choice(kin).split(), rng.choice(kin).split() or [""]
        chance = rng.random()
        if chance < 0.2 and (theirs := self._corpus.reactions.find(donor := " ".join(other))):
            own = _swapped(
                " ".join(own), self._corpus.reactions, donor[theirs[0].start : theirs[0].end]
            ).split()
        elif chance < 0.55:
            own = own[: rng.randint(len(own) // 3, len(own))] + other[rng.randint(0, len(other) * 2 // 3) :]
        elif chance < 0.67:
            start = rng.randint(0, len(own) // 2)
            own = own[start : start + rng.randint(4, 12)]
        elif chance < 0.88:
            at, start = rng.randint(0, len(own)), rng.randrange(len(other))
            own[at : at + rng.randint(1, 4)] = other[start : start + rng.randint(1, 4)]
        else:
            own = [word for word in own if rng.random() > 0.2]
        text = " ".join(own[:28])
        return self.renamed(text, rng.choice(self._corpus.drug_names)) if rng.random() < 0.25 else text

    def renamed(self, text: str, name: str) -> str:
        """The text with another drug in place of its first."""
        return _swapped(text, self._corpus.drugs, name)

    def some_renamed(self, examples: Examples, share: float) -> Examples:
        """The examples, with another drug in that share of those whose answers it cannot change."""
        rng, texts = self._rng, examples.texts.copy()
        for row in np.flatnonzero(examples.targets[:, COLUMNS["drug"].start] != 0).tolist():
            if rng.random() < share and not _VACCINE.search(texts[row]):
                texts[row] = self.renamed(texts[row], rng.choice(self._corpus.drug_names))
        return Examples(texts, examples.targets)

    def misspelt(self, name: str) -> str:
        """A name with a letter lost, doubled or changed."""
        at = self._rng.randrange(min(1, len(name) - 1), len(name))
        vowel, letter = self._rng.choice("aeiouy"), self._rng.choice(string.ascii_lowercase)
        slip = self._rng.choice(["", name[at] * 2, vowel if name[at] in "aeiouy" else letter])
        return name[:at] + slip + name[at + 1 :]


def _swapped(text: str, terms: Terms, phrase: str) -> str:
    found = terms.find(text)
    return text[: found[0].start] + phrase + text[found[0].end :] if found else text
