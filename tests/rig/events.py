"""Events made directly, for what reads them back."""

from datetime import UTC, datetime

from monitor.events.schema import Event, Retraction, Volume
from monitor.tasks import LABELS, TASKS

SOURCE = {"topic": "raw", "partition": 0, "offset": 0}


def event(
    case,
    time=0,
    *,
    post=None,
    revision=0,
    task="adr",
    text=None,
    author=None,
    drug="quetiapine",
    reaction="nausea",
):
    view = {
        "platform": "twitter",
        "id": str(post or case),
        "created_at": datetime.fromtimestamp(time, UTC),
        "author": author,
    }
    return Event(
        id=f"{case}-{revision}-{task}",
        case=f"twitter:{case}",
        revision=revision,
        scores=dict.fromkeys(LABELS, 0.9),
        model="m1",
        post=view | {"lang": "en", "text": text, "truncated": False, "repost_of": None, "tags": ()},
        source=SOURCE,
        task=task,
        label=task,
        score=0.9,
        threshold=0.5,
        drugs=[{"text": drug, "start": 0, "end": 1, "ingredients": [drug]}],
        reactions=[{"text": reaction, "start": 2, "end": 3, "term": reaction}],
        evidence=[],
        fingerprint=text or f"text of {case}",
    )


def retraction(case, before_revision=None, reason=None):
    reason = reason or ("deleted" if before_revision is None else "edited")
    return Retraction(
        id=f"gone-{case}",
        case=f"twitter:{case}",
        platform="twitter",
        post_id=str(case),
        reason=reason,
        before_revision=before_revision,
        source=SOURCE,
    )


def volume(name, time, scored, model="m1", threshold=0.5):
    hours = [{"hour": datetime.fromtimestamp(time - time % 3600, UTC), "scored": scored}]
    return Volume(id=str(name), model=model, thresholds=dict.fromkeys(TASKS, threshold), hours=hours)
