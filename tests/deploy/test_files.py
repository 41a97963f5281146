"""What can be checked without a Docker engine, a cluster or a running systemd."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from monitor.settings import Settings
from tests.rig import broker
from tests.rig.daemon import PROGRAMS

ROOT = Path(__file__).parents[2]


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, *arguments], cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_alerts_fire_and_stay_silent_when_they_should():
    assert "SUCCESS" in run("promtool", "test", "rules", "tests/deploy/alerts_test.yml")
    run("promtool", "check", "config", "deploy/prometheus/prometheus.yml")


def test_every_alert_has_tests_and_a_runbook_entry():
    alerts = re.findall(r"alert: (\w+)", (ROOT / "deploy/prometheus/alerts.yml").read_text())
    assert alerts == re.findall(r"^### (Rxwatch\w+)", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert set(alerts) == set(
        re.findall(r"alertname: (\w+)", (ROOT / "tests/deploy/alerts_test.yml").read_text())
    )


def test_compose_pins_images_and_opens_ports_on_localhost_only():
    services = json.loads(run("docker-compose", "config", "--format", "json"))["services"].values()
    assert {port["host_ip"] for service in services for port in service.get("ports", [])} == {"127.0.0.1"}
    assert all(
        "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"]) for service in services
    )


def test_compose_runs_the_kafka_version_that_the_tests_use():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert services["kafka"]["image"] == f"apache/kafka:{broker.VERSION}"


def test_the_kustomize_base_gives_locked_down_pods_with_valid_settings():
    resources = {
        (resource["kind"], resource["metadata"]["name"]): resource
        for resource in yaml.safe_load_all(run("kubectl", "kustomize", "deploy/kubernetes"))
    }
    ((name, config),) = [
        (name, resource["data"]) for (kind, name), resource in resources.items() if kind == "ConfigMap"
    ]
    settings = Settings(**{key.removeprefix("RXWATCH_").lower(): value for key, value in config.items()})
    assert settings.bootstrap_servers.partition(":")[0].endswith(".svc.cluster.local")
    for deployment, command in (("rxwatch", "run"), ("rxwatch-signals", "signals")):
        (container,) = resources["Deployment", deployment]["spec"]["template"]["spec"]["containers"]
        assert container["image"] == "rxwatch:0.1.0"
        assert container["args"] == [command]
        assert container["envFrom"][0]["configMapRef"]["name"] == name
        assert container["securityContext"]["readOnlyRootFilesystem"]


@pytest.mark.parametrize(
    ("file", "unit"), [("rxwatch@.service", "rxwatch@0.service"), ("rxwatch-signals.service",) * 2]
)
def test_systemd_accepts_the_units(tmp_path, file, unit):
    (tmp_path / file).write_text(
        (ROOT / "deploy/systemd" / file).read_text().replace("/opt/rxwatch/bin", str(PROGRAMS))
    )
    assert run("systemd-analyze", "verify", tmp_path / unit) == ""


def test_keda_watches_what_an_overlay_sets(tmp_path):
    wanted = {"bootstrapServers": "b.example:9093", "topic": "posts", "consumerGroup": "team"}
    names = ["RXWATCH_BOOTSTRAP_SERVERS", "RXWATCH_INPUT_TOPIC", "RXWATCH_GROUP"]
    literals = [f"{name}={value}" for name, value in zip(names, wanted.values(), strict=True)]
    overlay = {
        "namespace": "health",
        "resources": [os.path.relpath(ROOT / "deploy/kubernetes", tmp_path)],
        "configMapGenerator": [{"name": "rxwatch", "behavior": "merge", "literals": literals}],
    }
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
    made = {
        (item["kind"], item["metadata"]["name"]): item
        for item in yaml.safe_load_all(run("kubectl", "kustomize", tmp_path))
    }
    scaled = made["ScaledObject", "rxwatch"]["spec"]
    (container,) = made["Deployment", scaled["scaleTargetRef"]["name"]]["spec"]["template"]["spec"][
        "containers"
    ]
    environment = made["ConfigMap", container["envFrom"][0]["configMapRef"]["name"]]["data"]
    trigger = scaled["triggers"][0]["metadata"]
    assert {name: trigger.get(name) or environment[trigger[f"{name}FromEnv"]] for name in wanted} == wanted


@pytest.mark.parametrize("unit", ["rxwatch@.service", "rxwatch-signals.service"])
def test_the_units_credentials_become_settings(unit, tmp_path, monkeypatch):
    (prefix,) = re.findall(
        r"^LoadCredential=(\w+):", (ROOT / "deploy/systemd" / unit).read_text(), re.MULTILINE
    )
    (tmp_path / f"{prefix}_pseudonym_secret").write_text(
        "sixteen characters\n"
    )  # As systemd names a folder's files.
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert Settings.load().secret("pseudonym_secret") == "sixteen characters"


def test_bar_gauges_name_a_lone_series():
    panels = [
        p for path in ROOT.glob("deploy/grafana/dashboards/*") for p in json.loads(path.read_text())["panels"]
    ]
    gauges = [panel for panel in panels if panel["type"] == "bargauge"]
    assert gauges
    for gauge in gauges:
        label = gauge["targets"][0]["legendFormat"].strip("{}")
        assert gauge["fieldConfig"]["defaults"]["displayName"] == f"${{__field.labels.{label}}}"
