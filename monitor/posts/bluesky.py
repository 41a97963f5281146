"""Bluesky's Jetstream, in both its envelopes, and the pages of its API."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Raw, Struct

from monitor.posts.post import (
    Deletion,
    Item,
    Notice,
    ParseError,
    Payload,
    Post,
    Short,
    Signatures,
    Time,
    read_page,
    starts_with,
)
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


class _Profile(Struct):
    did: Short
    labels: list[_Label] = []


class _View(Struct, rename="camel"):
    uri: Short
    author: _Profile
    record: _Record
    indexed_at: Time = None
    labels: list[_Label] = []


class _Reason(_Typed):
    by: _Profile | None = None
    uri: Short | None = None


class _Entry(Struct):
    post: Raw = Raw(b"null")
    reason: _Reason | None = None
    replies: list[Raw] = []


class _Page(Struct):
    feed: list[Raw] = []
    posts: list[Raw] = []
    thread: Raw = Raw(b"null")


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
    post = _post(uri, did, _decode_record(commit.record), received)
    post.revision = _microseconds(commit.rev) if commit.operation == "update" else 0
    return [post]


def _post(uri: str, did: str, record: _Record, received: Time, labels: Sequence[_Label] = ()) -> Post:
    # The author's own program wrote createdAt, so it may be unreadable, or later than the post was seen.
    times = [seconds(received)]
    with suppress(ParseError):
        times.append(seconds(record.created_at))
    langs = record.langs or []
    lang = next((lang for lang in langs if lang.lower().startswith("en")), next(iter(langs), None))
    opted_out = any(
        label.val == _OPT_OUT for label in (*labels, *(record.labels.values if record.labels else ()))
    )
    return Post(
        "bluesky", uri, record.text, min(filter(None, times), default=None), lang, did, opted_out=opted_out
    )


def _view(payload: Payload) -> list[Item]:
    view = msgspec.json.decode(payload, type=_View)
    return [_post(view.uri, view.author.did, view.record, view.indexed_at, view.labels + view.author.labels)]


def _entry(payload: Payload) -> list[Item]:
    """Of a feed or a thread. One without a post stands for one that is blocked or gone."""
    entry = msgspec.json.decode(payload, type=_Entry)
    items: list[Item]
    items = _view(entry.post) if starts_with(entry.post, "{") else [Notice()]
    if entry.reason and entry.reason.type.endswith("#reasonRepost") and isinstance(post := items[0], Post):
        # A feed may hold the original too, so the repost is named after who made it.
        reposter = entry.reason.by.did if entry.reason.by else ""
        post.repost_of, post.id, post.author = post.id, entry.reason.uri or f"{post.id}#{reposter}", reposter
    return items + read_page(entry.replies, _entry) if entry.replies else items


def _page(payload: Payload) -> list[Item]:
    page = msgspec.json.decode(payload, type=_Page)
    if starts_with(page.thread, "{"):
        return _entry(page.thread)
    return read_page(page.feed, _entry) if page.feed else read_page(page.posts, _view)


def _microseconds(rev: str) -> int:
    """A repository revision is a time, then ten bits that name a clock."""
    try:
        return int(rev[:13].translate(_CLOCK_DIGITS), 32) >> 10
    except ValueError as error:
        raise ParseError("wrong_type", "the update has no valid rev") from error


SIGNATURES: Signatures = [
    ("did kind", _event),
    ("$type payload", _envelope),
    ("uri author record", _view),
    ("only post reply reason feedContext reqId", _entry),
    ("only feed cursor reqId", _page),
    ("only posts cursor hitsTotal", _page),
    ("only thread threadgate", _page),
]
