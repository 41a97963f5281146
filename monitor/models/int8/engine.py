"""Runs a network on windows sorted by length, so that no step computes any padding."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from monitor.models.engine import NO_TAG, Outputs, passes_screen
from monitor.models.int8 import kernels
from monitor.models.int8.kernels import ZERO, Bytes
from monitor.models.int8.screen import Screen
from monitor.tasks import Floats, Ints
from monitor.text.vocabulary import UNKNOWN, Vocabulary

# ONNX Runtime reports usage to its maker unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_MAX_BATCH_WINDOWS = 512
_MAX_BATCH_TOKENS = 1024


class Int8Engine:
    """Runs the arrays that `trainer.export.int8` derives from a Keras network."""

    def __init__(
        self, arrays: Mapping[str, Any], vocabulary: Vocabulary, screen_threshold: float = 0
    ) -> None:
        self._arrays, self._vocabulary = dict(arrays), vocabulary
        self._matmuls = {name: _session(self._arrays.pop(name)) for name in ("lower", "upper", "heads")}
        self._pieces = self._arrays.pop("pieces").astype(np.float32)
        self._vectors = self._arrays.pop("vectors")
        self._known = len(self._vectors)
        self._screen = Screen(arrays, self._vectors) if screen_threshold else None
        self._screen_threshold = screen_threshold

    def __call__(self, tokens: list[str], lengths: Ints) -> Outputs:
        """See `Engine`."""
        task_of, context = self._arrays["task_of"], self._arrays["context"]
        columns = self._arrays["heads_affine"].shape[-1] - context.size
        result = Outputs(
            np.empty((len(lengths), len(task_of)), np.float32),
            np.zeros((len(tokens), len(context)), np.float32),
            np.full((len(tokens), columns - len(task_of)), NO_TAG, np.float32),
        )
        rows, used = self._look_up(tokens)
        order = np.argsort(-lengths, kind="stable")
        if self._screen:
            self._screen.score(rows, self._vectors[self._known : used], lengths, result.logits)
            order = order[passes_screen(result.logits, self._screen_threshold)[order]]

        # Tokens are laid out longest window first, so each group's states lie together.
        starts, sizes = np.cumsum(lengths, dtype=np.int32) - lengths, lengths[order]
        firsts = np.cumsum(sizes, dtype=np.int32) - sizes
        encoded = np.repeat(starts[order] - firsts, sizes) + np.arange(sizes.sum())
        rows = rows[encoded]
        energies = np.empty((len(rows), len(context)), np.float32)
        token_logits = np.empty((len(rows), columns), np.float32)
        for start in range(0, len(sizes), _MAX_BATCH_WINDOWS):
            group = sizes[start : start + _MAX_BATCH_WINDOWS]
            span = slice(firsts[start], firsts[start] + group.sum())
            states = self._layer("lower", self._vectors, rows[span], group)
            states = self._layer("upper", states, np.arange(len(states), dtype=np.int32), group)
            self._heads(states, energies[span], token_logits[span])
        kernels.attention_pool(
            energies, token_logits, task_of, order, starts, lengths, result.logits, result.attention
        )
        result.tags[encoded] = token_logits[:, len(task_of) :]
        return result

    def _look_up(self, tokens: list[str]) -> tuple[Ints, int]:
        """Each token's row of the vectors, and how many rows are in use. Unknown words follow the known."""
        rows, needed = self._vocabulary.ids(tokens), self._known
        if self._vocabulary.buckets:
            unknown = np.flatnonzero(rows == UNKNOWN)
            needed = self._known + len(unknown)
            if needed > len(self._vectors):
                self._vectors = np.resize(self._vectors, (needed + 4096, self._vectors.shape[1]))
            features = self._vocabulary.describe([tokens[at] for at in unknown.tolist()])
            spare = self._vectors[self._known :]
            kernels.embed_unknown_words(features, self._arrays["unknown"], self._pieces, spare)
            rows[unknown] = np.arange(self._known, needed)
        return rows, needed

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
