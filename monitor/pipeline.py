"""The pure middle: records in, events out. No Kafka, clock, log or metrics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from monitor.events.composer import Composer, retraction
from monitor.events.decisions import Flags, decide
from monitor.events.output import OutputRecord, dead_letter, output_record, post_record
from monitor.events.schema import Drug, Event, Reaction
from monitor.models.bundle import Bundle
from monitor.models.scorer import Scored, Scorer
from monitor.posts.batch import ParsedBatch, parse_batches
from monitor.posts.record import Record
from monitor.settings import Settings
from monitor.tasks import LABELS, TASKS, Label
from monitor.text.drugs import Drugs
from monitor.text.reactions import Reactions
from monitor.text.terms import CustomTerms


@dataclass(frozen=True)
class ScoredBatch:
    """The scores and flags of a batch's posts."""

    parsed: ParsedBatch
    scored: Scored
    flags: Flags


class Pipeline:
    """`parse`, then `score`, then `events` or `outputs`."""

    def __init__(self, settings: Settings) -> None:
        bundle = Bundle.open(settings.model)
        self.model = bundle.version
        self.thresholds = {
            task: getattr(settings, f"threshold_{task}") or bundle.manifest.thresholds[task] for task in TASKS
        }
        custom = CustomTerms.read(settings.terms)
        drugs, reactions = Drugs.shipped(custom), Reactions.shipped(custom)
        self._settings, self._scorer = settings, Scorer.of(bundle, settings.engine, self.thresholds)
        self._rewrite = drugs.with_placeholders if bundle.manifest.tagger and custom.drugs else None
        self._composer = Composer(
            settings, self.model, self.thresholds, self._scorer.preprocessor, drugs, reactions
        )

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first post does not wait for them."""
        self._scorer(["ready"])

    def parse(self, records: Iterable[Record]) -> Iterator[ParsedBatch]:
        """Parse records, a batch at a time."""
        return parse_batches(records, reposts=self._settings.include_reposts)

    def score(self, parsed: ParsedBatch) -> ScoredBatch:
        """Put every post through all four models."""
        scored = self._scorer([post.text for post in parsed.posts], self._rewrite)
        return ScoredBatch(parsed, scored, decide(scored.scores, self.thresholds))

    def events(self, batch: ScoredBatch) -> Iterator[tuple[int, list[Event]]]:
        """Each flagged post's index in the batch, and its events. They are large, so do not keep them."""
        labels: dict[int, list[Label]] = defaultdict(list)
        for row, column in np.argwhere(batch.flags).tolist():
            labels[row].append(LABELS[column])
        origins, posts = batch.parsed.origins, batch.parsed.posts
        for row, flagged in labels.items():
            yield (row, list(self._composer.events(origins[row], posts[row], flagged, batch.scored, row)))

    def explain(self, batch: ScoredBatch, row: int) -> tuple[str | None, list[Drug], list[Reaction]]:
        """The masked text, drugs and candidate reactions of a post that was not flagged as an ADR."""
        return self._composer.explain(batch.parsed.posts[row], batch.scored, row)

    def outputs(self, batch: ScoredBatch) -> list[OutputRecord]:
        """All that a batch publishes."""
        parsed = batch.parsed
        retractions = (retraction(record, deletion) for record, deletion in parsed.deletions)
        outputs = [output_record("retractions", event.case, event) for event in retractions]
        outputs += [post_record(event.task, event) for _, events in self.events(batch) for event in events]
        outputs += [dead_letter(record, errors) for record, errors in parsed.errors]
        if self._settings.review_share:
            for row in np.flatnonzero(~batch.flags.any(1)).tolist():
                if sample := self._composer.sample(parsed.origins[row], parsed.posts[row], batch.scored, row):
                    outputs.append(post_record("review", sample))
        if parsed.posts:
            volumes = self._composer.volumes(parsed.origins[0], parsed.posts)
            outputs += [output_record("volume", None, volume) for volume in volumes]
        return outputs
