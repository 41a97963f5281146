"""The shapes that archives, scrapers and API pages have, and the rules that rows share with them."""

import pytest

from monitor.posts.parser import parse
from tests.rig.pipeline import read

URI = "at://did:plc:a/app.bsky.feed.post/1"
VIEW = {
    "uri": URI,
    "author": {"did": "did:plc:a"},
    "record": {"text": "hi", "createdAt": "2099-01-01T00:00:00Z"},
    "indexedAt": "2024-01-01T00:00:00Z",
}
SCRAPED = {
    "id": 1,
    "rawContent": "hi",
    "date": "2024-01-01 00:00:00+00:00",
    "user": {"id": 7},
    "retweetedTweet": None,
}
COMMENT = {"id": "abc", "subreddit": "s", "body": "hi", "created_utc": 1_704_067_200}
YOUTUBE = {
    "kind": "youtube#comment",
    "etag": "e",
    "id": "Ug1",
    "snippet": {"textDisplay": "<b>hi</b>", "publishedAt": "2024-01-01T00:00:00Z"},
}
TWEET = {"id": "1", "text": "hi", "created_at": "2024-01-01T00:00:00Z"}


def activity(kind, payload, **more):
    return {"data": {"event_type": kind, "payload": payload, **more}}


@pytest.mark.parametrize(
    ("payload", "case"),
    [
        (
            {"tweet": {"id_str": "1", "full_text": "hi", "created_at": "Mon Jan 01 00:00:00 +0000 2024"}},
            "twitter:1",
        ),
        (
            {
                "tweet": TWEET
                | {"id_str": "2", "edit_info": {"edit": {"editControlInitial": {"editTweetIds": ["1", "2"]}}}}
            },
            "twitter:1",
        ),
        (activity("post.create", TWEET), "twitter:1"),
        (SCRAPED, "twitter:1"),
        ({"feed": [{"post": VIEW}], "cursor": "c"}, f"bluesky:{URI}"),
        ({"posts": [VIEW], "hitsTotal": 1}, f"bluesky:{URI}"),
        ({"thread": {"notFound": True, "replies": [{"post": VIEW}]}}, f"bluesky:{URI}"),
        ({"data": [COMMENT]}, "reddit:t1_abc"),
        ({"cid": "Ug1", "text": "hi", "time": "a year ago", "time_parsed": 1_704_067_200.0}, "youtube:Ug1"),
        (
            {
                "kind": "youtube#commentThreadListResponse",
                "etag": "e",
                "items": [{"kind": "youtube#commentThread", "snippet": {"topLevelComment": YOUTUBE}}],
            },
            "youtube:Ug1",
        ),
        (TWEET | {"created_at": "01-Jan-2024 12:00AM", "is_retweet": "FALSE", "deleted": "0"}, "plain:1"),
    ],
)
def test_a_post_is_read_with_its_id_and_time(payload, case):
    (post,) = read(payload).posts
    assert post.case == case
    assert post.text == "hi"
    assert post.created == 1_704_067_200


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (TWEET | {"is_retweet": "TRUE"}, "repost"),
        (TWEET | {"repost_of": "9"}, "repost"),
        (TWEET | {"text": "RT @a: hi"}, "repost"),
        ({"tweet": {"id_str": "1", "full_text": "RT @a: hi"}}, "repost"),
        (SCRAPED | {"retweetedTweet": SCRAPED}, "repost"),
        ({"feed": [{"post": VIEW, "reason": {"$type": "app.bsky.feed.defs#reasonRepost"}}]}, "repost"),
        (SCRAPED | {"user": {"protected": True}}, "private"),
        (
            activity(
                "post.create",
                TWEET | {"author_id": "7"},
                includes={"users": [{"data": {"id": "7", "protected": True}}]},
            ),
            "private",
        ),
        (activity("dm.received", {"text": "hi"}), "private"),
        (VIEW | {"author": {"did": "d", "labels": [{"val": "!no-unauthenticated"}]}}, "opted_out"),
    ],
)
def test_a_post_is_skipped(payload, reason):
    assert [skip for *_, skip in read(payload).skipped] == [reason]


@pytest.mark.parametrize(
    ("payload", "post_id"),
    [
        (COMMENT | {"_meta": {"was_deleted_later": True}}, "t1_abc"),
        (COMMENT | {"body": "[ Removed by Reddit ]"}, "t1_abc"),
        (
            {
                "id": "abc",
                "subreddit": "s",
                "title": "hi",
                "selftext": "",
                "removed_by_category": "moderator",
            },
            "t3_abc",
        ),
        (TWEET | {"title": "hi", "text": "[removed]"}, "1"),
        (TWEET | {"deleted": "moderator"}, "1"),
        (activity("post.delete", {"id": "1"}), "1"),
        ({"tweet": TWEET | {"id_str": "1", "deleted_at": "2024-02-01"}}, "1"),
        (
            {
                "id": "1760000000000000031",
                "action": "delete",
                "reason": "protected",
                "created_at": "2024-02-20",
            },
            "1760000000000000031",
        ),
    ],
)
def test_a_deleted_post_is_retracted_and_not_scored(payload, post_id):
    batch = read(payload)
    assert [deletion.id for _, deletion in batch.deletions] == [post_id]
    assert batch.posts == []


@pytest.mark.parametrize(
    "payload",
    [
        {"id": "42", "action": "delete", "reason": "suspended", "created_at": "2014-01-01"},
        {"id": "1", "action": "delete", "reason": "scrub_geo"},
        {"data": {"delete": {"favorite": {"id": "1"}}}},
        activity("follow.follow", {}),
    ],
)
def test_what_names_no_post_deletes_none(payload):
    assert read(payload).outcomes == {"notice": 1}


def test_a_title_and_its_text_are_one_post():
    assert read(TWEET | {"title": "Week one"}).posts[0].text == "Week one\nhi"


def test_a_long_post_without_its_note_is_truncated():
    cut = {"id": "1", "text": "word " * 55 + "and… https://t.co/abc"}
    posts = read(
        {"data": cut}, {"data": cut | {"note_tweet": {"text": "all"}}}, {"data": {"id": "2", "text": "well…"}}
    ).posts
    assert [post.truncated for post in posts] == [True, False, False]


@pytest.mark.parametrize(
    "payload", [{"undrop": {"status": {"id": 1}}}, {"data": {"undrop": {"tweet": {"id": "1"}}}}]
)
def test_undrop_restores_and_retracts_no_revision(payload):
    ((_, deletion),) = read(payload).deletions
    assert deletion.reason == "restored"
    assert deletion.before_revision == 0


@pytest.mark.parametrize(
    ("key", "case"),
    [
        (URI, f"bluesky:{URI}"),
        ('{"uri": "https://m.example/users/a/statuses/1"}', "mastodon:https://m.example/users/a/statuses/1"),
        ('{"schema": {"name": "Key"}, "payload": "t3_abc"}', "reddit:t3_abc"),
        ("1abcde", "reddit:t1_1abcde"),
        ("7", "plain:7"),
        ('"row-7"', "plain:row-7"),
        ("youtube:Ug1", "youtube:Ug1"),
    ],
)
def test_a_tombstone_retracts_the_post_in_its_key(key, case):
    assert case in [f"{deletion.platform}:{deletion.id}" for deletion in parse(None, key.encode())]
