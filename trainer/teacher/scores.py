"""A teacher's folder: its scores for the transfer set, its vocabulary and its word vectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from monitor.errors import FatalError
from monitor.tasks import Floats
from trainer.data.examples import Examples

CHECKPOINT, PRETRAINED, VOCABULARY, WORD_VECTORS = "teacher.pt", "pretrained.txt", "words.json", "words.npz"
_SHARDS = "scores-*.npz"
_LEVELS = 50
"""Tag probabilities are stored in steps of one in this many, so that nearly all are zero."""


def add_scores(folder: Path, scored: Examples) -> None:
    """Write one more shard of normalised texts with their scores and tags."""
    _save(
        folder / _SHARDS.replace("*", f"{len(list(folder.glob(_SHARDS))):05}"),
        texts=np.frombuffer("\n".join(scored.texts).encode(), np.uint8),
        scores=scored.targets.astype(np.float16),
        tags=np.rint(np.concatenate([tags for tags in scored.tags if tags is not None]) * _LEVELS).astype(
            np.uint8
        ),
    )


def read_scores(folder: Path) -> Examples:
    """What the teacher has scored so far."""
    parts = []
    for path in sorted(folder.glob(_SHARDS)):
        try:
            with np.load(path) as shard:
                texts = shard["texts"].tobytes().decode().split("\n")
                ends = np.cumsum([text.count(" ") for text in texts]).tolist()
                tags = (shard["tags"] / np.float32(_LEVELS)).astype(np.float16)
                by_text = [tags[start:end] for start, end in zip([0, *ends], ends, strict=False)]
                parts.append(Examples(texts, shard["scores"].astype(np.float32), by_text))
        except (OSError, ValueError, KeyError) as error:
            raise FatalError(f"{path}: not scores from `rxwatch-train teach`: {error}") from error
    return Examples.join(parts)


def write_word_vectors(folder: Path, words: Sequence[str], vectors: Floats) -> None:
    """Store the teacher's vector for each word."""
    _save(folder / WORD_VECTORS, words=words, vectors=vectors.astype(np.float16))


def read_word_vectors(folder: Path) -> dict[str, Floats]:
    """The teacher's word vectors, if it has got that far."""
    if not (folder / WORD_VECTORS).exists():
        return {}
    with np.load(folder / WORD_VECTORS) as stored:
        return dict(zip(stored["words"].tolist(), stored["vectors"].astype(np.float32), strict=True))


def _save(path: Path, **arrays: Any) -> None:
    with path.with_suffix(".partial").open("wb") as partial:
        np.savez_compressed(partial, **arrays)
    path.with_suffix(".partial").replace(path)
