"""Reddit's comments and submissions: bare, as `{kind, data}`, or in a listing."""

import msgspec
from msgspec import Raw, Struct

from monitor.posts.post import (
    Item,
    Notice,
    Payload,
    Post,
    Shapes,
    Short,
    Time,
    Unreadable,
    Withdrawal,
    each,
    opens_with,
)
from monitor.posts.times import seconds
from monitor.text.folding import unescape

_GONE = ("[deleted]", "[removed]")


class _Writing(Struct):
    id: Short
    body: str | None = None
    title: str | None = None
    selftext: str | None = None
    created_utc: Time = None
    edited: float | bool | None = None
    author: Short | None = None
    subreddit_type: str | None = None
    crosspost_parent: Short | None = None
    dest: str | None = None
    replies: Raw = Raw(b"null")


class _Thing(Struct):
    kind: str
    data: Raw


class _Listing(Struct):
    children: list[Raw]


_decode = msgspec.json.Decoder(_Writing).decode


def _writing(payload: Payload) -> list[Item]:
    writing = _decode(payload)
    if writing.body is None and writing.title is None:
        raise Unreadable("wrong_type", "the Reddit object has neither body nor title")
    # Comments and submissions are numbered apart, so an id is whole only with its prefix.
    name = f"{'t3' if writing.body is None else 't1'}_{writing.id}"
    replies = _thing(writing.replies) if opens_with(writing.replies, "{") else []
    private = writing.subreddit_type == "private" or writing.dest is not None
    for reply in replies:
        if isinstance(reply, Post):
            reply.private |= private
    if (writing.body or writing.selftext) in _GONE:
        return [Withdrawal("reddit", name, "deleted"), *replies]
    post = Post(
        "reddit",
        name,
        unescape("\n".join(filter(None, [writing.title, writing.selftext, writing.body]))),
        seconds(writing.created_utc),
        author=None if writing.author in _GONE else writing.author,
        private=private,
        repost_of=writing.crosspost_parent,
        revision=int(seconds(writing.edited) or 0),
    )
    return [post, *replies]


def _thing(payload: Payload) -> list[Item]:
    thing = msgspec.json.decode(payload, type=_Thing)
    if thing.kind in ("t1", "t3"):
        return _writing(thing.data)
    if thing.kind == "t4":
        return [Post("reddit", f"t4_{_decode(thing.data).id}", "", private=True)]
    if thing.kind == "Listing":
        return each(msgspec.json.decode(thing.data, type=_Listing).children, _thing)
    if thing.kind in ("more", "t2", "t5"):
        return [Notice()]
    raise Unreadable("unknown_shape", "a Reddit object of an unknown kind")


SHAPES: Shapes = [
    ("only kind data", _thing),
    *(
        (f"{text} {marker}", _writing)
        for text in ("body", "title selftext")
        for marker in ("subreddit", "created_utc")
    ),
]
