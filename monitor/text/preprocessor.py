"""The one preprocessor, shared by training and serving."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, repeat

from pydantic import BaseModel, ConfigDict

from monitor.text.folding import fold

LINK = r"(?:https?://|www\.|pic\.twitter\.com/)\S*"
_TOKEN = re.compile(
    rf"{LINK}"
    r"|[^\W\d_][^\W_]*(?:'[^\W\d_]+)*"  # A word.
    r"|[?!.\u2600-\u27bf\U0001f000-\U0001faff]"  # A mark or an emoji.
    r"|@\w+(?:[.@-]\w+)*"
    r"|\d+(?:[.,:/]\d+)*"
)
_OPENS_LINK = ("http://", "https://", "www.", "pic.twitter.com/")
_HASHTAG = re.compile(r"#\w+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_STRETCHED = re.compile(r"(.)\1\1+")
_REMEMBERED_CHUNKS = 100_000
_LONGEST_REMEMBERED = 40


class TextSettings(BaseModel):
    """How text becomes tokens. The defaults are the paper's; a bundle stores its own."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    shortest: int = 2
    longest: int = 15
    expressive: bool = False
    """Keep apostrophes, `?`, `!`, `.` and each emoji, and shorten "sooooo" to "soo"."""
    window: int = 50
    """The most tokens that a model reads at once."""


class Preprocessor(dict[str, str]):
    """Turns text into tokens in linear time.

    No token spans white space, so text is handled one chunk of non-space at a time. The dict
    remembers recent chunks, and most chunks of a post have been seen before.
    """

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings

    def normalise(self, text: str) -> str:
        """The tokens of a text, each followed by one space."""
        return "".join(map(self.__getitem__, text.split()))

    def tokens(self, text: str) -> list[str]:
        """The tokens of a text."""
        return self.normalise(text).split()

    def locate(self, text: str, wanted: Iterable[int]) -> dict[int, tuple[int, int]]:
        """For the wanted positions in `tokens(text)`, the code points that they came from."""
        chunks = text.split()
        counts = list(accumulate(map(str.count, map(self.__getitem__, chunks), repeat(" "))))
        found: dict[int, tuple[int, int]] = {}
        passed = end = 0
        for position in sorted(wanted):
            if position in found:
                continue
            own = bisect_right(counts, position)
            for chunk in chunks[passed : own + 1]:
                end = text.index(chunk, end) + len(chunk)
            passed = own + 1
            spans = self._spans(chunks[own], end - len(chunks[own]))
            found.update(enumerate(spans, counts[own - 1] if own else 0))
        return found

    def _spans(self, chunk: str, start: int) -> Iterator[tuple[int, int]]:
        written, at = chunk.lower(), 0
        for token in self[chunk].split():
            aligned = len(written) == len(chunk)
            offset = written.find(token, at, at + len(token) + 40) if aligned else -1
            if offset < 0:  # A placeholder or a folded spelling stands for its whole chunk.
                yield start, start + len(chunk)
            else:
                at = offset + len(token)
                yield start + offset, start + at

    def __missing__(self, chunk: str) -> str:
        if chunk.isascii() and chunk.isalpha():
            normalised = self._word(chunk.lower())
        elif chunk.startswith(_OPENS_LINK):
            return "<url> "  # Hardly any link comes twice.
        else:
            text = fold(chunk)
            if "#" in text:
                text = _HASHTAG.sub(lambda tag: _CAMEL_HUMP.sub(" ", tag[0]), text)
            normalised = last = ""
            for written in _TOKEN.findall(text.lower()):
                token = self.get(written) or self._token(written)
                if token != last:
                    normalised += token
                last = token
        if len(chunk) <= _LONGEST_REMEMBERED:
            if len(self) >= _REMEMBERED_CHUNKS:
                self.clear()
            self[chunk] = normalised
        return normalised

    def _token(self, written: str) -> str:
        first = written[0]
        if first == "@":
            return "<user> "
        if first.isdecimal():
            return "<number> "
        if first.isalnum():
            return "<url> " if written.startswith(_OPENS_LINK) else self._word(written)
        if self.settings.expressive:
            return written + " "
        return "" if first in "?!." else "<emoji> "

    def _word(self, word: str) -> str:
        settings = self.settings
        if not settings.expressive:
            word = word.replace("'", "")
        elif _STRETCHED.search(word):
            word = _STRETCHED.sub(r"\1\1", word)
        return word + " " if settings.shortest <= len(word) <= settings.longest else ""
