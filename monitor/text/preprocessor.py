"""The one preprocessor, shared by training and serving."""

import re
from functools import cache

from pydantic import BaseModel, ConfigDict

from monitor.text.folding import fold

_OPENS_LINK = ("http://", "https://", "www.", "pic.twitter.com/")
LINK = rf"(?:{'|'.join(map(re.escape, _OPENS_LINK))})\S*"
_TOKEN = re.compile(
    rf"{LINK}"
    r"|[^\W\d_][^\W_]*(?:'[^\W\d_]+)*"  # A word.
    r"|[?!.\u2600-\u27bf\U0001f000-\U0001faff]"  # A mark or an emoji.
    r"|@\w+(?:[.@-]\w+)*"
    r"|\d+(?:[.,:/]\d+)*"
)
_HASHTAG = re.compile(r"#\w+")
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


EXPRESSIVE = TextSettings(shortest=1, longest=30, expressive=True, window=64)
"""The default bundle's settings, by which the term tables are spelled too."""


class Preprocessor(dict[str, str]):
    """Turns text into tokens in linear time.

    No token spans white space, so text is handled one chunk of non-space at a time. The dict
    caches recent chunks, and most chunks of a post have been seen before.
    """

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings

    def normalise(self, text: str) -> str:
        """The tokens of a text, each followed by one space."""
        return "".join(map(self.__getitem__, text.split()))

    def tokens(self, text: str) -> list[str]:
        """The tokens of a text."""
        return self.normalise(text).split()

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
        if len(chunk) <= _MAX_CACHED_LENGTH:
            if len(self) >= _CACHE_SIZE:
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


@cache
def preprocessor_for(settings: TextSettings) -> Preprocessor:
    """One for each settings in a process, so that its users share its cache."""
    return Preprocessor(settings)
