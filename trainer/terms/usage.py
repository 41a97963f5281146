"""How often a table's phrases were marked where they occur."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from monitor.text.terms import PhraseTable, words

type Spans = Mapping[str, Sequence[str]]
"""The marked phrases of each text."""
_MIN_OCCURRENCES = 3


def seldom_marked(phrases: Iterable[str], spans: Spans, min_precision: float) -> set[str]:
    """The phrases that occur often enough to judge, and are marked in less than that share of places."""
    table = PhraseTable({phrase: phrase for phrase in phrases})
    seen, marked = Counter[str](), Counter[str]()
    for text, in_text in spans.items():
        inside = {word for span in in_text for word in words(span)}
        for _, phrase in table.search(words(text)):
            seen[phrase] += 1
            marked[phrase] += not inside.isdisjoint(phrase.split())
    return {
        phrase
        for phrase, count in seen.items()
        if count >= _MIN_OCCURRENCES and marked[phrase] < min_precision * count
    }
