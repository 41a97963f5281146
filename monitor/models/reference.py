"""The `keras` engine."""

import numpy as np

from monitor.models.engine import NO_TAG, Outputs, passes_screen
from monitor.models.network import keras, pad
from monitor.tasks import Ints
from monitor.text.vocabulary import Vocabulary

# After the network's module, which sets the variables that TensorFlow reads as it is imported.
import tensorflow as tf  # isort: skip

_BATCH_WINDOWS = 128


class KerasEngine:
    """Runs a network as Keras does. It is the reference for the int8 engine."""

    def __init__(self, model: keras.Model, vocabulary: Vocabulary, screen_threshold: float = 0) -> None:
        self._model, self._vocabulary, self._screen_threshold = model, vocabulary, screen_threshold
        signature = [tf.TensorSpec(layer.shape, tf.int32) for layer in model.inputs]
        self._run = tf.function(lambda *batch: model(list(batch)), input_signature=signature)

    def __call__(self, tokens: list[str], lengths: Ints) -> Outputs:
        """See `Engine`."""
        labels, tasks, tags = [*(output.shape[-1] for output in self._model.outputs), 0][:3]
        result = Outputs(
            np.empty((len(lengths), labels), np.float32),
            np.zeros((len(tokens), tasks), np.float32),
            np.full((len(tokens), tags), NO_TAG, np.float32),
        )
        starts, order = np.cumsum(lengths) - lengths, np.argsort(lengths)
        for rows in np.array_split(order, -(-len(order) // _BATCH_WINDOWS)):
            posts = [tokens[starts[row] : starts[row] + lengths[row]] for row in rows]
            positions, features = pad(posts, self._vocabulary)
            logits, attention, *tagged = map(np.asarray, self._run(positions, features))
            at, encoded = starts[rows, None] + np.arange(positions.shape[1]), positions > 0
            if tagged:
                tag_logits, screen = tagged
                passes = passes_screen(screen, self._screen_threshold)[:, None]
                logits, encoded = np.where(passes, logits, screen), encoded & passes
                result.tags[at[encoded]] = tag_logits[encoded]
            result.logits[rows], result.attention[at[encoded]] = logits, attention[encoded]
        return result
