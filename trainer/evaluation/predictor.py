"""A bundle or a teacher, as something that scores and flags texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from monitor.events.decisions import Flags, decide
from monitor.events.schema import Event
from monitor.models.engine import EngineName
from monitor.pipeline import Pipeline, ScoredBatch
from monitor.posts.batch import ParsedBatch
from monitor.posts.post import Post
from monitor.posts.record import Record
from monitor.settings import Settings
from monitor.tasks import TASKS, Floats, Task
from monitor.text.vocabulary import Vocabulary
from trainer.data.corpus import DISTILLED_TEXT
from trainer.teacher.scores import CHECKPOINT, PRETRAINED, VOCABULARY

_NO_RECORD = Record("", 0, 0, 0, None, None)


@dataclass(frozen=True)
class Predictor:
    """A bundle runs in the daemon's own pipeline. A teacher has none, and so no events."""

    name: str
    scores: Callable[[Sequence[str]], Floats]
    thresholds: dict[Task, float]
    pipeline: Pipeline | None = None

    @classmethod
    def open(cls, model: str, engine: EngineName = "tuned") -> Self:
        """A shipped bundle, a bundle's folder, or a folder from `teach`."""
        if (folder := Path(model)).joinpath(CHECKPOINT).exists():
            from trainer.teacher.model import Teacher

            teacher = Teacher((folder / PRETRAINED).read_text("utf-8").strip(), folder / CHECKPOINT, 0)
            normalise = (
                Vocabulary.model_validate_json((folder / VOCABULARY).read_bytes())
                .preprocessor(DISTILLED_TEXT)
                .normalise
            )
            return cls(
                folder.name,
                lambda texts: teacher.score(list(map(normalise, texts))).targets,
                dict.fromkeys(TASKS, 0.5),
            )
        # Not from the environment, whose thresholds and terms are the live workers'.
        pipeline = Pipeline(Settings.model_construct(model=model, engine=engine))
        return cls(
            pipeline.model,
            lambda texts: _scored(pipeline, texts).scored.scores,
            pipeline.thresholds,
            pipeline,
        )

    def flags(self, texts: Sequence[str]) -> Flags:
        """By text and label."""
        return decide(self.scores(texts), self.thresholds)

    def events(self, texts: Sequence[str]) -> list[dict[Task, Event]]:
        """Each text's events, by task."""
        found = dict(self.pipeline.events(_scored(self.pipeline, texts))) if self.pipeline else {}
        return [{event.task: event for event in found.get(row, ())} for row in range(len(texts))]


def _scored(pipeline: Pipeline, texts: Sequence[str]) -> ScoredBatch:
    posts = [Post("plain", str(number), text) for number, text in enumerate(texts)]
    return pipeline.score(ParsedBatch(posts=posts, origins=[_NO_RECORD] * len(posts)))
