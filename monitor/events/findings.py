"""What a flagged post says, and why it was flagged."""

from heapq import nlargest

from monitor.events.schema import Drug, Evidence, Reaction
from monitor.models.scorer import Scored
from monitor.tasks import Task
from monitor.text.masking import mask
from monitor.text.preprocessor import Preprocessor
from monitor.text.terms import Terms, words

_MOST_MENTIONS = 100
_MOST_EVIDENCE = 3
_LEAST_SHARE = 0.2
"""Of the heaviest word's weight."""
_FILLERS = frozenset(
    {"a", "an", "and", "at", "for", "i", "in", "is", "it", "of", "on", "so", "the", "this", "to"}
)


def _tells(token: str) -> bool:
    """Whether a token could explain a flag to a person."""
    return token[0].isalpha() and token not in _FILLERS


class Findings:
    """One post's masked text, and the spans in it. With `quote` off, the spans carry no words."""

    def __init__(self, text: str, *, quote: bool) -> None:
        self._raw, self.text, self._quote = text, mask(text), quote
        self.words = words(self.text)

    def drugs(self, terms: Terms) -> list[Drug]:
        """The drugs that it names."""
        return [
            Drug(text=self._cite(start, end), start=start, end=end, ingredients=meaning)
            for start, end, meaning in terms.find(self.text, self.words)[:_MOST_MENTIONS]
        ]

    def reactions(self, terms: Terms) -> list[Reaction]:
        """The reactions that it names."""
        return [
            Reaction(text=self._cite(start, end), start=start, end=end, term="+".join(meaning))
            for start, end, meaning in terms.find(self.text, self.words)[:_MOST_MENTIONS]
        ]

    def evidence(self, scored: Scored, post: int, task: Task, preprocessor: Preprocessor) -> list[Evidence]:
        """The words that a task's attention weighed most, the heaviest first."""
        first, weights = scored.attention(post, task)
        read = scored.normalised[post].split()
        spoken = [at for at in range(len(weights)) if _tells(read[first + at])]
        heaviest = nlargest(_MOST_EVIDENCE, spoken, key=weights.__getitem__)
        chosen = {
            first + at: weights[at] for at in heaviest if weights[at] >= _LEAST_SHARE * weights[heaviest[0]]
        }
        if self.text != self._raw and (shown := preprocessor.tokens(self.text)) != read:
            # The model read the text unmasked. Find each word again, unless a mask hides it.
            chosen = {
                min(same, key=lambda other: abs(other - at)): weight
                for at, weight in chosen.items()
                if (same := [other for other, token in enumerate(shown) if token == read[at]])
            }
        places = preprocessor.locate(self.text, chosen)
        return [
            Evidence(
                text=self._cite(*places[at]), start=places[at][0], end=places[at][1], weight=round(weight, 3)
            )
            for at, weight in chosen.items()
        ]

    def _cite(self, start: int, end: int) -> str | None:
        return self.text[start : min(end, start + 200)] if self._quote else None
