"""The compose file's own commands, scraped by a real Prometheus."""

import json
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import pytest
import yaml

from tests.rig.broker import free_port
from tests.rig.daemon import Daemon, fetch, until

ROOT = Path(__file__).parents[2]
PANELS = [
    (panel["title"], target["expr"])
    for path in sorted(ROOT.glob("deploy/grafana/dashboards/*.json"))
    for panel in json.loads(path.read_text())["panels"]
    for target in panel["targets"]
]


@pytest.fixture(scope="module")
def prometheus(kafka, tmp_path_factory):
    if not shutil.which("prometheus"):
        pytest.skip("prometheus is not installed")
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    config = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    with ExitStack() as stack:
        running = {}
        for name in ("worker", "signals", "feed"):
            environment = services[name]["environment"] | {"RXWATCH_BOOTSTRAP_SERVERS": kafka.servers}
            running[name] = stack.enter_context(Daemon(" ".join(services[name]["command"]), environment))
        for job in config["scrape_configs"]:
            (name,) = job.pop("dns_sd_configs")[0]["names"]
            job["static_configs"] = [{"targets": [f"127.0.0.1:{running[name].port}"]}]
        config |= {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(ROOT / "deploy/prometheus/alerts.yml")],
        }
        (folder / "config.yml").write_text(yaml.safe_dump(config))
        command = [
            "prometheus",
            "--config.file=config.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={address}",
        ]
        stack.callback(
            stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)).kill
        )

        def ask(path):
            status, body = fetch(f"http://{address}/api/v1/{path}")
            assert status in (0, 200, 503), body
            return json.loads(body)["data"] if status == 200 else {}

        yield ask


@pytest.mark.parametrize(("title", "query"), PANELS, ids=[title for title, _ in PANELS])
def test_every_panel_returns_data(prometheus, title, query):
    query = query.replace("$__rate_interval", "1m").replace("$__range", "1h")

    def numbers():
        return [
            series
            for series in prometheus(f"query?query={quote(query)}").get("result", [])
            if series["value"][1] != "NaN"
        ]

    assert until(numbers, 60, lambda: f"{title} has no data")


def test_every_alert_evaluates_and_only_the_samples_surge_fires(prometheus):
    def active_alerts():
        rules = [rule for group in prometheus("rules").get("groups", []) for rule in group["rules"]]
        return {rule["health"] for rule in rules} == {"ok"} and [
            rule["name"] for rule in rules if rule["alerts"]
        ]

    assert until(lambda: active_alerts() == ["RxwatchSurge"], 60, lambda: str(active_alerts()))
