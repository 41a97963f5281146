import json
import re
import time
from collections import Counter
from pathlib import Path

import pytest
from confluent_kafka.admin import ConfigResource
from kafka import KafkaAdminClient
from kafka.record import MemoryRecords

from tests.rig.client import REACTION, Site, expected, flagged, posts
from tests.rig.daemon import Daemon, classify, rxwatch, until

OTHERS = [
    b"\xff not json",
    b'{"limit": {}}',
    b'{"delete": {"status": {"id": 5}}}',
    b'{"text": "hola", "lang": "es"}',
]


@pytest.mark.parametrize(
    ("engine", "delivery"), [("tuned", "exactly-once"), ("keras", "exactly-once"), ("tuned", "at-least-once")]
)
def test_events_and_metrics_match_classify(site, engine, delivery):
    tweets = [
        json.dumps({"id_str": "v1", "text": REACTION}).encode(),
        json.dumps({"data": {"id": "v2", "text": REACTION}}).encode(),
    ]
    payloads = posts(400) + tweets
    site.publish(OTHERS + payloads)
    wanted = expected(classify(stdin=b"\n".join(payloads).decode(), engine=engine))
    with Daemon(engine=engine, delivery=delivery, log_level="debug", **site.options) as daemon:
        daemon.ready().has_read(406)
        assert flagged(site.events()) == wanted
        assert {s.labels["label"]: s.value for s in daemon.samples("flags_total") if s.value} == Counter(
            label for _, label in wanted
        )
        outcomes = {s.labels["outcome"]: s.value for s in daemon.samples("records_total")}
        assert outcomes == {"posts": 403, "retraction": 1, "notice": 1, "dead_letter": 1}
        assert daemon.metric("posts_scored_total") == 402
        assert daemon.metric("posts_skipped_total", reason="language") == 1
        assert daemon.status("/healthz") == 200
        assert daemon.stop() == 0
        assert {"started", "stopped"} < {json.loads(line)["event"] for line in daemon.log.splitlines()}
        assert "seroquel" not in daemon.log
    assert site.committed() == 406
    assert [record.value() for record in site.records("dead-letter")] == [b""]
    assert {dict(record.headers())["ce_source"] for record in site.records("adr")} == {
        f"urn:rxwatch:{site.name}".encode()
    }
    assert [event["case"] for event in site.events("retractions")] == ["twitter:5"]
    assert sum(count["scored"] for volume in site.events("volume") for count in volume["hours"]) == 402


def test_every_codec_is_read_and_written(site):
    codecs = ["gzip", "snappy", "lz4", "zstd"]
    for number, codec in enumerate(codecs):
        site.publish(posts(40, 40 * number, [REACTION]), site.producer(compression_type=codec, linger_ms=100))
        with Daemon(compression=codec, **site.options) as daemon:
            daemon.has_read(40)
            daemon.stop()
    assert len(site.events("adr")) == 160
    logs = [MemoryRecords(path.read_bytes()) for path in site.kafka.folder.glob(f"*/{site.name}.adr-*/*.log")]
    assert {batch.compression_type for log in logs for batch in log} >= {1, 2, 3, 4}


def test_only_committed_input_is_read_and_markers_show_no_lag(site):
    upstream = site.producer(transactional_id=site.name)
    upstream.init_transactions()
    with Daemon(**site.options) as daemon:
        daemon.ready()
        for start, end in (
            (0, upstream.abort_transaction),
            (8, upstream.commit_transaction),
            (16, lambda: None),
        ):
            upstream.begin_transaction()
            site.publish(posts(8, start, [REACTION]), upstream)
            end()
        daemon.has_read(8)
        until(lambda: site.committed() == 16 + 2 * 4)
        daemon.until(lambda: [sample.value for sample in daemon.samples("lag_records")] == [0] * 4)
    assert sorted(int(event["post"]["id"]) for event in site.events("adr")) == list(range(8, 16))
    upstream.abort_transaction()


def test_an_idle_worker_opens_no_transaction(site):
    with Daemon(**site.options) as daemon:
        daemon.ready()
        time.sleep(3)  # The observation window: nothing must happen in it.
        admin = KafkaAdminClient(bootstrap_servers=site.kafka.servers)
        listed = [
            transaction
            for found in admin.list_transactions().values()
            for transaction in found
            if transaction.transactional_id.startswith(site.name)
        ]
        admin.close()
    assert [transaction.state.value for transaction in listed] == ["Empty"]


def test_created_topics_keep_personal_data_for_a_limited_time(site):
    with Daemon(**site.options) as daemon:
        daemon.ready()
    for channel, days in (("adr", 90), ("dead-letter", 3)):
        (answer,) = site.kafka.admin.describe_configs(
            [ConfigResource("topic", f"{site.name}.{channel}")]
        ).values()
        assert int(answer.result()["retention.ms"].value) == days * 86_400_000


def test_created_topics_can_fit_a_managed_service(site):
    with Daemon(
        max_retention_days=7,
        daily_segments=False,
        request_timeout_seconds=30,
        max_request_bytes=1_046_528,
        **site.options,
    ) as daemon:
        site.publish(posts(3000, 0, [REACTION]))
        daemon.has_read(3000)
    (answer,) = site.kafka.admin.describe_configs(
        [ConfigResource("topic", f"{site.name}.retractions")]
    ).values()
    assert int(answer.result()["retention.ms"].value) == 7 * 86_400_000
    assert answer.result()["segment.ms"].is_default


def test_no_input_blocks_a_partition_or_passes_the_memory_limit(kafka):
    def page(start):
        return {
            "data": [{"id": str(n), "text": "hi", "created_at": 3600 * n} for n in range(start, start + 5000)]
        }

    site = Site(kafka, 1, max_message_bytes=2**24)
    deletions = [{"delete": {"status": {"id": n}}} for n in range(1, 5001)]
    payloads = [
        *(page(1 + 5000 * n) for n in range(8)),
        [page(1)] * 50,
        *[deletions] * 20,
        [{"text": "a " * 49_000}] * 30,
    ]
    site.publish(json.dumps(payload).encode() for payload in payloads)
    # These are a few kilobytes each until they are expanded: many small batches, and then one huge one.
    site.publish([b" " * 2**21] * 400, site.producer(compression_type="zstd"))
    site.publish(
        [b" " * 2**24] * 5,
        site.producer(compression_type="zstd", batch_size=2**27, message_max_bytes=2**27, linger_ms=3000),
    )
    with Daemon(**site.options) as daemon:
        daemon.has_read(len(payloads) + 405, 240)
        assert daemon.metric("posts_scored_total") == 40_030
        assert daemon.metric("retractions_total") == 100_000
        assert daemon.metric("dead_letters_total", reason="too_large") == 6
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 768 * 1024


def test_an_output_topic_may_take_only_small_batches(site):
    site.kafka.create(f"{site.name}.adr", max_message_bytes=20_000)
    site.publish(posts(150, 0, [REACTION]))
    with Daemon(**site.options) as daemon:
        daemon.has_read(150)
    assert len(site.events("adr")) == 150


def test_a_new_group_can_start_at_a_time(site):
    site.publish(posts(8, 0, [REACTION]))
    start = int(time.time()) + 1
    until(lambda: time.time() > start)
    site.publish(posts(2, 8, [REACTION]))
    with Daemon(start_at=start, **site.options) as daemon:
        daemon.has_read(2)
    assert sorted(event["post"]["id"] for event in site.events("adr")) == ["8", "9"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"input_topic": "health.adr"}, "is also an output"), ({"model": "/"}, "manifest.json")],
)
def test_a_wrong_setup_stops_before_connecting(options, cause):
    done = rxwatch("run", bootstrap_servers="127.0.0.1:1", **options)
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr
