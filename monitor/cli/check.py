"""`rxwatch check`."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

import click

from monitor.errors import FatalError, RetriableError
from monitor.kafka import preflight, topics
from monitor.kafka.cluster import Cluster
from monitor.pipeline import Pipeline
from monitor.posts.batch import parse_batches
from monitor.settings import Settings

Finding = tuple[Literal["ok", "note", "FAIL"], str]
_SAMPLE = 50


def check_all(settings: Settings) -> int:
    """Print a line for each finding, and return the exit status. It changes nothing."""
    failed = False
    click.echo("ok    settings are valid")
    for findings in (_bundle(settings), _kafka(Cluster(settings))):
        try:
            for status, finding in findings:
                click.echo(f"{status:<6}{finding}")
                failed |= status == "FAIL"
        except (FatalError, RetriableError) as error:
            hint = "; check bootstrap_servers, security_protocol and that Kafka is up"
            click.echo(f"FAIL  {error}{hint if isinstance(error, RetriableError) else ''}")
            failed = True
    return int(failed)


def _bundle(settings: Settings) -> Iterator[Finding]:
    pipeline = Pipeline(settings)
    pipeline.warm_up()
    thresholds = ", ".join(f"{task} {value}" for task, value in pipeline.thresholds.items())
    yield ("ok", f"model {pipeline.model} runs on the {settings.engine} engine; thresholds: {thresholds}")


def _kafka(cluster: Cluster) -> Iterator[Finding]:
    settings = cluster.settings
    outputs = {settings.topic(channel): channel for channel in topics.written_by_workers(settings)}
    found = cluster.describe_topics([settings.input_topic, *outputs])
    yield "ok", f"connected to {settings.bootstrap_servers} ({settings.security_protocol})"
    if missing := [name for name in outputs if name not in found]:
        cluster.ensure_topics(dict.fromkeys(missing), validate_only=True)
        yield "note", f"`rxwatch run` will create {', '.join(missing)}"
    for name, channel in outputs.items():
        if name in found:
            yield _retention(
                name,
                found[name],
                min(topics.RETENTION_DAYS[channel], settings.max_retention_days),
                short=channel == "dead-letter",
            )
    if settings.delivery == "exactly-once":
        preflight.try_transactions(cluster)
        yield "ok", "transactions are allowed"
    if settings.input_topic in found:
        yield from _input(cluster, found[settings.input_topic].partitions)
    else:
        yield (
            "FAIL",
            f"the input topic {settings.input_topic} does not exist; check input_topic, or publish to it",
        )


def _retention(name: str, topic: topics.Topic, advised: int, *, short: bool) -> Finding:
    if "retention.ms" not in topic.config:
        return "note", f"{name} exists; grant DescribeConfigs to have its retention checked"
    if "compact" in topic.config.get("cleanup.policy", ""):
        return "FAIL", f"{name} is compacted, which loses events; set cleanup.policy=delete"
    days = int(topic.config["retention.ms"]) / topics.DAY_MS
    kept = f"{name} keeps records for ever" if days < 0 else f"{name} keeps {days:g} days"
    if days < 0 or days > advised:
        return "note", f"{kept}; it holds personal data, and {advised} days is advised"
    return (
        ("note", f"{kept}; signals need 30 for their baseline") if days < 30 and not short else ("ok", kept)
    )


def _input(cluster: Cluster, partitions: int) -> Iterator[Finding]:
    settings = cluster.settings
    records = preflight.newest_records(cluster, partitions, _SAMPLE)
    yield (
        "ok",
        f"{settings.input_topic} has {partitions} partitions, so up to {partitions} workers can share it",
    )
    counts, errors_by_detail = Counter[str](), Counter[str]()
    for parsed in parse_batches(records, reposts=settings.include_reposts):
        counts.update(f"{post.platform} posts to score" for post in parsed.posts)
        counts.update(f"posts to skip ({reason})" for *_, reason in parsed.skipped)
        counts.update(retractions=len(parsed.deletions), notices=parsed.outcomes["notice"])
        errors_by_detail.update(errors[0].detail for _, errors in parsed.errors)
    if not records:
        yield "note", f"{settings.input_topic} holds no records yet"
    elif +counts:
        yield (
            "ok",
            f"its newest {len(records)} records hold: "
            + ", ".join(f"{n} {what}" for what, n in (+counts).most_common()),
        )
    for detail, count in errors_by_detail.most_common(3):
        yield (
            "FAIL" if errors_by_detail.total() > len(records) / 2 else "note",
            f"{count} of them would be dead letters: {detail}",
        )
