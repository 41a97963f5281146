"""All the text that one training run may use, normalised, with the validation tenth set aside."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from monitor.text.drugs import Drugs, is_vaccine
from monitor.text.preprocessor import Preprocessor, TextSettings
from monitor.text.reactions import Reactions
from monitor.text.terms import spelled
from monitor.text.vocabulary import ANY_DRUG, ANY_VACCINE, Vocabulary
from trainer.data.examples import Examples, held_out
from trainer.data.supervision import Span, tags_of_spans, with_implied_labels, with_weak_tags
from trainer.resources import RESOURCES

DISTILLED_TEXT = TextSettings(
    shortest=1, longest=30, expressive=True, window=192, clause_marks=True, plain_spelling=True
)
"""The default recipe's tokens, which its teachers read too."""
_VOCABULARY_SIZE, _BUCKETS = 24_000, 16_384
_HASHTAG = re.compile(r"#\w+")
_ORDINARY_COUNTED, _COMMON_WORDS, _MIN_MENTIONS = 150_000, 8000, 3


def most_common_words(texts: Iterable[str], limit: int) -> list[str]:
    """The tokens of normalised texts, the most frequent first."""
    return [word for word, _ in Counter(token for text in texts for token in text.split()).most_common(limit)]


@dataclass(frozen=True)
class Sources:
    """Raw texts. `ordinary` is everyday talk, and `unlabelled` is talk about health."""

    labelled: Examples
    ordinary: list[str] = field(default_factory=list)
    unlabelled: list[list[str]] = field(default_factory=list)
    spans: Mapping[str, Sequence[Span]] = field(default_factory=dict)
    """The reactions of those labelled texts, in lower case, in which all are marked."""

    def vocabulary(self) -> Vocabulary:
        """The default recipe's: the commonest words outside hashtags, so that joined ones are split."""
        plain, step = Preprocessor(DISTILLED_TEXT), len(self.ordinary) // _ORDINARY_COUNTED + 1
        texts = (
            self.labelled.texts * 2
            + [post for file in self.unlabelled for post in file]
            + self.ordinary[::step]
        )
        words = most_common_words(
            (plain.normalise(_HASHTAG.sub("", post)) for post in texts), _VOCABULARY_SIZE
        )
        words += [word for name in term_names()[0] for word in plain.tokens(name)]
        placeholders = [ANY_DRUG, ANY_VACCINE]
        drugs = Drugs.shipped().single_words + placeholders
        return Vocabulary(words=list(dict.fromkeys(words + placeholders)), drugs=drugs, buckets=_BUCKETS)

    def describe(self) -> str:
        """For the manifest."""
        unlabelled = sum(map(len, self.unlabelled))
        return f"{len(self.labelled)} labelled, {len(self.ordinary)} ordinary and {unlabelled} other posts"


def term_names() -> tuple[list[str], list[str]]:
    """The written reaction terms, and the serious ones among them."""
    written = tomllib.loads((RESOURCES / "reactions.toml").read_text("utf-8"))
    return [*written["serious"], *written["other"]], list(written["serious"])


class Corpus:
    """Nothing but `validation` and `ordinary_validation` holds a text of the validation tenth."""

    def __init__(self, sources: Sources, preprocessor: Preprocessor, *, validate: bool = True) -> None:
        """Without `validate`, every labelled post is for training."""
        self.sources, self.preprocessor = sources, preprocessor
        self.drugs, self.reactions = Drugs.shipped(), Reactions.shipped()
        raw, held = sources.labelled, sources.labelled.held_out() & validate
        tagged = [
            tags_of_spans(text, sources.spans[text.lower()], preprocessor)
            if text.lower() in sources.spans
            else (preprocessor.normalise(text), None)
            for text in raw.texts
        ]
        labelled = Examples([text for text, _ in tagged], raw.targets, [tags for _, tags in tagged])
        self.train, self.validation = labelled[~held], labelled[held]
        self.unlabelled_files = [self._split(file)[0] for file in sources.unlabelled]
        self.unlabelled = [text for file in self.unlabelled_files for text in file]
        self.ordinary, self.ordinary_validation = self._split(sources.ordinary)

    @cached_property
    def supervised(self) -> Examples:
        """The training posts, with the labels and tags that follow from what is known."""
        return with_weak_tags(with_implied_labels(self.train, self.drugs), self.drugs, self.common_words)

    @cached_property
    def common_words(self) -> frozenset[str]:
        """Words too frequent to be a drug that the table lacks."""
        return frozenset(
            spelled(" ".join(most_common_words(self.train.texts + self.ordinary[::4], _COMMON_WORDS)))
        )

    @cached_property
    def negatives(self) -> list[str]:
        """Ordinary posts for training, less those that may not be negative."""
        return self.without_drugs(self.ordinary)

    def without_drugs(self, texts: Iterable[str]) -> list[str]:
        """Those that name no drug and no vaccination."""
        return [
            text
            for text in texts
            if not (self.drugs.occurs_in(text) or "vaccinated" in text or "vaxx" in text)
        ]

    @cached_property
    def mentions(self) -> tuple[Counter[str], Counter[str]]:
        """How often the texts use each name of a drug, and of a vaccine."""
        drugs, vaccines = Counter[str](), Counter[str]()
        for words in map(spelled, self.train.texts + self.unlabelled):
            for span, ingredients in self.drugs.search(words):
                (vaccines if is_vaccine(ingredients) else drugs)[" ".join(words[span.start : span.stop])] += 1
        return Counter({name: count for name, count in drugs.items() if count >= _MIN_MENTIONS}), vaccines

    def _split(self, texts: Iterable[str]) -> tuple[list[str], list[str]]:
        parts: tuple[list[str], list[str]] = ([], [])
        for text in texts:
            if normalised := self.preprocessor.normalise(text):
                parts[held_out(text)].append(normalised)
        return parts
