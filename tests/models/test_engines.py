import random
import subprocess
import sys

import numpy as np
import pytest

from monitor.events.decisions import decide
from monitor.models.bundle import Bundle
from monitor.models.scorer import Scorer
from monitor.tasks import LABELS
from tests.rig.client import REACTION, TEXTS

ODD = ["", "🤷", "qzxv " * 300, " ".join(TEXTS[:30])]


@pytest.fixture(scope="module", params=["distilled", "paper"])
def bundle(request):
    return Bundle.open(request.param)


def test_the_int8_engine_agrees_with_keras(bundle):
    int8, keras = (Scorer.of(bundle, engine)([*TEXTS, *ODD, REACTION]) for engine in ("tuned", "keras"))
    assert np.abs(int8.scores - keras.scores).max() < 0.06
    flags = [decide(scored.scores, bundle.manifest.thresholds) for scored in (int8, keras)]
    assert flags[0].sum() > 50
    assert (flags[0] == flags[1]).mean() >= 0.995
    last = len(int8.scores) - 1
    assert int8.attention(last, "adr")[1] == pytest.approx(keras.attention(last, "adr")[1], abs=0.03)
    if bundle.manifest.tagger:
        assert int8.tags(last).max() > 0.9
        assert np.abs(int8.tags(last) - keras.tags(last)).max() < 0.06


@pytest.mark.parametrize("engine", ["tuned", "keras"])
def test_an_ordinary_post_leaves_at_the_screen_with_five_scores_unless_a_threshold_is_below_it(engine):
    bundle = Bundle.open("distilled")
    screened = Scorer.of(bundle, engine)(["the bus is late"])
    assert not any(screened.attention(0, "drug")[1])
    assert 0 < screened.scores.min() <= screened.scores.max() < bundle.manifest.screen_threshold
    encoded = Scorer.of(bundle, engine, {"adr": 1e-9})(["the bus is late"])
    assert sum(encoded.attention(0, "drug")[1]) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("engine", ["tuned", "keras"])
def test_scores_do_not_depend_on_the_batch(bundle, engine):
    scorer, texts = Scorer.of(bundle, engine), TEXTS[::12] + ODD
    together = scorer(texts + TEXTS * 3).scores[: len(texts)]
    assert np.abs(together - np.vstack([scorer([text]).scores for text in texts])).max() < 1e-4


def test_a_reaction_in_the_last_sentence_of_a_long_post_is_found(bundle):
    ordinary = " ".join(random.Random(0).sample(TEXTS[:150], 40))[:2000]
    scored = Scorer.of(bundle)([ordinary, f"{ordinary}. {REACTION}"])
    assert decide(scored.scores, bundle.manifest.thresholds)[:, LABELS.index("adr")].tolist() == [False, True]
    first, weights = scored.attention(1, "adr")
    assert first + np.argmax(weights) >= len(scored.normalised[0].split())


def test_the_daemon_imports_neither_tensorflow_nor_the_trainer_and_turns_telemetry_off():
    script = """
import os, sys
from monitor.cli import main
from monitor.pipeline import Pipeline
from monitor.settings import Settings
from monitor.services import lifecycle, signals, worker
Pipeline(Settings()).warm_up()
print(sorted({"tensorflow", "keras", "trainer"} & sys.modules.keys()), os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] 1\n"
