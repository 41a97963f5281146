"""The pipeline in this process."""

import json
from functools import cache

from monitor.pipeline import Pipeline
from monitor.posts.batch import ParsedBatch, parse_batches
from monitor.posts.record import Record
from monitor.settings import Settings

RECEIVED = 1_700_000_000


def records(*payloads):
    values = [p if p is None or isinstance(p, bytes) else json.dumps(p).encode() for p in payloads]
    return [Record("raw", 2, offset, RECEIVED * 1000, None, value) for offset, value in enumerate(values)]


def read(*payloads, reposts=False):
    return next(parse_batches(records(*payloads), reposts=reposts), ParsedBatch())


@cache
def pipeline(**settings):
    return Pipeline(Settings(**settings))


def published(*payloads, **settings):
    """The output records for some payloads."""
    shared = pipeline(**settings)
    return [
        output for batch in shared.parse(records(*payloads)) for output in shared.outputs(shared.score(batch))
    ]


def values(channel, *payloads, **settings):
    return [json.loads(m.value) for m in published(*payloads, **settings) if m.channel == channel]
