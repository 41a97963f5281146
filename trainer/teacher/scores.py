"""What a teacher leaves in its folder for a student: scored texts and word vectors."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from monitor.errors import FatalError
from monitor.tasks import LABELS, Floats
from trainer.data.examples import Examples

CHECKPOINT, PRETRAINED, SCORES, WORDS = "teacher.pt", "pretrained.txt", "scores.jsonl", "words.npz"


class _Scored(msgspec.Struct):
    text: str
    scores: list[float]


def resume_scores(folder: Path) -> Examples:
    """What has been scored so far. A line that was cut short is removed, so that more can be added."""
    with (folder / SCORES).open("a+b") as kept:
        kept.seek(0)
        kept.truncate(kept.read().rfind(b"\n") + 1)
    return read_scores(folder)


def add_scores(folder: Path, texts: Sequence[str], scores: Floats) -> None:
    """Append to the scored texts."""
    with (folder / SCORES).open("ab") as kept:
        kept.write(msgspec.json.Encoder().encode_lines(map(_Scored, texts, scores.tolist(), strict=True)))


def read_scores(folder: Path) -> Examples:
    """What the teacher has scored so far."""
    try:
        whole = (folder / SCORES).read_bytes().rpartition(b"\n")[0]
        rows = msgspec.json.Decoder(_Scored).decode_lines(whole)
    except (OSError, ValueError) as error:
        raise FatalError(f"{folder}: no scores from `rxwatch-train teach`: {error}") from error
    scores = np.array([row.scores for row in rows], np.float32).reshape(-1, len(LABELS))
    return Examples([row.text for row in rows], scores)


def keep_words(folder: Path, words: Sequence[str], vectors: Floats) -> None:
    """Store the teacher's vector for each word."""
    with (folder / "words.partial").open("wb") as partial:
        np.savez(partial, words=words, vectors=vectors.astype(np.float16))
    (folder / "words.partial").replace(folder / WORDS)


def read_words(folder: Path) -> dict[str, Floats]:
    """The teacher's word vectors, if it has got that far."""
    if not (folder / WORDS).exists():
        return {}
    with np.load(folder / WORDS) as stored:
        return dict(zip(stored["words"].tolist(), stored["vectors"].astype(np.float32), strict=True))
