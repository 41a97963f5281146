import time
from collections import Counter

import kafka as kafka_python
import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource
from kafka.structs import ConsumerGroupMetadata

from monitor.errors import RetriableError
from monitor.events.output import OutputRecord
from monitor.kafka.cluster import Cluster
from monitor.kafka.delivery import Delivery
from monitor.kafka.source import Checkpoint
from monitor.settings import Settings
from tests.rig import log_faults
from tests.rig.broker import Kafka
from tests.rig.client import REACTION, Site, posts
from tests.rig.daemon import Daemon, until
from tests.rig.faults import Trial


def checkpoint(site, offset, generation=-1, member=""):
    offsets = {kafka_python.TopicPartition(site.input, 0): kafka_python.OffsetAndMetadata(offset)}
    return Checkpoint(offsets, ConsumerGroupMetadata(site.name, generation, member, None), None)


def assert_exactly_once(trial):
    until(lambda: trial.sent >= 2000)
    for wanted, lost, duplicated in trial.errors():
        assert wanted > 100
        assert lost == 0
        assert duplicated == 0


@pytest.mark.parametrize(
    "faults",
    [["sigkill", "kill_in_transaction"], ["pause"], ["scale"], ["restart_broker"]],
    ids=lambda faults: faults[0],
)
def test_nothing_is_lost_or_duplicated_by(site, faults):
    with Trial(site) as trial:
        for fault in faults:
            getattr(trial, fault)()
        assert_exactly_once(trial)
        assert {worker.status("/healthz") for worker in trial.workers} == {200}


def test_a_batch_from_an_earlier_generation_is_refused(site):
    """As a paused worker's is once it has been fenced."""
    cluster, late = Cluster(Settings(**site.options)), OutputRecord("adr", None, b"{}", [])
    site.publish(posts(8, texts=["the bus is late"]))
    with Daemon(**site.options) as daemon:
        daemon.has_read(8)
        stale = checkpoint(site, 1000, generation=0, member="a former member")
        with pytest.raises(RetriableError), Delivery.open(cluster, "fenced") as delivery:
            delivery.deliver([late], stale)
    with Delivery.open(cluster, "fenced"):
        assert site.committed() == 8
        assert site.records("adr") == []


def test_a_commit_that_cannot_reach_its_coordinator_times_out(site):
    with Delivery.open(Cluster(Settings(**site.options)), site.name) as delivery:
        site.kafka.kill()
        try:
            with pytest.raises(RetriableError, match="did not answer"):
                delivery.deliver([], checkpoint(site, 7))
        finally:
            site.kafka.start()
    assert site.committed() == 0


def test_a_refused_write_stops_the_worker_and_loses_nothing(site):
    def limit(size):
        entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", f"{site.name}.adr", incremental_configs=[entry])
        site.kafka.admin.incremental_alter_configs([resource])[resource].result()

    with Trial(site) as trial:
        limit(200)
        worker = trial.workers.pop()
        assert worker.process.wait(60) == 1
        assert worker.log.splitlines()[-1].startswith(f"Error: writing to {site.name}.adr: Kafka refused")
        assert "Traceback" not in worker.log
        limit(2**20)
        trial.add()
        assert_exactly_once(trial)


def test_a_rolling_restart_onto_another_bundle_scores_each_post_once(site):
    with Trial(site, rate=200, texts=[REACTION]) as trial:
        trial.add().has_read(1)
        trial.upgrade(model="paper")
        events = [event for event in trial.finish()[1] if event["task"] == "adr"]
    assert Counter(event["post"]["id"] for event in events) == Counter(map(str, range(trial.sent)))
    assert {event["model"].partition("-")[0] for event in events} == {"distilled", "paper"}


def test_offsets_deleted_by_retention_are_counted_and_skipped(kafka):
    site = Site(kafka, partitions=1)
    site.publish(posts(10, 0, [REACTION]))
    with Daemon(**site.options) as daemon:
        daemon.has_read(10)
        daemon.stop()
    site.publish(posts(30, 10, [REACTION]))
    for deleted in kafka.admin.delete_records([TopicPartition(site.input, 0, 35)]).values():
        deleted.result()
    with Daemon(**site.options) as daemon:
        daemon.has_read(5)
        assert daemon.metric("records_expired_total") == 25
    assert sorted(int(event["post"]["id"]) for event in site.events("adr")) == [*range(10), *range(35, 40)]


def test_through_an_outage_a_worker_is_healthy_but_not_ready(site):
    site.publish(posts(8))
    with Daemon(stall_seconds=5, **site.options) as stopped:
        stopped.ready().has_read(8)
        site.kafka.kill()
        with Daemon(stall_seconds=5, **site.options) as early:
            stopped.until(lambda: stopped.status("/readyz") == 503)
            early.until(lambda: "waiting for Kafka" in early.log)
            time.sleep(4)  # The fault itself: the outage must outlast stall_seconds.
            for worker in (stopped, early):
                assert worker.status("/healthz") == 200
                assert worker.status("/readyz") == 503
            assert stopped.stop() == 0
            site.kafka.start()
            site.publish(posts(8, 8))
            early.ready().has_read(8)
    until(lambda: site.committed() == 16)


def test_a_recreated_input_is_read_from_its_start(site):
    assert log_faults.recreate_topic(site.kafka) == (1400, 0, 0)


def test_an_offset_committed_for_an_earlier_topic_of_that_name_is_ignored(site):
    site.publish(posts(40, 0, [REACTION]))
    stale = checkpoint(site, 7)
    (partition,) = stale.offsets
    stale.offsets[partition] = kafka_python.OffsetAndMetadata(7, "topic_id=an earlier one")
    with Delivery.open(Cluster(Settings(**site.options)), site.name) as delivery:
        delivery.deliver([], stale)
    with Daemon(**site.options) as daemon:
        daemon.until(lambda: site.committed() == 40)
    assert len(site.events("adr")) == 40


def test_records_that_regrow_after_an_unclean_election_are_scored_once(java):
    with Kafka(3) as kafka:
        assert log_faults.unclean_election(kafka, restart=True) == (800, 0, 0)


def test_deleting_the_input_is_reported_and_the_worker_recovers(site):
    with Daemon(**site.options) as daemon:
        daemon.ready()
        site.kafka.delete(site.input)
        daemon.until(lambda: daemon.status("/readyz") == 503)
        site.kafka.create(site.input, site.partitions)
        site.publish(posts(8))
        daemon.ready().has_read(8)
        daemon.until(lambda: len(daemon.samples("lag_records")) == site.partitions)
        assert "Traceback" not in daemon.log
