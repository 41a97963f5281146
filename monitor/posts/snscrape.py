"""Tweets as snscrape and twscrape write them."""

import msgspec
from msgspec import Struct

from monitor.posts.plain import User
from monitor.posts.post import Id, Item, Payload, Post, PrivacyFlags, Short, Signatures, Time
from monitor.posts.times import seconds
from monitor.text.folding import unescape


class _Place(Struct, rename="camel"):
    country_code: Short | None = None


class _Tweet(PrivacyFlags, rename="camel", kw_only=True):
    id: Id
    id_str: Short | None = msgspec.field(default=None, name="id_str")
    raw_content: str = ""
    content: str = ""
    date: Time = None
    lang: Short | None = None
    user: User | None = None
    place: _Place | None = None
    retweeted_tweet: _Tweet | None = None


_decode = msgspec.json.Decoder(_Tweet).decode


def _tweet(payload: Payload) -> list[Item]:
    tweet = _decode(payload)
    source = tweet.retweeted_tweet or tweet
    post = Post(
        "twitter",
        tweet.id_str or str(tweet.id),
        unescape(source.raw_content or source.content),
        seconds(tweet.date),
        tweet.lang,
        tweet.user.id if tweet.user else None,
        any(part.marked_private for part in (tweet, tweet.user, source.user) if part),
        repost_of=None if source is tweet else source.id_str or str(source.id),
        country=tweet.place.country_code if tweet.place else None,
    )
    return [post]


SIGNATURES: Signatures = [("id rawContent", _tweet), ("id content retweetedTweet", _tweet)]
