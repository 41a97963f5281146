"""A record with a null value deletes the post that its key names."""

import re
from typing import cast, get_args

from monitor.posts.post import Deletion, Item, ParseError, Platform

_MAX_KEY_BYTES = 4096
# In a JSON key, or in Kafka Connect's Struct{...}. Its Twitter sources write Id or StatusId.
_FIELD = re.compile(
    r"""\b(?P<name>(?:Status)?Id|id|id_str|tweet_id|post_id|cid|uri|name|payload)"""
    r""""? ?[:=] ?"?(?P<id>[^\s",{}\[]{1,512})"""
)
_BARE = re.compile(r'"?(?P<name>)(?P<id>[^\s"{}]{1,512})"?')
_REDDIT_ID = re.compile(r"[a-z0-9]{5,10}")


def tombstone(key: bytes | None) -> list[Item]:
    """A deletion for each platform whose ids have that form, since a key does not say which it is."""
    text = key.decode(errors="replace") if key and len(key) < _MAX_KEY_BYTES else ""
    # A schema's own names come before its payload.
    named = _BARE.fullmatch(text) or _FIELD.search(text, max(text.find('"payload"'), 0))
    if not named or not text.isprintable():
        raise ParseError("unknown_shape", "a null value whose key names no post")
    candidates = [("twitter", named["id"])] if named["name"].endswith("Id") else _candidates(named["id"])
    return [Deletion(cast("Platform", platform), post_id, "deleted") for platform, post_id in candidates]


def _candidates(post_id: str) -> list[tuple[str, str]]:
    prefix, _, rest = post_id.partition(":")
    if prefix in get_args(Platform) and rest:  # A case, as our own keys are.
        return [(prefix, rest)]
    if prefix == "at":
        platforms = ["bluesky"]
    elif prefix in ("http", "https"):
        platforms = ["mastodon"]
    elif post_id.startswith(("t1_", "t3_")):
        platforms = ["reddit"]
    elif post_id.startswith("Ug"):
        platforms = ["youtube"]
    else:
        platforms = ["twitter", "mastodon"] if post_id.isdecimal() else []
    on_reddit = [("reddit", f"{kind}_{post_id}") for kind in ("t1", "t3") if _REDDIT_ID.fullmatch(post_id)]
    return [(platform, post_id) for platform in [*platforms, "plain"]] + on_reddit
