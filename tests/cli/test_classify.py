import csv
import io
import json
import os
import subprocess

from monitor.tasks import LABELS
from tests.rig.client import REACTION
from tests.rig.daemon import PROGRAMS, classify, disk_with_room_for, rxwatch


def test_a_line_for_every_post_in_order_and_errors_by_line():
    lines = [
        {"id": 1, "text": "hola", "lang": "es"},
        {"id": "2", "text": REACTION},
        {"limit": {}},
        {"oops": 1},
        {"text": "nice day"},
    ]
    done = rxwatch("classify", "-", stdin="\n".join(map(json.dumps, lines)))
    skipped, flagged, quiet = map(json.loads, done.stdout.splitlines())
    assert skipped == {"id": "1", "flags": [], "skipped": "language"}
    assert {"drug", "adr"} <= set(flagged["flags"])
    assert flagged["drugs"][0]["text"] == "seroquel"
    assert flagged["reactions"]
    assert flagged["evidence"]
    assert quiet["id"] == "5"
    assert quiet["flags"] == []
    assert tuple(quiet["scores"]) == LABELS
    assert done.returncode == 1
    assert done.stderr.startswith("-: line 4: no known platform")


def test_a_live_pipe_is_answered_before_it_closes():
    with subprocess.Popen(
        [PROGRAMS / "rxwatch", "classify", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b'{"id": "a", "text": "hello"}\n')
        assert json.loads(process.stdout.readline())["id"] == "a"


def test_a_missing_file_is_one_line():
    done = rxwatch("classify", "nowhere.csv")
    assert done.returncode == 1
    assert done.stderr == "Error: nowhere.csv: No such file or directory\n"


def test_secrets_have_no_flags():
    flags = rxwatch("run", "--help").stdout
    assert "--sasl-password-file" in flags
    assert "--sasl-password " not in flags


def test_dates_that_a_spreadsheet_rewrote_change_nothing(tmp_path):
    for name, date in (("clean", "2024-01-05T10:00:00Z"), ("saved", "1/5/2024 10:00")):
        (tmp_path / f"{name}.csv").write_text(f"id,date,text\n1,{date},took an advil\n")
    (result,) = classify(tmp_path / "saved.csv")
    assert [result] == classify(tmp_path / "clean.csv")


def test_a_short_write_is_an_error_even_when_unbuffered(tmp_path):
    with (tmp_path / "out").open("wb") as output:
        done = subprocess.run(
            [PROGRAMS / "rxwatch", "classify", "-"],
            input=b"hello there\n" * 30,
            stdout=output,
            stderr=subprocess.PIPE,
            # The kernels cannot be cached on this disk either.
            env=os.environ | {"PYTHONUNBUFFERED": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")},
            preexec_fn=disk_with_room_for(1000),
            check=False,
        )
    assert done.returncode == 1
    assert done.stderr == b"Error: output: File too large\n"


def test_csv_has_a_row_for_every_post_and_no_formula():
    table = f"Ref,Words\n1,={REACTION}\n2,nice day\n3,RT @a: {REACTION}\n"
    done = rxwatch("classify", "-", stdin=table, format="csv", text_column="Words", id_column="Ref")
    flagged, quiet, repost = csv.DictReader(io.StringIO(done.stdout.removeprefix("\ufeff")))
    assert flagged["text"] == f"'={REACTION}"
    assert flagged["reactions"] == "dizziness; nausea"
    assert flagged["blamed"] == "quetiapine"
    assert quiet["flags"] == ""
    assert float(quiet["adr"]) < 0.1
    assert repost["skipped"] == "repost"


def test_explain_gives_an_unflagged_posts_drugs_and_reactions():
    result = json.loads(
        rxwatch(
            "classify", "-", "--explain", stdin="advil for my headache", threshold_drug=1, threshold_intake=1
        ).stdout
    )
    assert result["flags"] == []
    assert [drug["ingredients"] for drug in result["drugs"]] == [["ibuprofen"]]
    assert [reaction["term"] for reaction in result["reactions"]] == ["headache"]


def test_progress_shows_on_a_terminal():
    reader, terminal = os.openpty()
    done = subprocess.run(
        [PROGRAMS / "rxwatch", "classify", "-"],
        input=b"a b\nc d\n",
        stdout=subprocess.PIPE,
        stderr=terminal,
        check=True,
    )
    assert b"2 rows" in os.read(reader, 65536)
    assert len(done.stdout.splitlines()) == 2
