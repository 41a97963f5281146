"""What kafka-python has no option for. These reach inside it, hence its narrow version range."""

from contextlib import suppress
from typing import Any

from kafka.errors import KafkaError
from kafka.net.transport import KafkaTCPTransport
from kafka.protocol.frame import KafkaBytes

_receive_in_pieces = KafkaTCPTransport._sock_recv


def receive_in_bulk() -> None:
    """The client reads sockets 4 KB at a time, and copies each response twice more than it needs to."""
    KafkaTCPTransport._sock_recv = _receive
    KafkaBytes.read, KafkaBytes.write = _read, _write


def fetch_when(consumer: Any, *, has_bytes: int, or_after_ms: int) -> None:
    """Change `fetch_min_bytes` and `fetch_max_wait_ms` from the next request on."""
    consumer._fetcher.config.update(fetch_min_bytes=has_bytes, fetch_max_wait_ms=or_after_ms)


def close_at_once(producer: Any) -> None:
    """Its close() flushes first, and gives up without stopping its thread if that times out."""
    with suppress(KafkaError):
        producer.close(timeout=0)
    producer._sender.force_close()


def _receive(transport: Any) -> Any:
    with suppress(OSError):
        if data := transport._sock.recv(2**20):
            return data, None
    return _receive_in_pieces(transport)  # It deals with errors and closed connections.


def _read(frame: Any, nbytes: int | None = None) -> bytes:
    start = frame.tell()
    data = bytes(memoryview(frame)[start : None if nbytes is None else start + nbytes])
    frame.seek(start + len(data))
    return data


def _write(frame: Any, data: bytes) -> None:
    start = frame.tell()
    memoryview(frame)[start : start + len(data)] = data
    frame.seek(start + len(data))
