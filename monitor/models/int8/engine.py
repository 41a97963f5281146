"""Runs a network on windows sorted by length, so that no step computes any padding."""

import os
from pathlib import Path

import numpy as np

from monitor.models.int8 import kernels
from monitor.models.int8.kernels import ZERO, Bytes
from monitor.tasks import Floats, Ints
from monitor.text.vocabulary import UNKNOWN, Vocabulary

# ONNX Runtime reports usage to its maker unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_MAX_BATCH_WINDOWS = 512
_MAX_BATCH_TOKENS = 1024


class Int8Engine:
    """Runs the arrays that `trainer.export.int8` derives from a Keras network."""

    def __init__(self, path: Path, vocabulary: Vocabulary) -> None:
        with np.load(path, allow_pickle=False) as stored:
            self._arrays = arrays = dict(stored)
        self._vocabulary = vocabulary
        self._matmuls = {name: _session(arrays.pop(name)) for name in ("lower", "upper", "heads")}
        self._pieces = arrays.pop("pieces").astype(np.float32)
        self._vectors = arrays.pop("vectors")
        self._known = len(self._vectors)

    def __call__(self, tokens: list[str], lengths: Ints) -> tuple[Floats, Floats]:
        """See `monitor.models.scorer.Engine`."""
        rows = self._look_up(tokens)
        starts = np.cumsum(lengths, dtype=np.int32) - lengths
        order = np.argsort(-lengths, kind="stable")
        # Tokens are laid out longest window first, so each group's states lie together.
        sizes = lengths[order]
        firsts = np.cumsum(sizes, dtype=np.int32) - sizes
        rows = rows[np.repeat(starts[order] - firsts, sizes) + np.arange(len(tokens))]

        task_of = self._arrays["task_of"]
        energies = np.empty((len(tokens), len(self._arrays["context"])), np.float32)
        token_logits = np.empty((len(tokens), len(task_of)), np.float32)
        for start in range(0, len(sizes), _MAX_BATCH_WINDOWS):
            group = sizes[start : start + _MAX_BATCH_WINDOWS]
            span = slice(firsts[start], firsts[start] + group.sum())
            states = self._layer("lower", self._vectors, rows[span], group)
            states = self._layer("upper", states, np.arange(len(states), dtype=np.int32), group)
            self._heads(states, energies[span], token_logits[span])

        logits, attention = np.empty((len(sizes), len(task_of)), np.float32), np.empty_like(energies)
        kernels.attention_pool(energies, token_logits, task_of, order, starts, lengths, logits, attention)
        return logits, attention

    def _look_up(self, tokens: list[str]) -> Ints:
        """Each token's row of the vectors, with unknown words embedded into rows after the known."""
        rows = self._vocabulary.ids(tokens)
        if self._vocabulary.buckets:
            unknown = np.flatnonzero(rows == UNKNOWN)
            needed = self._known + len(unknown)
            if needed > len(self._vectors):
                self._vectors = np.resize(self._vectors, (needed + 4096, self._vectors.shape[1]))
            features = self._vocabulary.describe([tokens[at] for at in unknown.tolist()])
            spare = self._vectors[self._known :]
            kernels.embed_unknown_words(features, self._arrays["unknown"], self._pieces, spare)
            rows[unknown] = np.arange(self._known, needed)
        return rows

    def _layer(self, name: str, inputs: Bytes, rows: Ints, sizes: Ints) -> Bytes:
        """A BiLSTM. Both directions start at step 0, so the same windows are active in both."""
        run, (affine_forward, affine_backward) = self._matmuls[name].run, self._arrays[f"{name}_affine"]
        cells = affine_forward.shape[1] // 4
        forward, backward = np.full((2, len(sizes), inputs.shape[1] + cells), ZERO, np.uint8)
        cell_state_forward, cell_state_backward = np.zeros((2, len(sizes), cells), np.float32)
        # Two rows a token, one a direction; reshaped, they are its state.
        states = np.empty((2 * len(rows), cells), np.uint8)
        lasts = np.cumsum(sizes, dtype=np.int32) - 1
        firsts = lasts - sizes + 1
        out_forward, out_backward = 2 * firsts, 2 * lasts + 1
        for step, active in enumerate(np.searchsorted(-sizes, -np.arange(sizes[0])).tolist()):
            forward, backward = forward[:active], backward[:active]
            kernels.gather_inputs(inputs, rows, firsts, step, forward)
            kernels.gather_inputs(inputs, rows, lasts, -step, backward)
            accumulators = run(("y0", "y1"), {"x0": forward, "x1": backward})
            kernels.lstm_step(
                accumulators[0], affine_forward, cell_state_forward, forward, out_forward, 2 * step, states
            )
            kernels.lstm_step(
                accumulators[1],
                affine_backward,
                cell_state_backward,
                backward,
                out_backward,
                -2 * step,
                states,
            )
        return states.reshape(len(rows), -1)

    def _heads(self, states: Bytes, energies: Floats, token_logits: Floats) -> None:
        affine, context = self._arrays["heads_affine"][0], self._arrays["context"]
        for start in range(0, len(states), _MAX_BATCH_TOKENS):
            part = slice(start, start + _MAX_BATCH_TOKENS)
            (accumulators,) = self._matmuls["heads"].run(("y0",), {"x0": states[part]})
            kernels.attention_scores(accumulators, affine, context, energies[part], token_logits[part])


def _session(graph: Bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])
