"""Pretrained word vectors, from a GloVe text file or by skip-gram."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from monitor.errors import FatalError
from monitor.models.network import keras
from monitor.tasks import Floats
from monitor.text.vocabulary import FIRST_PIECE, Vocabulary
from trainer.progress import say

type WordVectors = Mapping[str, Floats]
_SKIP_GRAM_EPOCHS, _MIN_COUNT, _SMALL_CORPUS = 6, 3, 10_000
_SUBSAMPLING = 1e-3
_RIDGE_PENALTY, _RIDGE_ITERATIONS = 0.05, 30


def skip_gram(texts: Sequence[str], dimensions: int) -> WordVectors:
    """fastText's skip-gram on whole words. One thread, or the result would depend on timing."""
    import fasttext

    say(f"word vectors: skip-gram on {len(texts)} texts")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as corpus:
        corpus.writelines(text + "\n" for text in texts)
        corpus.flush()
        model = fasttext.train_unsupervised(
            corpus.name,
            model="skipgram",
            dim=dimensions,
            epoch=_SKIP_GRAM_EPOCHS,
            minCount=_MIN_COUNT if len(texts) > _SMALL_CORPUS else 1,
            t=_SUBSAMPLING,
            maxn=0,
            thread=1,
            verbose=0,
        )
    return {word: model.get_word_vector(word) for word in model.words}


def read_glove(path: Path, dimensions: int) -> WordVectors:
    """A file with a word and its numbers on each line."""
    try:
        with path.open(encoding="utf-8-sig") as lines:
            vectors = {
                word: np.array(numbers, np.float32)
                for word, *numbers in (line.rstrip().split(" ") for line in lines if line.strip())
            }
        (size,) = {len(vector) for vector in vectors.values()}
    except (OSError, ValueError) as error:
        raise FatalError(f"{path}: not GloVe text: {error}") from error
    if size > dimensions:
        raise FatalError(f"{path}: {size} dimensions, and the recipe has room for {dimensions}")
    return vectors


def initialise_embeddings(
    vectors: WordVectors,
    model: keras.Model,
    vocabulary: Vocabulary,
    teacher_vectors: Mapping[str, Floats] | None = None,
) -> None:
    """Set each word's vector: the pretrained one, then the main components of the teacher's."""
    layer = model.get_layer("words")
    values, size = np.array(layer.whole), len(next(iter(vectors.values())))
    for row, word in enumerate(vocabulary.words, 1):
        if word in vectors:
            values[row, :size] = vectors[word]
    known = {row: word for row, word in enumerate(vocabulary.words, 1) if word in (teacher_vectors or ())}
    if teacher_vectors and len(known) > values.shape[1] > size:
        scaled = StandardScaler().fit_transform([teacher_vectors[word] for word in known.values()])
        components = PCA(values.shape[1] - size, whiten=True, random_state=0).fit_transform(scaled)
        values[list(known), size:] = components * values[:, :size].std()
    if vocabulary.buckets:
        # Pieces start by predicting their words' vectors, so that a new word starts near similar words.
        shares = _shares(vocabulary)
        ridge = Ridge(_RIDGE_PENALTY, fit_intercept=False, solver="sparse_cg", max_iter=_RIDGE_ITERATIONS)
        pieces = ridge.fit(shares, values[1:]).coef_.T.astype(np.float32)
        layer.pieces.assign(pieces)
        values[1:] -= shares @ pieces
    layer.whole.assign(values)


def _shares(vocabulary: Vocabulary) -> csr_array:
    """By word and piece: the piece's part in the word's vector."""
    pieces = vocabulary.describe(vocabulary.words)[:, FIRST_PIECE:]
    rows, _ = np.nonzero(pieces)
    shares = 1 / np.bincount(rows)[rows]
    return csr_array((shares, (rows, pieces[pieces > 0])), (len(pieces), vocabulary.buckets + 1))
