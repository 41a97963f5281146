"""Chooses the drug names and misspellings that are not also ordinary words."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import Path

from monitor.text.drugs import ingredients_of
from monitor.text.terms import AMBIGUOUS, table_of, words
from trainer.resources import RESOURCES
from trainer.terms import lexicons
from trainer.terms.lexicons import Found, entry_for
from trainer.terms.usage import Spans, seldom_marked
from trainer.terms.vaccines import vaccine_names

_MIN_PRECISION = 0.5


def drug_table(
    folder: Path, spans: Spans, about_drugs: Iterable[str], ordinary: Iterable[str], dictionary: set[str]
) -> Found:
    """The lexicons' names, the written terms, and what the texts add to them."""
    written = tomllib.loads((RESOURCES / "drugs.toml").read_text("utf-8"))
    drug_talk, other_talk = _counts(about_drugs), _counts(ordinary)
    marked = Counter(entry_for(span) for in_text in spans.values() for span in in_text)

    def is_distinctive(word: str, *, generic: bool = False) -> bool:
        uses = other_talk[word]
        if word in dictionary and not generic:
            return marked[word] > 1 and uses <= 3 * marked[word]
        if len(word) < 6 and not marked[word] and drug_talk[word] < 3:
            return False
        return len(word) > 3 and (uses <= 3 * marked[word] or drug_talk[word] >= 4 * uses)

    table = {
        name: ingredients
        for name, ingredients in lexicons.drug_names(folder).items()
        if re.fullmatch(r"[a-z]+( [a-z]+)?", name)
        and (" " in name or is_distinctive(name, generic=ingredients == (name,)))
    }
    listed = {
        name: ingredients_of(meaning)
        for name, meaning in table_of(written["drugs"]).items()
        if "class" not in name
    }
    renamed = {name: meaning[0] for name, meaning in listed.items() if len(meaning) == 1}
    table = {
        name: tuple(sorted({renamed.get(i, i) for i in parts})) for name, parts in table.items()
    } | listed

    candidates = lexicons.redmed_misspellings(folder) | drug_talk.keys() | marked.keys()
    unknown = [word for word in sorted(candidates) if word.isalpha() and word not in table]
    popular = Counter({name: drug_talk[name] + marked[name] for name in table if name.isalpha()})
    english = {key for word in dictionary - table.keys() for key in _keys(word) if key[:1] != "~"}
    for word, name in _misspellings(unknown, +popular, marked).items():
        if is_distinctive(word) and (marked[word] or drug_talk[word] > 2 or english.isdisjoint(_keys(word))):
            table[word] = table[name]
    for word in unknown:
        if marked[word] and is_distinctive(word):
            table.setdefault(word, ())
    for name in [name for name in table if name in listed or popular[name] > 2]:
        if not name.endswith("s") and (name in listed or is_distinctive(name + "s")):
            table.setdefault(name + "s", table[name])

    dropped = set(map(entry_for, written["never"])) | (
        seldom_marked(table, spans, _MIN_PRECISION) - listed.keys()
    )
    table = {name: meaning for name, meaning in table.items() if name not in dropped} | vaccine_names(
        written["vaccines"]
    )
    return {name: meaning for name, meaning in table.items() if AMBIGUOUS + name not in table}


def _counts(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in set(words(text)))


def _misspellings(unknown: list[str], popular: Counter[str], marked: Counter[str]) -> dict[str, str]:
    """The name that each word is a misspelling of, where there is one."""
    near = defaultdict(set)
    for name in popular:
        for key in _keys(name):
            near[key].add(name)
    misspellings = {}
    for word in unknown:
        names = sorted({name for key in _keys(word) for name in near.get(key, ())})
        likeness = {name: SequenceMatcher(None, word, name).ratio() for name in names}
        best = max(names, key=lambda name: (round(likeness[name], 1), popular[name]), default="")
        if best and likeness[best] >= (0.65 if marked[word] else 0.8) and (len(word) > 5 or marked[word]):
            misspellings[word] = best
    return misspellings


def _keys(word: str) -> set[str]:
    """What a word shares with its misspellings: itself less any one letter, and its sound."""
    sound = word.replace("ph", "f").translate(str.maketrans("zxcq", "sskk"))
    sound = re.sub(r"(.)\1+", r"\1", re.sub(r"[aeiouy]+", "a", sound)).rstrip("a")
    return {word, f"~{sound}", *(word[:at] + word[at + 1 :] for at in range(len(word)))}
