"""Runs a network on windows sorted by length, so that no step computes any padding."""

import os
from pathlib import Path

import numpy as np

from monitor.models.tuned import kernels
from monitor.models.tuned.kernels import ZERO, Bytes
from monitor.tasks import Floats, Ints
from monitor.text.vocabulary import UNKNOWN, Vocabulary

# ONNX Runtime reports usage to its maker unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_WINDOWS_AT_ONCE = 512
_TOKENS_AT_ONCE = 1024


class TunedEngine:
    """Runs the arrays that `trainer.export` derives from a Keras network."""

    def __init__(self, path: Path, vocabulary: Vocabulary) -> None:
        with np.load(path, allow_pickle=False) as stored:
            self._arrays = arrays = dict(stored)
        self._vocabulary = vocabulary
        self._products = {name: _session(arrays.pop(name)) for name in ("lower", "upper", "heads")}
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
        votes = np.empty((len(tokens), len(task_of)), np.float32)
        for start in range(0, len(sizes), _WINDOWS_AT_ONCE):
            group = sizes[start : start + _WINDOWS_AT_ONCE]
            own = slice(firsts[start], firsts[start] + group.sum())
            states = self._layer("lower", self._vectors, rows[own], group)
            states = self._layer("upper", states, np.arange(len(states), dtype=np.int32), group)
            self._heads(states, energies[own], votes[own])

        logits, attention = np.empty((len(sizes), len(task_of)), np.float32), np.empty_like(energies)
        kernels.attend(energies, votes, task_of, order, starts, lengths, logits, attention)
        return logits, attention

    def _look_up(self, tokens: list[str]) -> Ints:
        """Each token's row of the vectors, with unknown words spelled into rows after the known."""
        rows = self._vocabulary.ids(tokens)
        if self._vocabulary.buckets:
            unknown = np.flatnonzero(rows == UNKNOWN)
            needed = self._known + len(unknown)
            if needed > len(self._vectors):
                self._vectors = np.resize(self._vectors, (needed + 4096, self._vectors.shape[1]))
            described = self._vocabulary.describe([tokens[at] for at in unknown.tolist()])
            spare = self._vectors[self._known :]
            kernels.spell(described, self._arrays["unknown"], self._pieces, spare)
            rows[unknown] = np.arange(self._known, needed)
        return rows

    def _layer(self, name: str, inputs: Bytes, rows: Ints, sizes: Ints) -> Bytes:
        """A BiLSTM. Both directions start at step 0, so the same windows are live in both."""
        run, (affine_ahead, affine_back) = self._products[name].run, self._arrays[f"{name}_affine"]
        cells = affine_ahead.shape[1] // 4
        ahead, back = np.full((2, len(sizes), inputs.shape[1] + cells), ZERO, np.uint8)
        memory_ahead, memory_back = np.zeros((2, len(sizes), cells), np.float32)
        # Two rows a token, one a direction; reshaped, they are its state.
        states = np.empty((2 * len(rows), cells), np.uint8)
        lasts = np.cumsum(sizes, dtype=np.int32) - 1
        firsts = lasts - sizes + 1
        out_ahead, out_back = 2 * firsts, 2 * lasts + 1
        for step, live in enumerate(np.searchsorted(-sizes, -np.arange(sizes[0])).tolist()):
            ahead, back = ahead[:live], back[:live]
            kernels.gather(inputs, rows, firsts, step, ahead)
            kernels.gather(inputs, rows, lasts, -step, back)
            sums = run(("y0", "y1"), {"x0": ahead, "x1": back})
            kernels.advance(sums[0], affine_ahead, memory_ahead, ahead, out_ahead, 2 * step, states)
            kernels.advance(sums[1], affine_back, memory_back, back, out_back, -2 * step, states)
        return states.reshape(len(rows), -1)

    def _heads(self, states: Bytes, energies: Floats, votes: Floats) -> None:
        affine, context = self._arrays["heads_affine"][0], self._arrays["context"]
        for start in range(0, len(states), _TOKENS_AT_ONCE):
            part = slice(start, start + _TOKENS_AT_ONCE)
            (sums,) = self._products["heads"].run(("y0",), {"x0": states[part]})
            kernels.weigh(sums, affine, context, energies[part], votes[part])


def _session(graph: Bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])
