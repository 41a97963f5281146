"""The Keras network: stacked BiLSTMs, then context attention and an output for each task.

It uses only `keras.ops`, so any Keras backend can train it.
"""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from monitor.tasks import COLUMNS, TAGS, Ints, Task
from monitor.text.vocabulary import FEATURES, FIRST_PIECE, IS_DRUG, WORD, Vocabulary

# TensorFlow reads these once, as it is imported.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
import keras
from keras import ops

__all__ = ["Shape", "Tensor", "Words", "build", "keras", "load", "pad"]

Tensor = Any
_SCREEN_UNITS, _SCREEN_HIDDEN = 96, 32
# Recurrent layers use a mask but do not pass it on. Every layer here is handed the mask itself.
warnings.filterwarnings("ignore", ".*does not support masking")


@dataclass(frozen=True)
class Shape:
    """Sizes and noise. The defaults are the paper's."""

    dimensions: int = 100
    cells: int = 150
    attention: int = 300
    noise: float = 0.3
    word_dropout: float = 0.3
    recurrent_dropout: float = 0.3
    layer_dropout: float = 0.5
    l2: float = 1e-4
    tagger: bool = False
    """Whether it also has a tagger and a screen."""


@keras.saving.register_keras_serializable("rxwatch")
class Words(keras.layers.Layer):  # type: ignore[misc]
    """A word's vector: the sum of the whole word's, one for being a drug name, and its pieces' mean."""

    def __init__(self, words: int, buckets: int, dimensions: int, **options: object) -> None:
        super().__init__(**options)
        small = keras.initializers.RandomUniform(-0.05, 0.05)
        self.whole = self.add_weight((words + 1, dimensions), small, name="whole")
        self.drug = self.add_weight((dimensions,), "zeros", name="drug")
        self.pieces = self.add_weight((buckets + 1, dimensions), "zeros", name="pieces")

    def vectors(self, features: Tensor) -> Tensor:
        """The vectors of words as `Vocabulary.describe` gives them."""
        pieces = features[:, FIRST_PIECE:]
        present = ops.cast(pieces > 0, "float32")
        share = present / ops.maximum(ops.sum(present, 1, keepdims=True), 1)
        vectors = _rows(self.whole, features[:, WORD])
        if self.pieces.shape[0] == 1:
            return vectors
        vectors += ops.cast(features[:, IS_DRUG, None], "float32") * self.drug
        return vectors + ops.matmul(share[:, None], _rows(self.pieces, pieces))[:, 0]

    def call(self, positions: Tensor, features: Tensor) -> Tensor:
        """The vector at each position of each post."""
        return _rows(self.vectors(features), ops.maximum(positions - 1, 0))


@keras.saving.register_keras_serializable("rxwatch")
class Cell(keras.layers.LSTMCell):  # type: ignore[misc]
    """An LSTM cell whose four gates share one recurrent dropout mask.

    Keras's stock cell has a mask and a product for each gate, and trains at half the speed.
    """

    def call(self, inputs: Tensor, states: list[Tensor], training: bool = False) -> Tensor:
        """One step."""
        state, memory = states
        if training and self.recurrent_dropout:
            state *= self.get_recurrent_dropout_mask(state)[0]
        self.implementation = 2
        return super().call(inputs, [state, memory], training)


@keras.saving.register_keras_serializable("rxwatch")
class ContextAttention(keras.layers.Layer):  # type: ignore[misc]
    """e = tanh(W h + b), a = softmax(e . u), r = sum(a h)."""

    def __init__(self, units: int, l2: float, **options: object) -> None:
        super().__init__(**options)
        self.units, self.l2 = units, l2

    def build(self, shape: tuple[int, ...]) -> None:
        """Make W, b and u."""
        penalty = keras.regularizers.L2(self.l2) if self.l2 else None
        self.kernel = self.add_weight((shape[-1], self.units), regularizer=penalty, name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")
        self.context = self.add_weight((self.units, 1), name="context")

    def call(self, states: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """The summary r of each post, and the weights a."""
        energy = (ops.tanh(states @ self.kernel + self.bias) @ self.context)[..., 0]
        weights = ops.softmax(ops.where(present, energy, -1e9))
        return ops.sum(states * weights[..., None], 1), weights


def build(vocabulary: Vocabulary, tasks: Sequence[Task], shape: Shape) -> keras.Model:
    """One encoder with a model for each task on top.

    It takes what `pad` gives, and returns the tasks' log-odds against "no" side by side, and their
    attention by position. `monitor.tasks.probabilities` is the sigmoid or softmax. With a tagger it
    also returns the tags' log-odds by position, and the screen's for the tasks.
    """
    layers = keras.layers
    penalty = keras.regularizers.L2(shape.l2) if shape.l2 else None
    positions = keras.Input((None,), dtype="int32", name="positions")
    features = keras.Input((FEATURES,), dtype="int32", name="features")
    vectors = Words(len(vocabulary.words), vocabulary.buckets, shape.dimensions, name="words")(
        positions, features
    )
    states = layers.GaussianNoise(shape.noise)(vectors)
    states = layers.Dropout(shape.word_dropout)(states)
    present = ops.not_equal(positions, 0)
    for name in ("lower", "upper"):
        cell = Cell(shape.cells, recurrent_dropout=shape.recurrent_dropout, kernel_regularizer=penalty)
        cells = layers.RNN(cell, return_sequences=True)
        states = layers.Bidirectional(cells, name=name)(states, mask=present)
        states = layers.Dropout(shape.layer_dropout)(states)
    logits, attention = [], []
    for task in tasks:
        attend = ContextAttention(shape.attention, shape.l2, name=f"{task}_attention")
        summary, weights = attend(states, present)
        width = COLUMNS[task].stop - COLUMNS[task].start
        logits.append(layers.Dense(width, kernel_regularizer=penalty, name=task)(summary))
        attention.append(weights)
    outputs = [ops.concatenate(logits, 1), ops.stack(attention, 2)]
    if shape.tagger:
        outputs += [
            layers.Dense(len(TAGS), name="tagger")(states),
            _screen(vectors, present, outputs[0].shape[1]),
        ]
    return keras.Model([positions, features], outputs)


def _screen(vectors: Tensor, present: Tensor, labels: int) -> Tensor:
    """Max pooling over a dense layer. That layer is a table by word, so a post costs one lookup a token."""
    by_word = keras.layers.Dense(_SCREEN_UNITS, "relu", name="screen_words")(ops.stop_gradient(vectors))
    pooled = ops.max(by_word * ops.expand_dims(ops.cast(present, "float32"), 2), 1)
    hidden = keras.layers.Dense(_SCREEN_HIDDEN, "relu", name="screen_hidden")(pooled)
    return keras.layers.Dense(labels, name="screen")(hidden)


def _rows(table: Tensor, indices: Tensor) -> Tensor:
    # Converted first, so that TensorFlow's gradient is dense and can be clipped with the others.
    return ops.take(ops.convert_to_tensor(table) * 1.0, indices, axis=0)


def load(path: Path) -> keras.Model:
    """A saved network. Safe mode refuses one that holds code."""
    return keras.saving.load_model(path, compile=False, safe_mode=True)


def pad(posts: Sequence[Sequence[str]], vocabulary: Vocabulary) -> tuple[Ints, Ints]:
    """A batch as the network takes it: for each position a row number from 1, and those rows."""
    distinct = {word: row for row, word in enumerate(dict.fromkeys(chain(*posts)), 1)}
    positions = np.zeros((len(posts), max(map(len, posts))), np.int32)
    for row, tokens in zip(positions, posts, strict=True):
        row[: len(tokens)] = [distinct[token] for token in tokens]
    return positions, vocabulary.describe(list(distinct))
