"""`{"id", "text"}` from any source, and the rows of files."""

import msgspec

from monitor.posts.post import Id, Item, ParseError, Payload, Post, PrivacyFlags, Short, Signatures, Time
from monitor.posts.times import seconds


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
    created_at: Time = None
    lang: Short | None = None
    author: Id | None = None
    user: User | str | int | None = None


_decode = msgspec.json.Decoder(_Plain).decode


def _read(payload: Payload) -> list[Item]:
    plain = _decode(payload)
    text = plain.fullest
    if text is None:
        raise ParseError("wrong_type", "the text is null")
    post_id = plain.id if plain.tweet_id is None else plain.tweet_id
    post = Post("plain", "" if post_id is None else str(post_id).strip(), text, seconds(plain.created_at))
    post.lang, post.author = plain.lang, plain.author
    post.private = plain.marked_private
    if isinstance(plain.user, User):  # A tweet that its collector trimmed.
        post.platform, post.author = "twitter", post.author or plain.user.id
        post.private |= plain.user.marked_private
    return [post]


SIGNATURES: Signatures = [("text", _read), ("full_text", _read), ("tweet", _read)]
