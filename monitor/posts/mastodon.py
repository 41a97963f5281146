"""Mastodon statuses, bare or inside the events of its streaming API."""

import msgspec
from msgspec import Struct

from monitor.posts.post import (
    Deletion,
    Id,
    Item,
    Notice,
    ParseError,
    Payload,
    Post,
    Short,
    Signatures,
    Time,
    notice,
    replace_lone_surrogates,
)
from monitor.posts.times import seconds
from monitor.text.folding import html_to_text

_NOTICES = (
    "notification",
    "filters_changed",
    "announcement",
    "announcement.reaction",
    "announcement.delete",
    "notifications_merged",
)


class _Account(Struct):
    id: Id | None = None
    url: Short | None = None
    noindex: bool | None = None


class _Status(Struct):
    id: Id
    uri: Short
    visibility: str
    content: str | None = None
    text: str | None = None
    spoiler_text: str | None = None
    created_at: Time = None
    edited_at: Time = None
    language: Short | None = None
    account: _Account | None = None
    reblog: _Status | None = None


class _Event(Struct):
    event: str
    payload: str | None = None


_decode = msgspec.json.Decoder(_Status).decode


def _status(payload: Payload) -> list[Item]:
    status = _decode(payload)
    source, account = status.reblog or status, status.account or _Account()
    private = not {status.visibility, source.visibility} <= {"public", "unlisted"}
    # The source text comes in place of the content only in the reply to a deletion.
    if status.content is None and not private:
        return [Deletion("mastodon", str(status.id), "deleted", status.uri)]
    body = html_to_text(source.content or "")
    post = Post(
        "mastodon",
        str(status.id),
        f"{source.spoiler_text}\n{body}" if source.spoiler_text else body,
        seconds(status.created_at),
        source.language,
        account.url or account.id,
        private,
        repost_of=source.uri if status.reblog else None,
        first_id=status.uri,
        revision=round(1000 * (seconds(status.edited_at) or 0)),
        opted_out=any(author and author.noindex for author in (status.account, source.account)),
    )
    return [post]


def _event(payload: Payload) -> list[Item]:
    event = msgspec.json.decode(payload, type=_Event)
    if event.event in ("update", "status.update") and event.payload:
        return _status(replace_lone_surrogates(event.payload.encode()))
    if event.event == "delete" and event.payload:
        return [Deletion("mastodon", event.payload[:512], "deleted")]
    if event.event == "conversation":
        return [Post("mastodon", "", "", private=True)]
    if event.event in _NOTICES:
        return [Notice()]
    raise ParseError("unknown_shape", "a Mastodon event of an unknown kind")


SIGNATURES: Signatures = [
    ("uri visibility content", _status),
    ("uri visibility text", _status),
    ("only event payload stream", _event),
    ("type account group_key", notice),
]
