"""Trains a teacher and has it score a transfer set, in a folder from which every step can resume."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from trainer.data.corpus import DISTILLED_TEXT, Corpus, Sources
from trainer.data.epochs import supervised_epoch
from trainer.progress import progress
from trainer.teacher import scores
from trainer.teacher.finetune import INFERENCE_BATCH
from trainer.teacher.generator import Generator
from trainer.teacher.model import Teacher
from trainer.teacher.prompts import Prompts
from trainer.teacher.transfer_set import TransferSet

_ORDINARY_AN_EPOCH, _SENTENCES_A_PATTERN = 6000, 16
_SHARD = 32 * INFERENCE_BATCH
"""Texts scored between two writes to the folder."""
_CANDIDATES = 2
"""New texts made for each that is scored."""


def teach(
    sources: Sources,
    folder: Path,
    *,
    pretrained: str,
    generator_name: str | None,
    epochs: int,
    size: int,
    seed: int,
) -> None:
    """Fine-tune on the labelled posts, then score `size` texts: the real ones, and then new ones."""
    # Both load first, so that a mistyped name is found before hours of training.
    generator = Generator(generator_name, folder / "generator.pt") if generator_name else None
    teacher = Teacher(pretrained, folder / scores.CHECKPOINT, seed)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / scores.PRETRAINED).write_text(pretrained, "utf-8")
    vocabulary = sources.vocabulary()
    (folder / scores.VOCABULARY).write_text(vocabulary.model_dump_json(), "utf-8")
    corpus, rng = Corpus(sources, vocabulary.preprocessor(DISTILLED_TEXT)), np.random.default_rng(seed)
    if not teacher.trained:
        teacher.fit(
            [supervised_epoch(corpus, _ORDINARY_AN_EPOCH, _SENTENCES_A_PATTERN, rng) for _ in range(epochs)]
        )
    if not (folder / scores.WORD_VECTORS).exists():
        scores.write_word_vectors(folder, vocabulary.words, teacher.word_vectors(vocabulary.words))

    done = set(scores.read_scores(folder).texts)
    if len(done) >= size:
        return

    def score(batch: Sequence[str]) -> None:
        scores.add_scores(folder, teacher.score(batch))
        done.update(batch)

    transfer = TransferSet(corpus, size, random.Random(seed))
    real = [text for text in transfer.real if text not in done][: size - len(done)]
    for start in progress(range(0, len(real), _SHARD), "teacher: scoring real texts"):
        score(real[start : start + _SHARD])
    makers = [transfer.altered, *([_generating(corpus, folder, generator, seed)] if generator else [])]
    for _ in progress(range(len(done), size, _SHARD), "teacher: scoring new texts"):
        draws, wanted = random.Random(f"{seed} {len(done)}"), min(size - len(done), _SHARD)
        made = [text for make in makers for text in make(wanted * _CANDIDATES // len(makers), draws)]
        if chosen := transfer.uncertain((text for text in made if text not in done), wanted, draws):
            score(chosen)


def _generating(
    corpus: Corpus, folder: Path, generator: Generator, seed: int
) -> Callable[[int, random.Random], list[str]]:
    """Fine-tune a generator on the real texts, and return the way to sample from it."""
    prompts = Prompts(corpus, scores.read_scores(folder))
    generator.fit([str(prompt) for prompt in prompts.prompts], prompts.texts, seed)
    return lambda count, rng: list(
        map(corpus.preprocessor.normalise, generator.generate(prompts.draw(count, rng), rng.getrandbits(32)))
    )
