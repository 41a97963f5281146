"""The programs that rxwatch is measured against, each run as a process of its own.

The peers use rxwatch's preprocessor, and publish only the id, the label, the score and the text.
"""

import argparse
import gc
import json
import sys

import numpy as np

from monitor.events.decisions import decide
from monitor.models.bundle import KERAS, Bundle
from monitor.models.engine import Outputs
from monitor.tasks import LABELS, TASK_OF, probabilities


def plain(given):
    """kafka-python, `json`, and the Keras models padded to 50."""
    from kafka import KafkaConsumer, KafkaProducer

    from monitor.models.network import load, pad

    bundle = Bundle.open(given.model)
    preprocessor = bundle.preprocessor()
    models = [
        (_compiled(load(bundle.folder / (n + KERAS))), bundle.vocabulary(n)) for n in bundle.manifest.networks
    ]
    consumer = KafkaConsumer(
        given.input_topic,
        bootstrap_servers=given.bootstrap_servers,
        group_id=given.group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    )
    producer = KafkaProducer(bootstrap_servers=given.bootstrap_servers)
    while True:
        tweets = [
            json.loads(record.value) for fetched in consumer.poll(2000, 256).values() for record in fetched
        ]
        if tweets:
            posts = [preprocessor.tokens(tweet["text"])[:50] or ["_"] for tweet in tweets]
            batches = [pad(posts, vocabulary) for _, vocabulary in models]
            logits = [
                model(np.pad(at, ((0, 0), (0, 50 - at.shape[1]))), words)
                for (model, _), (at, words) in zip(models, batches, strict=True)
            ]
            for topic, row, event in _flagged(given, bundle, np.hstack(logits)):
                producer.send(
                    topic, json.dumps(event | {"id": tweets[row]["id"], "text": tweets[row]["text"]}).encode()
                )
            producer.flush()
            consumer.commit()


def peer(given):
    """confluent-kafka with transactions, msgspec, and stock ONNX Runtime in int8."""
    import msgspec
    from confluent_kafka import Consumer, Producer

    from benchmarks.stock import Stock

    bundle = Bundle.open(given.model)
    preprocessor, window = bundle.preprocessor(), bundle.manifest.text.window
    engines = [Stock(given.graphs, name, bundle.vocabulary(name)) for name in bundle.manifest.networks]
    decode = msgspec.json.Decoder(msgspec.defstruct("Tweet", [("id", str | int), ("text", str)])).decode
    common = {"bootstrap.servers": given.bootstrap_servers}
    consumer = Consumer(
        common
        | {
            "group.id": given.group,
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "fetch.queue.backoff.ms": 10,
        }
    )
    producer = Producer(common | {"transactional.id": given.group, "linger.ms": 50})
    producer.init_transactions()
    consumer.subscribe([given.input_topic])
    gc.freeze()
    gc.set_threshold(50_000)
    while True:
        if tweets := [decode(record.value()) for record in consumer.consume(4000, 0.1)]:
            posts = [preprocessor.tokens(tweet.text)[:window] or ["_"] for tweet in tweets]
            tokens, lengths = [token for post in posts for token in post], np.array(list(map(len, posts)))
            logits = np.hstack([engine(tokens, lengths) for engine in engines])
            producer.begin_transaction()
            for topic, row, event in _flagged(given, bundle, logits):
                tweet = tweets[row]
                producer.produce(
                    topic, msgspec.json.encode(event | {"id": tweet.id, "text": tweet.text}), str(tweet.id)
                )
            producer.send_offsets_to_transaction(
                consumer.position(consumer.assignment()), consumer.consumer_group_metadata()
            )
            producer.commit_transaction()


def ceiling():
    """`rxwatch run` with an engine that says no to everything."""
    from monitor.cli.main import main
    from monitor.models import scorer

    scorer._engine = lambda *_: (
        lambda tokens, lengths: Outputs(
            np.full((len(lengths), 5), -9, np.float32),
            np.zeros((len(tokens), 4), np.float32),
            np.zeros((len(tokens), 0), np.float32),
        )
    )
    main(["run", *sys.argv[2:]])


def _compiled(model):
    import tensorflow as tf

    signature = [tf.TensorSpec(layer.shape, tf.int32) for layer in model.inputs]
    return tf.function(lambda *batch: model(list(batch))[0], input_signature=signature)


def _flagged(given, bundle, logits):
    scores = probabilities(logits)
    for row, column in np.argwhere(decide(scores, bundle.manifest.thresholds)).tolist():
        label = LABELS[column]
        yield (
            f"{given.topic_prefix}.{TASK_OF[label]}",
            row,
            {"label": label, "score": float(scores[row, column])},
        )


if __name__ == "__main__":
    if sys.argv[1] == "ceiling":
        ceiling()
    parser = argparse.ArgumentParser()
    for flag in (
        "bootstrap-servers",
        "input-topic",
        "topic-prefix",
        "group",
        "model",
        "graphs",
        "metrics-port",
    ):
        parser.add_argument(f"--{flag}")
    {"plain": plain, "peer": peer}[sys.argv[1]](parser.parse_args(sys.argv[2:]))
