"""The one preprocessor, shared by training and serving."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from monitor.text.folding import fold
from monitor.text.spelling import Speller

_OPENS_LINK = ("http://", "https://", "www.", "pic.twitter.com/")
LINK = rf"(?:{'|'.join(map(re.escape, _OPENS_LINK))})\S*"
_WORD = r"[^\W\d_][^\W_]*(?:'[^\W\d_]+)*"
_EMOJI = r"\u2600-\u27bf\U0001f000-\U0001faff"
_HANDLE_OR_NUMBER = r"@\w+(?:[.@-]\w+)*|\d+(?:[.,:/]\d+)*"
_HASHTAG = re.compile(r"#\w+")
_HASHTAG_PART = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_STRETCHED = re.compile(r"(.)\1\1+")
_CACHE_SIZE = 65_000
_MAX_CACHED_LENGTH = 40


class TextSettings(BaseModel):
    """How text becomes tokens. The defaults are the paper's; a bundle stores its own."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    shortest: int = 2
    longest: int = 15
    expressive: bool = False
    """Keep apostrophes, `?`, `!`, `.` and each emoji, and shorten "sooooo" to "soo"."""
    window: int = 50
    """The most tokens that a model reads at once."""
    clause_marks: bool = False
    """Keep `,`, `;` and `:` too, which tell one reaction from the next."""
    plain_spelling: bool = False
    """Read censored words and joined hashtags by the bundle's vocabulary."""


EXPRESSIVE = TextSettings(shortest=1, longest=30, expressive=True, window=64)
"""The settings by which the term tables are spelled."""


class Preprocessor(dict[str, str]):
    """Turns text into tokens in linear time.

    No token spans white space, so text is handled one chunk of non-space at a time. The dict
    caches recent chunks, and most chunks of a post have been seen before.
    """

    def __init__(self, settings: TextSettings, words: Sequence[str] = ()) -> None:
        """`words`, most frequent first, are those that `plain_spelling` may restore."""
        self.settings = settings
        self._speller = Speller(words if settings.plain_spelling else ())
        marks = "?!.,;:" if settings.clause_marks else "?!."
        self._split = re.compile(rf"{LINK}|{_WORD}|[{marks}{_EMOJI}]|{_HANDLE_OR_NUMBER}").findall

    def normalise(self, text: str) -> str:
        """The tokens of a text, each followed by one space."""
        return "".join(map(self.__getitem__, text.split()))

    def tokens(self, text: str) -> list[str]:
        """The tokens of a text."""
        return self.normalise(text).split()

    def uncensor(self, chunk: str) -> str:
        """A chunk in lower case, with any censored word spelt plainly."""
        return self._speller.uncensor(chunk.lower()) if self.settings.plain_spelling else chunk.lower()

    def __missing__(self, chunk: str) -> str:
        if chunk.isascii() and chunk.isalpha():
            normalised = self._word(chunk.lower())
        elif chunk.startswith(_OPENS_LINK):
            return "<url> "  # Hardly any link comes twice.
        else:
            text = fold(chunk)
            if "#" in text:
                text = _HASHTAG.sub(self._hashtag, text)
            normalised = last = ""
            for written in self._split(self.uncensor(text)):
                token = self.get(written) or self._token(written)
                if token != last:
                    normalised += token
                last = token
        if len(chunk) <= _MAX_CACHED_LENGTH:
            if len(self) >= _CACHE_SIZE:
                self.clear()
            self[chunk] = normalised
        return normalised

    def _hashtag(self, tag: re.Match[str]) -> str:
        parts = _CAMEL_HUMP.sub(" ", tag[0])
        if not self.settings.plain_spelling:
            return parts
        return " " + " ".join(map(self._speller.segment, _HASHTAG_PART.findall(parts.lower())))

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
