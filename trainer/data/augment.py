"""Data augmentation, on normalised texts."""

import random
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from monitor.tasks import REACTION_BEGIN, REACTION_INSIDE
from monitor.text.drugs import Ingredients, is_vaccine
from monitor.text.terms import spelled
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples, Tags, uniform_tags
from trainer.data.names import Names

_EDITS = {"swap_reaction": 20, "splice": 35, "crop": 12, "insert": 21, "drop_words": 12}
_RENAMED_SHARE, _WORD_DROPOUT = 0.35, 0.2
_BY_SENTENCE_SHARE, _SENTENCE_DROPOUT = 0.4, 0.35
_SENTENCE = re.compile(r".+?(?:[.!?] |$)")
_MAX_ALTERED_TOKENS = 40
_HALF_A_TWEET = 40
_STOP = ". "


class Augmenter:
    """`altered` may change a text's answers, so a teacher must score it. The other methods keep them."""

    def __init__(self, corpus: Corpus, rng: random.Random) -> None:
        self._corpus, self._rng = corpus, rng
        self.names = Names(corpus.drugs, corpus.reactions, rng, corpus.mentions)

    def altered(self, pool: Sequence[str]) -> str:
        """A text made from one or two of the pool. Long ones are excerpted, or edited by the sentence."""
        rng, first, second = self._rng, self._rng.choice(pool), self._rng.choice(pool)
        if first.count(" ") > _MAX_ALTERED_TOKENS and rng.random() < _BY_SENTENCE_SHARE:
            sentences = [
                sentence for sentence in _SENTENCE.findall(first) if rng.random() > _SENTENCE_DROPOUT
            ]
            sentences.insert(rng.randint(0, len(sentences)), rng.choice(_SENTENCE.findall(second) or [""]))
            return "".join(
                token + " "
                for token in "".join(sentences).split()[: self._corpus.preprocessor.settings.window]
            )
        tokens, other = self._excerpt(first), self._excerpt(second) or ["."]
        match rng.choices(list(_EDITS), list(_EDITS.values()))[0]:
            case "swap_reaction":
                if found := list(self._corpus.reactions.search(spelled(" ".join(tokens)))):
                    span, _ = rng.choice(found)
                    tokens[span.start : span.stop] = self._corpus.preprocessor.tokens(self.names.reaction())
            case "splice":
                tokens = (
                    tokens[: rng.randint(len(tokens) // 3, len(tokens))]
                    + other[rng.randint(0, len(other) * 2 // 3) :]
                )
            case "crop":
                tokens = tokens[rng.randint(0, len(tokens) // 2) :][: rng.randint(4, 12)]
            case "insert":
                at, start = rng.randint(0, len(tokens)), rng.randrange(len(other))
                tokens[at : at + rng.randint(1, 4)] = other[start : start + rng.randint(1, 4)]
            case "drop_words":
                tokens = [token for token in tokens if rng.random() > _WORD_DROPOUT]
        text = "".join(token + " " for token in tokens[:_MAX_ALTERED_TOKENS])
        return self.renamed(text, None)[0] if rng.random() < _RENAMED_SHARE else text

    def renamed(self, text: str, tags: Tags | None) -> tuple[str, Tags | None]:
        """With other drugs for its drugs, and other vaccines for its vaccines."""
        replacements: dict[Ingredients, str] = {}
        spans = {}
        for span, ingredients in self._corpus.drugs.search(spelled(text)):
            if ingredients not in replacements:
                replacements[ingredients] = (
                    self.names.vaccine() if is_vaccine(ingredients) else self.names.drug()
                )
            spans[span] = replacements[ingredients]
        return self._replaced(text, tags, spans)

    def some_renamed(
        self, examples: Examples, share: float, where: NDArray[np.bool_] | bool = True
    ) -> Examples:
        """The examples, with that share renamed of those that may name a drug."""
        texts, tags = examples.texts.copy(), list(examples.tags)
        for row in np.flatnonzero((examples.answers("drug") != 0) & where).tolist():
            if self._rng.random() < share:
                texts[row], tags[row] = self.renamed(texts[row], tags[row])
        return Examples(texts, examples.targets, tags)

    def with_other_reactions(self, examples: Examples, share: float) -> Examples:
        """The examples with tagged reactions, with that share of the reactions replaced."""
        rows, texts, tagged = [], [], []
        for row, (text, tags) in enumerate(zip(examples.texts, examples.tags, strict=True)):
            if tags is not None and (starts := np.flatnonzero(tags[:, REACTION_BEGIN] == 1).tolist()):
                ends = np.flatnonzero(np.append(tags[:, REACTION_INSIDE], 0) != 1)
                spans = [
                    range(start, ends[ends > start][0]) for start in starts if self._rng.random() < share
                ]
                text, tags = self._replaced(text, tags, {span: self.names.reaction() for span in spans})
                rows.append(row)
                texts.append(text)
                tagged.append(tags)
        return Examples(texts, examples.targets[rows], tagged)

    def amid(self, examples: Examples, others: Examples, most: int) -> Examples:
        """Each example among up to `most` of the others, with its own targets, as in a long post."""
        texts, tagged = [], []
        for text, tags in zip(examples.texts, examples.tags, strict=True) if others else ():
            rows = [self._rng.randrange(len(others)) for _ in range(self._rng.randint(1, most))]
            parts = [(others.texts[row], others.tags[row]) for row in rows]
            room = self._corpus.preprocessor.settings.window - text.count(" ") - 1
            while parts and sum(part.count(" ") + 1 for part, _ in parts) > room:
                parts.pop()
            parts.insert(self._rng.randint(0, len(parts)), (text, tags))
            joined = [piece for part in parts for piece in _closed(*part)]
            texts.append("".join(part for part, _ in joined))
            tagged.append(np.vstack([part_tags for _, part_tags in joined]))
        return Examples(texts, examples.targets[: len(texts)].copy(), tagged)

    def _excerpt(self, text: str) -> list[str]:
        tokens = text.split()
        return tokens[self._rng.randint(0, max(len(tokens) - _MAX_ALTERED_TOKENS, 0)) :][:_MAX_ALTERED_TOKENS]

    def _replaced(self, text: str, tags: Tags | None, phrases: dict[range, str]) -> tuple[str, Tags | None]:
        tokens = text.split()
        for span, phrase in reversed(phrases.items()):
            if new := self._corpus.preprocessor.tokens(phrase):
                tokens[span.start : span.stop] = new
                if tags is not None:
                    rows = tags[[span.start] * len(new)]
                    rows[1:, REACTION_INSIDE] += rows[1:, REACTION_BEGIN]
                    rows[1:, REACTION_BEGIN] *= 0
                    tags = np.vstack([tags[: span.start], rows, tags[span.stop :]])
        return "".join(token + " " for token in tokens), tags


def long_posts(texts: Sequence[str], characters: int, count: int, rng: random.Random) -> list[str]:
    """Posts of about that many characters, made of whole texts drawn at random, raw or normalised."""
    posts = []
    for _ in range(count):
        post = rng.choice(texts)
        while len(post) < characters - _HALF_A_TWEET:
            post = f"{post.rstrip()} {rng.choice(texts)}"
        posts.append(post)
    return posts


def _closed(text: str, tags: Tags | None) -> list[tuple[str, Tags]]:
    """A text, and a full stop if it ends in a word."""
    pieces = [(text, uniform_tags(text, np.nan) if tags is None else tags)]
    return [*pieces, (_STOP, uniform_tags(_STOP, 0))] if text[-2:-1].isalpha() else pieces
