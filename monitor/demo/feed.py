"""Sample traffic: a quiet past, a surge in the last whole hour, and then a live stream."""

import json
import random
import threading
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path

from monitor.kafka.cluster import Cluster
from monitor.kafka.publisher import Publisher

SAMPLES: dict[str, list[str]] = tomllib.loads((Path(__file__).parent / "posts.toml").read_text("utf-8"))
_PAST_HOURS, _EVERYDAY_PER_HOUR, _HEALTH_PER_HOUR = 8 * 24, 30, 2
_LIVE_PER_SECOND = 5


def history(now: float, lateness: float) -> Iterator[bytes]:
    """Enough history for the detector, ending with a surge in the last hour that it will evaluate."""
    rng, last = random.Random(0), int((now - lateness) // 3600) - 1
    for hour in range(last - _PAST_HOURS, last + 1):
        texts = rng.sample(SAMPLES["everyday"], _EVERYDAY_PER_HOUR) + rng.sample(
            SAMPLES["health"], _HEALTH_PER_HOUR
        )
        for number, text in enumerate(texts + (SAMPLES["surge"] if hour == last else [])):
            yield _payload(f"{hour}-{number}", text, hour * 3600 + rng.randrange(3600))


def feed(cluster: Cluster, stop: threading.Event) -> None:
    """Publish the past, and then live posts until `stop` is set."""
    live = SAMPLES["everyday"] + SAMPLES["health"]
    with Publisher.open(cluster) as publisher:
        for payload in history(time.time(), cluster.settings.signal_lateness_minutes * 60):
            publisher.send(payload)
        while True:
            for text in random.sample(live, len(live)):
                if stop.wait(1 / _LIVE_PER_SECOND):
                    return
                publisher.send(_payload(str(time.time_ns()), text, time.time()))
                publisher.flush()


def _payload(post_id: str, text: str, created: float) -> bytes:
    return json.dumps({"id": f"demo-{post_id}", "text": text, "created_at": int(created)}).encode()
