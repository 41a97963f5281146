"""From a reaction in the author's words to its term, code and seriousness."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations, groupby
from operator import itemgetter
from typing import NamedTuple, Self

from rapidfuzz import process
from rapidfuzz.distance import OSA

from monitor.text.english import concept_stem
from monitor.text.terms import AMBIGUOUS, NO_CUSTOM_TERMS, CustomTerms, PhraseTable, read_table, table_of

_MAX_STEMS, _MAX_PHRASE_STEMS = 10, 4
_LETTERS_PER_TYPO = 5


class Term(NamedTuple):
    """An entry of the vocabulary. `code` is its Human Phenotype Ontology id."""

    name: str
    code: str | None = None
    serious: bool = False


OTHER = Term("other")


class Reactions(PhraseTable[Term]):
    """The shipped vocabulary, and a team's own phrases. Of entries that fit alike, the earlier wins."""

    @classmethod
    def shipped(cls, custom: CustomTerms = NO_CUSTOM_TERMS) -> Self:
        """The shipped table with the custom terms on top."""
        entries: dict[str, Term] = {}
        for name, code, serious, *phrases in read_table("reactions.tsv"):
            entries.update(dict.fromkeys(phrases, Term(name, code or None, bool(serious))))
        terms = {term.name: term for term in entries.values()}
        added = {phrase: terms.get(name, Term(name)) for phrase, name in table_of(custom.reactions).items()}
        return cls(added | entries | added, custom.never)

    def name(self, marked: Sequence[str]) -> Term:
        """The term of a phrase, or else of the most specific entry whose stems are all among its words."""
        if term := self.get(" ".join(marked)):
            return term
        return self._best(_stems(marked)) or self._best(_stems(map(self._corrected, marked))) or OTHER

    def _best(self, stems: Sequence[str]) -> Term | None:
        known = sorted({stem for stem in stems if stem in self._uses})[:_MAX_STEMS]
        for size in range(min(len(known), _MAX_PHRASE_STEMS), 0, -1):
            if fitting := [part for part in combinations(known, size) if " ".join(part) in self._by_stems]:
                rarest = min(fitting, key=lambda part: sum(map(self._uses.__getitem__, part)))
                return self._by_stems[" ".join(rarest)]
        return None

    def _corrected(self, word: str) -> str:
        typos = min(len(word) // _LETTERS_PER_TYPO, 2)
        near = process.extractOne(word, self._words.get(word[0], []), scorer=OSA.distance, score_cutoff=typos)
        return near[0] if near else word

    @cached_property
    def _words(self) -> dict[str, list[str]]:
        """The table's words, by their first letter."""
        words = sorted({word for phrase in self.entries for word in phrase.removeprefix(AMBIGUOUS).split()})
        return {letter: list(same) for letter, same in groupby(words, itemgetter(0))}

    @cached_property
    def _by_stems(self) -> dict[str, Term]:
        terms: dict[str, Term] = {}
        for phrase, term in self.entries.items():
            # An ambiguous word must not make a phrase serious: "nothing fits" is no seizure.
            if not (term.serious and phrase.startswith(AMBIGUOUS)):
                terms.setdefault(" ".join(sorted(_stems(phrase.removeprefix(AMBIGUOUS).split()))), term)
        return terms

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(stem for stems in self._by_stems for stem in stems.split())


def _stems(words: Iterable[str]) -> list[str]:
    return [stem for stem in dict.fromkeys(map(concept_stem, words)) if stem]
