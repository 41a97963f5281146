"""How a table's matches compare with the phrases that annotators marked."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from monitor.text.terms import Terms, words

Spans = Mapping[str, Sequence[str]]
"""The marked phrases of each text."""


class Agreement(NamedTuple):
    """A match counts when it overlaps a marked phrase."""

    precision: float
    recall: float

    @property
    def f1(self) -> float:
        """Their harmonic mean."""
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def agreement(terms: Terms, spans: Spans) -> Agreement:
    """Precision over the table's matches, and recall over the marked phrases."""
    right, found = [], []
    for text, marked in spans.items():
        mentions = [range(mention.start, mention.end) for mention in terms.find(text)]
        places = [set(_places(span, text)) for span in marked]
        right += [any(not own.isdisjoint(mention) for own in places) for mention in mentions]
        found += [any(not own.isdisjoint(mention) for mention in mentions) for own in places]
    return Agreement(sum(right) / (len(right) or 1), sum(found) / (len(found) or 1))


def usage(terms: Terms, spans: Spans) -> tuple[Counter[str], Counter[str]]:
    """For each phrase of the table: how often it occurs, and how often it was marked there."""
    seen: Counter[str] = Counter()
    marked: Counter[str] = Counter()
    for text, own in spans.items():
        inside = {word for span in own for word in words(span)}
        for _, _, phrase in terms.phrases(words(text)):
            seen[phrase] += 1
            marked[phrase] += not inside.isdisjoint(phrase.split())
    return seen, marked


def _places(span: str, text: str) -> Iterator[int]:
    for match in re.finditer(re.escape(span.strip()), text, re.IGNORECASE):
        yield from range(*match.span())
