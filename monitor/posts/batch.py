"""Parses records into batches, and decides which posts are scored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from monitor.posts.parser import parse
from monitor.posts.post import Deletion, ParseError, Post, Skip, characters_in
from monitor.posts.record import Record, position
from monitor.posts.times import received
from monitor.text.english import may_be_english

Outcome = Literal["posts", "retraction", "notice", "dead_letter"]
MAX_POST_CHARACTERS = 100_000
_MAX_BATCH_CHARACTERS = 400_000
"""About 80,000 tokens. A batch ends with the record that reaches this."""
_MAX_BATCH_ITEMS = 5000
"""The same for posts, deletions and errors, each of which can become an output record."""


@dataclass
class ParsedBatch:
    """One batch. Each record has exactly one outcome."""

    records: list[Record] = field(default_factory=list)
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    posts: list[Post] = field(default_factory=list)
    """Those to score."""
    origins: list[Record] = field(default_factory=list)
    """The record of each of `posts`."""
    skipped: list[tuple[int, Post, Skip]] = field(default_factory=list)
    """Each with the number of `posts` that came before it."""
    deletions: list[tuple[Record, Deletion]] = field(default_factory=list)
    errors: list[tuple[Record, list[ParseError]]] = field(default_factory=list)


def parse_batches(records: Iterable[Record], *, reposts: bool) -> Iterator[ParsedBatch]:
    """The records in batches that are bounded by the text and the items that they hold."""
    batch, characters, items, outcomes = ParsedBatch(), 0, 0, list[Outcome]()
    for record in records:
        outcome: Outcome = "notice"
        errors = []
        for number, item in enumerate(parse(record.value, record.key)):
            items += 1
            if type(item) is Post:
                outcome = "posts"
                if not item.id:
                    item.id = position(record) + (f".{number}" if number else "")
                if len(item.text) > MAX_POST_CHARACTERS and not item.private:
                    errors.append(
                        ParseError(
                            "too_large",
                            f"a post of {len(item.text)} characters; the limit is {MAX_POST_CHARACTERS}",
                        )
                    )
                else:
                    characters += characters_in(item)
                    _add(item, record, batch, reposts)
            elif type(item) is Deletion:
                outcome = "retraction" if outcome == "notice" else outcome
                batch.deletions.append((record, item))
            elif type(item) is ParseError:
                errors.append(item)
        if errors:
            batch.errors.append((record, errors))
        batch.records.append(record)
        outcomes.append("dead_letter" if errors else outcome)
        if characters >= _MAX_BATCH_CHARACTERS or items >= _MAX_BATCH_ITEMS:
            batch.outcomes.update(outcomes)
            yield batch
            batch, characters, items, outcomes = ParsedBatch(), 0, 0, []
    if batch.records:
        batch.outcomes.update(outcomes)
        yield batch


def _add(post: Post, record: Record, batch: ParsedBatch, reposts: bool) -> None:
    """Add a post to those scored, or to those skipped."""
    if post.created is None:
        post.created = received(record.timestamp)
    # Many exports keep no other sign of a retweet.
    if post.repost_of is None and post.text.startswith("RT @") and post.platform in ("twitter", "plain"):
        post.repost_of = ""
    if post.revision and not post.private:
        batch.deletions.append(
            (record, Deletion(post.platform, post.id, "edited", post.first_id, post.revision))
        )
    skip: Skip
    if post.private:
        skip = "private"
    elif post.opted_out:
        skip = "opted_out"
    elif post.repost_of is not None and not reposts:
        skip = "repost"
    elif post.lang and not may_be_english(post.lang):
        skip = "language"
    elif not post.text or post.text.isspace():
        skip = "empty"
    else:
        batch.posts.append(post)
        batch.origins.append(record)
        return
    batch.skipped.append((len(batch.posts), post, skip))
