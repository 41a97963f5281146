import json

import pytest

from tests.rig.pipeline import read

URI = "at://did:plc:abc/app.bsky.feed.post/3k"
COMMIT = {
    "rev": "3l3qo2vutsw2b",
    "operation": "create",
    "collection": "app.bsky.feed.post",
    "rkey": "3k",
    "record": {"text": "hello", "createdAt": "2024-09-09T19:46:02Z"},
}
STATUS = {
    "id": "11",
    "uri": "https://example.social/s/11",
    "visibility": "public",
    "created_at": "2024-09-09T19:46:02Z",
    "reblog": None,
}
COMMENT = {"id": "k3", "body": "a &gt; b", "subreddit": "x", "created_utc": 1725911162.0, "edited": False}


def jetstream(**changes):
    return {"did": "did:plc:abc", "time_us": 1725911163000000, "kind": "commit", "commit": COMMIT | changes}


def outcome(payload):
    batch = read(payload)
    reasons = [reason for *_, reason in batch.skipped] + [deletion.reason for _, deletion in batch.deletions]
    return reasons or list(batch.outcomes)


@pytest.mark.parametrize(
    "payload",
    [
        jetstream(),
        {
            "$type": "message",
            "payload": COMMIT
            | {"$type": "network.bsky.jetstream.subscribeEvents#commit", "did": "did:plc:abc"},
        },
    ],
)
def test_a_bluesky_post_is_named_by_its_uri(payload):
    (post,) = read(payload).posts
    assert post.case == f"bluesky:{URI}"
    assert post.text == "hello"
    assert post.created == 1725911162


def test_a_bluesky_post_with_a_nonsense_date_takes_the_relays():
    assert read(jetstream(record={"text": "hi", "createdAt": "soon"})).posts[0].created == 1725911163


def test_mastodon_html_becomes_text():
    content = '<p>a &amp; b<br>c</p><p><a href="x"><span class="invisible">https://</span><span>e.org/p</span></a> &lt;3</p>'
    status = STATUS | {"content": content, "spoiler_text": "meds"}
    for payload in (status, {"stream": ["public"], "event": "update", "payload": json.dumps(status)}):
        (post,) = read(payload).posts
        assert post.case == "mastodon:https://example.social/s/11"
        assert post.text == "meds\na & b\nc\nhttps://e.org/p <3"


def test_reddit_listings_comments_and_submissions():
    submission = {"id": "k3", "title": "Title", "selftext": "More", "subreddit": "x"}
    listing = {
        "kind": "Listing",
        "data": {"children": [{"kind": "t1", "data": COMMENT}, {"kind": "more", "data": {}}]},
    }
    posts = read(listing, submission).posts
    assert [(post.id, post.text) for post in posts] == [("t1_k3", "a > b"), ("t3_k3", "Title\nMore")]


@pytest.mark.parametrize(
    ("payload", "wanted"),
    [
        (jetstream(operation="delete"), "deleted"),
        (jetstream(operation="update"), "edited"),
        (jetstream(collection="app.bsky.feed.like"), "notice"),
        (jetstream(record={"text": ""}), "empty"),
        (jetstream(record={"text": "hoi", "langs": ["nl"]}), "language"),
        (jetstream(record={"text": "hoi", "langs": ["nl", "en"]}), "posts"),
        ({"did": "did:plc:abc", "kind": "identity"}, "notice"),
        ({"did": "did:plc:abc", "kind": "novel"}, "dead_letter"),
        ({"id": "1", "text": "secret", "sender": {"did": "x"}, "sentAt": "2024"}, "private"),
        (
            STATUS | {"content": "secret", "visibility": "direct", "edited_at": "2024-09-10T00:00:00Z"},
            "private",
        ),
        (STATUS | {"text": "secret", "visibility": "private"}, "private"),
        (STATUS | {"content": "", "reblog": STATUS | {"content": "x"}}, "repost"),
        (STATUS | {"content": "x", "edited_at": "2024-09-10T00:00:00Z"}, "edited"),
        (STATUS | {"text": "its source, as the reply to a deletion has it"}, "deleted"),
        ({"event": "delete", "payload": "11"}, "deleted"),
        (COMMENT | {"body": "[removed]"}, "deleted"),
        (COMMENT | {"subreddit_type": "private"}, "private"),
        (COMMENT | {"dest": "someone"}, "private"),
        ({"kind": "t4", "data": COMMENT}, "private"),
        ({"id": "1", "text": "secret", "visibility": "direct"}, "private"),
    ],
)
def test_outcomes(payload, wanted):
    assert outcome(payload) == [wanted]
