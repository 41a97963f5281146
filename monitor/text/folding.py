"""One spelling for text that reads the same: entities, styled letters, accents, curly quotes."""

import html
import re
import unicodedata
from functools import lru_cache

# Bounded, because `html.unescape` raises on a numeric reference of thousands of digits.
_ENTITY = re.compile(r"&(?:amp;){0,3}(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});")
_BREAK = re.compile(r"<br\s?/?>|</(?:p|li|blockquote|pre|h\d)>")
_TAG = re.compile(r"<[^<>]*>")
STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201b\u02bc\u00b4\u2032\u201c\u201d\u201e", "'" * 6 + '"' * 3)
_SKIN_TONES = range(0x1F3FB, 0x1F400)
_MAX_EXPANSION = 4
"""One ligature decomposes to 18 characters, which would defeat the limit on a post's length."""


def unescape(text: str) -> str:
    """Decode HTML entities, including those that were escaped more than once."""
    return _ENTITY.sub(lambda match: html.unescape(f"&{match[1]};"), text) if "&" in text else text


def html_to_text(markup: str) -> str:
    """The words of a post that a platform gives as HTML."""
    return unescape(_TAG.sub("", _BREAK.sub("\n", markup))).strip()


def fold(text: str) -> str:
    """Decode entities and reduce each character to its plain form, keeping letter case."""
    text = unescape(text)
    # A character at a time: normalising a whole run of combining marks takes quadratic time.
    return text if text.isascii() else "".join(map(_plain, text))


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    if ord(character) in STRAIGHT_QUOTES:
        return character.translate(STRAIGHT_QUOTES)
    if ord(character) in _SKIN_TONES or character in "\u2122\u00ae\ufffd":
        return ""
    parts = unicodedata.normalize("NFKD", character)
    plain = "".join(p for p in parts if unicodedata.category(p) not in ("Mn", "Me", "Cf", "Cs"))
    return plain if len(plain) <= _MAX_EXPANSION else " "
