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
    tuned, keras = (Scorer.of(bundle, engine)(TEXTS + ODD) for engine in ("tuned", "keras"))
    assert np.abs(tuned.scores - keras.scores).max() < 0.06
    flags = [decide(own.scores, bundle.manifest.thresholds) for own in (tuned, keras)]
    assert flags[0].sum() > 50
    assert (flags[0] == flags[1]).mean() >= 0.995
    assert tuned.attention(200, "adr")[1] == pytest.approx(keras.attention(200, "adr")[1], abs=0.03)


@pytest.mark.parametrize("engine", ["tuned", "keras"])
def test_scores_do_not_depend_on_the_batch(bundle, engine):
    scorer, texts = Scorer.of(bundle, engine), TEXTS[::12] + ODD
    together = scorer(texts + TEXTS * 3).scores[: len(texts)]
    assert np.abs(together - np.vstack([scorer([text]).scores for text in texts])).max() < 1e-4


def test_a_reaction_in_the_last_sentence_of_a_long_post_is_found(bundle):
    ordinary = " ".join(random.Random(0).sample(TEXTS[:150], 40))[:2000]
    scored = Scorer.of(bundle)([ordinary, f"{ordinary}. {REACTION}"])
    assert decide(scored.scores, bundle.manifest.thresholds)[:, LABELS.index("adr")].tolist() == [False, True]
    assert scored.attention(1, "adr")[0] > 250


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
