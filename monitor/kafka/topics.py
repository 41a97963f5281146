"""Finds, creates and describes topics."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from kafka.admin import ConfigResource
from kafka.errors import AuthorizationError, TopicAlreadyExistsError, UnknownTopicOrPartitionError, for_code

from monitor.errors import FatalError
from monitor.events.output import CHANNELS, Channel
from monitor.settings import Settings

DAY_MS = 86_400_000
RETENTION_DAYS: dict[Channel, int] = dict.fromkeys(CHANNELS, 90) | {
    "dead-letter": 3,
    "retractions": 97,
    "summaries": 97,
}
"""Retractions and summaries outlast what they refer to. A dead letter is as sensitive as the input."""
_DEFAULT_MAX_MESSAGE_BYTES = 1_048_588
_HEADER_BYTES = 2048


class Topic(NamedTuple):
    """What the broker says of a topic. `config` is empty without permission to read it."""

    partitions: int
    config: dict[str, str]
    id: str = ""


def written_by_workers(settings: Settings) -> list[Channel]:
    """The channels that `run` publishes to. Fails if the input topic is one of the outputs."""
    if settings.input_topic in map(settings.topic, CHANNELS):
        raise FatalError(
            f"the input topic {settings.input_topic} is also an output; change input_topic or topic_prefix"
        )
    return [
        c for c in CHANNELS if c not in ("signals", "summaries") and (c != "review" or settings.review_share)
    ]


def ensure(
    admin: Any, configs: Mapping[str, dict[str, str]], *, validate_only: bool = False
) -> dict[str, Topic]:
    """Create the topics that are missing, with the broker's partitions and replicas."""
    found = describe(admin, list(configs))
    missing = {name: {"configs": config} for name, config in configs.items() if name not in found}
    if not missing:
        return found
    for result in admin.create_topics(missing, validate_only=validate_only, raise_errors=False)["topics"]:
        error = for_code(result["error_code"])
        if result["error_code"] and error is not TopicAlreadyExistsError:
            if error.retriable:
                raise error()
            cause = result["error_message"] or error.__name__
            raise FatalError(f"cannot create the topic {result['name']}; create it or grant Create ({cause})")
    if not validate_only:
        admin.wait_for_topics(list(missing))
    return describe(admin, list(configs))


def max_value_bytes(topic: Topic, max_request_bytes: int) -> int:
    """The largest value that a topic will take beside a key and headers."""
    limit = int(topic.config.get("max.message.bytes", _DEFAULT_MAX_MESSAGE_BYTES))
    return max(min(limit, max_request_bytes) - _HEADER_BYTES, 0)


def config_for(retention_days: int | None, settings: Settings) -> dict[str, str]:
    """The configs of a topic that rxwatch creates. Without a retention they are all the broker's."""
    if not retention_days:
        return {}
    retention = min(retention_days, settings.max_retention_days) * DAY_MS
    # Kafka deletes only closed segments, so without segment.ms a quiet topic keeps a week more.
    segments = {"segment.ms": str(DAY_MS)} if settings.daily_segments else {}
    return {"retention.ms": str(retention), "cleanup.policy": "delete"} | segments


def identify(admin: Any, names: list[str]) -> dict[str, Topic]:
    """Those of the topics that exist, without their configs. A recreated topic has a new id."""
    found = {}
    for topic in admin.describe_topics(names):
        error = for_code(topic["error_code"])
        if not topic["error_code"]:
            found[topic["name"]] = Topic(len(topic["partitions"]), {}, str(topic.get("topic_id")))
        elif error is not UnknownTopicOrPartitionError:
            raise error(topic["name"])
    return found


def describe(admin: Any, names: list[str]) -> dict[str, Topic]:
    """The same, with their configs."""
    found = identify(admin, names)
    try:
        resources = [ConfigResource("TOPIC", name) for name in found]
        configs = admin.describe_configs(resources, config_filter="all").get("topic", {}) if resources else {}
    except AuthorizationError:
        configs = {}
    return {
        name: topic._replace(config={key: entry["value"] for key, entry in configs.get(name, {}).items()})
        for name, topic in found.items()
    }
