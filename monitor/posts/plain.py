"""`{"id", "text"}` from any source, and the rows of files."""

import msgspec

from monitor.posts.post import Id, Item, Marked, Payload, Post, Shapes, Short, Time, Unreadable
from monitor.posts.times import seconds


class User(Marked):
    """The author, as Twitter's payloads give them."""

    id: Id | None = None


class Texts(Marked):
    """The names that a text goes by."""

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
        raise Unreadable("wrong_type", "the text is null")
    own_id = plain.id if plain.tweet_id is None else plain.tweet_id
    post = Post("plain", "" if own_id is None else str(own_id).strip(), text, seconds(plain.created_at))
    post.lang, post.author = plain.lang, plain.author
    post.private = plain.hidden
    if isinstance(plain.user, User):  # A tweet that its collector trimmed.
        post.platform, post.author = "twitter", post.author or plain.user.id
        post.private |= plain.user.hidden
    return [post]


SHAPES: Shapes = [("text", _read), ("full_text", _read), ("tweet", _read)]
