"""From the names of drugs and vaccines to their ingredients."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from rapidfuzz import process
from rapidfuzz.distance import OSA

from monitor.text.terms import (
    AMBIGUOUS,
    NO_CUSTOM_TERMS,
    CustomTerms,
    PhraseTable,
    read_table,
    spelled,
    table_of,
)
from monitor.text.vocabulary import ANY_DRUG, ANY_VACCINE

type Ingredients = tuple[str, ...]
SOME_VACCINE: Ingredients = ("vaccines (class)",)
_MIN_CORRECTED_LENGTH = 6


def ingredients_of(meaning: str) -> Ingredients:
    """The parts of a meaning as tables write it."""
    return tuple(part.strip() for part in meaning.split("+") if part)


def is_vaccine(ingredients: Ingredients) -> bool:
    """Vaccines are named by their disease, as in "zoster vaccine"."""
    return ingredients == SOME_VACCINE or any(name.endswith(" vaccine") for name in ingredients)


class Drugs(PhraseTable[Ingredients]):
    """The shipped names, and a team's own."""

    _added: PhraseTable[Ingredients] = PhraseTable({})

    @classmethod
    def shipped(cls, custom: CustomTerms = NO_CUSTOM_TERMS) -> Self:
        """The shipped table with the custom terms on top."""
        entries: dict[str, Ingredients] = {}
        for meaning, *phrases in read_table("drugs.tsv"):
            entries.update(dict.fromkeys(phrases, ingredients_of(meaning)))
        added = {phrase: ingredients_of(meaning) for phrase, meaning in table_of(custom.drugs).items()}
        drugs = cls(entries | added, custom.never)
        drugs._added = PhraseTable({key: added[key] for key in added.keys() - entries.keys()}, custom.never)
        return drugs

    def name(self, marked: Sequence[str]) -> Ingredients:
        """The ingredients of words that the tagger marked and `search` did not find; none if unknown."""
        for phrase in (" ".join(marked), *marked):
            if known := self.get(phrase):
                return known
        if len(marked) > 1 or len(marked[0]) < _MIN_CORRECTED_LENGTH:
            return ()
        # One typo, and not in the first letter: new drugs are often one letter from an old one.
        near = process.extract(
            marked[0], self._by_initial.get(marked[0][0], []), scorer=OSA.distance, score_cutoff=1
        )
        meanings = {self.entries[name] for name, *_ in near}
        return meanings.pop() if len(meanings) == 1 else ()

    def with_placeholders(self, normalised: str) -> str:
        """A normalised text with a word that the model knows in place of each word of a custom name."""
        if not self._added.entries or not (found := list(self._added.search(spelled(normalised)))):
            return normalised
        tokens = normalised.split()
        for span, ingredients in found:
            tokens[span.start : span.stop] = [ANY_VACCINE if is_vaccine(ingredients) else ANY_DRUG] * len(
                span
            )
        return " ".join(tokens) + " "

    @cached_property
    def single_words(self) -> list[str]:
        """The unambiguous names of one word."""
        return [name for name in self.entries if " " not in name and not name.startswith(AMBIGUOUS)]

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.single_words:
            names.setdefault(name[0], []).append(name)
        return names
