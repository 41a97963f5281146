"""Monkey patches for what kafka-python has no option for, hence its narrow version range.

Importing this module changes nothing. `Cluster` installs each patch.
"""

import time
from contextlib import suppress
from functools import cache
from typing import Any

from kafka.errors import KafkaConnectionError, KafkaError, KafkaTimeoutError
from kafka.net.transport import KafkaTCPTransport
from kafka.producer.transaction_manager import TransactionalRequestResult
from kafka.protocol.frame import KafkaBytes

_receive_in_pieces = KafkaTCPTransport._sock_recv


def receive_in_bulk() -> None:
    """The client reads sockets 4 KB at a time, and copies each response twice more than it needs to."""
    KafkaTCPTransport._sock_recv = _receive
    KafkaBytes.read, KafkaBytes.write = _read, _write


def set_fetch_wait(consumer: Any, *, min_bytes: int, max_wait_ms: int) -> None:
    """Change `fetch_min_bytes` and `fetch_max_wait_ms` from the next request on."""
    consumer._fetcher.config.update(fetch_min_bytes=min_bytes, fetch_max_wait_ms=max_wait_ms)


@cache
def time_out_transactions(milliseconds: int) -> None:
    """The calls that start, commit and abort have no timeout, and a lost broker can leave them waiting."""
    wait = TransactionalRequestResult.wait

    def bounded(result: Any, timeout_ms: int = milliseconds) -> bool:
        if not wait(result, timeout_ms):
            raise KafkaTimeoutError("the transaction's coordinator did not answer")
        return True

    TransactionalRequestResult.wait = bounded


def retry_unsent_requests(producer: Any) -> None:
    """The client drops a transactional request if the coordinator refuses to connect.

    The caller then waits forever. The client does retry when `await_ready` returns False instead of raising.
    """
    client = producer._sender._client
    await_ready = client.await_ready

    def is_ready(*node: object, **timeout: object) -> bool:
        try:
            return bool(await_ready(*node, **timeout))
        except KafkaConnectionError:
            time.sleep(0.1)
            return False

    client.await_ready = is_ready


def close_without_flush(producer: Any) -> None:
    """The producer's close() flushes first, and gives up without stopping its thread if that times out."""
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
