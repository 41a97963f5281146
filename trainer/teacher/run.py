"""Trains a teacher and has it score texts, in a folder from which every step can resume."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from monitor.text.terms import words
from trainer.data.augment import Augmenter
from trainer.data.corpus import Corpus
from trainer.data.examples import Examples
from trainer.data.patterns import patterned
from trainer.progress import progress
from trainer.teacher import scores as taught
from trainer.teacher.finetune import AT_ONCE
from trainer.teacher.generator import Writer
from trainer.teacher.model import Teacher
from trainer.teacher.prompts import Cues
from trainer.teacher.transfer_set import Transfer

_ORDINARY, _WORDS = 5000, 22_000
_ROUND = 32 * AT_ONCE
"""Texts scored between two writes to the folder."""
_CANDIDATES = 3
"""New texts made for each that is scored."""


def teach(
    corpus: Corpus, folder: Path, pretrained: str, writer: str | None, epochs: int, texts: int, seed: int
) -> None:
    """Fine-tune on the labelled posts, then score `texts` texts: the real ones, and then new ones."""
    # Both load first, so that a mistyped name is found before hours of training.
    author = Writer(writer, folder / "writer.pt") if writer else None
    teacher = Teacher(pretrained, folder / taught.CHECKPOINT, seed)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / taught.PRETRAINED).write_text(pretrained, "utf-8")
    teacher.fit(_lessons(corpus, epochs, seed))
    if not (folder / taught.WORDS).exists():
        common = _common_words(corpus)
        taught.keep_words(folder, common, teacher.describe(common))

    done = set(taught.resume_scores(folder).texts)

    def score(batch: Sequence[str]) -> None:
        taught.add_scores(folder, batch, teacher.score(batch))
        done.update(batch)

    transfer = Transfer(corpus, texts, random.Random(seed))
    real = [text for text in transfer.real if text not in done][: max(texts - len(done), 0)]
    for start in progress(range(0, len(real), _ROUND), "teacher: scoring real texts"):
        score(real[start : start + _ROUND])
    if len(done) >= texts:
        return
    makers = [transfer.altered, *([_writing(corpus, folder, author, seed)] if author else [])]
    for _ in progress(range(len(done), texts, _ROUND), "teacher: scoring new texts"):
        rng, wanted = random.Random(f"{seed} {len(done)}"), min(texts - len(done), _ROUND)
        made = [text for make in makers for text in make(wanted * _CANDIDATES // len(makers), rng)]
        if chosen := transfer.doubtful((text for text in made if text not in done), wanted, rng):
            score(chosen)


def _lessons(corpus: Corpus, epochs: int, seed: int) -> list[Examples]:
    """Half the posts get another drug in each epoch, or the teacher would judge a post by its drug."""
    draws, rng = random.Random(seed), np.random.default_rng(seed)
    labelled, augment = corpus.train.with_implied(), Augmenter(corpus, draws)
    ordinary = Examples.negatives(corpus.negatives[0])
    return [
        Examples.join(
            [
                augment.some_renamed(labelled, 0.5),
                ordinary.sample(_ORDINARY, rng),
                patterned(corpus.drug_names, 8, draws),
            ]
        )
        for _ in range(epochs)
    ]


def _common_words(corpus: Corpus) -> list[str]:
    texts = corpus.train.texts * 2 + corpus.unlabelled + corpus.ordinary[:100_000]
    return [word for word, _ in Counter(word for text in texts for word in words(text)).most_common(_WORDS)]


def _writing(
    corpus: Corpus, folder: Path, writer: Writer, seed: int
) -> Callable[[int, random.Random], list[str]]:
    """Fine-tune a writer on the real texts, and return the way to get some new ones from it."""
    scored = taught.read_scores(folder)
    cues = Cues(corpus, dict(zip(scored.texts, scored.targets.tolist(), strict=True)))
    writer.fit([str(cue) for cue in cues.cues], cues.texts, seed)
    return lambda count, rng: writer.write(cues.draw(count, rng), rng.getrandbits(32))
