"""Turns events, retractions and volume into signals. It has no clock and does no I/O."""

import sys
from collections import Counter
from itertools import product

from monitor.events.ledger import Ledger
from monitor.events.schema import Event, Published, Retraction, Signal, Volume
from monitor.signals.episodes import Episodes
from monitor.signals.tally import KEPT_DAYS, Case, Tally
from monitor.signals.windows import high_series
from monitor.tasks import TASKS

MAX_CASES = 100_000
_MAX_VOLUMES = 20_000
_CLOCK_SKEW = 600


class Detector:
    """Feed it with `observe`, and call `signals` whenever it has caught up."""

    def __init__(self, minimum: int, lateness: float) -> None:
        self._minimum, self._lateness = minimum, lateness
        self._ledger, self._episodes = Ledger[Case](MAX_CASES), Episodes()
        self._hours, self._days = self._tallies = Tally("hour"), Tally("day")
        self._volumes: dict[str, None] = {}

    def observe(self, written: float, event: Published) -> None:
        """Ingest an event, retraction or signal written at a time. A post dated after that is left out."""
        if isinstance(event, Event):
            self._event(event, written)
        elif isinstance(event, Retraction) and event.reason == "restored":
            for case, tally in product(self._ledger.restore(event), self._tallies):
                tally.add(case)
        elif isinstance(event, Retraction):
            self._remove(self._ledger.retract(event), uncount=True)
        elif isinstance(event, Signal):
            self._episodes.remember(event)

    def count(self, volume: Volume, written: float) -> Volume:
        """Ingest a volume record. Returns the part that was counted, which is empty for a duplicate."""
        if len(self._volumes) >= _MAX_VOLUMES:
            self._volumes = dict.fromkeys(list(self._volumes)[_MAX_VOLUMES // 2 :])
        hours = [] if volume.id in self._volumes else volume.hours
        hours = [count for count in hours if count.hour.timestamp() <= written + _CLOCK_SKEW]
        self._volumes[volume.id] = None
        for count in hours:
            for tally in self._tallies:
                tally.add_volume(count.hour.timestamp(), count.scored, volume.model, volume.thresholds)
        return volume if hours == volume.hours else volume.model_copy(update={"hours": hours})

    def signals(self, now: float) -> list[Signal]:
        """Evaluate the windows that have ended and changed, and return the episodes that are new."""
        high = [
            signal
            for tally in self._tallies
            for number in tally.take_changed(now - self._lateness)
            for task in TASKS
            for signal in high_series(tally, number, task, self._minimum, now)
        ]
        self._episodes.forget((max(self._days.windows, default=0) - KEPT_DAYS - 1) * self._days.seconds)
        return self._episodes.opening(high)

    def active(self, now: float) -> Counter[str]:
        """The series that are surging, with the cases that their signals counted."""
        return self._episodes.active(now - self._lateness)

    def top_counts(self, now: float) -> tuple[Counter[str], Counter[str]]:
        """ADR cases of the last 24 hours, by ingredient and by reaction."""
        ingredients, reactions, hour = Counter[str](), Counter[str](), int(now // 3600)
        for window in filter(None, map(self._hours.windows.get, range(hour - 23, hour + 1))):
            ingredients.update({s.removeprefix("adr:"): n for s, n in window.cases.items() if ":" in s})
            reactions.update(window.reactions.get("adr"))
        return +ingredients, +reactions

    def _event(self, event: Event, written: float) -> None:
        time = int(event.post.created_at.timestamp())
        if time - time % 3600 > written + _CLOCK_SKEW:
            return
        repeat = self._ledger.holds(event)
        for tally in self._tallies:
            tally.add_event(time, repeat=repeat)
        if repeat or not self._ledger.admits(event):
            return
        self._remove(self._ledger.replaced_by(event), uncount=True)
        named = {name for drug in event.drugs for name in drug.ingredients} if event.task == "adr" else ()
        case = Case(
            time,
            (event.task, *(sys.intern(f"adr:{name}") for name in named)),
            tuple({sys.intern(reaction.term) for reaction in event.reactions}),
            tuple(hash(key) for key in (event.fingerprint, event.post.author) if key),
        )
        for tally in () if self._ledger.is_dropped(event) else self._tallies:
            tally.add(case)
        self._remove(self._ledger.add(event, case), uncount=False)

    def _remove(self, cases: list[Case], *, uncount: bool) -> None:
        for case in cases:
            for tally in self._tallies:
                tally.remove(case, uncount=uncount)
