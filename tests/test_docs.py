import json
import re
import subprocess
import sys
import time

import jsonschema
import pytest

from docs.generate import DOCS, generated
from monitor.demo.feed import history
from monitor.events.output import output_record
from tests.rig.client import REACTION
from tests.rig.daemon import Daemon
from tests.rig.events import volume


def test_the_generated_references_are_current():
    assert [path.name for path, text in generated().items() if path.read_text() != text] == [], (
        "run `make docs`"
    )


@pytest.mark.parametrize(
    "page", [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_real_events_fit_the_asyncapi_document_and_the_example_reads_them(site):
    reaction = json.dumps({"id": "1", "text": REACTION}).encode()
    payloads = [reaction, b"oops", b'{"delete": {"status": {"id": 1}}}', *history(time.time(), 600)]
    site.publish(payloads)
    site.kafka.create(f"{site.name}.volume")
    producer, earlier = site.producer(), output_record("volume", None, volume(0, 0, 1))
    # Volume of two hours ago, which the next record makes the detector summarise.
    producer.produce(
        f"{site.name}.volume",
        earlier.value,
        headers=[*earlier.headers, ("ce_source", b"urn:rxwatch:test")],
        timestamp=int(time.time() - 7200) * 1000,
    )
    producer.flush()
    with (
        Daemon(review_share=0.01, **site.options) as worker,
        Daemon("signals", **site.connection) as detector,
    ):
        worker.has_read(len(payloads))
        detector.until(lambda: detector.metric("signals_total"))
    for channel, described in json.loads((DOCS / "schemas/asyncapi.json").read_text())["channels"].items():
        form, records = described["messages"][channel], site.records(channel)[:30]
        assert records, channel
        for record in records:
            jsonschema.validate({name: value.decode() for name, value in record.headers()}, form["headers"])
            if "payload" in form:
                schema = json.loads((DOCS / "schemas" / form["payload"]["schema"]["$ref"]).read_text())
                jsonschema.validate(json.loads(record.value()), schema)

    with subprocess.Popen(
        [sys.executable, DOCS / "consumer.py", site.kafka.servers, site.name],
        stdout=subprocess.PIPE,
        text=True,
    ) as example:
        line = next(line for line in example.stdout if line.startswith("plain:1 "))
        example.kill()
    assert line == "plain:1 {'dizziness': ['quetiapine'], 'nausea': ['quetiapine']}\n"
