"""Which reactions a post reports and which drugs it blames, as ranges of tokens."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from monitor.tasks import BLAMED, DRUG, REACTION_BEGIN, REACTION_INSIDE, SERIOUS_OUTCOME, Floats
from monitor.text.drugs import SOME_VACCINE, Drugs, Ingredients, is_vaccine
from monitor.text.english import CONTRASTS, NEGATIONS, SENTENCE_ENDS, concept_stem
from monitor.text.offsets import TokenOffsets
from monitor.text.reactions import Reactions, Term

MAX_MENTIONS = 100
# A post that is only just flagged has low tags throughout, so each is judged against the post's highest.
_REACTION_SHARE, _BLAME_SHARE, _MIN_PROBABILITY = 0.4, 0.5, 0.04
_DRUG_THRESHOLD = _OUTCOME_THRESHOLD = 0.5


class DrugMention(NamedTuple):
    """A drug or vaccine. A name that no table has comes with no ingredients."""

    tokens: range
    ingredients: Ingredients


class ReactionMention(NamedTuple):
    """A reaction, and the drugs that it is blamed on."""

    tokens: range
    term: Term
    blamed: Sequence[DrugMention]
    serious: bool


def find_drugs(words: Sequence[str], tags: Floats | None, drugs: Drugs) -> list[DrugMention]:
    """The names in the table, and the others that the tagger marks."""
    found = [DrugMention(*match) for match in drugs.search(words)]
    if tags is not None:
        marked = tags[:, DRUG] >= _DRUG_THRESHOLD
        for mention in found:
            marked[mention.tokens.start : mention.tokens.stop] = False
        named = {edge for mention in found for edge in (mention.tokens.start, mention.tokens.stop)}
        for span in _runs([at for at in np.flatnonzero(marked).tolist() if words[at][0].isalpha()]):
            name = words[span.start : span.stop]
            ingredients = drugs.name(name)
            # "XR" or "shot" beside a known name is part of that name, and no second drug.
            trails = ingredients in ((), SOME_VACCINE) and not named.isdisjoint((span.start, span.stop))
            if not trails and " ".join(name) not in drugs.never:
                found.append(DrugMention(span, ingredients))
    return sorted(found, key=lambda mention: mention.tokens.start)[:MAX_MENTIONS]


def tagged_reactions(
    words: Sequence[str], tags: Floats, mentions: Sequence[DrugMention], reactions: Reactions
) -> list[ReactionMention]:
    """The reactions that the tagger marks."""
    spans = [
        span
        for span in _reaction_spans(words, tags, mentions)[:MAX_MENTIONS]
        if " ".join(words[span.start : span.stop]) not in reactions.never
    ]
    outcome = bool(tags[:, SERIOUS_OUTCOME].max() >= _OUTCOME_THRESHOLD)
    blamed = _pair(words, spans, _blamed(tags, mentions))
    terms = [reactions.name(words[span.start : span.stop]) for span in spans]
    return [
        ReactionMention(span, term, drugs, outcome or term.serious)
        for span, term, drugs in zip(spans, terms, blamed, strict=True)
    ]


def listed_reactions(
    words: Sequence[str], offsets: TokenOffsets, mentions: Sequence[DrugMention], reactions: Reactions
) -> list[ReactionMention]:
    """For a bundle without a tagger: the table's phrases, blamed on the post's drug if it has only one."""
    blamed = mentions if len({mention.ingredients for mention in mentions}) == 1 else ()
    return [
        ReactionMention(span, term, blamed, term.serious)
        for span, term in reactions.search(words)
        if not (span.start and words[span.start - 1] in NEGATIONS and offsets.follows_directly(span.start))
    ][:MAX_MENTIONS]


def _runs(positions: Sequence[int], starts: Sequence[bool] = ()) -> list[range]:
    """Consecutive positions as ranges. A position that `starts` says is a beginning opens a new one."""
    runs: list[range] = []
    for at in positions:
        if runs and runs[-1].stop == at and not (starts and starts[at]):
            runs[-1] = range(runs[-1].start, at + 1)
        else:
            runs.append(range(at, at + 1))
    return runs


def _reaction_spans(words: Sequence[str], tags: Floats, mentions: Sequence[DrugMention]) -> list[range]:
    begin, inside = tags[:, REACTION_BEGIN], tags[:, REACTION_INSIDE]
    reaction = begin + inside
    for mention in mentions:
        reaction[mention.tokens.start : mention.tokens.stop] = 0
    marked = np.flatnonzero(reaction >= max(_REACTION_SHARE * reaction.max(), _MIN_PROBABILITY)).tolist()
    runs = _runs([at for at in marked if words[at] not in ",.;:!?"], (begin > inside).tolist())
    return [span for span in runs if any(concept_stem(words[at]) for at in span)]


def _blamed(tags: Floats, mentions: Sequence[DrugMention]) -> list[DrugMention]:
    column = tags[:, BLAMED].tolist()
    scores = [max(column[mention.tokens.start : mention.tokens.stop]) for mention in mentions]
    least = max(_BLAME_SHARE * max(scores, default=0), _MIN_PROBABILITY)
    blamed = [mention for mention, score in zip(mentions, scores, strict=True) if score >= least]
    # "The vaccine" means the one that the post names elsewhere.
    vaccines = {mention.ingredients for mention in mentions if is_vaccine(mention.ingredients)} - {
        SOME_VACCINE
    }
    if len(vaccines) == 1:
        (vaccine,) = vaccines
        return [
            drug._replace(ingredients=vaccine) if drug.ingredients == SOME_VACCINE else drug
            for drug in blamed
        ]
    return blamed


def _pair(
    words: Sequence[str], spans: Sequence[range], blamed: Sequence[DrugMention]
) -> list[Sequence[DrugMention]]:
    """For each reaction, its drugs.

    Within a clause, lists of drugs and lists of reactions alternate: "A gave me x and y, B gave me z", or
    "x from A and B, y from C". A reaction in a clause without a drug goes to the last drugs before it.
    """
    if len({drug.ingredients for drug in blamed}) < 2:
        return [blamed] * len(spans)
    clause = list(accumulate(word in SENTENCE_ENDS or word in CONTRASTS for word in words))
    marks = sorted(
        [(drug.tokens.start, drug) for drug in blamed] + [(span.start, None) for span in spans],
        key=itemgetter(0),
    )
    paired: list[Sequence[DrugMention]] = []
    previous: Sequence[DrugMention] = blamed[:1]
    for _, in_clause in groupby(marks, lambda mark: clause[mark[0]]):
        lists = [[drug for _, drug in same] for _, same in groupby(in_clause, lambda mark: mark[1] is None)]
        drugs_follow = lists[0][0] is None
        for at, members in enumerate(lists):
            if members[0] is not None:
                previous = list(filter(None, members))
            elif drugs_follow and at + 1 < len(lists):
                paired += [list(filter(None, lists[at + 1]))] * len(members)
            else:
                paired += [previous] * len(members)
    return paired
