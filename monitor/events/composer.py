"""Builds events, samples, retractions and volume, within the privacy settings."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import batched

from monitor.events import identity
from monitor.events.codes import read_codes
from monitor.events.findings import Findings
from monitor.events.output import source_of
from monitor.events.schema import Drug, Event, HourlyCount, PostView, Reaction, Retraction, Sample, Volume
from monitor.models.scorer import Scored
from monitor.posts.post import Deletion, Post, case_of
from monitor.posts.record import Record, position
from monitor.settings import Settings
from monitor.tasks import TASK_OF, Label, Task
from monitor.text.drugs import Drugs
from monitor.text.masking import mask
from monitor.text.preprocessor import Preprocessor
from monitor.text.reactions import Reactions

_MAX_VOLUME_HOURS = 2000


class Composer:
    """Everything that leaves the pipeline about a post is put together here."""

    def __init__(
        self,
        settings: Settings,
        model: str,
        thresholds: dict[Task, float],
        preprocessor: Preprocessor,
        drugs: Drugs,
        reactions: Reactions,
    ) -> None:
        self._settings, self._model, self._thresholds = settings, model, thresholds
        self._preprocessor = preprocessor
        self._drugs, self._reactions = drugs, reactions
        self._codes = read_codes(settings.codes, reactions) if settings.codes else None
        self._key = identity.key_from(settings.secret("pseudonym_secret"))

    def events(
        self, record: Record, post: Post, labels: Sequence[Label], scored: Scored, row: int
    ) -> Iterator[Event]:
        """One event for each label that a post was flagged with."""
        quote, case = self._settings.include_text, post.case
        findings = Findings(post.text, scored, row, self._preprocessor, self._drugs, quote=quote)
        view, source = self._view(post, findings.text), source_of(record)
        drugs, fingerprint = findings.drugs(), identity.fingerprint(findings.words, self._key)
        scores = scored.named(row)
        for label in labels:
            task = TASK_OF[label]
            yield Event(
                id=identity.digest(case, post.revision, task),
                case=case,
                revision=post.revision,
                scores=scores,
                model=self._model,
                post=view,
                source=source,
                task=task,
                label=label,
                score=scores[label],
                threshold=self._thresholds[task],
                drugs=drugs,
                reactions=findings.reactions(self._reactions, self._codes) if task == "adr" else [],
                evidence=findings.evidence(task) if quote else [],
                fingerprint=fingerprint,
            )

    def explain(self, post: Post, scored: Scored, row: int) -> tuple[str | None, list[Drug], list[Reaction]]:
        """What an event would hold. Where the tagger marks no reaction, the table's phrases are given."""
        quote = self._settings.include_text
        findings = Findings(post.text, scored, row, self._preprocessor, self._drugs, quote=quote)
        reactions = findings.reactions(self._reactions, self._codes) or findings.reactions(
            self._reactions, self._codes, by_table=True
        )
        return findings.text if quote else None, findings.drugs(), reactions

    def sample(self, record: Record, post: Post, scored: Scored, row: int) -> Sample | None:
        """An unflagged post, if it is drawn. The draw depends on its case, so a replay repeats it."""
        if zlib.crc32(post.case.encode()) >= self._settings.review_share * 2**32:
            return None
        return Sample(
            id=identity.digest(post.case, post.revision, "review"),
            case=post.case,
            revision=post.revision,
            scores=scored.named(row),
            model=self._model,
            post=self._view(post, mask(post.text, self._preprocessor.uncensor)),
            source=source_of(record),
        )

    def volumes(self, first: Record, posts: Sequence[Post]) -> Iterator[Volume]:
        """The number of posts by the hour in which they were written, in parts that any topic takes."""
        counts = Counter([(post.created or 0) // 3600 for post in posts])
        for part, hours in enumerate(batched(sorted(counts), _MAX_VOLUME_HOURS, strict=False)):
            yield Volume(
                id=identity.digest(self._settings.group, position(first), len(posts), part),
                model=self._model,
                thresholds=self._thresholds,
                hours=[
                    HourlyCount(hour=datetime.fromtimestamp(hour * 3600, UTC), scored=counts[hour])
                    for hour in hours
                ],
            )

    def _view(self, post: Post, masked: str) -> PostView:
        return PostView(
            platform=post.platform,
            id=post.id,
            created_at=datetime.fromtimestamp(post.created or 0, UTC),
            lang=post.lang,
            text=masked if self._settings.include_text else None,
            truncated=post.truncated,
            repost_of=post.repost_of,
            tags=post.tags,
            author=identity.pseudonym(post, self._key),
            country=post.country if self._settings.include_country else None,
        )


def retraction(record: Record, deletion: Deletion) -> Retraction:
    """The event for a post that is gone or replaced."""
    case = case_of(deletion.platform, deletion.first_id or deletion.id)
    return Retraction(
        id=identity.digest(case, deletion.before_revision, deletion.reason),
        case=case,
        platform=deletion.platform,
        post_id=deletion.id,
        reason=deletion.reason,
        before_revision=deletion.before_revision,
        source=source_of(record),
    )
