"""Trains the teacher and keeps its scores, in a folder from which either can resume."""

import random
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from monitor.errors import Problem
from monitor.tasks import LABELS, Floats
from monitor.text.terms import words
from trainer.corpus import Corpus
from trainer.examples import Examples
from trainer.patterns import patterned
from trainer.progress import progress
from trainer.transfer import transfer_texts

if TYPE_CHECKING:
    from trainer.teacher import Teacher

CHECKPOINT, PRETRAINED, SCORES, WORDS = "teacher.pt", "pretrained.txt", "scores.jsonl", "words.npz"
_WORDS = 22_000
_AT_ONCE = 2048


class _Scored(msgspec.Struct):
    text: str
    scores: list[float]


def teach(corpus: Corpus, folder: Path, pretrained: str, epochs: int, texts: int, seed: int) -> None:
    """Fine-tune on the labelled posts, then score `texts` texts for a student."""
    from trainer.teacher import Teacher  # PyTorch is an optional extra, which `fit` does without.

    folder.mkdir(parents=True, exist_ok=True)
    (folder / PRETRAINED).write_text(pretrained, "utf-8")
    rng = random.Random(seed)
    ordinary = Examples.negatives(corpus.negatives[0]).sample(3600, np.random.default_rng(seed))
    teacher = Teacher(pretrained, folder / CHECKPOINT, seed)
    teacher.fit(
        Examples.join([corpus.train.with_implied(), ordinary, patterned(corpus.drug_names, 12, rng)]), epochs
    )

    if not (folder / WORDS).exists():
        keep_words(teacher, corpus, folder)

    with (folder / SCORES).open("a+b") as kept:
        kept.seek(0)
        whole = kept.read().rpartition(b"\n")[0]
        kept.truncate(len(whole) + bool(whole))
        done = {msgspec.json.decode(line, type=_Scored).text for line in whole.splitlines()}
        wanted = [text for text in transfer_texts(corpus, texts, rng) if text not in done]
        del wanted[max(texts - len(done), 0) :]
        for start in progress(range(0, len(wanted), _AT_ONCE), "teacher: scoring"):
            batch = wanted[start : start + _AT_ONCE]
            scored = map(_Scored, batch, teacher.score(batch).tolist())
            kept.write(msgspec.json.Encoder().encode_lines(scored))
            kept.flush()


def keep_words(teacher: "Teacher", corpus: Corpus, folder: Path) -> None:
    """Store the teacher's vector for each common word."""
    texts = corpus.train.texts * 2 + corpus.unlabelled + corpus.ordinary[:100_000]
    common = [word for word, _ in Counter(word for text in texts for word in words(text)).most_common(_WORDS)]
    with (folder / "words.partial").open("wb") as partial:
        np.savez(partial, words=common, vectors=teacher.describe(common).astype(np.float16))
    (folder / "words.partial").replace(folder / WORDS)


def read_words(folder: Path) -> dict[str, Floats]:
    """The teacher's word vectors, if it has got that far."""
    if not (folder / WORDS).exists():
        return {}
    with np.load(folder / WORDS) as stored:
        return dict(zip(stored["words"].tolist(), stored["vectors"].astype(np.float32), strict=True))


def read_scores(folder: Path) -> Examples:
    """What the teacher has scored so far."""
    try:
        whole = (folder / SCORES).read_bytes().rpartition(b"\n")[0]
        rows = msgspec.json.Decoder(_Scored).decode_lines(whole)
    except (OSError, ValueError) as error:
        raise Problem(f"{folder}: no scores from `rxwatch-train teach`: {error}") from error
    scores = np.array([row.scores for row in rows], np.float32).reshape(-1, len(LABELS))
    return Examples([row.text for row in rows], scores)
