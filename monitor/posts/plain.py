"""`{"id", "text"}` from any source, and the rows of files."""

import msgspec

from monitor.posts.post import (
    Deletion,
    Id,
    Item,
    Notice,
    ParseError,
    Payload,
    Post,
    PrivacyFlags,
    Short,
    Signatures,
    Time,
)
from monitor.posts.reddit import is_removed, with_title
from monitor.posts.times import seconds

_NO = frozenset({"", "none", "false", "f", "no", "n", "0", "0.0"})


class User(PrivacyFlags):
    """The author, as Twitter's payloads give them."""

    id: Id | None = None


class Texts(PrivacyFlags):
    """The fields that may hold a post's text."""

    text: str | None = None
    tweet: str | None = None
    full_text: str | None = None

    @property
    def fullest(self) -> str | None:
        """None if all are null."""
        return self.full_text or self.text or self.tweet or self.text


class _Plain(Texts):
    id: Id | None = None
    tweet_id: Id | None = None
    title: object = None
    created_at: Time = None
    lang: Short | None = None
    author: Id | None = None
    user: User | str | int | None = None
    is_retweet: object = None
    repost_of: Id | None = None
    deleted: object = None


_decode = msgspec.json.Decoder(_Plain).decode


def _is_set(flag: object) -> bool:
    return bool(flag) and str(flag).lower() not in _NO


def read(payload: Payload) -> list[Item]:
    """Any object with a text."""
    plain = _decode(payload)
    text = plain.fullest
    if text is None:
        raise ParseError("wrong_type", "the text is null")
    post_id = plain.id if plain.tweet_id is None else plain.tweet_id
    post = Post("plain", "" if post_id is None else str(post_id).strip(), text, seconds(plain.created_at))
    post.lang, post.author, post.private = plain.lang, plain.author, plain.marked_private
    if isinstance(plain.user, User):  # A tweet that its collector trimmed.
        post.platform, post.author = "twitter", post.author or plain.user.id
        post.private |= plain.user.marked_private
    title = plain.title if isinstance(plain.title, str) else None
    if is_removed(text, title) or _is_set(plain.deleted):
        return [Deletion(post.platform, post.id, "deleted") if post.id else Notice()]
    if title:
        post.text = with_title(title, text)
    if plain.repost_of not in (None, "0", 0) or _is_set(plain.is_retweet):
        post.repost_of = str(plain.repost_of or "")
    return [post]


SIGNATURES: Signatures = [("text", read), ("full_text", read), ("tweet", read)]
