import time

from monitor.demo.feed import past
from tests.rig.daemon import Daemon


def test_a_surge_goes_from_raw_posts_to_one_signal_across_a_restart(site):
    payloads = list(past(time.time(), 600))
    site.publish(payloads)
    with Daemon(**site.options) as worker:
        worker.has_read(len(payloads))
    for published in (1, 0):
        with Daemon("signals", **site.connection) as detector:
            detector.ready()
            assert detector.metric("signal_observed_cases", series="adr:levofloxacin") >= 10
            assert detector.metric("top_ingredient_cases", ingredient="levofloxacin") >= 10
            assert bool(detector.metric("signals_total")) == published
            assert detector.stop() == 0
    (signal,) = [signal for signal in site.events("signals") if signal["ingredient"] == "levofloxacin"]
    assert (signal["replayed"], "dizziness" in signal["reactions"]) == (False, True)
