"""Sorts a run of records by what they hold, and decides which posts are scored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from monitor.posts.post import Post, Skip, Unreadable, Withdrawal
from monitor.posts.reader import read
from monitor.posts.record import Record, position
from monitor.posts.times import received

Outcome = Literal["posts", "retraction", "notice", "dead_letter"]
LONGEST_POST = 100_000
_CHARACTERS_AT_ONCE = 400_000
"""About 80,000 tokens. A batch ends with the record that reaches this."""
_ENGLISH = {"en", "eng", "english"}
# Twitter's q codes and "art" mark posts that hold only links, mentions, hashtags or emoji.
_UNDETERMINED = {"und", "zxx", "mul", "art", "qam", "qct", "qht", "qme", "qst"}
_MISSING = {"", "unknown", "na", "n/a", "nan", "null", "none"}
_SCORED_LANGUAGES = _ENGLISH | _UNDETERMINED | _MISSING


@dataclass
class Reading:
    """One batch. Each record has exactly one outcome."""

    records: list[Record] = field(default_factory=list)
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    posts: list[Post] = field(default_factory=list)
    """Those to score."""
    origins: list[Record] = field(default_factory=list)
    """The record of each of `posts`."""
    skipped: list[tuple[int, Post, Skip]] = field(default_factory=list)
    """Each with the number of `posts` that came before it."""
    withdrawals: list[tuple[Record, Withdrawal]] = field(default_factory=list)
    unreadable: list[tuple[Record, list[Unreadable]]] = field(default_factory=list)


def readings(records: Iterable[Record], *, reposts: bool) -> Iterator[Reading]:
    """The records in batches that are bounded by the text they hold."""
    batch, characters, outcomes = Reading(), 0, list[Outcome]()
    for record in records:
        outcome: Outcome = "notice"
        faults = []
        for number, item in enumerate(read(record.value, record.key)):
            if type(item) is Post:
                outcome = "posts"
                if not item.id:
                    item.id = position(record) + (f".{number}" if number else "")
                if len(item.text) > LONGEST_POST and not item.private:
                    faults.append(
                        Unreadable(
                            "too_large", f"a post of {len(item.text)} characters; the limit is {LONGEST_POST}"
                        )
                    )
                else:
                    characters += _take(item, record, batch, reposts)
            elif type(item) is Withdrawal:
                outcome = "retraction" if outcome == "notice" else outcome
                batch.withdrawals.append((record, item))
            elif type(item) is Unreadable:
                faults.append(item)
        if faults:
            batch.unreadable.append((record, faults))
        batch.records.append(record)
        outcomes.append("dead_letter" if faults else outcome)
        if characters >= _CHARACTERS_AT_ONCE:
            batch.outcomes.update(outcomes)
            yield batch
            batch, characters, outcomes = Reading(), 0, []
    if batch.records:
        batch.outcomes.update(outcomes)
        yield batch


def _take(post: Post, record: Record, batch: Reading, reposts: bool) -> int:
    """Add a post to the batch, and return how much text that gives the models."""
    if post.created is None:
        post.created = received(record.timestamp)
    if post.revision and not post.private:
        batch.withdrawals.append(
            (record, Withdrawal(post.platform, post.id, "edited", post.first_id, post.revision))
        )
    skip: Skip
    if post.private:
        skip = "private"
    elif post.repost_of is not None and not reposts:
        skip = "repost"
    elif post.lang and not _may_be_english(post.lang):
        skip = "language"
    elif not post.text or post.text.isspace():
        skip = "empty"
    else:
        batch.posts.append(post)
        batch.origins.append(record)
        return len(post.text)
    batch.skipped.append((len(batch.posts), post, skip))
    return 0


@lru_cache(maxsize=512)
def _may_be_english(lang: str) -> bool:
    return lang.strip().lower().replace("_", "-").partition("-")[0] in _SCORED_LANGUAGES
