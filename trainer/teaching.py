"""Trains the teacher and keeps its scores, in a folder from which either can resume."""

import random
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from monitor.errors import Problem
from monitor.tasks import LABELS, TASKS, Floats
from monitor.text.terms import Terms, words
from trainer.augmenting import Augmenter
from trainer.corpus import Corpus
from trainer.examples import Examples, held_out
from trainer.patterns import patterned
from trainer.progress import progress

if TYPE_CHECKING:
    from trainer.teacher import Teacher

CHECKPOINT, PRETRAINED, SCORES, WORDS = "teacher.pt", "pretrained.txt", "scores.jsonl", "words.npz"
_WORDS = 22_000
_AT_ONCE = 2048
NEAR_TOPIC = re.compile(
    r"\b(?:pills?|meds?|medic\w+|doses?|mg|shots?|jabs?|flu|doctor|took|prescri\w+|drugs?)\b", re.IGNORECASE
)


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


def transfer_texts(corpus: Corpus, most: int, rng: random.Random) -> list[str]:
    """Real texts near the topic first, as they teach most, and then altered ones.

    None is in the validation tenth or made from a text that is.
    """
    reactions = Terms.shipped()[1]

    def some(texts: list[str], share: float) -> list[str]:
        usable = [text for text in texts if len(text) <= 280 and not held_out(text)]
        return rng.sample(usable, min(len(usable), int(most * share)))

    health = [text for text in corpus.unlabelled if any(corpus.drugs.phrases(words(text)))]
    on_flu = [text for text in corpus.unlabelled if "flu" in words(text)]
    on_drugs = [text for text in health if len(text) <= 200 and not re.search("(?i)vacc|covid", text)]
    near = [
        text for text in corpus.ordinary if NEAR_TOPIC.search(text) or any(corpus.drugs.phrases(words(text)))
    ]
    unwell = [text for text in corpus.negatives[0] if any(reactions.phrases(words(text)))]
    real = some(on_drugs, 0.14) + some(on_flu, 0.03) + some(corpus.unlabelled, 0.02)
    real += some(near, 0.025) + some(unwell, 0.01) + corpus.train.texts
    rng.shuffle(real)

    kin = {task: corpus.train[corpus.train.knows(task)] for task in TASKS}
    reacted = kin["adr"][kin["adr"].targets[:, LABELS.index("adr")] == 1]
    pools = [
        kin["adr"].texts + reacted.texts * 3 + some(on_drugs, 0.03),
        kin["intake"].texts,
        kin["vaccination"].texts,
        kin["drug"].texts,
    ]
    augment = Augmenter(corpus, rng)
    altered = [augment(pool) for pool in rng.choices(pools, [9, 6, 3, 1.5], k=most) if pool]
    return [text for text in dict.fromkeys(real + altered) if text.strip() and not held_out(text)][:most]
