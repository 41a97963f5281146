import csv
import io
import json
import subprocess

from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from tests.rig.client import REACTION, Site, expected, flagged, posts
from tests.rig.daemon import PROGRAMS, Daemon, classify, disk_with_room_for, flags, rxwatch, until
from tests.rig.events import event

LONG_ID = "1212092628029698049"


def test_publish_and_tail_give_what_classify_does(site, tmp_path):
    (tmp_path / "posts.jsonl").write_bytes(b"\n".join(posts(300)))
    options = site.connection | {"input_topic": f"{site.name}.new"}
    with Daemon(group=site.name, **options) as daemon:
        daemon.until(lambda: "does not exist yet" in daemon.log)
        assert "published 300 records" in rxwatch("publish", tmp_path / "posts.jsonl", **options).stderr
        daemon.has_read(300)
    tailed = rxwatch("tail", follow=False, **options).stdout.splitlines()
    assert len(tailed) > 30
    assert flagged(map(json.loads, tailed)) == expected(classify(tmp_path / "posts.jsonl"))


def test_publish_reports_the_rows_that_it_cannot_send(site):
    done = rxwatch("publish", "-", stdin=f"id,text\n1,a\n1E+18,b\n3,{'c' * 1_048_000}\n", **site.connection)
    assert done.returncode == 1
    assert [line.split(": ")[1] for line in done.stderr.splitlines()[:2]] == ["line 3", "line 4"]
    assert "published 1 records" in done.stderr


def test_export_is_safe_to_open_and_leaves_out_what_was_retracted(site, tmp_path):
    def tweet(tweet_id, text, day=10):
        return {"id_str": tweet_id, "text": text, "created_at": f"2024-03-{day}T12:00:00Z"}

    kept = tweet(LONG_ID, f'=1+1, "{REACTION}"\n😩')
    payloads = [
        {"delete": {"status": {"id": 2}}},
        kept,
        kept,
        tweet("2", REACTION),
        tweet("3", REACTION, 20),
        tweet("4", "nice day"),
    ]
    site.publish(json.dumps(payload).encode() for payload in payloads)
    with Daemon(review_share=1, **site.options) as daemon:
        daemon.has_read(len(payloads))
    sheet = tmp_path / "review.csv"
    rxwatch("export", task="adr", since="2024-03-01", until="2024-03-15", output=sheet, **site.connection)
    assert sheet.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(sheet.read_text("utf-8-sig"))))
    assert [(row["case"], row["flagged"], row["label"], row["text"]) for row in rows] == [
        (f"twitter:{LONG_ID}", "adr", "", "'" + kept["text"]),
        ("twitter:4", "no", "", "nice day"),
    ]
    every = rxwatch("export", "--other-tasks", since="2024-03-16", **site.connection).stdout
    flags = {row["task"]: row["flagged"] for row in csv.DictReader(io.StringIO(every))}
    assert every.count("twitter:3") == 4
    assert flags["adr"] == "adr"
    assert flags["vaccination"] == "no"
    assert "exists" in rxwatch("export", output=sheet, **site.connection).stderr


def test_check_says_how_the_input_is_understood_and_changes_nothing(site):
    site.publish([*posts(5), b'{"limit": {}}', b"oops"])
    done = rxwatch("check", **site.options)
    assert done.returncode == 0, done.stdout
    for finding in ("5 plain posts to score", "1 notices", "1 of them would be dead letters", "will create"):
        assert finding in done.stdout
    assert f"{site.name}.adr" not in site.kafka.admin.list_topics().topics
    assert site.committed() == 0


def test_check_names_what_to_fix(site):
    site.kafka.create(f"{site.name}.adr", cleanup_policy="compact")
    done = rxwatch("check", **site.options | {"input_topic": "missing", "model": "nowhere"})
    failures = [line for line in done.stdout.splitlines() if line.startswith("FAIL")]
    assert done.returncode == 1
    for cause, line in zip(["nowhere", "compacted", "missing"], failures, strict=True):
        assert cause in line


def test_tail_follows_added_partitions_and_recreated_topics(site):
    topic = f"{site.name}.adr"
    site.kafka.create(topic)
    command = [PROGRAMS / "rxwatch", "tail", "adr", "--from-start", *flags(site.connection)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tail:

        def follows(case, partition):
            producer = site.producer()
            producer.produce(topic, event(case).model_dump_json(), partition=partition)
            assert producer.flush(30) == 0
            assert json.loads(tail.stdout.readline())["case"] == f"twitter:{case}"

        try:
            follows(1, 0)
            site.kafka.admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
            until(lambda: len(site.kafka.admin.list_topics(topic).topics[topic].partitions) == 2)
            follows(2, 1)
            site.kafka.delete(topic)
            site.kafka.create(topic)
            follows(3, 0)
        finally:
            tail.kill()


def test_export_leaves_no_partial_file_and_no_escape_code(site, tmp_path):
    site.kafka.create(f"{site.name}.adr")
    producer = site.producer()
    producer.produce(
        f"{site.name}.adr", event(1, text="\x1b[2J\x9b=so dizzy\u202e" + "!" * 3000).model_dump_json()
    )
    producer.flush()
    command = [PROGRAMS / "rxwatch", "export", "-o", tmp_path / "out.csv", *flags(site.connection)]
    failed = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=disk_with_room_for(1000), check=False
    )
    assert failed.returncode == 1
    assert failed.stderr == f"Error: {tmp_path / 'out.csv'}: File too large\n"
    assert list(tmp_path.iterdir()) == []
    subprocess.run(command, check=True)
    assert '" [2J =so dizzy !' in (tmp_path / "out.csv").read_text("utf-8")


def test_dead_letters_lists_causes_and_shows_records_from_the_input(kafka):
    site = Site(kafka, 1)
    site.publish([b"gone", b'{"text": "cut\nshort', *posts(3), b'{"oops": 1}'])
    with Daemon(**site.options) as daemon:
        daemon.has_read(6)
    site.records("dead-letter")
    listed = rxwatch("dead-letters", **site.connection).stdout.splitlines()
    assert [line.split("\t")[:2] for line in listed] == [
        ["0:0", "invalid_json"],
        ["0:1", "invalid_json"],
        ["0:5", "unknown_shape"],
    ]
    assert rxwatch("dead-letters", "0:5", **site.connection).stdout == '{"oops": 1}\n'
    for deleted in kafka.admin.delete_records([TopicPartition(site.input, 0, 1)]).values():
        deleted.result()
    done = rxwatch("dead-letters", "--records", **site.connection)
    assert done.stdout == '{"text": "cut short\n{"oops": 1}\n'
    assert done.stderr.startswith("0:0: ")
    assert done.returncode == 1
