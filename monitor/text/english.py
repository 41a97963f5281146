"""All that is particular to English, apart from the term tables and the weights."""

from functools import lru_cache

import Stemmer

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


SENTENCE_ENDS = frozenset(".!?;")
CONTRASTS = frozenset({"but", "while", "whereas", "though", "although", "however", "then"})
"""Words that open a new clause, so that blame does not reach across them."""

_SYNONYMS = {
    "not": "no cant cannot couldnt unable inability wont didnt dont havent never without zero lack "
    "hardly barely difficulty difficult trouble hard poor impossible",
    "pain": "pains painful ache aches aching achy achey ached hurt hurts hurting sore "
    "soreness tender tenderness agony",
    "loss": "lose losing lost loosing loose decreased decrease reduced diminished",
    "high": "elevated raised increased increase",
    "swollen": "swelling swelled swell",
    "stomach": "tummy belly abdomen abdominal gut",
    "muscle": "muscular",
    "foot": "feet",
    "calf": "calves",
    "sleep": "slept asleep",
    "weak": "weakness weakened",
    "pound": "lb lbs kg kilos",
    "problem": "issue issues",
}
_CANONICAL = {word: canonical for canonical, words in _SYNONYMS.items() for word in words.split()}
_FILLERS = STOP_WORDS | frozenset(
    "my me your his her their im ive was were be been being am are have has had get gets "
    "got getting feel feels felt feeling like very really severe severely extreme extremely mild slight some "
    "bit little lot lots much terrible horrible awful constant both left right "
    "with from as or that make makes made making".split()
)
_stem = Stemmer.Stemmer("english", 0).stemWord


@lru_cache(maxsize=16_384)
def concept_stem(word: str) -> str:
    """What a word adds to the meaning of a reaction: "aching" and "sore" are both "pain". Fillers add ""."""
    return "" if word in _FILLERS or not word[0].isalpha() else str(_stem(_CANONICAL.get(word, word)))
