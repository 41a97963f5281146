"""Direct messages of every platform. They are recognised first, and only so that they are skipped."""

import re
from typing import Any

import msgspec

from monitor.posts.post import Item, Payload, Platform, Post, Reader, Signatures

_PRIVACY_MARKER = re.compile(
    rb"""" (?: (?:protected|private) \\*" \s*:\s* (?:true|1)
             | (?:visibility|subreddit_type) \\*" \s*:\s* \\*" (?:private|direct)
             | (?:direct_message|message_?create|recipient|dm_conversation_id|sender_id) )""",
    re.VERBOSE | re.IGNORECASE,
)


def _private(platform: Platform) -> Reader:
    def read(payload: Payload) -> list[Item]:
        fields: dict[str, Any] = msgspec.json.decode(payload)
        inner = fields.get("direct_message")
        post_id = (inner if isinstance(inner, dict) else fields).get("id", "")
        return [Post(platform, str(post_id)[:512], "", private=True)]

    return read


_TWITTER = (
    "direct_message",
    "direct_message_events",
    "message_create",
    "text sender_id",
    "text recipient_id",
    "text recipient",
)
SIGNATURES: Signatures = [
    *((keys, _private("twitter")) for keys in _TWITTER),
    ("text sender sentAt", _private("bluesky")),
    ("body dest", _private("reddit")),
]
