"""Says where in a text each of its tokens came from."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, repeat

from monitor.text.folding import STRAIGHT_QUOTES
from monitor.text.preprocessor import Preprocessor

_CHUNK = re.compile(r"\S+\s*")


class TokenOffsets(dict[int, tuple[int, int]]):
    """From a token's position to its code points. Each is worked out when first asked for."""

    def __init__(self, text: str, preprocessor: Preprocessor) -> None:
        self.text, self.preprocessor, self._chunks = text, preprocessor, text.split()
        self._normalised = list(map(preprocessor.__getitem__, self._chunks))
        self.normalised = "".join(self._normalised)
        self._firsts = list(accumulate(map(str.count, self._normalised, repeat(" ")), initial=0))
        self._starts = list(
            accumulate(map(len, _CHUNK.findall(text)), initial=len(text) - len(text.lstrip()))
        )

    def follows_directly(self, position: int) -> bool:
        """Whether nothing but space or a hyphen parts a token from the one before it."""
        return not self.text[self[position - 1][1] : self[position][0]].strip().strip("-")

    def __missing__(self, position: int) -> tuple[int, int]:
        index = bisect_right(self._firsts, position) - 1
        chunk, normalised, start = self._chunks[index], self._normalised[index], self._starts[index]
        if chunk.isalpha() and normalised[:-1] == chunk.lower():
            return start, start + len(chunk)
        spans = dict(
            enumerate(
                _spans(self.preprocessor.uncensor(chunk), len(chunk), normalised, start), self._firsts[index]
            )
        )
        self.update(spans)
        return spans[position]


def _spans(plain: str, size: int, normalised: str, start: int) -> Iterator[tuple[int, int]]:
    written, at = plain.translate(STRAIGHT_QUOTES), 0
    aligned = len(written) == size
    for token in normalised.split():
        offset = written.find(token, at, at + len(token) + 40) if aligned else -1
        if offset < 0:  # A placeholder or a folded spelling stands for its whole chunk.
            yield start, start + size
        else:
            at = offset + len(token)
            yield start + offset, start + at
