"""Each patch to kafka-python, by what would go wrong without it. The fault tests cover those for offsets."""

import socket
import threading
import tracemalloc
from types import SimpleNamespace

import psutil
import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import KafkaConnectionError
from kafka.net.transport import KafkaTCPTransport
from kafka.protocol.frame import KafkaBytes

from monitor.errors import RetriableError
from monitor.kafka import patches
from monitor.kafka.cluster import Cluster
from monitor.settings import Settings
from tests.rig.broker import free_port
from tests.rig.daemon import until


@pytest.fixture
def unreachable():
    return Cluster(Settings(bootstrap_servers=f"127.0.0.1:{free_port()}"))


def test_threads_and_descriptors_stay_flat_through_a_thousand_reconnects(unreachable):
    process = psutil.Process()
    threads, descriptors = threading.active_count(), process.num_fds()
    for kind in [KafkaAdminClient, KafkaConsumer, KafkaProducer] * 334:
        with pytest.raises(RetriableError), unreachable.connect(kind, {"bootstrap_timeout_ms": 2}):
            pass
    assert threading.active_count() <= threads
    assert process.num_fds() <= descriptors + 2


def test_a_socket_is_read_in_one_call(unreachable):
    sender, receiver = socket.socketpair()
    with sender, receiver:
        receiver.setblocking(False)
        sender.sendall(bytes(100_000))
        calls = []
        counting = SimpleNamespace(recv=lambda size: calls.append(size) or receiver.recv(size))
        data, _ = KafkaTCPTransport._sock_recv(SimpleNamespace(_sock=counting))
    assert len(data) == 100_000
    assert len(calls) == 1


def test_a_response_is_copied_once(unreachable):
    frame = KafkaBytes(2**22)
    tracemalloc.start()
    assert len(frame.read(2**22)) == 2**22
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * 2**22


def test_a_refused_connection_to_the_coordinator_is_retried_and_not_raised():
    with patches.closing_network() as network:
        client = network(bootstrap_servers=f"127.0.0.1:{free_port()}")
        with pytest.raises(KafkaConnectionError):
            client.await_ready("bootstrap-0", timeout_ms=1000)
        patches.retry_unsent_requests(SimpleNamespace(_sender=SimpleNamespace(_client=client)))
        assert client.await_ready("bootstrap-0", timeout_ms=1000) is False


def test_a_producer_with_undeliverable_records_stops_its_thread(site):
    try:
        with Cluster(Settings(**site.options)).producer(linger_ms=0) as producer:
            producer.send(site.input, b"one").get(10)
            site.kafka.kill()
            producer.send(site.input, b"two")
        until(lambda: not producer._sender.is_alive(), 15)
    finally:
        site.kafka.start()
