"""Classifies kafka-python's errors as retriable or fatal."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from kafka.errors import KafkaError

from monitor.errors import FatalError, RetriableError

_LOGIN = "Kafka refused the login; check sasl_username, sasl_password and sasl_mechanism"
_TOO_LARGE = "Kafka refused a record as too large; raise max.message.bytes on the topic, or max_request_bytes"
_NO_TRANSACTIONS = (
    "the broker lacks a needed request; for one without transactions use --delivery at-least-once"
)
# By name, because the client wraps some of these in the text of a plain KafkaError.
_FATAL = {
    "SaslAuthenticationFailed": _LOGIN,
    "UnsupportedSaslMechanism": _LOGIN,
    "IllegalSaslState": "this listener takes no login; check security_protocol and the port",
    "CERTIFICATE_VERIFY_FAILED": "the broker's certificate is not trusted or lacks its name; see tls_ca_file",
    "CERTIFICATE_REQUIRED": "the broker wants a client certificate; set tls_cert_file and tls_key_file",
    "BAD_CERTIFICATE": "the broker refused the client certificate; check tls_cert_file",
    "CERTIFICATE_UNKNOWN": "the broker refused the client certificate; check tls_cert_file",
    "TopicAuthorizationFailed": "no permission on a topic; grant Read on the input and Write on the outputs",
    "GroupAuthorizationFailed": "no permission on the consumer group; grant Read on it",
    "TransactionalIdAuthorizationFailed": "no permission for transactions; grant Write on the ids GROUP-*",
    "ClusterAuthorizationFailed": "no permission on the cluster; grant IdempotentWrite",
    "MessageSizeTooLarge": _TOO_LARGE,
    "RecordListTooLarge": _TOO_LARGE,
    "InvalidRecord": "Kafka refused a record as invalid; output topics must not be compacted",
    "InvalidTimestamp": "Kafka refused a record's time; check this machine's clock",
    "InvalidTransactionTimeout": "the broker's transaction.max.timeout.ms is below request_timeout_seconds",
    "IncompatibleBrokerVersion": _NO_TRANSACTIONS,
    "UnsupportedVersion": _NO_TRANSACTIONS,
    "KafkaConfiguration": "the Kafka client refused its settings",
    "UnsupportedCodec": "the input uses a compression codec that is not installed",
}


class _LastError(logging.Handler):
    """kafka-python retries a refused first connection, and tells the cause only to its log.

    Its log goes nowhere else: at debug level it holds the records themselves.
    """

    cause: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            if isinstance(argument, BaseException) and (not self.cause or not _advice(self.cause)):
                self.cause = argument


_last = _LastError()


def capture_client_log() -> None:
    """Send kafka-python's log to `_LastError` alone."""
    log = logging.getLogger("kafka")
    log.addHandler(_last)
    log.setLevel(logging.WARNING)
    log.propagate = False


@contextmanager
def translate_errors(action: str, *, connecting: bool = False) -> Iterator[None]:
    """Raise the client's errors as `FatalError` or `RetriableError`."""
    if connecting:
        _last.cause = None
    try:
        yield
    except (KafkaError, ssl.SSLError, ConnectionError, TimeoutError) as error:
        cause = _last.cause if connecting and _last.cause else error
        if advice := _advice(cause):
            raise FatalError(f"{action}: {advice} ({_brief(cause)})") from error
        raise RetriableError(f"{action}: {_brief(cause)}") from error


def _advice(error: BaseException) -> str | None:
    named = f"{type(error).__name__} {error}"
    return next((advice for name, advice in _FATAL.items() if name in named), None)


def _brief(error: BaseException) -> str:
    return " ".join(str(error).split())[:200] or type(error).__name__
