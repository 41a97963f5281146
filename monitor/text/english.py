"""All that is particular to English, apart from the term tables and the weights."""

from functools import lru_cache

NEGATIONS = frozenset({"no", "not", "without", "zero"})
STOP_WORDS = frozenset(
    {"a", "an", "and", "at", "for", "i", "in", "is", "it", "of", "on", "so", "the", "this", "to"}
)
_ENGLISH = {"en", "eng", "english"}
# Twitter's q codes and "art" mark posts that hold only links, mentions, hashtags or emoji.
_UNDETERMINED = {"und", "zxx", "mul", "art", "qam", "qct", "qht", "qme", "qst"}
_MISSING = {"", "unknown", "na", "n/a", "nan", "null", "none"}
_SCORED = _ENGLISH | _UNDETERMINED | _MISSING


@lru_cache(maxsize=512)
def may_be_english(tag: str) -> bool:
    """Whether a platform's language tag says English, or says nothing."""
    return tag.strip().lower().replace("_", "-").partition("-")[0] in _SCORED
