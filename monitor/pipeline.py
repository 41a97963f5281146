"""The pure middle: records in, events out. No Kafka, clock, log or metrics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from monitor.events.composer import Composer, retraction
from monitor.events.decisions import Flags, decide
from monitor.events.message import Message, dead_letter, message
from monitor.events.schema import Event
from monitor.models.bundle import Bundle
from monitor.models.scorer import Scored, Scorer
from monitor.posts.reading import Reading, readings
from monitor.posts.record import Record
from monitor.settings import Settings
from monitor.tasks import LABELS, TASKS, Label


@dataclass(frozen=True)
class Verdicts:
    """The scores and flags of a batch's posts."""

    reading: Reading
    scored: Scored
    flags: Flags


class Pipeline:
    """`read`, then `score`, then `events` or `messages`."""

    def __init__(self, settings: Settings) -> None:
        bundle = Bundle.open(settings.model)
        self.model = bundle.version
        self.thresholds = {
            task: getattr(settings, f"threshold_{task}") or bundle.manifest.thresholds[task] for task in TASKS
        }
        self._settings, self._scorer = settings, Scorer.of(bundle, settings.engine)
        self._composer = Composer(settings, self.model, self.thresholds, self._scorer.preprocessor)

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first post does not wait for them."""
        self._scorer(["ready"])

    def read(self, records: Iterable[Record]) -> Iterator[Reading]:
        """Understand records, a batch at a time."""
        return readings(records, reposts=self._settings.include_reposts)

    def score(self, reading: Reading) -> Verdicts:
        """Put every post through all four models."""
        scored = self._scorer([post.text for post in reading.posts])
        return Verdicts(reading, scored, decide(scored.scores, self.thresholds))

    def events(self, verdicts: Verdicts) -> Iterator[tuple[int, list[Event]]]:
        """Each flagged post's place in the batch, and its events. They are large, so do not keep them."""
        labels: dict[int, list[Label]] = defaultdict(list)
        for row, column in np.argwhere(verdicts.flags).tolist():
            labels[row].append(LABELS[column])
        origins, posts = verdicts.reading.origins, verdicts.reading.posts
        for row, own in labels.items():
            yield row, list(self._composer.events(origins[row], posts[row], own, verdicts.scored, row))

    def messages(self, verdicts: Verdicts, dead_letter_room: int) -> list[Message]:
        """All that a batch publishes."""
        reading = verdicts.reading
        room = dead_letter_room if self._settings.include_text else 0
        retractions = [retraction(record, withdrawal) for record, withdrawal in reading.withdrawals]
        messages = [message("retractions", event.case, event) for event in retractions]
        messages += [
            message(event.task, event.case, event) for _, events in self.events(verdicts) for event in events
        ]
        messages += [dead_letter(record, faults, room) for record, faults in reading.unreadable]
        if self._settings.review_share:
            for row in np.flatnonzero(~verdicts.flags.any(1)).tolist():
                if sample := self._composer.sample(
                    reading.origins[row], reading.posts[row], verdicts.scored, row
                ):
                    messages.append(message("review", sample.case, sample))
        if reading.posts:
            messages.append(message("volume", None, self._composer.volume(reading.origins[0], reading.posts)))
        return messages
