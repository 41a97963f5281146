"""Apache Kafka from Maven. `python -m tests.rig.broker` runs one on localhost:9092."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, NewTopic

VERSION = ElementTree.parse(Path(__file__).with_name("pom.xml")).findtext(".//{*}dependency/{*}version")
LIBRARIES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / f"rxwatch/kafka-{VERSION}"
_CLUSTER_ID = "cnh3YXRjaC10ZXN0LWthZg"
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies"


def unavailable():
    """Why no broker can be started here, or None."""
    needed = ["java"] if LIBRARIES.exists() else ["java", "mvn"]
    missing = [program for program in needed if not shutil.which(program)]
    return f"Apache Kafka needs Java 25 and Maven; {missing[0]} is not installed" if missing else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def _fetch():
    LIBRARIES.parent.mkdir(parents=True, exist_ok=True)
    with LIBRARIES.with_name("fetch.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Test processes start together.
        if not LIBRARIES.exists():
            partial = LIBRARIES.with_name(f"partial-{os.getpid()}")
            options = ["-DincludeScope=runtime", f"-DoutputDirectory={partial}"]
            subprocess.run(["mvn", "-q", "-B", _COPY, *options], cwd=Path(__file__).parent, check=True)
            partial.rename(LIBRARIES)


class Kafka:
    """A cluster on loopback. `listeners` adds named listeners to the plain one, for one node."""

    def __init__(
        self, nodes=1, port=None, listeners=None, properties=None, format_options=(), quick_start=True
    ):
        _fetch()
        self.folder = Path(tempfile.mkdtemp(prefix="rxwatch-kafka-"))
        self._java = ["java", "-Xmx768m", "-XX:+UseSerialGC", "-cp", f"{LIBRARIES}/*"]
        self._java += ["-XX:TieredStopAtLevel=1"] if quick_start else []
        self._ports = [port or free_port() for _ in range(nodes)]
        self._processes = {}
        self.ports = {name: free_port() for name in listeners or {}}
        self.servers = ",".join(f"127.0.0.1:{port}" for port in self._ports)
        controllers = [free_port() for _ in range(nodes)]
        voters = ",".join(f"{node}@127.0.0.1:{port}" for node, port in enumerate(controllers))
        for node in range(nodes):
            listener_ports = {"PLAINTEXT": self._ports[node], **self.ports}
            advertised = ",".join(f"{name}://127.0.0.1:{port}" for name, port in listener_ports.items())
            protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
            settings = {
                "process.roles": "broker,controller",
                "node.id": node,
                "controller.quorum.voters": voters,
                "controller.listener.names": "CONTROLLER",
                "listeners": f"{advertised},CONTROLLER://127.0.0.1:{controllers[node]}",
                "advertised.listeners": advertised,
                "listener.security.protocol.map": ",".join(f"{k}:{v}" for k, v in protocols.items()),
                "log.dirs": self.folder / f"data-{node}",
                "group.initial.rebalance.delay.ms": 0,
                "auto.create.topics.enable": "false",
                "default.replication.factor": nodes,
                "min.insync.replicas": min(nodes, 2),
                "offsets.topic.replication.factor": nodes,
                "offsets.topic.num.partitions": 3,
                "transaction.state.log.replication.factor": nodes,
                "transaction.state.log.min.isr": min(nodes, 2),
                "transaction.state.log.num.partitions": 3,
                "log.cleaner.dedupe.buffer.size": 2**22,
                **(properties or {}),
            }
            self._file(node).write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
            tool = ["kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", self._file(node)]
            subprocess.run([*self._java, *tool, *format_options], check=True, capture_output=True)
        self.admin = AdminClient(
            {"bootstrap.servers": self.servers, "log_level": 0, "reconnect.backoff.max.ms": 500}
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        for node in list(self._processes):
            self.kill(node)
        shutil.rmtree(self.folder)

    def start(self, *nodes):
        """Start those nodes, or all, unless they are running, and wait until they answer."""
        for node in set(nodes or range(len(self._ports))) - self._processes.keys():
            with (self.folder / f"{node}.log").open("a") as log:
                command = [*self._java, "kafka.Kafka", self._file(node)]
                self._processes[node] = subprocess.Popen(command, stdout=log, stderr=log)
        deadline = time.monotonic() + 180
        while not self._answers():
            if time.monotonic() > deadline or any(p.poll() is not None for p in self._processes.values()):
                raise RuntimeError(f"Kafka did not start:\n{(self.folder / '0.log').read_text()[-3000:]}")
            time.sleep(0.2)

    def kill(self, node=0):
        process = self._processes.pop(node)
        process.kill()
        process.wait()

    def stop(self, node):
        """A controlled shutdown, which takes the node out of every ISR at once."""
        process = self._processes.pop(node)
        process.terminate()
        process.wait(60)

    def delete(self, topic):
        self.admin.delete_topics([topic])[topic].result()
        while topic in self.admin.list_topics(timeout=10).topics:
            time.sleep(0.05)

    def create(self, topic, partitions=1, **config):
        config = {key.replace("_", "."): str(value) for key, value in config.items()}
        self.admin.create_topics([NewTopic(topic, partitions, config=config)])[topic].result()
        while topic not in self.admin.list_topics(timeout=10).topics:
            time.sleep(0.05)

    def replicas_in_sync(self):
        """Whether every replica of every partition is in the ISR."""
        return all(
            len(partition.isrs) == len(partition.replicas)
            for topic in self.admin.list_topics(timeout=30).topics.values()
            for partition in topic.partitions.values()
        )

    def _answers(self):
        try:
            for node in self._processes:
                socket.create_connection(("127.0.0.1", self._ports[node])).close()
            return self.admin.list_topics(timeout=2).brokers.keys() >= self._processes.keys()
        except OSError, KafkaException:
            return False

    def _file(self, node):
        return self.folder / f"{node}.properties"


if __name__ == "__main__":
    if reason := unavailable():
        raise SystemExit(reason)
    with Kafka(port=9092, properties={"num.partitions": 4}, quick_start=False):
        print("Apache Kafka is on localhost:9092. Ctrl-C stops it and deletes its data.", flush=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            time.sleep(1e9)
        except KeyboardInterrupt:
            print("Stopping.")
