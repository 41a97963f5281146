"""Recognises a payload by its top-level keys and hands it to its platform's reader."""

from codecs import BOM_UTF8
from functools import lru_cache

import msgspec
from msgspec import Raw

from monitor.posts import (
    bluesky,
    connect,
    direct_messages,
    mastodon,
    plain,
    reddit,
    snscrape,
    twitter_v1,
    twitter_v2,
    youtube,
)
from monitor.posts.post import (
    Item,
    Notice,
    ParseError,
    Payload,
    Reader,
    Signatures,
    read_page,
    replace_lone_surrogates,
    starts_with,
)
from monitor.posts.tombstones import tombstone

MAX_RECORD_BYTES = 16 * 2**20
OVERSIZED_BATCH = b"\0oversized"
"""Stands for the value of each record in a compressed batch that was too large to expand."""
_MAX_JSON_VALUES = 1_000_000
"""Each value costs far more memory than its two bytes of JSON. They are counted by their commas."""
_decode_top_level = msgspec.json.Decoder(dict[str, Raw] | list[Raw]).decode


class _Wrapped(msgspec.Struct):
    payload: Raw


def parse(value: bytes | None, key: bytes | None = None) -> list[Item]:
    """All that a record holds: never nothing, and never an exception."""
    try:
        if value is None:
            return tombstone(key)
        if len(value) > MAX_RECORD_BYTES:
            raise ParseError("too_large", f"{len(value)} bytes; the limit is {MAX_RECORD_BYTES}")
        if len(value) > _MAX_JSON_VALUES and value.count(b",") > _MAX_JSON_VALUES:
            raise ParseError("too_large", f"more than {_MAX_JSON_VALUES} JSON values")
        try:
            if not value.isascii():
                value.decode()  # The parser checks only the strings that it is asked for.
            # The longest payloads are v1.1 tweets, which open so. Most need only be parsed once.
            return (value.startswith(b'{"created_at"') and _read_if_tweet(value)) or _dispatch(value)
        except msgspec.DecodeError, UnicodeDecodeError:
            return _repair(value)
    except ParseError as error:
        return [error.with_traceback(None)]
    except RecursionError:
        return [ParseError("too_deep", "the JSON is nested too deeply")]


def _repair(value: bytes) -> list[Item]:
    """Read a payload that the parser refused, or say why it cannot be read."""
    if not value.strip():
        return [Notice()]
    if value == OVERSIZED_BATCH:
        raise ParseError("too_large", "its compressed batch expands past the limit")
    if value[0] == 0 or value.startswith((b"Obj\x01", b"\xc3\x01")):
        raise ParseError("binary", "Avro or Protobuf framing; have the collector write JSON")
    value = replace_lone_surrogates(value.removeprefix(BOM_UTF8))
    try:
        value.decode()
        return _dispatch(value)
    except UnicodeDecodeError as error:
        raise ParseError("invalid_utf8", f"not UTF-8 at byte {error.start}") from None
    except msgspec.ValidationError as error:
        raise ParseError("wrong_type", str(error)) from None
    except msgspec.DecodeError as error:
        raise ParseError("invalid_json", f"invalid JSON: {error}") from None


def _dispatch(payload: Payload) -> list[Item]:
    top_level = _decode_top_level(payload)
    if isinstance(top_level, list):
        return read_page(top_level, _element)
    keys = tuple(top_level)
    return (_reader_for if len(payload) < 2**16 else _reader_for.__wrapped__)(keys)(payload)


def _element(payload: Raw) -> list[Item]:
    if starts_with(payload, "["):
        raise ParseError("too_deep", "an array inside an array")
    return _dispatch(payload)


def _unwrap(payload: Payload) -> list[Item]:
    """Kafka Connect's envelope. With a string schema, the payload is JSON inside a string."""
    inner = msgspec.json.decode(payload, type=_Wrapped).payload
    if starts_with(inner, '"'):
        return parse(msgspec.json.decode(inner, type=str).encode())
    return _dispatch(inner)


def _archived(payload: Payload) -> list[Item]:
    """X's archives wrap each tweet. A string under that key is a plain post's text."""
    inner = msgspec.json.decode(payload, type=dict[str, Raw])["tweet"]
    return _dispatch(inner) if starts_with(inner, "{") else plain.read(payload)


def _data_page(payload: Payload) -> list[Item]:
    """Arctic Shift's and Pushshift's pages have the same envelope as X's."""
    if b'"subreddit"' in bytes(payload) and starts_with(
        data := msgspec.json.decode(payload, type=dict[str, Raw])["data"], "["
    ):
        parts = msgspec.json.decode(data, type=list[Raw])
        if parts and starts_with(parts[0], "{") and "subreddit" in _decode_top_level(parts[0]):
            return read_page(parts, _element)
    return twitter_v2.read_envelope(payload)


def _unknown(payload: Payload) -> list[Item]:
    raise ParseError(
        "unknown_shape",
        "no known platform has these keys, and none is named text; for a file, see --text-column",
    )


# The first that fits wins: private messages come first, and any other object with a text last.
_BEFORE_TWEETS: Signatures = [
    *direct_messages.SIGNATURES,
    ("schema payload", _unwrap),
    *mastodon.SIGNATURES,
    *bluesky.SIGNATURES,
    *reddit.SIGNATURES,
]
_SIGNATURES = [
    *_BEFORE_TWEETS,
    ("only tweet", _archived),
    ("only data error", _data_page),
    *snscrape.SIGNATURES,
    *youtube.SIGNATURES,
    *twitter_v1.SIGNATURES,
    *twitter_v2.SIGNATURES,
    *connect.SIGNATURES,
    *plain.SIGNATURES,
]
_read_if_tweet = twitter_v1.fast_path_decoder(key for shape, _ in _BEFORE_TWEETS for key in shape.split())


@lru_cache(maxsize=128)
def _reader_for(keys: tuple[str, ...]) -> Reader:
    present = set(keys)
    for shape, reader in _SIGNATURES:
        first, *rest = shape.split()
        if (rest[0] in present and present <= set(rest)) if first == "only" else {first, *rest} <= present:
            return reader
    return _unknown
