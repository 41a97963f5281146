from itertools import count

import numpy as np
import pytest

from monitor.events.schema import Volume
from monitor.signals.detector import Detector
from tests.rig.events import event, retraction, volume

HOUR, START = 3600, 1_700_006_400
DRUGS = ["quetiapine", "sertraline", "tramadol", "metformin"]


class Stream:
    """Feeds a detector an hour at a time, and keeps what it fed for a rebuild."""

    def __init__(self, days=9):
        self.detector, self.now, self.log = Detector(5, 600), START, []
        self._rng, self._ids = np.random.default_rng(1), count(1)
        assert not [signal for _ in range(days * 24) for signal in self.hour()]

    def hour(self, extra=(), traffic=1.0, flagged=4, **model_config):
        usual = [self.case(drug=self._rng.choice(DRUGS)) for _ in range(self._rng.poisson(flagged * traffic))]
        scored = [volume(next(self._ids), self.now, int(10_000 * traffic), **model_config)] if traffic else []
        self.feed(*usual, *scored, *extra)
        self.now += HOUR
        signals = self.detector.signals(self.now + 600)
        self.log += [(self.now, signal) for signal in signals]
        return signals

    def feed(self, *records):
        for record in records:
            self.log.append((self.now + 1800, record))
            self.ingest(self.now + 1800, record)

    def ingest(self, written, record):
        if isinstance(record, Volume):
            self.detector.count(record, written)
        else:
            self.detector.observe(written, record)

    def case(self, time=None, **details):
        return event(next(self._ids), time or self.now + 60, **details)

    def surge(self, size=25, **details):
        return [self.case(drug="ciprofloxacin", reaction="tendon damage", **details) for _ in range(size)]


@pytest.fixture
def stream():
    return Stream()


def test_a_surge_gives_the_series_the_counts_and_the_leading_reactions(stream):
    signals = {
        signal.series: signal
        for signal in stream.hour([*stream.surge(), stream.case(drug="ciprofloxacin", reaction="rare")])
    }
    assert signals.keys() == {"adr", "adr:ciprofloxacin"}
    signal = signals["adr:ciprofloxacin"]
    assert signal.observed == 26
    assert signal.window == "hour"
    assert signal.replayed is False
    assert signal.reactions == {"tendon damage": 25}
    assert signals["adr"].expected == pytest.approx(4, rel=0.2)
    assert stream.detector.active(stream.now + 600)["adr:ciprofloxacin"] == 26
    assert stream.detector.top_counts(stream.now)[0]["ciprofloxacin"] == 26


def test_an_episode_gives_one_signal_even_across_a_restart(stream):
    assert len(stream.hour(stream.surge())) == 2
    stream.detector = Detector(5, 600)
    for written, record in stream.log:
        stream.ingest(written, record)
    assert not [signal for _ in range(5) for signal in stream.hour(stream.surge())]
    assert not [signal for _ in range(60) for signal in stream.hour()]
    assert not stream.detector.active(stream.now)
    assert "adr:ciprofloxacin" in {signal.series for signal in stream.hour(stream.surge())}


def test_a_slow_rise_is_caught_by_the_day():
    stream = Stream(days=16)
    signals = [signal for _ in range(24) for signal in stream.hour(stream.surge(1))]
    assert ("adr:ciprofloxacin", "day") in {(signal.series, signal.window) for signal in signals}


def test_replayed_history_is_marked_and_not_active(stream):
    stream.feed(*stream.surge(), volume("v", stream.now, 10_000))
    later = stream.now + 30 * 24 * HOUR
    assert [signal.replayed for signal in stream.detector.signals(later)] == [True, True]
    assert not stream.detector.active(later)


def test_late_posts_count_in_their_own_hour(stream):
    stream.hour()
    signals = stream.hour(stream.surge(time=stream.now - 1800))
    assert {signal.start.timestamp() for signal in signals} == {stream.now - 2 * HOUR}


@pytest.mark.parametrize(
    "extra",
    [
        pytest.param(lambda stream: stream.surge(1), id="one post on a quiet series"),
        pytest.param(lambda stream: stream.surge(500, text="the same words"), id="copies of one text"),
        pytest.param(lambda stream: stream.surge(1000, author="one"), id="one author"),
        pytest.param(lambda stream: stream.surge(1) * 100, id="one event repeated"),
        pytest.param(
            lambda stream: [r for e in stream.surge() for r in (e, retraction(e.post.id))], id="deleted"
        ),
        pytest.param(
            lambda stream: [r for e in stream.surge() for r in (retraction(e.post.id), e)], id="deleted first"
        ),
    ],
)
def test_no_signal_from(stream, extra):
    assert not stream.hour(extra(stream))


def test_no_signal_from_the_return_of_traffic_after_an_outage(stream):
    assert not [signal for traffic in [0] * 48 + [20, 1, 1] for signal in stream.hour(traffic=traffic)]


def test_no_signal_from_all_traffic_doubling():
    stream = Stream(days=16)
    assert not [signal for _ in range(48) for signal in stream.hour(traffic=2)]


@pytest.mark.parametrize("change", [{"model": "m2"}, {"threshold": 0.2}])
def test_no_signal_from_a_change_of_model_or_threshold(stream, change):
    mixed = stream.hour([volume("old worker", stream.now, 10)], flagged=30, **change)
    assert not mixed + [signal for _ in range(30) for signal in stream.hour(flagged=30, **change)]


def test_no_signal_from_history_that_was_sent_twice():
    stream = Stream(days=16)
    for number, (written, record) in enumerate(stream.log):
        again = record.model_copy(update={"id": f"again {number}"}) if hasattr(record, "hours") else record
        stream.ingest(written, again)
    assert not [signal for _ in range(48) for signal in stream.hour()]


def test_no_signal_from_too_little_history():
    stream = Stream(days=3)
    assert not stream.hour(stream.surge())


def test_no_signal_without_volume(stream):
    assert not stream.hour(stream.surge(), traffic=0)


def test_posts_dated_in_the_future_neither_signal_nor_push_history_out(stream):
    soon, far = stream.now + 2 * HOUR, stream.now + 10**9
    stream.feed(*stream.surge(time=soon), *stream.surge(time=far), volume("far", far, 25))
    assert not [signal for _ in range(4) for signal in stream.hour()]
    assert stream.hour(stream.surge())


def test_dropped_posts_count_again_once_restored(stream):
    surge = stream.surge()
    assert not stream.hour([*surge, *(retraction(case.post.id, reason="dropped") for case in surge)])
    signals = stream.hour([retraction(case.post.id, 0, "restored") for case in surge])
    assert ("adr:ciprofloxacin", 25) in {(signal.series, signal.observed) for signal in signals}
