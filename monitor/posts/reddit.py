"""Reddit's comments and submissions: bare, as `{kind, data}`, or in a listing."""

import msgspec
from msgspec import Raw, Struct

from monitor.posts.post import (
    Deletion,
    Item,
    Notice,
    ParseError,
    Payload,
    Post,
    PrivacyFlags,
    Short,
    Signatures,
    Time,
    read_page,
    starts_with,
)
from monitor.posts.times import seconds
from monitor.text.folding import unescape

_DELETED = ("[deleted]", "[removed]")


class _Content(PrivacyFlags, kw_only=True):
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


_decode = msgspec.json.Decoder(_Content).decode


def _content(payload: Payload) -> list[Item]:
    content = _decode(payload)
    if content.body is None and content.title is None:
        raise ParseError("wrong_type", "the Reddit object has neither body nor title")
    # Comments and submissions are numbered apart, so an id is whole only with its prefix.
    name = f"{'t3' if content.body is None else 't1'}_{content.id}"
    replies = _thing(content.replies) if starts_with(content.replies, "{") else []
    private = content.subreddit_type == "private" or content.dest is not None or content.marked_private
    for reply in replies:
        if isinstance(reply, Post):
            reply.private |= private
    if (content.body or content.selftext) in _DELETED:
        return [Deletion("reddit", name, "deleted"), *replies]
    post = Post(
        "reddit",
        name,
        unescape("\n".join(filter(None, [content.title, content.selftext, content.body]))),
        seconds(content.created_utc),
        author=None if content.author in _DELETED else content.author,
        private=private,
        repost_of=content.crosspost_parent,
        revision=int(seconds(content.edited) or 0),
    )
    return [post, *replies]


def _thing(payload: Payload) -> list[Item]:
    thing = msgspec.json.decode(payload, type=_Thing)
    if thing.kind in ("t1", "t3"):
        return _content(thing.data)
    if thing.kind == "t4":
        return [Post("reddit", f"t4_{_decode(thing.data).id}", "", private=True)]
    if thing.kind == "Listing":
        return read_page(msgspec.json.decode(thing.data, type=_Listing).children, _thing)
    if thing.kind in ("more", "t2", "t5"):
        return [Notice()]
    raise ParseError("unknown_shape", "a Reddit object of an unknown kind")


SIGNATURES: Signatures = [
    ("only kind data", _thing),
    *(
        (f"{text} {marker}", _content)
        for text in ("body", "title selftext")
        for marker in ("subreddit", "created_utc")
    ),
]
