import sys
import time

from monitor.demo.feed import history
from tests.rig.daemon import Daemon
from tests.rig.events import event, volume


def test_a_surge_goes_from_raw_posts_to_one_signal_across_a_restart(site):
    payloads = list(history(time.time(), 600))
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
    assert signal["replayed"] is False
    assert "dizziness" in signal["reactions"]


def test_a_restart_takes_old_volume_from_its_summaries(site):
    """A surge is tested against 20 days of volume that the second detector must not read again."""
    topic, hour = f"{site.name}.volume", int(time.time() // 3600) - 2
    site.kafka.create(topic, 1, retention_ms=-1)
    producer = site.producer()
    for old in range(hour - 20 * 24, hour + 1):
        payload = volume(old, old * 3600, 1000).model_dump_json()
        producer.produce(topic, payload, timestamp=old * 3_600_000)
        if old == hour - 100:
            producer.produce(topic, b"a sentinel", timestamp=old * 3_600_000)
    producer.flush()
    with Daemon("signals", **site.connection) as first:
        assert "not an event" in first.ready().log
    for case in range(30):
        producer.produce(f"{site.name}.adr", event(case, hour * 3600).model_dump_json())
    producer.flush()
    with Daemon("signals", **site.connection) as second:
        assert "not an event" not in second.ready().log
    signals = [(signal["series"], signal["observed"], signal["scored"]) for signal in site.events("signals")]
    assert ("adr", 30, 1000) in signals


def test_a_deleted_topic_is_created_again(site):
    with Daemon("signals", **site.connection) as detector:
        detector.ready()
        site.kafka.admin.delete_topics([f"{site.name}.adr"])[f"{site.name}.adr"].result()
        detector.until(lambda: detector.metric("reconnects_total"))
        assert "Traceback" not in detector.ready().log
    assert f"{site.name}.adr" in site.kafka.admin.list_topics().topics


def test_a_stuck_detector_fails_its_health_check(site):
    script = """
import threading
from monitor.cli.main import main
from monitor.signals.detector import Detector
Detector.signals = lambda *_: threading.Event().wait()
main()
"""
    with Daemon(
        "signals", launcher=[sys.executable, "-c", script], stall_seconds=3, **site.connection
    ) as detector:
        detector.until(lambda: detector.status("/healthz") == 503)
        assert detector.process.wait(30) == 1
