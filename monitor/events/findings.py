"""What a flagged post says, and why it was flagged, as spans of its masked text."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel

from monitor.events import cases
from monitor.events.schema import Drug, Evidence, Reaction
from monitor.models.scorer import Scored
from monitor.tasks import TAGS, Floats, Task
from monitor.text.drugs import Drugs
from monitor.text.english import STOP_WORDS
from monitor.text.masking import mask
from monitor.text.offsets import TokenOffsets
from monitor.text.preprocessor import Preprocessor
from monitor.text.reactions import Reactions
from monitor.text.terms import SPELLING, spelled

_MAX_EVIDENCE, _MAX_QUOTED = 3, 200
_MIN_SHARE = 0.2
"""Of the heaviest word's weight."""


class Findings:
    """One post. With `quote` off, the spans carry no words."""

    def __init__(
        self, text: str, scored: Scored, row: int, preprocessor: Preprocessor, drugs: Drugs, *, quote: bool
    ) -> None:
        self._scored, self._row, self._quote = scored, row, quote
        self.text = mask(text, preprocessor.uncensor)
        self._shown = TokenOffsets(self.text, preprocessor)
        # The paper's tokens lack short and long words, which the tables need.
        self._offsets = self._shown if preprocessor.settings.expressive else TokenOffsets(self.text, SPELLING)
        self.words = spelled(self._offsets.normalised)
        self._tags = self._aligned(scored.tags(row))
        self._mentions = cases.find_drugs(self.words, self._tags, drugs)

    def drugs(self) -> list[Drug]:
        """The drugs and vaccines that it names."""
        return [Drug(**self._span(tokens), ingredients=ingredients) for tokens, ingredients in self._mentions]

    def reactions(
        self, vocabulary: Reactions, codes: Mapping[str, str] | None, *, by_table: bool = False
    ) -> list[Reaction]:
        """The reactions that it reports. `codes` replace the vocabulary's."""
        if self._tags is None or by_table:
            found = cases.listed_reactions(self.words, self._offsets, self._mentions, vocabulary)
        else:
            found = cases.tagged_reactions(self.words, self._tags, self._mentions, vocabulary)
        return [
            Reaction(
                **self._span(tokens),
                term=term.name,
                code=term.code if codes is None else codes.get(term.name),
                ingredients=tuple(dict.fromkeys(name for drug in blamed for name in drug.ingredients)),
                serious=serious,
            )
            for tokens, term, blamed, serious in found
        ]

    def evidence(self, task: Task) -> list[Evidence]:
        """The words that a task's attention weighed most, the heaviest first."""
        chosen = _heaviest(
            self._scored.normalised[self._row].split(), *self._scored.attention(self._row, task)
        )
        if (moved := self._moved) is not None:
            chosen = {moved[at]: weight for at, weight in chosen.items() if at in moved}
        return [
            Evidence(**self._quoted(*self._shown[at]), weight=round(weight, 3))
            for at, weight in chosen.items()
        ]

    @cached_property
    def _moved(self) -> dict[int, int] | None:
        """The model read the text unmasked. Where its tokens are now, if masking changed any."""
        read = self._scored.normalised[self._row]
        if read == self._shown.normalised:
            return None
        blocks = Indel.editops(read.split(), self._shown.normalised.split()).as_matching_blocks()
        return {block.a + step: block.b + step for block in blocks for step in range(block.size)}

    def _aligned(self, tags: Floats | None) -> Floats | None:
        if tags is None or not self.words:
            return None
        if self._moved is None:
            return tags
        aligned = np.zeros((len(self.words), len(TAGS)), np.float32)
        aligned[list(self._moved.values())] = tags[list(self._moved)]
        return aligned

    def _span(self, tokens: range) -> dict[str, Any]:
        return self._quoted(self._offsets[tokens.start][0], self._offsets[tokens.stop - 1][1])

    def _quoted(self, start: int, end: int) -> dict[str, Any]:
        text = self.text[start : min(end, start + _MAX_QUOTED)] if self._quote else None
        return {"text": text, "start": start, "end": end}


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
