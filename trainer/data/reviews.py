"""Drug reviews with marked reactions, from PsyTAR's labelled sentences and its phrases."""

import random
import re
from itertools import groupby
from pathlib import Path

from monitor.tasks import REACTION_BEGIN
from monitor.text.english import concept_stem
from monitor.text.offsets import TokenOffsets
from monitor.text.terms import SPELLING, PhraseTable, entry_for, spelled
from trainer.data.readers import read_columns
from trainer.data.supervision import Span

HEADINGS = ("{}: ", "{}. ", "{} ", "{} review: ", "{} side effects: ")
"""Ways in which a review opens with its drug."""
_WITHDRAWAL = re.compile(
    r"withdraw|wean|taper|discontinu|zap|miss(?:ed)? a|(?:ing|get|go|come|went) off|stopp", re.IGNORECASE
)
_MAX_PHRASE_WORDS, _MAX_REVIEW_WORDS = 7, 110


def read_reviews(sentences: Path, phrases: Path) -> dict[str, list[Span]]:
    """Each review, headed by its drug and cut into parts if it is long, with its reactions.

    A sentence is left out if its label and the lexicon disagree, or it tells of withdrawal, which these
    labels do not count as a reaction and the tweets' labels do.
    """
    listed = (entry_for(row["phrase"].partition(",")[0]) for row in read_columns(phrases, "phrase"))
    lexicon = PhraseTable(
        {
            phrase: phrase
            for phrase in listed
            if phrase.count(" ") < _MAX_PHRASE_WORDS and any(map(concept_stem, phrase.split()))
        }
    )
    rng, reviews = random.Random(0), {}
    for post, rows in groupby(read_columns(sentences, "label", "post", "text"), lambda row: row["post"]):
        drug = post.partition(".")[0].removesuffix("xr")
        text, spans = rng.choice(HEADINGS).format(drug), list[Span]()
        for row in rows:
            offsets = TokenOffsets(row["text"], SPELLING)
            found = (
                [span for span, _ in lexicon.search(spelled(offsets.normalised))]
                if row["label"] == "1"
                else []
            )
            if not found and (row["label"] == "1" or _WITHDRAWAL.search(row["text"])):
                continue
            if text.count(" ") > _MAX_REVIEW_WORDS:
                reviews[text] = spans
                text, spans = rng.choice(HEADINGS).format(drug), []
            spans += [
                (len(text) + offsets[span[0]][0], len(text) + offsets[span[-1]][1], REACTION_BEGIN)
                for span in found
            ]
            text += row["text"] + " "
        reviews[text] = spans
    return reviews
