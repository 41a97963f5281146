"""The screen, with its first layer as a table by word."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from monitor.models.int8 import kernels
from monitor.tasks import Floats, Ints


class Screen:
    """It uses no BLAS, whose rounding depends on the batch, so a window is always screened alike."""

    def __init__(self, arrays: Mapping[str, Any], vectors: kernels.Bytes) -> None:
        self._words, self._hidden, self._output = (
            arrays[name] for name in ("screen_words", "screen_hidden", "screen")
        )
        self._known = _dense(vectors, self._words)

    def score(self, rows: Ints, unknown: kernels.Bytes, lengths: Ints, logits: Floats) -> None:
        """Fill `logits`. Rows past the known words' index into the `unknown` vectors."""
        pooled = np.zeros((len(lengths), self._known.shape[1]), np.float32)
        kernels.max_pool(self._known, _dense(unknown, self._words), rows, lengths, pooled)
        logits[:] = _dense(np.maximum(_dense(pooled, self._hidden), 0), self._output)


def _dense(inputs: Any, weights: Floats) -> Floats:
    outputs = np.empty((len(inputs), weights.shape[1]), np.float32)
    kernels.dense(inputs, weights, outputs)
    return outputs
