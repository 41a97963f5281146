"""Prints adverse reactions as they are flagged: python docs/consumer.py localhost:9092 health"""

import json
import sys

from kafka import KafkaConsumer

servers, prefix = sys.argv[1:]
consumer = KafkaConsumer(
    f"{prefix}.adr",
    f"{prefix}.retractions",
    bootstrap_servers=servers,
    auto_offset_reset="earliest",
    isolation_level="read_committed",  # Without this you also see events that were rolled back.
)
for record in consumer:
    event = json.loads(record.value)
    if record.topic.endswith(".retractions"):
        print(event["case"], "is", event["reason"], flush=True)
    else:
        # Events from 0.1.0 do not say which ingredients are blamed.
        blame = {reaction["term"]: reaction.get("ingredients", []) for reaction in event["reactions"]}
        print(event["case"], blame, flush=True)
