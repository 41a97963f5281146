"""Bluesky's Jetstream, in its first form and in the newer envelope."""

import msgspec
from msgspec import Raw, Struct

from monitor.posts.post import Deletion, Item, Notice, ParseError, Payload, Post, Short, Signatures, Time
from monitor.posts.times import seconds

_POSTS = "app.bsky.feed.post"
_OPT_OUT = "!no-unauthenticated"
_NOTICES = ("identity", "account", "sync", "info")
_CLOCK_DIGITS = str.maketrans("234567abcdefghijklmnopqrstuvwxyz", "0123456789abcdefghijklmnopqrstuv")


class _Commit(Struct):
    operation: str
    collection: Short
    rkey: Short
    rev: Short = ""
    record: Raw = Raw(b"null")
    did: Short = ""
    time: Time = None


class _Event(Struct):
    did: Short
    kind: str
    time_us: Time = None
    commit: _Commit | None = None


class _Label(Struct):
    val: Short = ""


class _Labels(Struct):
    values: list[_Label] = []


class _Record(Struct, rename="camel"):
    text: str
    created_at: Time = None
    langs: list[Short] | None = None
    labels: _Labels | None = None


class _Typed(Struct):
    type: str = msgspec.field(name="$type")


class _Envelope(Struct):
    payload: Raw


_decode = msgspec.json.Decoder(_Event).decode
_decode_record = msgspec.json.Decoder(_Record).decode


def _event(payload: Payload) -> list[Item]:
    event = _decode(payload)
    if event.kind == "commit" and event.commit:
        return _commit(event.commit, event.did, event.time_us)
    return _other(event.kind)


def _envelope(payload: Payload) -> list[Item]:
    inner = msgspec.json.decode(payload, type=_Envelope).payload
    kind = msgspec.json.decode(inner, type=_Typed).type.rpartition("#")[2]
    if kind == "commit":
        commit = msgspec.json.decode(inner, type=_Commit)
        return _commit(commit, commit.did, commit.time)
    return _other(kind)


def _other(kind: str) -> list[Item]:
    if kind not in _NOTICES:
        raise ParseError("unknown_shape", "a Jetstream event of an unknown kind")
    return [Notice()]


def _commit(commit: _Commit, did: str, received: Time) -> list[Item]:
    if commit.collection != _POSTS:
        return [Notice()]
    uri = f"at://{did}/{_POSTS}/{commit.rkey}"
    if commit.operation == "delete":
        return [Deletion("bluesky", uri, "deleted")]
    record = _decode_record(commit.record)
    try:
        created = seconds(record.created_at)
    except ParseError:  # The author's own program wrote this field.
        created = None
    langs = record.langs or []
    lang = next((lang for lang in langs if lang.lower().startswith("en")), next(iter(langs), None))
    opted_out = any(label.val == _OPT_OUT for label in (record.labels.values if record.labels else ()))
    revision = _microseconds(commit.rev) if commit.operation == "update" else 0
    return [
        Post(
            "bluesky",
            uri,
            record.text,
            created or seconds(received),
            lang,
            did,
            revision=revision,
            opted_out=opted_out,
        )
    ]


def _microseconds(rev: str) -> int:
    """A repository revision is a time, then ten bits that name a clock."""
    try:
        return int(rev[:13].translate(_CLOCK_DIGITS), 32) >> 10
    except ValueError as error:
        raise ParseError("wrong_type", "the update has no valid rev") from error


SIGNATURES: Signatures = [("did kind", _event), ("$type payload", _envelope)]
