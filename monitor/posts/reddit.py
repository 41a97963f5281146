"""Reddit's comments and submissions: bare, as `{kind, data}`, or in a listing."""

import re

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
_NOTICE = re.compile(r"\[ ?(?:deleted(?: by user)?|removed|Removed by (?:Reddit|moderator).{0,200}) ?\]\s*")


class _Meta(Struct):
    """What Arctic Shift saw when it fetched the post a second time."""

    was_deleted_later: bool | None = None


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
    removed_by_category: str | None = None
    meta: _Meta | None = msgspec.field(default=None, name="_meta")
    replies: Raw = Raw(b"null")


class _Thing(Struct):
    kind: str
    data: Raw


class _Listing(Struct):
    children: list[Raw]


_decode = msgspec.json.Decoder(_Content).decode


def is_removed(text: str | None, title: str | None) -> bool:
    """Whether Reddit has put a notice in place of a post's words."""
    return bool((text and _NOTICE.fullmatch(text)) or (title and _NOTICE.fullmatch(title)))


def with_title(title: str | None, text: str | None) -> str:
    """A title and its text are one post."""
    return "\n".join(filter(None, [title, text]))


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
    gone = content.removed_by_category or (content.meta and content.meta.was_deleted_later)
    if gone or is_removed(content.body or content.selftext, content.title):
        return [Deletion("reddit", name, "deleted"), *replies]
    post = Post(
        "reddit",
        name,
        unescape(with_title(content.title, content.selftext or content.body)),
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
