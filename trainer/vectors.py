"""The words that a network starts with, and their vectors: from a GloVe text file or by skip-gram."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from monitor.errors import Problem
from monitor.models.network import keras
from monitor.text.preprocessor import Preprocessor
from monitor.text.vocabulary import Vocabulary
from trainer.progress import say


class _Sentences:
    def __init__(self, texts: Sequence[str], preprocessor: Preprocessor) -> None:
        self._normalised = [preprocessor.normalise(text) for text in texts]

    def __iter__(self) -> Iterator[list[str]]:
        return map(str.split, self._normalised)


def commonest(texts: Iterable[str], preprocessor: Preprocessor, most: int) -> list[str]:
    """The words of a vocabulary, the most frequent first."""
    counts = Counter(token for text in texts for token in preprocessor.tokens(text))
    return [word for word, _ in counts.most_common(most)]


def pretrain(texts: Sequence[str], preprocessor: Preprocessor, dimensions: int, seed: int) -> KeyedVectors:
    """Skip-gram vectors. One worker, because more would make the result depend on timing."""
    say(f"word vectors: skip-gram on {len(texts)} texts")
    sentences = _Sentences(texts, preprocessor)
    fewest = 3 if len(texts) > 10_000 else 1
    return Word2Vec(
        sentences, vector_size=dimensions, sg=1, min_count=fewest, epochs=6, workers=1, seed=seed
    ).wv


def read_glove(path: Path, dimensions: int) -> KeyedVectors:
    """A file with a word and its numbers on each line."""
    try:
        vectors = KeyedVectors.load_word2vec_format(path, no_header=True, encoding="utf-8-sig")
    except (OSError, ValueError, EOFError) as error:
        raise Problem(f"{path}: not GloVe text: {error}") from error
    if vectors.vector_size != dimensions:
        raise Problem(f"{path}: {vectors.vector_size} dimensions, and the recipe needs {dimensions}")
    return vectors


def start_from(vectors: KeyedVectors, model: keras.Model, vocabulary: Vocabulary) -> None:
    """Set the vector of each word that has a pretrained one."""
    table = model.get_layer("words").own
    values = np.array(table)
    for row, word in enumerate(vocabulary.words, 1):
        if word in vectors:
            values[row] = vectors[word]
    table.assign(values)
