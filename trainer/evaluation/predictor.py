"""A bundle or a teacher, as something that scores and flags texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from monitor.events.decisions import Flags, decide
from monitor.models.bundle import Bundle
from monitor.models.scorer import EngineName, Scorer
from monitor.tasks import TASKS, Floats, Task
from trainer.teacher.scores import CHECKPOINT, PRETRAINED


@dataclass(frozen=True)
class Predictor:
    """A bundle is scored and decided by the daemon's own code."""

    name: str
    scores: Callable[[Sequence[str]], Floats]
    thresholds: dict[Task, float]
    reads_long_posts: bool = True

    @classmethod
    def open(cls, model: str, engine: EngineName = "tuned") -> Self:
        """A shipped bundle, a bundle's folder, or a folder from `teach`."""
        if (folder := Path(model)).joinpath(CHECKPOINT).exists():
            from trainer.teacher.model import Teacher

            teacher = Teacher((folder / PRETRAINED).read_text("utf-8").strip(), folder / CHECKPOINT, 0)
            return cls(folder.name, teacher.score, dict.fromkeys(TASKS, 0.5), reads_long_posts=False)
        bundle = Bundle.open(model)
        scorer = Scorer.of(bundle, engine)
        return cls(bundle.version, lambda texts: scorer(texts).scores, bundle.manifest.thresholds)

    def flags(self, texts: Sequence[str]) -> Flags:
        """By text and label."""
        return decide(self.scores(texts), self.thresholds)
