"""What each release stored must open in every later one. The folders here were written by those releases."""

import json
from pathlib import Path

import pytest

from monitor.events.output import SCHEMAS
from monitor.models.bundle import Bundle
from tests.rig.daemon import Daemon, classify, rxwatch

RELEASE = Path(__file__).parent / "0.1.0"
RECORDS = json.loads((RELEASE / "records.json").read_text())
SCORED = json.loads((RELEASE / "scores.json").read_text())


def assert_holds(found, stored):
    """Every stored field, though more may have been added."""
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert_holds(found[name], value)
    elif isinstance(stored, list):
        for pair in zip(found, stored, strict=True):
            assert_holds(*pair)
    else:
        assert found == stored


@pytest.mark.parametrize("channel", sorted(RECORDS.keys() - {"dead-letter"}))
def test_a_record_opens_whole(channel):
    stored = RECORDS[channel]["value"]
    assert_holds(
        json.loads(SCHEMAS[channel].model_validate_json(stored).model_dump_json()), json.loads(stored)
    )


def test_tail_export_and_the_detector_read_released_topics(site):
    producer = site.producer()
    for channel, record in RECORDS.items():
        site.kafka.create(f"{site.name}.{channel}")
        producer.produce(f"{site.name}.{channel}", record["value"], record["key"], headers=record["headers"])
    producer.flush()
    (line,) = rxwatch("tail", "adr", follow=False, **site.connection).stdout.splitlines()
    assert_holds(json.loads(line), json.loads(RECORDS["adr"]["value"]))
    assert '"quetiapine","dizziness; nausea"' in rxwatch("export", task="adr", **site.connection).stdout
    with Daemon("signals", **site.connection) as detector:
        assert "not an event" not in detector.ready().log


@pytest.mark.parametrize("engine", ["tuned", "keras"])
def test_a_format_1_bundle_scores_as_it_did(engine):
    assert Bundle.open(RELEASE / "tiny").version == SCORED["model"]
    lines = "\n".join(json.dumps({"text": post["text"]}) for post in SCORED["posts"])
    for result, post in zip(
        classify(stdin=lines, model=RELEASE / "tiny", engine=engine), SCORED["posts"], strict=True
    ):
        assert result["flags"] == post["flags"]
        assert result["scores"] == pytest.approx(post[engine], abs=2e-3 if engine == "tuned" else 1e-4)


def test_a_format_1_bundle_can_be_fine_tuned(tmp_path):
    (tmp_path / "review.csv").write_text("task,label,text\nadr,no,tramadol gave me a headache\n")
    options = {"from": RELEASE / "tiny", "reviewed": tmp_path / "review.csv", "epochs": 1}
    done = rxwatch("fit", tmp_path / "next", program="rxwatch-train", **options)
    assert done.returncode == 0, done.stderr
    (result,) = classify(stdin="tramadol gave me a headache", model=tmp_path / "next")
    assert result["scores"]["adr"] < SCORED["posts"][0]["tuned"]["adr"]
