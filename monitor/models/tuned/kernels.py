"""The work between the matrix products, each as one compiled pass over its rows.

Inputs of a product are bytes: `ZERO + UNIT * value` for a value from -1 to 1. These scales are
fixed, so no post's scores depend on another's. Inner loops run over plain rows with no branches,
which lets the compiler use whatever vector instructions the CPU has.
"""

import importlib
import sys

import numpy as np
from numba import njit
from numpy.typing import NDArray

from monitor.tasks import Floats, Ints

# Numba would load SciPy's BLAS, which costs 35 MB and half a second. The kernels use none.
_BLAS = "scipy.linalg.cython_blas"
if _BLAS not in sys.modules:
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    importlib.import_module("numba.np.arraymath")
    del sys.modules[_BLAS]

ZERO, UNIT = 128, 127
Bytes = NDArray[np.uint8]
_f = np.float32
_compiled = njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
_inlined = njit(inline="always")


@_inlined
def _tanh(x: np.float32) -> np.float32:
    """Padé's 5/4 approximant: within 0.0014, a third of what rounding to a byte loses."""
    x = min(max(x, _f(-3.646)), _f(3.646))
    s = x * x
    return x * (_f(945) + s * (_f(105) + s)) / (_f(945) + s * (_f(420) + s * _f(15)))


@_inlined
def _byte(value: np.float32) -> np.uint8:
    return np.uint8(np.int32(value * _f(UNIT) + _f(ZERO + 0.5)))


@_compiled
def spell(described: Ints, unknown: Floats, pieces: Floats, vectors: Bytes) -> None:
    """Fill `vectors` for words outside the vocabulary. `unknown` has a row for drug names too."""
    total = np.empty(pieces.shape[1], _f)
    for word in range(len(described)):
        total[:] = 0
        count = 0
        for piece in described[word, 2:]:
            if piece:
                count += 1
                for j in range(len(total)):
                    total[j] += pieces[piece, j]
        base, share, vector = unknown[described[word, 1]], _f(1 / max(count, 1)), vectors[word]
        for j in range(len(total)):
            vector[j] = _byte(min(max(base[j] + total[j] * share, _f(-1)), _f(1)))


@_compiled
def gather(inputs: Bytes, rows: Ints, at: Ints, step: int, feed: Bytes) -> None:
    """Copy each live post's next input to the front of its row of `feed`.

    `at` is the token that each post starts from, and `step` how far it has moved from there.
    """
    width = inputs.shape[1]
    for post in range(len(feed)):
        source, target = inputs[rows[at[post] + step]], feed[post]
        for j in range(width):
            target[j] = source[j]


@_compiled
def advance(
    sums: Ints, affine: Floats, memory: Floats, feed: Bytes, at: Ints, step: int, states: Bytes
) -> None:
    """One LSTM step in one direction: the new state goes to `states` and the back of `feed`.

    `affine` scales and shifts `sums`. Its sigmoid gates are halved, as a sigmoid is
    (1 + tanh(x / 2)) / 2.
    """
    n = np.uint64(memory.shape[1])
    back = np.uint64(feed.shape[1]) - n
    scale, shift, half = affine[0], affine[1], _f(0.5)
    gates = np.empty(sums.shape[1], _f)
    fresh = np.empty(memory.shape[1], np.uint8)
    for post in range(len(sums)):
        row, cell = sums[post], memory[post]
        for j in range(np.uint64(len(gates))):
            gates[j] = _tanh(_f(row[j]) * scale[j] + shift[j])
        for j in range(n):
            kept = (half + half * gates[n + j]) * cell[j]
            cell[j] = kept + (half + half * gates[j]) * gates[n + n + j]
        for j in range(n):
            fresh[j] = _byte((half + half * gates[n + n + n + j]) * _tanh(cell[j]))
        state, fed = states[at[post] + step], feed[post]
        for j in range(n):
            state[j] = fresh[j]
        for j in range(n):
            fed[back + j] = fresh[j]


@_compiled
def weigh(sums: Ints, affine: Floats, context: Floats, energies: Floats, votes: Floats) -> None:
    """From each token's products: its attention energy by task, and its log-odds by label."""
    tasks, units = context.shape
    scale, shift = affine[0], affine[1]
    hidden = np.empty(tasks * units, _f)
    for token in range(len(sums)):
        row = sums[token]
        for j in range(len(hidden)):
            hidden[j] = _tanh(_f(row[j]) * scale[j] + shift[j])
        for task in range(tasks):
            energy, first = _f(0), np.uint64(task * units)
            for k in range(np.uint64(units)):
                energy += hidden[first + k] * context[task, k]
            energies[token, task] = energy
        for label in range(votes.shape[1]):
            j = len(hidden) + label
            votes[token, label] = _f(row[j]) * scale[j] + shift[j]


@_compiled
def attend(
    energies: Floats,
    votes: Floats,
    task_of: NDArray[np.intp],
    order: NDArray[np.intp],
    starts: Ints,
    lengths: Ints,
    logits: Floats,
    attention: Floats,
) -> None:
    """Softmax over each window, whose tokens come in `order`, and its log-odds.

    The output layer is linear, so weighing the tokens' votes equals weighing their states.
    """
    first = 0
    for window in order:
        start, length = starts[window], lengths[window]
        for task in range(energies.shape[1]):
            highest, total = energies[first, task], _f(0)
            for at in range(length):
                highest = max(highest, energies[first + at, task])
            for at in range(length):
                attention[start + at, task] = np.exp(energies[first + at, task] - highest)
                total += attention[start + at, task]
            for at in range(length):
                attention[start + at, task] /= total
        for label, task in enumerate(task_of):
            total = _f(0)
            for at in range(length):
                total += attention[start + at, task] * votes[first + at, label]
            logits[window, label] = total
        first += length
