"""The work between the matrix products, each as one compiled pass over its rows.

Inputs of a product are bytes: `ZERO + UNIT * value` for a value from -1 to 1. These scales are
fixed, so no post's scores depend on another's. Inner loops run over plain rows with no branches,
which lets the compiler use whatever vector instructions the CPU has.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from monitor.models.int8.kernel_cache import compiled
from monitor.tasks import Floats, Ints

ZERO, UNIT = 128, 127
Bytes = NDArray[np.uint8]
_f = np.float32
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


@compiled
def embed_unknown_words(features: Ints, unknown: Floats, pieces: Floats, vectors: Bytes) -> None:
    """Fill `vectors` for words outside the vocabulary. `unknown` has a row for drug names too."""
    total = np.empty(pieces.shape[1], _f)
    for word in range(len(features)):
        total[:] = 0
        count = 0
        for piece in features[word, 2:]:
            if piece:
                count += 1
                for j in range(len(total)):
                    total[j] += pieces[piece, j]
        base, share, vector = unknown[features[word, 1]], _f(1 / max(count, 1)), vectors[word]
        for j in range(len(total)):
            vector[j] = _byte(min(max(base[j] + total[j] * share, _f(-1)), _f(1)))


@compiled
def gather_inputs(inputs: Bytes, rows: Ints, at: Ints, step: int, feed: Bytes) -> None:
    """Copy each active post's next input to the front of its row of `feed`.

    `at` is the token that each post starts from, and `step` how far it has moved from there.
    """
    width = inputs.shape[1]
    for post in range(len(feed)):
        source, target = inputs[rows[at[post] + step]], feed[post]
        for j in range(width):
            target[j] = source[j]


@compiled
def lstm_step(
    accumulators: Ints, affine: Floats, cell_state: Floats, feed: Bytes, at: Ints, step: int, states: Bytes
) -> None:
    """One LSTM step in one direction: the new state goes to `states` and the back of `feed`.

    `affine` scales and shifts `accumulators`. Its sigmoid gates are halved, as a sigmoid is
    (1 + tanh(x / 2)) / 2.
    """
    n = np.uint64(cell_state.shape[1])
    backward = np.uint64(feed.shape[1]) - n
    scale, shift, half = affine[0], affine[1], _f(0.5)
    gates = np.empty(accumulators.shape[1], _f)
    output = np.empty(cell_state.shape[1], np.uint8)
    for post in range(len(accumulators)):
        row, cell = accumulators[post], cell_state[post]
        for j in range(np.uint64(len(gates))):
            gates[j] = _tanh(_f(row[j]) * scale[j] + shift[j])
        for j in range(n):
            kept = (half + half * gates[n + j]) * cell[j]
            cell[j] = kept + (half + half * gates[j]) * gates[n + n + j]
        for j in range(n):
            output[j] = _byte((half + half * gates[n + n + n + j]) * _tanh(cell[j]))
        state, fed = states[at[post] + step], feed[post]
        for j in range(n):
            state[j] = output[j]
        for j in range(n):
            fed[backward + j] = output[j]


@compiled
def attention_scores(
    accumulators: Ints, affine: Floats, context: Floats, energies: Floats, token_logits: Floats
) -> None:
    """From each token's products: its attention energy by task, and its log-odds by label."""
    tasks, units = context.shape
    scale, shift = affine[0], affine[1]
    hidden = np.empty(tasks * units, _f)
    for token in range(len(accumulators)):
        row = accumulators[token]
        for j in range(len(hidden)):
            hidden[j] = _tanh(_f(row[j]) * scale[j] + shift[j])
        for task in range(tasks):
            energy, first = _f(0), np.uint64(task * units)
            for k in range(np.uint64(units)):
                energy += hidden[first + k] * context[task, k]
            energies[token, task] = energy
        for label in range(token_logits.shape[1]):
            j = len(hidden) + label
            token_logits[token, label] = _f(row[j]) * scale[j] + shift[j]


@compiled
def attention_pool(
    energies: Floats,
    token_logits: Floats,
    task_of: NDArray[np.intp],
    order: NDArray[np.intp],
    starts: Ints,
    lengths: Ints,
    logits: Floats,
    attention: Floats,
) -> None:
    """Softmax over each window, whose tokens come in `order`, and its log-odds.

    The output layer is linear, so weighing the tokens' token_logits equals weighing their states.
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
                total += attention[start + at, task] * token_logits[first + at, label]
            logits[window, label] = total
        first += length


@compiled
def dense(inputs: Floats | Bytes, weights: Floats, outputs: Floats) -> None:
    """A linear layer. The last row of `weights` is the bias."""
    for row in range(len(inputs)):
        output = outputs[row]
        for j in range(len(output)):
            output[j] = weights[-1, j]
        for k in range(inputs.shape[1]):
            value, weight = _f(inputs[row, k]), weights[k]
            for j in range(len(output)):
                output[j] += value * weight[j]


@compiled
def max_pool(known: Floats, unknown: Floats, rows: Ints, lengths: Ints, pooled: Floats) -> None:
    """The maximum over each window's rows. `pooled` starts at zero, which applies the ReLU."""
    token = 0
    for window in range(len(lengths)):
        highest = pooled[window]
        for row in rows[token : token + lengths[window]]:
            values = known[row] if row < len(known) else unknown[row - len(known)]
            for j in range(len(highest)):
                highest[j] = max(highest[j], values[j])
        token += lengths[window]
