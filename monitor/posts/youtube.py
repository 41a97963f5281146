"""YouTube comments, from its Data API and from youtube-comment-downloader."""

import msgspec
from msgspec import Raw, Struct

from monitor.posts.post import Item, ParseError, Payload, Post, Short, Signatures, Time, read_page
from monitor.posts.times import seconds
from monitor.text.folding import html_to_text


class _Downloaded(Struct):
    cid: Short
    text: str
    channel: Short | None = None
    time_parsed: Time = None


class _Channel(Struct):
    value: Short | None = None


class _Snippet(Struct, rename="camel"):
    text_original: str | None = None
    text_display: str = ""
    published_at: Time = None
    author_channel_id: _Channel | None = None
    top_level_comment: Raw = Raw(b"{}")


class _Replies(Struct):
    comments: list[Raw] = []


class _Resource(Struct):
    kind: str
    id: Short = ""
    snippet: _Snippet = msgspec.field(default_factory=_Snippet)
    replies: _Replies = msgspec.field(default_factory=_Replies)
    items: list[Raw] = []


_decode_downloaded = msgspec.json.Decoder(_Downloaded).decode


def _downloaded(payload: Payload) -> list[Item]:
    comment = _decode_downloaded(payload)
    return [Post("youtube", comment.cid, comment.text, seconds(comment.time_parsed), author=comment.channel)]


def _resource(payload: Payload) -> list[Item]:
    resource = msgspec.json.decode(payload, type=_Resource)
    snippet = resource.snippet
    match resource.kind.removeprefix("youtube#"):
        case "comment":
            text, author = (
                snippet.text_original or html_to_text(snippet.text_display),
                snippet.author_channel_id,
            )
            return [
                Post(
                    "youtube",
                    resource.id,
                    text,
                    seconds(snippet.published_at),
                    author=author.value if author else None,
                )
            ]
        case "commentThread":
            return read_page([snippet.top_level_comment, *resource.replies.comments], _resource)
        case "commentThreadListResponse" | "commentListResponse":
            return read_page(resource.items, _resource)
    raise ParseError("unknown_shape", "a YouTube resource that holds no comments")


SIGNATURES: Signatures = [
    ("cid text", _downloaded),
    ("kind etag snippet", _resource),
    ("kind etag items", _resource),
]
