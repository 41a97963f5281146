"""What is published. The JSON Schemas and the AsyncAPI document are generated from these models."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from monitor.posts.post import Platform, RetractionReason
from monitor.tasks import Label, Task


class Part(BaseModel):
    """Readers ignore fields that they do not know, so a release may add some."""

    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True, defer_build=True
    )


class Published(Part):
    """The value of a record on an output topic."""

    schema_version: Literal[1] = 1
    id: str
    """The same whenever this is published again."""


class Source(Part):
    """The input record."""

    topic: str
    partition: int
    offset: int


class PostView(Part):
    """What may be told of a post."""

    platform: Platform
    id: str
    created_at: datetime
    lang: str | None
    text: str | None
    """With handles, e-mail addresses and phone numbers masked. Null if text is left out."""
    truncated: bool
    """The platform cut the text and the payload does not hold the rest."""
    repost_of: str | None
    """For a repost: the original's id, or an empty string if the payload lacks it."""
    tags: tuple[str, ...]
    """The tags of the collector's rules."""
    author: str | None = Field(None, exclude_if=lambda value: value is None)
    """A keyed pseudonym. Present only when a secret is configured."""
    country: str | None = Field(None, exclude_if=lambda value: value is None)
    """The platform's country code. Present only on request."""


class Span(Part):
    """Words of the post. Offsets count code points in the masked text."""

    text: str | None
    start: int
    end: int


class Drug(Span):
    """A drug, supplement, vaccine or class of drugs."""

    ingredients: tuple[str, ...]
    """A vaccine is named by its disease. Empty for a name whose ingredients no table has."""


class Reaction(Span):
    """A reaction that the author blames on a drug or vaccine, in their own words."""

    term: str
    """The vocabulary's name for it, or `other` if none fits."""
    code: str | None = None
    """The term's Human Phenotype Ontology id or, with `codes`, the team's own code."""
    ingredients: tuple[str, ...] = ()
    """Those blamed for it. Empty where the post does not say, or names a drug that no table has."""
    serious: bool = False
    """The term is medically important, or the post tells of death, danger to life, a hospital stay,
    disability or a birth defect."""


class Evidence(Span):
    """A word that the model's attention weighed heavily."""

    weight: float


class Sample(Published):
    """A post that was not flagged, drawn at random for review."""

    case: str
    """The platform and the post's first id: the same for all its revisions."""
    revision: int
    """0 as first posted, and higher with each edit."""
    scores: dict[Label, float]
    model: str
    post: PostView
    source: Source


class Event(Sample):
    """A post that was flagged for a task."""

    task: Task
    label: Label
    score: float
    threshold: float
    drugs: list[Drug]
    reactions: list[Reaction]
    """Empty but for ADR events."""
    evidence: list[Evidence]
    fingerprint: str
    """The same for posts with the same words, whatever their case, links and handles."""


class Retraction(Published):
    """A post, or its earlier revisions, must no longer be counted or shown."""

    case: str
    platform: Platform
    post_id: str
    reason: RetractionReason
    before_revision: int | None
    """Revisions below this are retracted, and null retracts all. It is 0 for `restored`."""
    source: Source


class HourlyCount(Part):
    """Posts that were written in one hour."""

    hour: datetime
    scored: int


class Volume(Published):
    """How many posts one transaction scored."""

    model: str
    thresholds: dict[Task, float]
    hours: list[HourlyCount]


class Summary(Published):
    """The sum of a run of records on the volume topic, kept so that `rxwatch signals` restarts quickly."""

    topic_id: str
    partition: int
    first: int
    next: int
    """The offset after the run."""
    volumes: list[Volume]


class Signal(Published):
    """A series has become unusually high."""

    series: str
    """A task, or `adr:` and an ingredient."""
    task: Task
    ingredient: str | None
    window: Literal["hour", "day"]
    start: datetime
    end: datetime
    observed: int
    """Distinct cases, with each text and each author counted once."""
    expected: float
    p_value: float
    scored: int
    """Posts of that window that were scored."""
    reactions: dict[str, int]
    """The leading reactions, of those that several cases share."""
    replayed: bool
    """The window was long past when it was evaluated. Do not page anyone."""
