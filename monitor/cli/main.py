"""`rxwatch`. Each command imports its modules itself, so that `--help` is quick."""

import os
from datetime import datetime
from pathlib import Path

import click

from monitor.cli.group import Commands
from monitor.cli.options import with_columns, with_settings
from monitor.cli.timestamp import TIMESTAMP
from monitor.files.columns import ColumnChoice
from monitor.settings import Settings

_TASKS = ["drug", "intake", "adr", "vaccination"]


@click.group(cls=Commands)
@click.version_option(package_name="rxwatch")
def main() -> None:
    """Watch social media for drug mentions, intake, adverse reactions and vaccination."""
    # A worker uses one core. These libraries would otherwise start a thread on each.
    for variable in ("OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
        os.environ.setdefault(variable, "1")


@main.command()
@with_settings("kafka", "topics", "worker", "pipeline", "events", "telemetry")
def run(settings: Settings) -> None:
    """Score the input topic and publish events."""
    from monitor.services.lifecycle import run_worker

    run_worker(settings)


@main.command()
@with_settings("kafka", "topics", "signals", "telemetry")
def signals(settings: Settings) -> None:
    """Publish a signal when a series of events surges."""
    from monitor.services.lifecycle import run_signals

    run_signals(settings)


@main.command()
@click.option("--seconds", type=click.FloatRange(0, min_open=True), help="Stop after this long.")
@click.option("--feed-only", is_flag=True, help="Only feed the sample posts to a real cluster.")
@with_settings("kafka", "topics", "worker", "pipeline", "events", "telemetry")
def demo(settings: Settings, seconds: float | None, feed_only: bool) -> None:
    """Run it all on an embedded broker, with sample posts.

    With --bootstrap-servers it uses that cluster, and unless flags name others its topics and group
    start with "demo", so that made-up posts stay out of real counts.
    """
    from monitor.demo.run import run_demo

    flags = {name for name, value in click.get_current_context().params.items() if value}
    run_demo(settings, flags, seconds, feed_only=feed_only)


@main.command()
@click.argument("file")
@click.option("--format", "form", type=click.Choice(["json", "csv"]), default="json", show_default=True)
@click.option("--explain", is_flag=True, help="Give unflagged posts their text, drugs and reactions too.")
@with_columns
@with_settings("pipeline")
def classify(settings: Settings, file: str, columns: ColumnChoice, form: str, explain: bool) -> None:
    """Score a file without Kafka: a line for each post.

    FILE is JSON, CSV, TSV or plain text, compressed or not, a workbook or Parquet; - is standard input.
    """
    from monitor.cli.classify import classify_file

    raise SystemExit(classify_file(settings, file, columns, as_csv=form == "csv", explain=explain))


@main.command()
@click.argument("file")
@with_columns
@with_settings("kafka", "topics")
def publish(settings: Settings, file: str, columns: ColumnChoice) -> None:
    """Put a file, or standard input for -, on the input topic."""
    from monitor.cli.publish import publish_file

    raise SystemExit(publish_file(settings, file, columns))


@main.command()
@click.argument(
    "channels", nargs=-1, type=click.Choice([*_TASKS, "retractions", "signals", "review", "volume"])
)
@click.option("--since", type=TIMESTAMP, help="Start at this time, such as 2027-01-31 or 2h.")
@click.option("--from-start", is_flag=True, help="Start at the oldest event.")
@click.option("--follow/--no-follow", default=True, help="Wait for more, or stop at the newest.")
@with_settings("kafka", "topics")
def tail(
    settings: Settings, channels: tuple[str, ...], since: datetime | None, from_start: bool, follow: bool
) -> None:
    """Follow events: a table on a terminal, JSON Lines in a pipe."""
    from monitor.cli.tail import tail_events

    start = since.timestamp() if since else 0 if from_start or not follow else None
    tail_events(settings, channels or [*_TASKS, "signals"], start, follow=follow)


@main.command()
@click.option("--since", type=TIMESTAMP, help="Posts written from this time, such as 2027-01-31 or 7d.")
@click.option("--until", type=TIMESTAMP, help="Posts written before this time.")
@click.option("--task", "tasks", type=click.Choice(_TASKS), multiple=True, help="Only this task. Repeatable.")
@click.option(
    "--other-tasks", is_flag=True, help="Give a flagged post a row for the tasks that did not flag it, too."
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new file, in place of standard output.",
)
@with_settings("kafka", "topics")
def export(
    settings: Settings,
    since: datetime | None,
    until: datetime | None,
    tasks: tuple[str, ...],
    other_tasks: bool,
    output: Path | None,
) -> None:
    """Write a period's events as CSV, for review."""
    from monitor.cli.export import export_events

    export_events(settings, since, until, tasks or _TASKS, output, other_tasks=other_tasks)


@main.command("dead-letters")
@click.argument("positions", metavar="[PARTITION:OFFSET]...", nargs=-1)
@click.option("--since", type=TIMESTAMP, help="Those from this time, such as 2027-01-31 or 2h.")
@click.option("--records", is_flag=True, help="Print their records from the input topic, one a line.")
@with_settings("kafka", "topics")
def dead_letters(
    settings: Settings, positions: tuple[str, ...], since: datetime | None, records: bool
) -> None:
    """List the records that could not be read, or print those at some positions.

    A record may hold a private post.
    """
    from monitor.cli.dead_letters import show_dead_letters

    raise SystemExit(
        show_dead_letters(settings, positions, since.timestamp() if since else 0, records=records)
    )


@main.command()
@with_settings("kafka", "topics", "worker", "pipeline", "events", "telemetry")
def check(settings: Settings) -> None:
    """Try the settings, bundle, broker and topics, and say what to fix."""
    from monitor.cli.check import check_all

    raise SystemExit(check_all(settings))
