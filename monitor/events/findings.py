"""What a flagged post says, and why it was flagged."""

from monitor.events.schema import Drug, Evidence, Reaction
from monitor.models.scorer import Scored
from monitor.tasks import Task
from monitor.text.english import STOP_WORDS
from monitor.text.masking import mask
from monitor.text.offsets import TokenOffsets
from monitor.text.preprocessor import Preprocessor
from monitor.text.terms import SPELLING, Terms, spelled

_MAX_MENTIONS = 100
_MAX_EVIDENCE = 3
_MIN_SHARE = 0.2
"""Of the heaviest word's weight."""


class Findings:
    """One post's masked text, and the spans in it. With `quote` off, the spans carry no words."""

    def __init__(self, text: str, preprocessor: Preprocessor, *, quote: bool) -> None:
        self.text, self._quote = mask(text), quote
        self._spelled = TokenOffsets(self.text, SPELLING)
        self._shown = self._spelled if preprocessor is SPELLING else TokenOffsets(self.text, preprocessor)
        self.words = spelled(self._spelled.normalised)

    def drugs(self, terms: Terms) -> list[Drug]:
        """The drugs that it names."""
        return [
            Drug(text=self._cite(start, end), start=start, end=end, ingredients=meaning)
            for start, end, meaning in terms.mentions(self.words, self._spelled)[:_MAX_MENTIONS]
        ]

    def reactions(self, terms: Terms) -> list[Reaction]:
        """The reactions that it names."""
        return [
            Reaction(text=self._cite(start, end), start=start, end=end, term="+".join(meaning))
            for start, end, meaning in terms.mentions(self.words, self._spelled)[:_MAX_MENTIONS]
        ]

    def evidence(self, scored: Scored, post: int, task: Task) -> list[Evidence]:
        """The words that a task's attention weighed most, the heaviest first."""
        offsets, read = self._shown, scored.normalised[post].split()
        chosen = _heaviest(read, *scored.attention(post, task))
        if offsets.normalised != scored.normalised[post]:
            # The model read the text unmasked. Find each word again, unless a mask hides it.
            shown = offsets.normalised.split()
            chosen = {
                min(same, key=lambda other: abs(other - at)): weight
                for at, weight in chosen.items()
                if (same := [other for other, token in enumerate(shown) if token == read[at]])
            }
        return [
            Evidence(text=self._cite(start, end), start=start, end=end, weight=round(weight, 3))
            for (start, end), weight in zip(map(offsets.__getitem__, chosen), chosen.values(), strict=True)
        ]

    def _cite(self, start: int, end: int) -> str | None:
        return self.text[start : min(end, start + 200)] if self._quote else None


def _heaviest(tokens: list[str], first: int, weights: list[float]) -> dict[int, float]:
    """By position, of the tokens that could explain a flag to a person."""
    chosen: dict[int, float] = {}
    least = 0.0
    for at in sorted(range(len(weights)), key=weights.__getitem__, reverse=True):
        if len(chosen) == _MAX_EVIDENCE or weights[at] < least:
            break
        if (token := tokens[first + at])[0].isalpha() and token not in STOP_WORDS:
            chosen[first + at], least = weights[at], least or _MIN_SHARE * weights[at]
    return chosen
