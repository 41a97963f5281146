"""Derives the int8 engine's arrays from a Keras network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from monitor.models.int8.kernels import UNIT, ZERO
from monitor.models.network import keras
from monitor.tasks import Floats, Task
from monitor.text.vocabulary import Vocabulary

# Without VNNI, x86 adds pairs of byte products in 16 bits. Larger weights could overflow there.
_LARGEST_WEIGHT = 64
_VECTOR = 32


def export(model: keras.Model, vocabulary: Vocabulary, tasks: Sequence[Task], path: Path) -> None:
    """Write what `Int8Engine` reads."""
    words = model.get_layer("words")
    own, drug, pieces = (np.array(weight) for weight in (words.own, words.drug, words.pieces))
    vectors = np.vstack([own[:1], words.vectors(vocabulary.describe(vocabulary.words))])
    reach = np.abs(vectors).max(0)
    table = np.rint(ZERO + UNIT * vectors / reach).astype(np.uint8)
    arrays: dict[str, Any] = {
        "vectors": _widen(table, 1),
        "unknown": np.array([own[0], own[0] + drug]) / reach,
        "pieces": (pieces / reach).astype(np.float16),
    }
    for name in ("lower", "upper"):
        weights, directions = model.get_layer(name).get_weights(), []
        for kernel, recurrent, bias in (weights[:3], weights[3:]):
            kernel = _widen(kernel * reach[:, None], 0) if name == "lower" else _widen(kernel, 0, 2)
            halved = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), len(recurrent))
            matrix = np.vstack([kernel, _widen(recurrent, 0)]) * halved
            directions.append((_widen(matrix, 1, 4), _widen(bias * halved, 0, 4)))
        arrays[name], arrays[f"{name}_affine"] = _products(directions)

    attention = [model.get_layer(f"{task}_attention").get_weights() for task in tasks]
    outputs = [model.get_layer(task).get_weights() for task in tasks]
    matrix = _widen(np.hstack([layer[0] for layer in attention + outputs]), 0, 2)
    bias = np.concatenate([layer[1] for layer in attention + outputs])
    arrays["heads"], arrays["heads_affine"] = _products([(matrix, bias)])
    arrays["context"] = np.array([layer[2][:, 0] for layer in attention])
    arrays["task_of"] = np.repeat(np.arange(len(tasks)), [len(layer[1]) for layer in outputs])
    np.savez(path, **arrays)


def _widen(array: NDArray[Any], axis: int, blocks: int = 1) -> NDArray[Any]:
    """Pad each block with zeros to whole vectors, which spares the kernels their slow tails."""
    padding = [(0, 0)] * array.ndim
    padding[axis] = (0, -(array.shape[axis] // blocks) % _VECTOR)
    return np.concatenate([np.pad(part, padding) for part in np.split(array, blocks, axis)], axis)


def _products(layers: list[tuple[Floats, Floats]]) -> tuple[NDArray[np.uint8], Floats]:
    """An ONNX graph with one integer product a layer, and the scale and shift of each result."""
    nodes, inputs, outputs, constants, affines = [], [], [], [], []
    for n, (matrix, bias) in enumerate(layers):
        step = np.maximum(np.abs(matrix).max(0), 1e-9) / _LARGEST_WEIGHT
        rounded = np.rint(matrix / step)
        affines.append([step / UNIT, bias - ZERO * rounded.sum(0) * step / UNIT])
        constants.append(numpy_helper.from_array(rounded.astype(np.int8), f"w{n}"))
        nodes.append(helper.make_node("MatMulInteger", [f"x{n}", f"w{n}"], [f"y{n}"]))
        inputs.append(helper.make_tensor_value_info(f"x{n}", TensorProto.UINT8, [None, len(matrix)]))
        outputs.append(helper.make_tensor_value_info(f"y{n}", TensorProto.INT32, [None, len(bias)]))
    graph = helper.make_graph(nodes, "products", inputs, outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return np.frombuffer(model.SerializeToString(), np.uint8), np.array(affines, np.float32)
