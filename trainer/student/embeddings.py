"""The words that a network starts with, and their vectors: from a GloVe text file or by skip-gram."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from monitor.errors import FatalError
from monitor.models.network import keras
from monitor.tasks import Floats
from monitor.text.preprocessor import Preprocessor
from monitor.text.vocabulary import FIRST_PIECE, Vocabulary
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
        raise FatalError(f"{path}: not GloVe text: {error}") from error
    if vectors.vector_size > dimensions:
        raise FatalError(
            f"{path}: {vectors.vector_size} dimensions, and the recipe has room for {dimensions}"
        )
    return vectors


def start_from(
    vectors: KeyedVectors,
    model: keras.Model,
    vocabulary: Vocabulary,
    taught: Mapping[str, Floats] | None = None,
) -> None:
    """Set each word's vector: the pretrained one, then the main components of the teacher's."""
    layer = model.get_layer("words")
    values, size = np.array(layer.own), vectors.vector_size
    for row, word in enumerate(vocabulary.words, 1):
        if word in vectors:
            values[row, :size] = vectors[word]
    known = {row: word.replace("'", "") for row, word in enumerate(vocabulary.words, 1)}
    known = {row: word for row, word in known.items() if word in (taught or ())}
    if taught and len(known) > values.shape[1] > size:
        described = StandardScaler().fit_transform([taught[word] for word in known.values()])
        components = PCA(values.shape[1] - size, whiten=True, random_state=0).fit_transform(described)
        values[list(known), size:] = components * values[:, :size].std()
    if vocabulary.buckets:
        # Pieces start by predicting their words' vectors, so that a new word starts near its kin.
        shares = _shares(vocabulary)
        ridge = Ridge(0.05, fit_intercept=False, solver="sparse_cg", max_iter=30)
        pieces = ridge.fit(shares, values[1:]).coef_.T.astype(np.float32)
        layer.pieces.assign(pieces)
        values[1:] -= shares @ pieces
    layer.own.assign(values)


def _shares(vocabulary: Vocabulary) -> csr_array:
    """By word and piece: the piece's part in the word's vector."""
    pieces = vocabulary.describe(vocabulary.words)[:, FIRST_PIECE:]
    rows, _ = np.nonzero(pieces)
    shares = 1 / np.bincount(rows)[rows]
    return csr_array((shares, (rows, pieces[pieces > 0])), (len(pieces), vocabulary.buckets + 1))
