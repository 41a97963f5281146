import pytest

from monitor.posts.parser import parse
from monitor.posts.post import Deletion
from monitor.posts.times import received
from tests.rig.pipeline import RECEIVED, read

BIG = "1212092628029698049"
V1 = {
    "id": 1212092628029698000,
    "id_str": BIG,
    "text": "cut…",
    "created_at": "Tue Dec 31 19:26:16 +0000 2019",
    "user": {"id_str": "7"},
}
V2 = {"id": BIG, "text": "cut…", "author_id": "7", "created_at": "2019-12-31T20:26:16.000+01:00"}
WHOLE = "the whole &amp; true text"
CONNECT = {"Id": int(BIG), "Text": WHOLE, "CreatedAt": 1577820376000, "User": {"Id": 7}}


@pytest.mark.parametrize(
    "payload",
    [
        V1 | {"truncated": True, "extended_tweet": {"full_text": WHOLE}},
        V1 | {"full_text": WHOLE, "quoted_status": V1},
        {"statuses": [V1 | {"text": WHOLE}], "search_metadata": {}},
        [V1 | {"text": WHOLE}],
        {"data": V2 | {"note_tweet": {"text": WHOLE}}},
        {"data": [V2 | {"note_post": {"text": WHOLE}}], "errors": [{"title": "Not Found"}], "meta": {}},
        V2 | {"text": WHOLE, "referenced_tweets": [{"type": "quoted", "id": "1", "text": "theirs"}]},
        CONNECT,
        {"schema": {"type": "struct"}, "payload": CONNECT},
        {"id": int(BIG), "text": WHOLE, "createdAt": "Tue Dec 31 20:26:16 CET 2019", "user": {"id": 7}},
    ],
)
def test_every_form_gives_the_whole_text_exact_id_and_utc_time(payload):
    (post,) = read(payload).posts
    assert post.case == f"twitter:{BIG}"
    assert post.text == "the whole & true text"
    assert post.created == 1577820376
    assert str(post.author) == "7"
    assert post.truncated is False


@pytest.mark.parametrize(
    "payload",
    [
        V1
        | {
            "text": "RT @a: the…",
            "truncated": False,
            "retweeted_status": V1 | {"id_str": "5", "extended_tweet": {"full_text": "the original"}},
        },
        {
            "data": V2 | {"referenced_tweets": [{"type": "retweeted", "id": "5"}]},
            "includes": {"tweets": [{"id": "5", "text": "the original"}]},
        },
        V2 | {"referenced_posts": [{"type": "reposted", "id": "5", "text": "the original"}]},
    ],
)
def test_a_retweet_is_skipped_or_else_marked_and_read_whole(payload):
    assert [reason for *_, reason in read(payload).skipped] == ["repost"]
    (post,) = read(payload, reposts=True).posts
    assert post.id == BIG
    assert post.repost_of == "5"
    assert post.text == "the original"


@pytest.mark.parametrize(
    "extra",
    [
        {},
        {"recipient_id": 1},
        {"sender": {}, "sentAt": ""},
        {"body": "b", "dest": "d"},
        {"id_str": None},
        {"text": None},
        {"lang": 5},
    ],
)
def test_the_order_of_keys_does_not_change_how_a_tweet_is_read(extra):
    """One that opens with `created_at` takes the fast path."""
    usual, reordered = (read(payload | extra) for payload in (V1, {"created_at": None} | V1))
    assert usual.posts == reordered.posts
    assert usual.skipped == reordered.skipped
    assert usual.outcomes == reordered.outcomes


def test_a_truncated_tweet_whose_rest_is_missing_is_marked():
    assert read(V1 | {"truncated": True}).posts[0].truncated


def test_rule_tags_are_passed_on():
    rules = [{"id": "1", "tag": "statins"}, {"id": "2"}]
    assert [
        post.tags
        for post in read({"data": V2, "matching_rules": rules}, V1 | {"matching_rules": rules}).posts
    ] == [("statins",)] * 2


@pytest.mark.parametrize("key", ["edit_history_tweet_ids", "edit_history_post_ids"])
def test_an_edit_keeps_its_case_and_retracts_earlier_revisions_even_if_skipped(key):
    batch = read({"data": V2 | {key: ["1", "2", BIG], "lang": "de"}})
    assert batch.skipped[0][1].case == "twitter:1"
    assert batch.skipped[0][1].revision == 2
    assert batch.deletions[0][1] == Deletion("twitter", BIG, "edited", "1", 2)


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        ({"delete": {"status": {"id": 1212092628029698000, "id_str": BIG}}}, "deleted"),
        ({"delete": {"status": {"id": int(BIG)}}}, "deleted"),
        ({"drop": {"status": {"id_str": BIG}}}, "dropped"),
        ({"status_withheld": {"id": int(BIG), "withheld_in_countries": ["DE"]}}, "withheld"),
        ({"status_withheld": {"status": {"id_str": BIG}}}, "withheld"),
        ({"data": {"delete": {"tweet": {"id": BIG}}}}, "deleted"),
        ({"data": {"withheld": {"tweet": {"id": BIG}}}}, "withheld"),
        ({"id": BIG, "action": "delete", "reason": "protected"}, "deleted"),
    ],
)
def test_compliance_notices_retract(payload, reason):
    assert [deletion for _, deletion in read(payload).deletions] == [Deletion("twitter", BIG, reason)]


@pytest.mark.parametrize(
    "key",
    [BIG, f'{{"Id":{BIG}}}', f'{{"schema":null,"payload":{{"StatusId":{BIG}}}}}', f"Struct{{Id={BIG}}}"],
)
def test_a_connect_tombstone_retracts_the_tweet_in_its_key(key):
    assert parse(None, key.encode())[0] == Deletion("twitter", BIG, "deleted")


@pytest.mark.parametrize(
    "payload",
    [
        b"\r\n",
        {"limit": {"track": 3}},
        {"user_protect": {"id": 1}},
        {"errors": [{"title": "x"}]},
        {"meta": {"result_count": 0}},
        {"data": {"user_delete": {}}},
        {"event": "follow", "source": {}, "target": {}},
    ],
)
def test_notices_are_counted_and_ignored(payload):
    assert read(payload).outcomes == {"notice": 1}


@pytest.mark.parametrize(
    "payload",
    [
        {"direct_message": {"id": 1, "text": "secret"}},
        {"id_str": "1", "text": "secret", "sender_id": 2, "recipient_id": 3},
        {"data": [{"id": "1", "text": "secret", "event_type": "MessageCreate"}]},
        V1 | {"user": {"protected": True}},
        {"id": 1, "text": "trimmed", "user": {"protected": True}},
        {"data": V2, "includes": {"users": [{"id": "7", "protected": True}]}},
        CONNECT | {"User": {"Protected": True}},
    ],
)
def test_messages_and_protected_tweets_are_private(payload):
    batch = read(payload, reposts=True)
    assert not batch.posts
    assert [reason for *_, reason in batch.skipped] == ["private"]


@pytest.mark.parametrize(
    ("lang", "scored"), [("en-GB", 1), ("und", 1), ("qme", 1), (None, 1), ("es", 0), ("ja", 0)]
)
def test_only_other_languages_are_skipped(lang, scored):
    assert len(read(V1 | {"lang": lang}).posts) == scored


@pytest.mark.parametrize(
    "time",
    [
        1577820376,
        "1577820376000",
        "20191231192616",
        "2019-12-31 19:26:16",
        "Tue, 31 Dec 2019 20:56:16 +01:30",
        "Tue Dec 31 2019 20:26:16 GMT+0100 (CET)",
    ],
)
def test_every_timestamp_format_gives_the_same_time(time):
    assert read({"text": "x", "created_at": time}).posts[0].created == 1577820376


@pytest.mark.parametrize(("stamp", "wanted"), [(RECEIVED * 10**6, RECEIVED), (-1, 0), (2**63, 2**63 / 1e9)])
def test_an_odd_record_timestamp_gives_a_usable_time(stamp, wanted):
    assert received(stamp) == pytest.approx(wanted)


def test_a_post_without_id_or_time_takes_them_from_its_record():
    first, second = read({"text": "same"}, {"text": "same"}).posts
    assert first.id == "raw:2:0:1700000000000"
    assert second.id == "raw:2:1:1700000000000"
    assert first.created == RECEIVED
