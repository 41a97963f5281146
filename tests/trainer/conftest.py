import csv
import random

import numpy as np
import pytest

from monitor.tasks import TASKS
from monitor.text.drugs import Drugs
from monitor.text.preprocessor import Preprocessor
from monitor.text.reactions import Reactions
from trainer.data.corpus import DISTILLED_TEXT
from trainer.data.names import Names
from trainer.data.patterns import from_patterns


@pytest.fixture(scope="session")
def written():
    """Tagged sentences from the patterns. Without placeholder tokens, they are raw text as well."""
    rng = random.Random(0)
    examples = from_patterns(
        Names(Drugs.shipped(), Reactions.shipped(), rng), Preprocessor(DISTILLED_TEXT), 6, rng
    )
    return examples[np.array(["<" not in text for text in examples.texts])]


@pytest.fixture(scope="session")
def files(written, tmp_path_factory):
    """A labelled file for each task."""
    folder = tmp_path_factory.mktemp("labelled")
    for task in TASKS:
        known = written[written.knows(task)]
        with (folder / f"{task}.csv").open("w", newline="") as sheet:
            csv.writer(sheet).writerows(
                [("text", "label"), *zip(known.texts, known.answers(task), strict=True)]
            )
    return {task: folder / f"{task}.csv" for task in TASKS}
