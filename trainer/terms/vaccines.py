"""Every way to name a vaccine by its disease."""

from collections.abc import Mapping, Sequence
from itertools import product

from monitor.text.drugs import Ingredients
from monitor.text.terms import AMBIGUOUS, entry_for

_NOUNS = [
    "vaccine",
    "vaccination",
    "shot",
    "jab",
    "vax",
    "vaxx",
    "vacc",
    "booster",
    "booster shot",
    "immunization",
    "immunisation",
    "injection",
]
_VERBS = ["vaccinated", "vaxxed", "jabbed", "immunized", "immunised", "boosted"]


def vaccine_names(vaccines: Mapping[str, Mapping[str, Sequence[str]]]) -> dict[str, Ingredients]:
    """Brands, "flu jab" and "vaccinated against measles". A bare disease is ambiguous."""
    names: dict[str, Ingredients] = {}
    nouns = [*_NOUNS, *(noun + "s" for noun in _NOUNS)]
    for meaning, words in vaccines.items():
        diseases = words["diseases"]
        phrases = [*words.get("brands", ()), *(AMBIGUOUS + disease for disease in diseases)]
        phrases += map(" ".join, product(diseases, nouns))
        phrases += map(
            " ".join,
            product(
                ["vaccine", "vaccines", "vaccination", "shot", "jab", "booster", *_VERBS],
                ["for", "against", "for the", "against the"],
                diseases[:2],
            ),
        )
        names |= dict.fromkeys(
            map(entry_for, phrases), tuple(f"{part} vaccine" for part in meaning.split("+"))
        )
    return names
