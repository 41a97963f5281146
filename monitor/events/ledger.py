"""Applies deduplication, edits and retractions, for consumers of the events."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import NamedTuple

from monitor.events.schema import Retraction, Sample
from monitor.posts.post import case_of

_ALL_REVISIONS = 2**63


class _Case[T](NamedTuple):
    revision: int
    post: int
    entries: dict[str, T]


class Ledger[T]:
    """Keeps one value for each current event, in whatever order the records arrive.

    A repeated event counts once. A later revision replaces an earlier one. A retraction wins even
    if it comes first. With a capacity, the cases and retractions seen longest ago are evicted.
    """

    def __init__(self, capacity: int | None = None) -> None:
        self._capacity = capacity
        # Cases are kept by hash, which halves the memory that each takes.
        self._cases: OrderedDict[int, _Case[T]] = OrderedDict()
        self._min_revisions: OrderedDict[int, int] = OrderedDict()
        self._case_of_post: dict[int, int] = {}
        self._dropped: OrderedDict[int, None] = OrderedDict()

    def __iter__(self) -> Iterator[T]:
        return (value for case in self._cases for value in self._visible(case))

    def is_dropped(self, event: Sample) -> bool:
        """Whether the event is kept, but hidden until its post is restored."""
        return not self._dropped.keys().isdisjoint(_keys(event))

    def restore(self, retraction: Retraction) -> list[T]:
        """Undo `dropped`, and return the values that are current again."""
        key = hash(retraction.case)
        if key not in self._dropped:
            return []
        del self._dropped[key]
        return self._visible(self._case_of_post.get(key, key))

    def admits(self, event: Sample) -> bool:
        """Whether the event has not been retracted or replaced."""
        case, post = _keys(event)
        if event.revision < max(self._min_revisions.get(case, 0), self._min_revisions.get(post, 0)):
            return False
        held = self._cases.get(case)
        return not (held and event.revision < held.revision)

    def holds(self, event: Sample) -> bool:
        """Whether the event is a duplicate of a current one."""
        held = self._cases.get(hash(event.case))
        return bool(held and held.revision == event.revision and _task(event) in held.entries)

    def replaced_by(self, event: Sample) -> list[T]:
        """Remove and return the values of the event's earlier revisions."""
        return self._remove(_keys(event)[0], event.revision)

    def add(self, event: Sample, value: T) -> list[T]:
        """Keep a value for an event that it `admits`, unless it is a repeat. Returns those evicted."""
        case, post = _keys(event)
        self._cases.setdefault(case, _Case(event.revision, post, {})).entries.setdefault(_task(event), value)
        if post != case:
            self._case_of_post[post] = case
        full = self._capacity is not None and len(self._cases) > self._capacity
        return self._remove(next(iter(self._cases)), _ALL_REVISIONS) if full else []

    def retract(self, retraction: Retraction) -> list[T]:
        """Remove and return the values of the retracted events."""
        if retraction.reason == "dropped":
            return self._drop(hash(retraction.case))
        min_revision = _ALL_REVISIONS if retraction.before_revision is None else retraction.before_revision
        case = hash(retraction.case)
        # A deletion names the revision that was showing, which after an edit is not the first.
        for key in {case, self._case_of_post.get(case, case)}:
            self._min_revisions[key] = max(min_revision, self._min_revisions.pop(key, 0))
        while self._capacity is not None and len(self._min_revisions) > 2 * self._capacity:
            self._min_revisions.popitem(last=False)
        return self._remove(self._case_of_post.get(case, case), min_revision)

    def _drop(self, key: int) -> list[T]:
        values = self._visible(self._case_of_post.get(key, key))
        self._dropped[key] = None
        if self._capacity is not None and len(self._dropped) > self._capacity:
            self._dropped.popitem(last=False)
        return values

    def _visible(self, case: int) -> list[T]:
        kept = self._cases.get(case)
        return (
            list(kept.entries.values()) if kept and self._dropped.keys().isdisjoint((case, kept.post)) else []
        )

    def _remove(self, case: int, below: int) -> list[T]:
        held = self._cases.get(case)
        if not held or held.revision >= below:
            return []
        del self._cases[case]
        self._case_of_post.pop(held.post, None)
        return list(held.entries.values())


def _keys(event: Sample) -> tuple[int, int]:
    return hash(event.case), hash(case_of(event.post.platform, event.post.id))


def _task(event: Sample) -> str:
    return getattr(event, "task", "")
