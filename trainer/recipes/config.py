"""Every choice that goes into a bundle."""

from dataclasses import dataclass, replace

from monitor.models.network import Shape
from monitor.text.preprocessor import EXPRESSIVE, TextSettings
from trainer.student.loop import Schedule


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's, but for the ordinary posts, which it does without."""

    text: TextSettings = TextSettings()
    words: int = 7000
    buckets: int = 0
    shape: Shape = Shape()
    schedule: Schedule = Schedule()
    skip_gram: int = 100
    """Dimensions that start from skip-gram vectors. Any others start from the teacher's."""
    ordinary: int = 6000
    """Ordinary posts drawn afresh for each epoch, as negatives; more if a teacher's texts are many."""
    taught: int = 0
    """Most of a teacher's texts drawn afresh for each epoch."""


PAPER = Recipe()
DISTILLED = Recipe(
    text=EXPRESSIVE,
    words=20_000,
    buckets=16_384,
    skip_gram=64,
    shape=Shape(
        dimensions=96,
        cells=64,
        attention=32,
        noise=0.05,
        word_dropout=0.15,
        recurrent_dropout=0.0,
        layer_dropout=0.1,
        l2=0.0,
    ),
    schedule=Schedule(
        epochs=10, batch=256, rate=5e-3, one_cycle=True, decay=0.005, unknown_words=0.08, epsilon=3e-5
    ),
    ordinary=22_000,
    taught=650_000,
)
CONTINUED = replace(DISTILLED.schedule, epochs=6, batch=64, rate=5e-4, decay=0.0)
"""Small steps for going on from a bundle."""
