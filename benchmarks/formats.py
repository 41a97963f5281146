"""`classify` on each kind of file at two sizes. Exits 1 if one is slow, or its memory grows."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from compression import zstd
from itertools import cycle, islice
from pathlib import Path

import pyarrow
import xlsxwriter
from pyarrow import parquet

from benchmarks import traffic
from tests.rig.daemon import PROGRAMS
from trainer.evaluation.report import table

FORMATS = ("jsonl", "csv", "utf16.tsv", "jsonl.zst", "archive.js", "parquet", "xlsx")
MAX_GROWTH = 1.15


def write(path, posts):
    """In the format that the file's name gives."""
    match path.name:
        case "jsonl" | "jsonl.zst":
            with (zstd.open if path.suffix else open)(path, "wt") as file:
                file.writelines(json.dumps(post) + "\n" for post in posts)
        case "csv" | "utf16.tsv":
            with path.open("w", newline="", encoding="utf-16" if path.suffix else "utf-8") as file:
                writer = csv.writer(file, delimiter="\t" if path.suffix else ",")
                writer.writerows([posts[0].keys(), *(post.values() for post in posts)])
        case "archive.js":
            tweets = [{"tweet": {"id_str": post["id"], "full_text": post["text"]}} for post in posts]
            path.write_text("window.YTD.tweets.part0 = " + json.dumps(tweets, indent=2))
        case "parquet":
            parquet.write_table(pyarrow.Table.from_pylist(posts), path)
        case "xlsx":
            options = {"constant_memory": True, "strings_to_urls": False, "strings_to_formulas": False}
            with xlsxwriter.Workbook(path, options) as book:
                sheet = book.add_worksheet()
                for number, row in enumerate([posts[0].keys(), *(post.values() for post in posts)]):
                    sheet.write_row(number, 0, row)


def measure(path):
    """CPU seconds, start-up included, and peak megabytes."""
    # Through a small process, since a child's peak starts at the size of its parent.
    script = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)\n"
        "print(*resource.getrusage(resource.RUSAGE_CHILDREN)[:3])"
    )
    command = [sys.executable, "-c", script, PROGRAMS / "rxwatch", "classify", path]
    user, system, kilobytes = map(float, subprocess.check_output(command).split())
    return user + system, kilobytes / 1000


def main():
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tweets")
    parser.add_argument("--rows", type=int, nargs=2, default=[50_000, 500_000])
    given = parser.parse_args()
    texts, results = traffic.texts(given.tweets, 90_000), {name: [] for name in FORMATS}
    for rows in given.rows:
        posts = [{"id": str(10**18 + n), "text": text} for n, text in enumerate(islice(cycle(texts), rows))]
        for name in FORMATS:
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder, name), posts)
                seconds, megabytes = measure(Path(folder, name))
            results[name].append((rows / seconds, megabytes))
    shares = {
        name: min(run[0] / base[0] for run, base in zip(runs, results["jsonl"], strict=True))
        for name, runs in results.items()
    }
    table(
        [
            "format",
            *(f"{rows:,}: {what}" for rows in given.rows for what in ("rows per CPU-second", "MB")),
            "against JSON Lines",
        ],
        [
            [name, *(f"{value:,.0f}" for run in runs for value in run), f"{shares[name]:.2f}"]
            for name, runs in results.items()
        ],
    )
    return int(
        min(shares.values()) < 0.5
        or any(large[1] > MAX_GROWTH * small[1] for small, large in results.values())
    )


if __name__ == "__main__":
    sys.exit(main())
