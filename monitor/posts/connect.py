"""Tweets as Kafka Connect's Twitter sources write them."""

import msgspec
from msgspec import Struct

from monitor.posts.post import Id, Item, Payload, Post, PrivacyFlags, Short, Signatures, Time
from monitor.posts.times import seconds
from monitor.text.folding import unescape


class _User(Struct, rename="pascal"):
    id: Id | None = None
    protected: bool | None = None


class _Place(Struct, rename="pascal"):
    country_code: Short | None = None


class _Status(PrivacyFlags, rename="pascal", kw_only=True):
    id: Id
    text: str
    created_at: Time = None
    lang: Short | None = None
    user: _User | None = None
    place: _Place | None = None
    retweet: bool | None = None
    truncated: bool | None = None


class _CamelUser(Struct):
    id: Id | None = None
    protected: bool | None = None


class _CamelStatus(_Status, rename="camel", kw_only=True):
    id: Id
    text: str
    created_at: Time = None
    lang: Short | None = None
    user: _CamelUser | None = None  # type: ignore[assignment]
    retweet: bool | None = msgspec.field(default=None, name="isRetweet")


def _post(status: _Status) -> list[Item]:
    user, reposted = status.user or _User(), status.retweet
    post = Post(
        "twitter",
        str(status.id),
        unescape(status.text),
        seconds(status.created_at),
        status.lang,
        user.id,
        bool(user.protected) or status.marked_private,
        repost_of="" if reposted else None,
        truncated=bool((status.truncated or status.text.startswith("RT @")) and "…" in status.text[-30:]),
        country=status.place.country_code if status.place else None,
    )
    return [post]


def _pascal(payload: Payload) -> list[Item]:
    return _post(msgspec.json.decode(payload, type=_Status))


def _camel(payload: Payload) -> list[Item]:
    return _post(msgspec.json.decode(payload, type=_CamelStatus))


SIGNATURES: Signatures = [("Id Text", _pascal), ("id text createdAt user", _camel)]
