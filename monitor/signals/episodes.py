"""Groups a series' high windows into episodes, each of which gets one signal."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from monitor.events.schema import Signal

Period = tuple[int, int]
_DAY = 86_400


class Episodes:
    """An episode ends after a whole day without a high hour or day."""

    def __init__(self) -> None:
        self._high: dict[str, set[Period]] = defaultdict(set)
        self._signalled: dict[str, dict[Period, Signal]] = defaultdict(dict)

    def remember(self, signal: Signal) -> None:
        """Note a signal that was published."""
        self._signalled[signal.series][_period(signal)] = signal

    def opening(self, high: Iterable[Signal]) -> list[Signal]:
        """Of these high windows, the first of each episode that has no signal yet."""
        high = sorted(high, key=lambda signal: (signal.end, signal.window != "hour"))
        for signal in high:
            self._high[signal.series].add(_period(signal))
        new = []
        for signal in high:
            if self._signalled[signal.series].keys().isdisjoint(self._around(signal)):
                self.remember(signal)
                new.append(signal)
        return new

    def active(self, now: float) -> Counter[str]:
        """The series whose episode began live and is still high, with the cases that began it."""
        active = Counter[str]()
        for series, signals in self._signalled.items():
            for signal in signals.values():
                ends = (end + min(2 * (end - start), _DAY) for start, end in self._around(signal))
                if not signal.replayed and max(ends) > now:
                    active[series] = signal.observed
        return active

    def forget(self, before: float) -> None:
        """Drop the windows that ended before a time."""
        for periods in self._high.values():
            periods.difference_update([period for period in periods if period[1] < before])
        for signals in self._signalled.values():
            for period in [period for period in signals if period[1] < before]:
                del signals[period]

    def _around(self, signal: Signal) -> list[Period]:
        period, reach = _period(signal), 0
        episode: list[Period] = []
        for start, end in sorted({period, *self._high[signal.series], *self._signalled[signal.series]}):
            if start >= reach + _DAY:
                if period in episode:
                    break
                episode = []
            episode.append((start, end))
            reach = max(reach, end)
        return episode


def _period(signal: Signal) -> Period:
    return int(signal.start.timestamp()), int(signal.end.timestamp())
