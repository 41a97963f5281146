"""Twitter's v1.1 API: tweets from streams and REST, and the notices between them."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from monitor.posts.post import (
    Deletion,
    Id,
    Item,
    ParseError,
    Payload,
    Post,
    PrivacyFlags,
    RetractionReason,
    Short,
    Signatures,
    Time,
    notice,
    read_page,
    restored,
)
from monitor.posts.times import seconds
from monitor.text.folding import unescape


class Rule(Struct, gc=False):
    """The collector's rule that a tweet matched."""

    tag: Short | None = None


Rules = Annotated[list[Rule], msgspec.Meta(max_length=200)]


class _Identified(PrivacyFlags):
    id: Id | None = None
    id_str: Short | None = None


class _Extended(Struct, gc=False):
    full_text: str


class _Place(Struct, gc=False):
    country_code: Short | None = None


class Edit(_Identified):
    """A tweet's revisions, the oldest first."""

    edit_tweet_ids: list[Short] = msgspec.field(default_factory=list)


class _Revisions(Struct, rename="camel"):
    """An archive's edit history. It stands under `initial`, or under `edit` and `editControlInitial`."""

    edit_tweet_ids: list[Short] = []
    initial: _Revisions | None = None
    edit: _Revisions | None = None
    edit_control_initial: _Revisions | None = None

    @property
    def ids(self) -> list[str]:
        inner = self.initial or self.edit or self.edit_control_initial
        return inner.ids if inner else self.edit_tweet_ids


class _Tweet(_Identified):
    text: str | None = None
    full_text: str | None = None
    extended_tweet: _Extended | None = None
    truncated: bool | None = None
    created_at: Time = None
    timestamp_ms: Time = None
    lang: Short | None = None
    user: _Identified | None = None
    place: _Place | None = None
    retweeted_status: _Tweet | None = None
    edit_history: Edit | None = None
    edit_info: _Revisions | None = None
    deleted_at: Time = None
    matching_rules: Rules | None = None


class _About(_Identified):
    status: _Identified | None = None


class _Compliance(Struct):
    delete: _About | None = None
    drop: _About | None = None
    status_withheld: _About | None = None
    undrop: _About | None = None
    tweet_edit: Edit | None = None


class _Search(Struct):
    statuses: list[msgspec.Raw]


_decode = msgspec.json.Decoder(_Tweet).decode


def tags_of(rules: Rules | None) -> tuple[str, ...]:
    """The tags of the rules that have one."""
    return tuple(rule.tag for rule in rules if rule.tag) if rules else ()


def revision_in(history: list[str], post_id: str) -> tuple[str | None, int]:
    """A tweet's first id and revision, from its edit history."""
    return (
        (history[0], history.index(post_id) if post_id in history else len(history)) if history else (None, 0)
    )


def edited(post_id: str, history: list[str]) -> Deletion:
    """A notice that a tweet replaces its earlier revisions."""
    first_id, revision = revision_in(history, post_id)
    return Deletion("twitter", post_id, "edited", first_id, revision)


def _id(thing: _Identified) -> str:
    # Numeric ids have often been through a float on the way.
    return thing.id_str or ("" if thing.id is None else str(thing.id))


def fast_path_decoder(other_keys: Iterable[str]) -> Callable[[Payload], list[Item] | None]:
    """Reads a tweet in one pass, or returns None for a payload that has any of `other_keys`."""
    never = Annotated[str, msgspec.Meta(pattern="(?!)")]
    forbidden = [
        (f"forbidden_{n}", never, msgspec.field(default="", name=key))
        for n, key in enumerate(set(other_keys) - set(_Tweet.__struct_fields__))
    ]
    decode: Callable[[Payload], Any] = msgspec.json.Decoder(
        msgspec.defstruct("FastPathTweet", forbidden, bases=(_Tweet,))
    ).decode

    def read(payload: Payload) -> list[Item] | None:
        try:
            tweet = decode(payload)
        except msgspec.ValidationError:
            return None
        return _post(tweet) if tweet.id_str and (tweet.text or tweet.full_text) else None

    return read


def _tweet(payload: Payload) -> list[Item]:
    return _post(_decode(payload))


def _post(tweet: _Tweet) -> list[Item]:
    source = tweet.retweeted_status or tweet
    whole = source.extended_tweet.full_text if source.extended_tweet else source.full_text
    text = whole or source.text
    if text is None:
        raise ParseError("wrong_type", "the tweet has no text")
    user, post_id = tweet.user or _Identified(), _id(tweet)
    if tweet.deleted_at:  # In an archive's deleted-tweets.js.
        return [Deletion("twitter", post_id, "deleted")]
    history = (
        tweet.edit_history.edit_tweet_ids
        if tweet.edit_history
        else tweet.edit_info.ids
        if tweet.edit_info
        else []
    )
    first_id, revision = revision_in(history, post_id)
    post = Post(
        "twitter",
        post_id,
        unescape(text),
        seconds(tweet.timestamp_ms or tweet.created_at),
        tweet.lang,
        _id(user) or None,
        tweet.marked_private
        or user.marked_private
        or bool(source is not tweet and source.user and source.user.marked_private),
        None if source is tweet else _id(source),
        first_id,
        revision,
        bool(source.truncated and not whole),
        tweet.place.country_code if tweet.place else None,
        tags_of(tweet.matching_rules),
    )
    return [post]


def _search(payload: Payload) -> list[Item]:
    return read_page(msgspec.json.decode(payload, type=_Search).statuses, _tweet)


def _compliance(payload: Payload) -> list[Item]:
    event = msgspec.json.decode(payload, type=_Compliance)
    if event.tweet_edit:
        return [edited(_id(event.tweet_edit), event.tweet_edit.edit_tweet_ids)]
    about = event.delete or event.drop or event.undrop or event.status_withheld or _About()
    reason: RetractionReason = "deleted" if event.delete else "dropped" if event.drop else "withheld"
    if tweet_id := _id(about.status or about):
        return [restored("twitter", tweet_id) if event.undrop else Deletion("twitter", tweet_id, reason)]
    raise ParseError("unknown_shape", "the notice names no tweet")


USER_NOTICES = [
    f"user_{verb}"
    for verb in ("withheld", "delete", "undelete", "protect", "unprotect", "suspend", "unsuspend")
]
_NOTICES = ["limit", "warning", "disconnect", "friends", "friends_str", "scrub_geo", *USER_NOTICES]

SIGNATURES: Signatures = [
    *(
        (f"{marker} {text}", _tweet)
        for marker in ("id_str", "retweeted_status", "extended_tweet", "truncated user")
        for text in ("text", "full_text")
    ),
    ("statuses", _search),
    *((f"only {key}", _compliance) for key in ("delete", "drop", "undrop", "status_withheld", "tweet_edit")),
    *((f"only {key}", notice) for key in _NOTICES),
    ("event source target", notice),
]
