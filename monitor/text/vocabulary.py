"""The numbers by which a network knows a word."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat

import numpy as np
from pydantic import BaseModel, ConfigDict

from monitor.tasks import Ints
from monitor.text.preprocessor import Preprocessor, TextSettings

UNKNOWN = 0
ANY_DRUG, ANY_VACCINE = "anydrug", "anyvaccine"
"""Placeholder words. A network with a tagger reads them in place of the names that a team adds."""
_MAX_LETTERS = 18
"""Letters of a word that its pieces cover, with the mark before it and the one after."""
WORD, IS_DRUG, FIRST_PIECE = 0, 1, 2
FEATURES = FIRST_PIECE + (_MAX_LETTERS - 2) + (_MAX_LETTERS - 3)


class Vocabulary(BaseModel):
    """Known words, the drug lexicon, and how many buckets the pieces of words are hashed into."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    words: list[str]
    drugs: list[str] = []
    buckets: int = 0

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, 1)}

    @cached_property
    def _drugs(self) -> frozenset[str]:
        return frozenset(self.drugs)

    def preprocessor(self, settings: TextSettings) -> Preprocessor:
        """One that restores censored words and hashtags to these words."""
        return Preprocessor(settings, self.words + self.drugs)

    def ids(self, words: Sequence[str]) -> Ints:
        """Each word's number from 1, or `UNKNOWN`."""
        return np.fromiter(map(self._ids.get, words, repeat(UNKNOWN)), np.int32, len(words))

    def describe(self, words: Sequence[str]) -> Ints:
        """A row a word: its id, whether it is a drug name, then its pieces from 1, padded with 0.

        The pieces are its runs of three and four characters, so "seroquil" shares most of
        them with "seroquel".
        """
        rows = np.zeros((len(words), FEATURES), np.int32)
        rows[:, WORD] = self.ids(words)
        rows[:, IS_DRUG] = [word in self._drugs for word in words]
        if self.buckets:
            marked = np.array([f"^{word}$" for word in words], f"<U{_MAX_LETTERS}")
            letters = marked.view(np.uint32).reshape(-1, _MAX_LETTERS)
            mix = np.uint32(2654435761)
            threes = ((letters[:, :-2] * mix + letters[:, 1:-1]) * mix + letters[:, 2:]) * mix
            fours = (threes[:, :-1] + letters[:, 3:]) * mix
            whole = np.hstack([letters[:, 2:], letters[:, 3:]]) > 0
            rows[:, FIRST_PIECE:] = whole * (1 + (np.hstack([threes, fours]) >> 12) % self.buckets)
        return rows
