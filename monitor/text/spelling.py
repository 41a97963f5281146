"""Plain spellings for censored words and joined hashtags, by a bundle's own vocabulary."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

_SYMBOLS = "@*$!(013457"
_CENSORED = re.compile(rf"(?<![\w@*$])[0$]?[a-z]+(?:[{_SYMBOLS}]{{1,3}}[a-z]+){{0,3}}@?(?![\w@*])")
_READINGS = [str.maketrans("@$!(013457", letters) for letters in ("asicoieast", "asicoleast")]
_MAX_WORD, _MAX_HASHTAG = 24, 60
_SHORT_WORD_RANKS = {1: 30, 2: 300, 3: 6000}
"""A short word may be part of a hashtag only if it is this common. Otherwise any name would split."""
_COST_PER_WORD = 2.0


class Speller:
    """`words` come most frequent first."""

    def __init__(self, words: Sequence[str]) -> None:
        self._ranks = {word: rank for rank, word in reversed(list(enumerate(words, 1)))}

    def uncensor(self, text: str) -> str:
        """Lower-case text with "x@nax" and "oz*mpic" spelt plainly. Its length stays the same."""
        return _CENSORED.sub(self._plain, text)

    def segment(self, hashtag: str) -> str:
        """The likeliest words that a lower-case hashtag is made of, or itself if there are none."""
        if hashtag in self._ranks or not 5 <= len(hashtag) <= _MAX_HASHTAG:
            return hashtag
        best = {0: (0.0, "")}
        for start in range(len(hashtag)):
            if start not in best:
                continue
            cost, words = best[start]
            for stop in range(start + 1, min(start + _MAX_WORD, len(hashtag)) + 1):
                rank = self._ranks.get(word := hashtag[start:stop])
                if rank and rank <= _SHORT_WORD_RANKS.get(len(word), rank):
                    path = cost + math.log(rank) + _COST_PER_WORD, f"{words} {word}"
                    best[stop] = min(best.get(stop, path), path)
        return best[len(hashtag)][1].lstrip() if len(hashtag) in best else hashtag

    def _plain(self, match: re.Match[str]) -> str:
        word = match[0]
        if word.isalpha() or word in self._ranks or len(word) < 3:
            return word
        for reading in _READINGS:
            plain = word.translate(reading)
            if plain in self._ranks:
                return plain
            if "*" in plain and (
                found := re.search(f" {plain.replace('*', '[a-z]')} ", self._by_length[len(plain)])
            ):
                return found[0].strip()
        return word

    @cached_property
    def _by_length(self) -> dict[int, str]:
        words = defaultdict(list)
        for word in sorted(self._ranks, key=self._ranks.__getitem__):
            words[len(word)].append(word)
        return defaultdict(str, {length: f" {' '.join(same)} " for length, same in words.items()})
