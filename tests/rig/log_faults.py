"""Faults that change what the input's offsets mean. Each returns the events expected, lost and duplicated."""

import signal
from collections import Counter
from contextlib import closing

from confluent_kafka import ElectionType, KafkaException
from confluent_kafka.admin import NewTopic
from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from tests.rig.client import REACTION, Site, posts
from tests.rig.daemon import Daemon, until


def recreate_topic(kafka):
    """While the worker is paused, the input is replaced by a longer one."""
    site = Site(kafka)
    site.publish(posts(400, 0, [REACTION]))
    with Daemon(**site.options) as worker:
        worker.has_read(400)
        worker.process.send_signal(signal.SIGSTOP)
        kafka.delete(site.input)
        kafka.create(site.input, site.partitions)
        site.publish(posts(1000, 400, [REACTION]))
        worker.process.send_signal(signal.SIGCONT)
        worker.until(lambda: site.committed() == 1000 and worker.metric("records_total") > 400)
        assert "was deleted or recreated" in worker.log
        worker.stop()
    return _errors(site, 1400)


def unclean_election(kafka, restart):
    """In a cluster of three, an out-of-sync replica takes over and its log regrows past the committed offset.

    With `restart` the worker is down meanwhile, and has only the committed leader epoch to go by.
    """
    site = Site(kafka, 1)
    site.input = site.options["input_topic"] = f"{site.name}.unclean"
    config = {"min.insync.replicas": "1"}
    kafka.admin.create_topics([NewTopic(site.input, 1, replica_assignment=[[0, 1]], config=config)])[
        site.input
    ].result()
    site.publish(posts(100, 0, [REACTION]))
    with Daemon(**site.options) as worker:
        worker.has_read(100)
        kafka.stop(1)
        site.publish(posts(200, 100, [REACTION]))
        worker.has_read(300, 120)
        worker.stop() if restart else worker.process.send_signal(signal.SIGSTOP)
        kafka.stop(0)
        kafka.start(1)
        until(lambda: _elected(kafka, site.input), 120)
        site.publish(posts(500, 300, [REACTION]))
        kafka.start()
        until(kafka.replicas_in_sync, 120)
        worker.process.send_signal(signal.SIGCONT)
        with Daemon(**site.options) if restart else worker as resumed:
            resumed.until(lambda: site.committed() == 600, 120)
            resumed.until(lambda: resumed.metric("log_truncations_total") >= 1)
            resumed.stop()
    return _errors(site, 800)


def _elected(kafka, topic):
    # confluent-kafka's elect_leaders raises SystemError on this Python.
    try:
        with closing(KafkaAdminClient(bootstrap_servers=kafka.servers, request_timeout_ms=5000)) as admin:
            admin.elect_leaders(ElectionType.UNCLEAN.value, {topic: [0]})
        return kafka.admin.list_topics(topic, timeout=5).topics[topic].partitions[0].leader == 1
    except KafkaException, KafkaError:
        return False


def _errors(site, count):
    wanted, got = (
        Counter(map(str, range(count))),
        Counter(event["post"]["id"] for event in site.events("adr")),
    )
    return count, (wanted - got).total(), (got - wanted).total()
