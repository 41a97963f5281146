import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.posts.batch import parse_batches
from monitor.posts.parser import _SIGNATURES
from tests.rig.pipeline import published, read, records

KEYS = sorted(
    {key for shape, _ in _SIGNATURES for key in shape.split()}
    | {"id", "created_at", "commit", "status", "tweet", "children", "edited_at"}
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(max_size=8)
    | st.sampled_from(["commit", "t1", "Listing", "public", "update"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)
SHAPED = st.sampled_from([shape.removeprefix("only ").split() for shape, _ in _SIGNATURES]).flatmap(
    lambda keys: st.fixed_dictionaries(dict.fromkeys(keys, VALUES))
)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b'{"id": "1", "text": "cut', "invalid_json"),
        (b"just words", "invalid_json"),
        (b'{"text": "fine", "other": "caf\xe9"}', "invalid_utf8"),
        (b"\x00\x00\x00\x00\x07\x02hi", "binary"),
        (b'{"id": 1.2e18, "text": "x"}', "wrong_type"),
        (b'{"text": 5}', "wrong_type"),
        (b'{"text": "x", "created_at": "01/02/2024"}', "wrong_type"),
        (b'"a string"', "wrong_type"),
        (b'{"message": "x"}', "unknown_shape"),
        (b'{"limit": 3, "message": "x"}', "unknown_shape"),
        (b'{"data": {"id": "1", "username": "x"}}', "unknown_shape"),
        (None, "unknown_shape"),
        pytest.param(b'{"a":' * 2_000_000 + b"1" + b"}" * 2_000_000, "too_deep", id="deep"),
        pytest.param(json.dumps({"text": "a " * 60_000}).encode(), "too_large", id="long post"),
        pytest.param(b" " * (2**24 + 1), "too_large", id="large record"),
    ],
)
def test_the_cause_is_named(value, reason):
    ((_, errors),) = read(value).errors
    assert [error.reason for error in errors] == [reason]


def test_one_bad_tweet_does_not_lose_its_page():
    batch = read({"data": [{"id": "1", "text": "a"}, {"id": "2", "text": []}, {"id": "3", "text": "c"}]})
    assert [post.id for post in batch.posts] == ["1", "3"]
    assert batch.outcomes == {"dead_letter": 1}
    assert "item 2" in batch.errors[0][1][0].detail


def test_half_an_emoji_is_an_ordinary_tweet():
    (post,) = read(rb'{"id": "1", "text": "\ud83d\ude00 \\ud83d \ud83d", "bio": "\udc00"}').posts
    assert post.text == "😀 \\ud83d \ufffd"


def test_real_sizes_are_read():
    page = {"data": [{"id": str(n), "text": "word " * 56} for n in range(500)]}
    assert len(read(page, {"text": "word " * 8000}).posts) == 501


def test_batches_are_bounded_by_their_text():
    batches = list(parse_batches(records(*[{"text": "word " * 8000}] * 25), reposts=False))
    assert [len(batch.posts) for batch in batches] == [10, 10, 5]


def test_a_dead_letter_says_why_and_where():
    (letter,) = published(b"\xff oops")
    headers = dict(letter.headers)
    assert headers["reason"] == b"invalid_utf8"
    assert headers["source_partition"] == b"2"
    assert headers["source_offset"] == b"0"
    assert headers["size"] == b"6"


def page(posts, start=0):
    return {
        "data": [
            {"id": str(n), "text": "hi", "created_at": 3600 * (n + 1)} for n in range(start, start + posts)
        ]
    }


@pytest.mark.parametrize(
    "payload",
    [
        pytest.param([page(200)] * 50, id="an array of pages"),
        pytest.param({"data": [{"text": "x" * 90_000}] * 40}, id="text"),
        pytest.param(
            {"data": [{"text": "x"}] * 100, "matching_rules": [{"tag": "t" * 500}] * 200}, id="tags"
        ),
        pytest.param({"text": "x", "other": [1] * 1_100_000}, id="values"),
    ],
)
def test_a_record_past_a_limit_is_refused_whole(payload):
    batch = read(payload)
    assert batch.posts == []
    assert [error.reason for _, errors in batch.errors for error in errors] == ["too_large"]


@pytest.mark.parametrize(
    "item", [{"delete": {"status": {"id": 1}}}, {"text": "x", "lang": "es"}, {"oops": 1}]
)
def test_batches_are_bounded_by_their_items(item):
    batches = parse_batches(records(*[[item] * 3000] * 6), reposts=False)
    assert [len(batch.records) for batch in batches] == [2, 2, 2]


def test_volume_from_many_hours_is_split_and_adds_up():
    outputs = published(*(page(4999, 4999 * n) for n in range(8)))
    volumes = [json.loads(output.value) for output in outputs if output.channel == "volume"]
    assert max(len(output.value) for output in outputs) < 200_000
    assert sum(count["scored"] for volume in volumes for count in volume["hours"]) == 8 * 4999
    assert len({volume["id"] for volume in volumes}) == len(volumes)


def test_an_event_that_no_topic_would_take_goes_without_its_words():
    tweet = {
        "data": {"id": "1", "text": "took an advil " + "\x01" * 99_000},
        "matching_rules": [{"tag": "\x01" * 512}] * 200,
    }
    (output,) = [output for output in published(tweet) if output.channel == "drug"]
    event = json.loads(output.value)
    assert event["post"]["text"] is None
    assert event["drugs"][0]["ingredients"] == ["ibuprofen"]


def test_posts_without_ids_at_one_offset_of_two_topics_of_one_name_differ():
    (old,) = records({"text": "hi"})
    ids = {
        batch.posts[0].id
        for record in (old, old._replace(timestamp=1))
        for batch in parse_batches([record], reposts=False)
    }
    assert len(ids) == 2


def test_opted_out_posts_are_skipped():
    record = {"text": "hi", "labels": {"values": [{"val": "!no-unauthenticated"}]}}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "1", "record": record}
    status = {"id": "1", "uri": "u", "visibility": "public", "content": "hi", "account": {"noindex": True}}
    batch = read(
        {"did": "d", "kind": "commit", "commit": commit}, status, status | {"account": {"noindex": False}}
    )
    assert [reason for *_, reason in batch.skipped] == ["opted_out"] * 2
    assert len(batch.posts) == 1


@given(st.lists(SHAPED | VALUES | st.binary(max_size=30), min_size=1, max_size=6))
def test_any_record_has_exactly_one_outcome_and_can_be_published(payloads):
    batch = read(*payloads)
    assert batch.outcomes.total() == len(payloads)
    dead = [message for message in published(*payloads, review_share=1) if message.channel == "dead-letter"]
    assert len(dead) == batch.outcomes["dead_letter"]


@pytest.mark.parametrize("shape", [{}, {"author_id": "7"}, {"id_str": "1"}])
@pytest.mark.parametrize(
    "flag",
    [
        {"visibility": "direct"},
        {"protected": "TRUE"},
        {"private": 1},
        {"is_private": True},
        {"isPrivate": "yes"},
        {"author_protected": True},
        {"user": {"is_protected": 1}},
        {"user": {"protected": True}},
    ],
)
def test_a_privacy_flag_holds_in_any_shape(shape, flag):
    public = {"id": "1", "text": "mine", "visibility": "Public", "protected": "false"} | shape
    batch = read(public, public | flag)
    assert len(batch.posts) == 1
    assert [reason for *_, reason in batch.skipped] == ["private"]


@pytest.mark.parametrize(
    "payload",
    [
        {"id_str": "1", "text": "mine", "created_at": "never", "user": {"protected": True}},
        {"id": "1", "accounts": [], "last_status": {"visibility": "direct", "content": "mine"}},
        b'{"text": "mine, cut before its mark", "visibil',
        [{"text": "mine", "private": "yes"}, {"text": 5}],
    ],
)
def test_a_dead_letter_holds_nothing_of_a_private_post(payload):
    (letter,) = published(payload)
    assert letter.channel == "dead-letter"
    assert "mine" not in repr(letter)
