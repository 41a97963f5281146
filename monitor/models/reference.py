"""The `keras` engine."""

import numpy as np

from monitor.models.network import SIGNATURE, keras, pad, tf
from monitor.tasks import Floats, Ints
from monitor.text.vocabulary import Vocabulary


class KerasEngine:
    """Runs a network as Keras does. It is the reference for the int8 engine."""

    def __init__(self, model: keras.Model, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._width = model.outputs[0].shape[-1]
        self._tasks = model.outputs[1].shape[-1]
        self._run = tf.function(lambda *batch: model(list(batch)), input_signature=SIGNATURE)

    def __call__(self, tokens: list[str], lengths: Ints) -> tuple[Floats, Floats]:
        """See `monitor.models.scorer.Engine`."""
        starts = np.cumsum(lengths) - lengths
        logits = np.empty((len(lengths), self._width), np.float32)
        attention = np.empty((len(tokens), self._tasks), np.float32)
        order = np.argsort(lengths)
        for rows in np.array_split(order, -(-len(order) // 128)):
            posts = [tokens[starts[row] : starts[row] + lengths[row]] for row in rows]
            positions, described = pad(posts, self._vocabulary)
            logits[rows], weights = self._run(positions, described)
            at = starts[rows, None] + np.arange(positions.shape[1])
            attention[at[positions > 0]] = weights.numpy()[positions > 0]
        return logits, attention
