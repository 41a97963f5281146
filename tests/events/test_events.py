import json

import numpy as np

from monitor.events.decisions import decide
from monitor.tasks import TASKS
from tests.rig.client import REACTION, posts
from tests.rig.pipeline import published, values

TWEET = {
    "id_str": "9",
    "text": f"😩 @ann_smith (ann@example.org, 202-555-0143) {REACTION}",
    "user": {"id_str": "4455667788", "name": "Ann Smith", "screen_name": "ann_smith", "location": "Leeds"},
    "place": {"country_code": "GB", "full_name": "Leeds"},
}
SECRET = "correct horse battery"


def test_intake_gets_only_its_likelier_flag():
    flags = decide(
        np.array([[0.1, 0.42, 0.45, 0.5, 0.49]], np.float32), dict.fromkeys(TASKS, 0.5) | {"intake": 0.4}
    )
    assert flags.tolist() == [[False, False, True, True, False]]


def test_an_event_says_what_and_why_with_offsets_into_its_masked_text():
    (event,) = values("adr", TWEET)
    text = event["post"]["text"]
    assert text == f"😩 @user ([email], [phone]) {REACTION}"
    assert [drug["ingredients"] for drug in event["drugs"]] == [["quetiapine"]]
    assert [reaction["term"] for reaction in event["reactions"]] == ["dizziness", "nausea"]
    assert {word["text"] for word in event["evidence"]} & {"dizzy", "nauseous", "making"}
    for span in event["drugs"] + event["reactions"] + event["evidence"]:
        assert text[span["start"] : span["end"]] == span["text"]


def test_an_event_is_keyed_by_case_with_cloudevents_headers():
    (message,) = [output for output in published(TWEET) if output.channel == "adr"]
    headers = dict(message.headers)
    assert message.key == b"twitter:9"
    assert headers["ce_id"].decode() == json.loads(message.value)["id"]
    assert {"ce_specversion", "ce_type", "content-type"} < headers.keys()


def test_an_id_depends_on_case_revision_and_task_alone():
    first, again = values("adr", TWEET, TWEET)
    assert first["id"] == again["id"] == values("adr", TWEET, model="paper")[0]["id"]
    edit = TWEET | {"id_str": "10", "edit_history": {"edit_tweet_ids": ["9", "10"]}}
    assert len({first["id"], values("adr", edit)[0]["id"], values("drug", TWEET)[0]["id"]}) == 3


def test_by_default_nothing_says_who_or_where():
    everything = b"".join(message.value for message in published(TWEET)).decode().lower()
    assert "seroquel" in everything
    assert not [
        word for word in ("smith", "leeds", "4455667788", '"gb"', "author", "0143") if word in everything
    ]


def test_a_pseudonym_depends_on_the_secret_and_the_country_comes_on_request():
    (one,) = values("adr", TWEET, pseudonym_secret=SECRET, include_country=True)
    (same,) = values("adr", TWEET | {"id_str": "10"}, pseudonym_secret=SECRET, include_country=True)
    (other,) = values("adr", TWEET, pseudonym_secret=SECRET + "!")
    assert one["post"]["author"] == same["post"]["author"] != other["post"]["author"]
    assert one["post"]["country"] == "GB"


def test_without_text_no_words_leave_but_terms_do():
    messages = published(
        TWEET, b'{"text": "seroquel', {"text": "a nauseous walk"}, include_text=False, review_share=1
    )
    everything = repr(messages)
    assert {"adr", "dead-letter", "review"} <= {message.channel for message in messages}
    assert "quetiapine" in everything
    assert "seroquel" not in everything
    assert "nauseous" not in everything


def test_copies_share_a_fingerprint():
    texts = [REACTION, f"@bob {REACTION.upper()}!! https://t.co/1", f"{REACTION} today"]
    one, copy, other = (event["fingerprint"] for event in values("adr", *({"text": text} for text in texts)))
    assert one == copy != other


def test_a_threshold_can_be_set_without_retraining():
    (event,) = values("vaccination", {"text": "flu shot"}, threshold_vaccination=1e-6)
    assert event["threshold"] == 1e-6
    assert not values("adr", TWEET, threshold_adr=1)


def test_review_gets_a_share_of_unflagged_posts():
    quiet = posts(2000, texts=["the bus is late"])
    assert 60 < len(values("review", *quiet, review_share=0.05)) < 140
    assert not values("review", TWEET, review_share=1) + values("review", *quiet)


def test_volume_counts_scored_posts_by_their_own_hour():
    times = ["2024-01-01T10:00:00Z", "2024-01-01T10:59:59Z", "2024-01-01T13:30:00+01:00"]
    (volume,) = values(
        "volume", *({"text": "hi", "created_at": time} for time in times), {"text": "hola", "lang": "es"}
    )
    assert volume["hours"] == [
        {"hour": "2024-01-01T10:00:00Z", "scored": 2},
        {"hour": "2024-01-01T12:00:00Z", "scored": 1},
    ]
