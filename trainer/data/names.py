"""Names to put into texts, so that no post is judged by which drug, vaccine or reaction it names."""

import math
import random
import string
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate

from monitor.text.drugs import SOME_VACCINE, Drugs, is_vaccine
from monitor.text.reactions import Reactions
from monitor.text.terms import AMBIGUOUS
from monitor.text.vocabulary import ANY_DRUG, ANY_VACCINE
from trainer.data.corpus import term_names

_DRUG_SHARES = {"mentioned": 66, "listed": 16, "ambiguous": 3, "misspelt": 5, "invented": 5, "placeholder": 5}
_VACCINE_SHARES = {"mentioned": 45, "by_disease": 40, "generic": 10, "placeholder": 5}
_LAY_PHRASE_SHARE = 0.3


class Names:
    """Each name is raw text."""

    def __init__(
        self, drugs: Drugs, reactions: Reactions, rng: random.Random, mentions: Sequence[Counter[str]] = ()
    ) -> None:
        """`mentions` are those of a `Corpus`. Without them, names are drawn from the tables alike."""
        self._rng = rng
        listed: dict[tuple[bool, bool], list[str]] = defaultdict(list)
        by_disease = defaultdict(list)
        for phrase, ingredients in drugs.entries.items():
            if "<" not in phrase and " for " not in phrase and " against " not in phrase:
                ambiguous, vaccine = phrase.startswith(AMBIGUOUS), is_vaccine(ingredients)
                if ingredients != SOME_VACCINE:
                    listed[vaccine, ambiguous].append(phrase.removeprefix(AMBIGUOUS))
                if vaccine and not ambiguous and not phrase.endswith("s"):
                    by_disease[ingredients].append(phrase)
        self._listed, self._by_disease = listed, list(by_disease.values())
        fallback = Counter(listed[False, False]), Counter(listed[True, False])
        self._mentioned = [
            (list(counts), list(accumulate(map(math.sqrt, counts.values()))))
            for seen, table in zip(mentions or fallback, fallback, strict=True)
            for counts in [Counter({name: n for name, n in seen.items() if "<" not in name}) or table]
        ]
        self._terms, self._serious = term_names()
        written = set(self._terms)
        self._phrases = [
            phrase
            for phrase, term in reactions.entries.items()
            if term.name in written and phrase.replace(" ", "").isalpha()
        ]

    def drug(self) -> str:
        """A name as people write them: mostly common, and sometimes rare, misspelt or new."""
        rng, listed = self._rng, self._listed[False, False]
        match rng.choices(list(_DRUG_SHARES), list(_DRUG_SHARES.values()))[0]:
            case "mentioned":
                return self._draw(0)
            case "listed":
                return rng.choice(listed)
            case "ambiguous":
                return rng.choice(self._listed[False, True])
            case "misspelt":
                return self._misspelt(self._draw(0))
            case "invented":
                return (
                    rng.choice(listed).split()[0][: rng.randint(3, 5)]
                    + rng.choice(listed).split()[0][-rng.randint(3, 6) :]
                )
        return " ".join([ANY_DRUG] * rng.choice([1, 1, 2, 3]))

    def vaccine(self) -> str:
        """A vaccine for any disease."""
        rng = self._rng
        match rng.choices(list(_VACCINE_SHARES), list(_VACCINE_SHARES.values()))[0]:
            case "mentioned":
                return self._draw(1)
            case "by_disease":
                return rng.choice(rng.choice(self._by_disease))
            case "generic":
                return rng.choice(["booster", "jab", "vaccine", "pfizer", "moderna", "mmr"])
        return " ".join([ANY_VACCINE] * rng.choice([1, 2]))

    def disease(self) -> str:
        """What a vaccine is for, or its maker."""
        return self._rng.choice(self._listed[True, True] + ["flu", "covid"] * 15)

    def term(self) -> str:
        """The name of a reaction."""
        return self._rng.choice(self._terms)

    def serious_term(self) -> str:
        """The name of a medically important reaction."""
        return self._rng.choice(self._serious)

    def reaction(self) -> str:
        """A term or a lay phrase."""
        return self._rng.choice(self._phrases) if self._rng.random() < _LAY_PHRASE_SHARE else self.term()

    def _draw(self, kind: int) -> str:
        names, weights = self._mentioned[kind]
        return self._rng.choices(names, cum_weights=weights)[0]

    def _misspelt(self, name: str) -> str:
        at = self._rng.randrange(min(1, len(name) - 1), len(name))
        vowel, letter = self._rng.choice("aeiouy"), self._rng.choice(string.ascii_lowercase)
        return (
            name[:at]
            + self._rng.choice(["", name[at] * 2, vowel if name[at] in "aeiouy" else letter])
            + name[at + 1 :]
        )
