"""Weak supervision: the labels and tags that follow from a post's labels, its spans and the drug table."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from monitor.tasks import BLAMED, DRUG, REACTION_BEGIN, REACTION_INSIDE, SERIOUS_OUTCOME
from monitor.text.drugs import Drugs, is_vaccine
from monitor.text.offsets import TokenOffsets
from monitor.text.preprocessor import Preprocessor
from monitor.text.terms import spelled
from trainer.data.examples import Examples, Tags, uniform_tags

type Span = tuple[int, int, int]
"""Code points from and to, and a tag. `REACTION_BEGIN` marks a whole reaction."""
_VACCINE_WORDS = re.compile(r"\b(?:flu|influenza|shots?|jabs?|jabbed|boost\w+)\b|vacc|vax|immuni[sz]|inocul")
_OUTCOME_WORDS = re.compile(
    r"hospital\w*|er|icu|emergency|admitted|surgery|died?|dying|death|dead|kill\w*|fatal|disab\w+|wheelchair|ambulance|threatening"
)


def about_vaccines(text: str, drugs: Drugs) -> bool:
    """Whether a normalised text could be about a vaccine."""
    return bool(_VACCINE_WORDS.search(text)) or any(
        is_vaccine(found) for _, found in drugs.search(spelled(text))
    )


def with_implied_labels(examples: Examples, drugs: Drugs) -> Examples:
    """Fill in the unknown answers that follow from the known ones."""
    targets = examples.targets.copy()
    drug, took, might, adr, vaccination = targets.T
    vaccine = np.array([about_vaccines(text, drugs) for text in examples.texts], dtype=bool)
    for column, follows, value in (
        (took, (drug == 0) | examples.knows("vaccination"), 0),
        (might, (drug == 0) | examples.knows("vaccination"), 0),
        (adr, (drug == 0) & ~vaccine, 0),
        (drug, ((took == 1) | (might == 1) | (adr == 1)) & ~vaccine, 1),
        (vaccination, ~vaccine, 0),
    ):
        column[follows & np.isnan(column)] = value
    return Examples(examples.texts, targets, examples.tags)


def tags_of_spans(text: str, spans: Iterable[Span], preprocessor: Preprocessor) -> tuple[str, Tags]:
    """A raw text normalised, with 1 for the tokens in each span and 0 elsewhere."""
    offsets = TokenOffsets(text, preprocessor)
    tags = uniform_tags(offsets.normalised, 0)
    places = [offsets[at] for at in range(len(tags))]
    for start, end, tag in spans:
        inside = [at for at, place in enumerate(places) if place[0] < end and start < place[1]]
        if tag == REACTION_BEGIN:
            tags[inside, REACTION_BEGIN], tags[inside, REACTION_INSIDE] = 0, 1
            tags[inside[:1], REACTION_BEGIN], tags[inside[:1], REACTION_INSIDE] = 1, 0
        else:
            tags[inside, tag] = 1
    return offsets.normalised, tags


def with_weak_tags(examples: Examples, drugs: Drugs, common_words: frozenset[str]) -> Examples:
    """Add what the labels and the table say of each token. Reactions that are already tagged stay."""
    tagged = []
    for text, marked, drug, adr in zip(
        examples.texts, examples.tags, examples.answers("drug"), examples.answers("adr"), strict=True
    ):
        words = spelled(text)
        tags = uniform_tags(text, 0) if marked is None else marked.copy()
        if marked is None and adr != 0:
            tags[:, [REACTION_BEGIN, REACTION_INSIDE]] = np.nan
        tags[[bool(_OUTCOME_WORDS.fullmatch(word)) for word in words], SERIOUS_OUTCOME] = np.nan
        if drug != 0:
            _tag_drugs(tags, words, adr, drugs, common_words)
        if drug == 1 and not (tags[:, DRUG] == 1).any():
            tags[:, DRUG] = np.nan
        tagged.append(tags)
    return Examples(examples.texts, examples.targets, tagged)


def _tag_drugs(
    tags: Tags, words: Sequence[str], adr: float, drugs: Drugs, common_words: frozenset[str]
) -> None:
    # A rare word could be a name that the table lacks, and an ambiguous one could be meant as a drug.
    unsure = [word not in common_words or drugs.get(word) is not None for word in words]
    tags[unsure, DRUG] = np.nan
    tags[unsure, BLAMED] = 0 if adr == 0 else np.nan
    found = list(drugs.search(words))
    only_one = len({ingredients for _, ingredients in found}) == 1
    for span, _ in found:
        tags[span, DRUG] = 1
        tags[span, BLAMED] = adr if adr == 0 or only_one else np.nan
