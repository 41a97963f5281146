"""How the reactions on events compare with those that annotators marked."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from monitor.events.schema import Event, Span
from monitor.tasks import Task
from trainer.data.readers import read_columns
from trainer.evaluation.predictor import Predictor


class Marked(NamedTuple):
    """A marked phrase. Phrases with one `code` mean the same."""

    phrase: str
    code: str


class SpanScores(NamedTuple):
    """A found span is right if it overlaps a marked one that no other has claimed."""

    precision: float
    recall: float
    f1: float
    grouping: float | None
    """B-cubed F1 between the terms and the codes of the matched spans."""


def read_marked(path: Path) -> dict[str, list[Marked]]:
    """By text, from a file of `span`, `text` and perhaps `code`. A text may have an empty span."""
    marked: dict[str, list[Marked]] = defaultdict(list)
    for row in read_columns(path, "span", "text"):
        marked[row["text"]] += [Marked(row["span"].strip(), row.get("code", ""))] * bool(row["span"].strip())
    return marked


def reactions_of(events: Mapping[Task, Event]) -> Sequence[Span]:
    """A post that is not flagged has none."""
    return events["adr"].reactions if "adr" in events else []


def drugs_of(events: Mapping[Task, Event]) -> Sequence[Span]:
    """All the events of a post have the same."""
    return next((event.drugs for event in events.values()), [])


def span_scores(
    predictor: Predictor,
    marked: Mapping[str, Sequence[Marked]],
    spans_of: Callable[[Mapping[Task, Event]], Sequence[Span]] = reactions_of,
) -> SpanScores:
    """End to end, with one-to-one matching."""
    found, pairs = 0, []
    for events, unclaimed in zip(predictor.events(list(marked)), map(list, marked.values()), strict=True):
        text = next((event.post.text for event in events.values()), None) or ""
        for span in spans_of(events):
            found += 1
            if match := next((one for one in unclaimed if _overlaps(span, one.phrase, text)), None):
                unclaimed.remove(match)
                pairs.append((getattr(span, "term", ""), match.code))
    wanted, coded = sum(map(len, marked.values())), [pair for pair in pairs if pair[1]]
    right = len(pairs)
    return SpanScores(
        right / (found or 1),
        right / (wanted or 1),
        2 * right / (found + wanted or 1),
        b_cubed(coded) if coded else None,
    )


def b_cubed(pairs: Sequence[tuple[Hashable, Hashable]]) -> float:
    """F1 between two ways to group the same items, which need share no names."""
    both, ours, theirs = (
        Counter(pairs),
        Counter(one for one, _ in pairs),
        Counter(other for _, other in pairs),
    )
    precision = sum(both[pair] / ours[pair[0]] for pair in pairs) / len(pairs)
    recall = sum(both[pair] / theirs[pair[1]] for pair in pairs) / len(pairs)
    return 2 * precision * recall / (precision + recall)


def _overlaps(span: Span, phrase: str, text: str) -> bool:
    """The files give no offsets, so any occurrence of the phrase counts."""
    return any(
        match.start() < span.end and span.start < match.end()
        for match in re.finditer(re.escape(phrase), text, re.IGNORECASE)
    )
