"""The sizes and schedules of each recipe."""

from dataclasses import dataclass, replace

from monitor.models.network import Shape
from monitor.text.preprocessor import TextSettings
from trainer.data.corpus import DISTILLED_TEXT
from trainer.student.loop import Schedule


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's, but for the ordinary posts, which it does without."""

    text: TextSettings = TextSettings()
    shape: Shape = Shape()
    schedule: Schedule = Schedule()
    skip_gram: int = 100
    """Dimensions that start from skip-gram vectors. Any others start from the teacher's."""
    ordinary: int = 6000
    """Ordinary posts drawn afresh for each epoch, as negatives; more if a teacher's texts are many."""


PAPER = Recipe()
DISTILLED = Recipe(
    text=DISTILLED_TEXT,
    skip_gram=64,
    shape=Shape(
        dimensions=96,
        cells=96,
        attention=32,
        noise=0.05,
        word_dropout=0.15,
        recurrent_dropout=0.0,
        layer_dropout=0.1,
        l2=0.0,
        tagger=True,
    ),
    schedule=Schedule(
        epochs=6,
        batch=1024,
        rate=5e-3,
        early_stopping=False,
        weight_decay=0.005,
        word_dropout=0.08,
        epsilon=3e-5,
    ),
    ordinary=22_000,
)
FINE_TUNING = replace(DISTILLED.schedule, epochs=6, batch=64, rate=5e-4, weight_decay=0.0)
