"""The v2 API of Twitter and X: stream envelopes, pages, flattened tweets and compliance events."""

import re

import msgspec
from msgspec import Raw, Struct

from monitor.posts.plain import User
from monitor.posts.post import (
    Deletion,
    Id,
    Item,
    Notice,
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
    starts_with,
)
from monitor.posts.times import seconds
from monitor.posts.twitter_v1 import USER_NOTICES, Rules, edited, revision_in, tags_of
from monitor.text.folding import unescape


class _Note(Struct, gc=False):
    text: str


class _Place(Struct, gc=False):
    id: str | None = None
    place_id: str | None = None
    country_code: Short | None = None


class _Body(PrivacyFlags):
    """A tweet, or a reference to one, which holds the text too once flattened."""

    id: Id | None = None
    type: str | None = None
    text: str | None = None
    full_text: str | None = None
    note_tweet: _Note | None = None
    note_post: _Note | None = None


class _Tweet(_Body):
    created_at: Time = None
    lang: Short | None = None
    author_id: Id | None = None
    author: User | None = None
    user: User | str | int | None = None
    geo: _Place | None = None
    referenced_tweets: list[_Body] | None = None
    referenced_posts: list[_Body] | None = None
    edit_history_tweet_ids: list[Short] | None = None
    edit_history_post_ids: list[Short] | None = None
    matching_rules: Rules | None = None
    event_type: str | None = None
    dm_conversation_id: Id | None = None
    payload: Raw = Raw(b"null")
    includes: Raw = Raw(b"{}")


class _Includes(Struct):
    users: list[User] = []
    places: list[_Place] = []
    tweets: list[_Body] = []
    posts: list[_Body] = []


class _ActivityUser(User):
    data: User | None = None


class _ActivityIncludes(Struct):
    users: list[_ActivityUser] = []
    tweets: list[_Body] = []


class _Envelope(Struct):
    data: Raw
    includes: _Includes | None = None
    matching_rules: Rules | None = None


class _Subject(Struct):
    id: Id


class _Change(Struct):
    tweet: _Subject | None = None
    post: _Subject | None = None
    favorite: _Subject | None = None
    edit_tweet_ids: list[Short] = []


class _Job(Struct):
    id: Id
    action: str
    reason: str | None = None
    created_at: Time = None


_decode = msgspec.json.Decoder(_Tweet).decode
_decode_envelope = msgspec.json.Decoder(_Envelope).decode
_REASONS: dict[str, RetractionReason] = {
    "delete": "deleted",
    "drop": "dropped",
    "withheld": "withheld",
    "tweet_edit": "edited",
    "undrop": "restored",
}
_FIRST_SNOWFLAKE_SECONDS, _LEAST_SNOWFLAKE = 1_288_915_200, 10**11
_CUT = re.compile(r"…(?: https://t\.co/\w+)?$")
_TWEET_LENGTH = 270
_MESSAGES = ("MessageCreate", "ParticipantsJoin", "ParticipantsLeave")
_NOTICES = {"scrub_geo", "user_profile_modification", *USER_NOTICES}


class _Page:
    """Reads tweets with what their envelope says about them."""

    def __init__(self, includes: _Includes, rules: Rules | None) -> None:
        self._protected = {user.id for user in includes.users if user.marked_private}
        self._countries = {place.id: place.country_code for place in includes.places}
        self._originals = {tweet.id: tweet for tweet in includes.tweets + includes.posts}
        self._rules = rules

    def read(self, payload: Payload) -> list[Item]:
        tweet = _decode(payload)
        if tweet.event_type in _MESSAGES:
            return [Post("twitter", str(tweet.id or ""), "", private=True)]
        if tweet.event_type and starts_with(tweet.payload, "{"):
            return _activity(tweet.event_type, tweet.payload, tweet.includes)
        if tweet.text is None:
            return _compliance(payload)
        references = tweet.referenced_tweets or tweet.referenced_posts or ()
        reposted = next((ref for ref in references if ref.type in ("retweeted", "reposted")), None)
        original = reposted and self._originals.get(reposted.id, reposted)
        source = original if original and original.text else tweet
        note = source.note_tweet or source.note_post
        post_id, author = "" if tweet.id is None else str(tweet.id), tweet.author or User()
        text = unescape(note.text if note else source.full_text or source.text or "")
        post = Post(
            "twitter", post_id, text, seconds(tweet.created_at), tweet.lang, tweet.author_id or author.id
        )
        marked = any(
            isinstance(part, PrivacyFlags) and part.marked_private for part in (tweet, author, tweet.user)
        )
        post.private = marked or bool(tweet.dm_conversation_id) or tweet.author_id in self._protected
        if reposted:
            post.repost_of = str(reposted.id or "")
        cut_retweet = source is tweet and text.startswith("RT @")
        post.truncated = (
            not note and (cut_retweet or len(text) > _TWEET_LENGTH) and bool(_CUT.search(text[-40:]))
        )
        history = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids or []
        post.first_id, post.revision = revision_in(history, post_id)
        post.tags = tags_of(tweet.matching_rules or self._rules)
        if tweet.geo:
            post.country = tweet.geo.country_code or self._countries.get(tweet.geo.place_id)
        return [post]


_NO_ENVELOPE = _Page(_Includes(), None)


def read_envelope(payload: Payload) -> list[Item]:
    """A tweet, an event or a page of them under `data`."""
    envelope = _decode_envelope(payload)
    page = _Page(envelope.includes or _Includes(), envelope.matching_rules)
    if starts_with(envelope.data, "["):
        return read_page(msgspec.json.decode(envelope.data, type=list[Raw]), page.read)
    return page.read(envelope.data)


def _activity(kind: str, payload: Raw, includes: Raw) -> list[Item]:
    """An event of the Activity API."""
    if kind == "post.create":
        included = msgspec.json.decode(includes, type=_ActivityIncludes)
        users = [user.data or user for user in included.users]
        return _Page(_Includes(users, tweets=included.tweets), None).read(payload)
    if kind == "post.delete":
        return [Deletion("twitter", str(msgspec.json.decode(payload, type=_Subject).id), "deleted")]
    return [Post("twitter", "", "", private=True) if kind.startswith(("dm.", "chat.")) else Notice()]


def _compliance(payload: Payload) -> list[Item]:
    for kind, body in msgspec.json.decode(payload, type=dict[str, Raw]).items():
        if kind in _NOTICES:
            return [Notice()]
        if kind in _REASONS:
            change = msgspec.json.decode(body, type=_Change)
            if (subject := change.tweet or change.post) and kind == "tweet_edit":
                return [edited(str(subject.id), change.edit_tweet_ids)]
            if subject and kind == "undrop":
                return [restored("twitter", str(subject.id))]
            if change.favorite:
                return [Notice()]
            if subject:
                return [Deletion("twitter", str(subject.id), _REASONS[kind])]
    raise ParseError("unknown_shape", "neither a tweet with text nor a known compliance event")


def _names_a_user(job: _Job) -> bool:
    """Results about users and about tweets look alike, but a tweet's id holds its time since late 2010."""
    about_account = job.reason in ("deactivated", "protected", "suspended")
    recent = (seconds(job.created_at) or 0) > _FIRST_SNOWFLAKE_SECONDS
    return about_account and recent and str(job.id).isdecimal() and int(job.id) < _LEAST_SNOWFLAKE


def _job_result(payload: Payload) -> list[Item]:
    job = msgspec.json.decode(payload, type=_Job)
    if "scrub_geo" in (job.action, job.reason) or _names_a_user(job):
        return [Notice()]
    if job.action == "delete":
        return [Deletion("twitter", str(job.id), "deleted")]
    raise ParseError("unknown_shape", "a compliance result with an unknown action")


_MARKERS = (
    "edit_history_tweet_ids",
    "edit_history_post_ids",
    "referenced_tweets",
    "referenced_posts",
    "note_tweet",
    "note_post",
    "author_id",
    "conversation_id",
    "__twarc",
    "matching_rules",
    "dm_conversation_id",
    "event_type",
)
SIGNATURES: Signatures = [
    *((f"{marker} text", _NO_ENVELOPE.read) for marker in _MARKERS),
    ("only data includes matching_rules meta errors __twarc", read_envelope),
    ("id action reason", _job_result),
    ("only errors meta __twarc", notice),
    ("only meta __twarc", notice),
    ("title detail type", notice),
]
