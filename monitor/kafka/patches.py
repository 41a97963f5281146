"""Monkey patches for what kafka-python has no option for, hence its narrow version range.

Importing this module changes nothing. `Cluster` installs each patch.
"""

import io
import time
from collections.abc import Callable, Iterator
from compression import gzip, zstd
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

import lz4.frame
from kafka import OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaConnectionError, KafkaError, KafkaTimeoutError
from kafka.net.compat import KafkaNetClient
from kafka.net.inet import KafkaNetSocket
from kafka.net.transport import KafkaTCPTransport
from kafka.producer.transaction_manager import TransactionalRequestResult
from kafka.protocol.frame import KafkaBytes
from kafka.record.default_records import DefaultRecordBatch
from kafka.record.util import encode_varint

_receive_in_pieces = KafkaTCPTransport._sock_recv
_RECORDS_BETWEEN_CHECKS = 8
# Snappy is left out, since it cannot expand by much.
_DECOMPRESSORS: dict[int, Callable[..., Any]] = {1: gzip.open, 3: lz4.frame.open, 4: zstd.open}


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
    producer._sender.join(2)


@contextmanager
def closing_network() -> Iterator[Callable[..., Any]]:
    """A `kafka_client` whose thread and sockets are closed on leaving.

    A client leaks them if its constructor fails, as it does while Kafka is away, or if its close() does.
    """
    with ExitStack() as opened:

        def network(**config: object) -> Any:
            client = KafkaNetClient(**config)
            opened.callback(client.close)
            return client

        yield network


@cache
def close_failed_sockets() -> None:
    """The client leaves a socket that did not connect to the garbage collector, which seldom runs."""
    connect = KafkaNetSocket.sock_connect

    async def closing(factory: Any, net: Any, sock: Any, *address: Any, **timeout: Any) -> Any:
        try:
            return await connect(factory, net, sock, *address, **timeout)
        except BaseException:
            sock.close()
            raise

    KafkaNetSocket.sock_connect = closing


def resume_with_epochs(consumer: Any, resume_at: Callable[[OffsetAndMetadata], OffsetAndMetadata]) -> None:
    """Start each assigned partition at `resume_at(committed)`.

    The client keeps only the number of a committed offset. Without its leader epoch, truncation goes unseen.
    """
    coordinator = consumer._coordinator

    async def refresh(timeout_ms: int | None = None) -> bool:
        missing = set(consumer._subscription.missing_fetch_positions())
        try:
            committed = await coordinator.fetch_committed_offsets_async(missing, timeout_ms=timeout_ms)
        except KafkaTimeoutError:
            return False
        for partition, offset in committed.items():
            seek(consumer, partition, resume_at(offset))
        return True

    coordinator.refresh_committed_offsets_if_needed_async = refresh


def seek(consumer: Any, partition: TopicPartition, offset: OffsetAndMetadata) -> None:
    """The client's seek() takes no leader epoch."""
    consumer._subscription.seek(partition, offset)


def positions(consumer: Any) -> dict[TopicPartition, OffsetAndMetadata]:
    """Those that are known, with their leader epochs. The client's position() blocks, and has no epoch."""
    assigned = list(consumer._subscription.assignment.items())
    return {partition: state.position for partition, state in assigned if state.position is not None}


def limit_poll_bytes(consumer: Any, max_bytes: int) -> None:
    """End a poll at about that many bytes. The client limits only the count and the compressed size."""
    append, taken = consumer._fetcher._append, 0

    def bounded(drained: Any, part: Any, max_records: int, update_offsets: bool) -> int:
        nonlocal taken
        taken = taken if drained else 0
        if added := int(append(drained, part, min(max_records, _RECORDS_BETWEEN_CHECKS), update_offsets)):
            taken += sum([len(record.value or b"") for record in drained[part.topic_partition][-added:]])
        return max_records if taken >= max_bytes else added

    consumer._fetcher._append = bounded


@cache
def limit_decompression(max_bytes: int, placeholder: bytes) -> None:
    """Give every record of a batch that expands past the limit this value. The client would hold it all."""
    uncompress = DefaultRecordBatch._maybe_uncompress

    def bounded(batch: Any) -> None:
        if batch._decompressed or batch.compression_type not in _DECOMPRESSORS:
            return uncompress(batch)  # type: ignore[no-any-return]
        with _DECOMPRESSORS[batch.compression_type](io.BytesIO(batch._buffer[batch._pos :])) as stream:
            records = stream.read(max_bytes + 1)
        if len(records) > max_bytes:
            records = b"".join(_record(delta, placeholder) for delta in range(batch._num_records))
        batch._buffer, batch._pos, batch._decompressed = bytearray(records), 0, True
        return None

    DefaultRecordBatch._maybe_uncompress = bounded


def _record(offset_delta: int, value: bytes) -> bytes:
    """In the wire format: attributes, time, offset, no key, the value, and no headers."""
    body = b"\0" + b"".join(map(_varint, (0, offset_delta, -1, len(value)))) + value + _varint(0)
    return _varint(len(body)) + body


def _varint(number: int) -> bytes:
    encoded = bytearray()
    encode_varint(number, encoded.append)
    return bytes(encoded)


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
