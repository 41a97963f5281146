"""Derives the int8 engine's arrays from a Keras network."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from monitor.models.int8.kernels import UNIT, ZERO
from monitor.models.network import keras
from monitor.tasks import Floats, Task
from monitor.text.vocabulary import Vocabulary

# Without VNNI, x86 adds pairs of byte products in 16 bits. Larger weights could overflow there.
_MAX_WEIGHT = 64
_VECTOR = 32
_SCREEN = ("screen_words", "screen_hidden", "screen")


def quantise(model: keras.Model, vocabulary: Vocabulary, tasks: Sequence[Task]) -> dict[str, Any]:
    """The arrays that `Int8Engine` runs."""
    words = model.get_layer("words")
    whole, drug, pieces = (np.array(weight) for weight in (words.whole, words.drug, words.pieces))
    vectors = np.vstack([whole[:1], words.vectors(vocabulary.describe(vocabulary.words))])
    scale = np.abs(vectors).max(0)
    table = np.rint(ZERO + UNIT * vectors / scale).astype(np.uint8)
    arrays: dict[str, Any] = {
        "vectors": _pad_blocks(table, 1),
        "unknown": np.array([whole[0], whole[0] + drug]) / scale,
        "pieces": (pieces / scale).astype(np.float16),
    }
    for name in ("lower", "upper"):
        weights, directions = model.get_layer(name).get_weights(), []
        for kernel, recurrent, bias in (weights[:3], weights[3:]):
            kernel = _pad_blocks(kernel * scale[:, None], 0) if name == "lower" else _pad_blocks(kernel, 0, 2)
            halved = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), len(recurrent))
            matrix = np.vstack([kernel, _pad_blocks(recurrent, 0)]) * halved
            directions.append((_pad_blocks(matrix, 1, 4), _pad_blocks(bias * halved, 0, 4)))
        arrays[name], arrays[f"{name}_affine"] = _matmul_graph(directions)

    attention = [model.get_layer(f"{task}_attention").get_weights() for task in tasks]
    outputs = [model.get_layer(task).get_weights() for task in tasks]
    tagger = [layer.get_weights() for layer in model.layers if layer.name == "tagger"]
    matrix = _pad_blocks(np.hstack([layer[0] for layer in attention + outputs + tagger]), 0, 2)
    bias = np.concatenate([layer[1] for layer in attention + outputs + tagger])
    arrays["heads"], arrays["heads_affine"] = _matmul_graph([(matrix, bias)])
    arrays["context"] = np.array([layer[2][:, 0] for layer in attention])
    arrays["task_of"] = np.repeat(np.arange(len(tasks)), [len(layer[1]) for layer in outputs])
    if tagger:
        (kernel, bias), *rest = (model.get_layer(name).get_weights() for name in _SCREEN)
        # The first layer reads the vectors' bytes.
        kernel = kernel * scale[:, None] / UNIT
        layers = [(_pad_blocks(kernel, 0), bias - ZERO * kernel.sum(0)), *rest]
        arrays |= {
            name: np.vstack(layer, dtype=np.float32) for name, layer in zip(_SCREEN, layers, strict=True)
        }
    return arrays


def _pad_blocks(array: NDArray[Any], axis: int, blocks: int = 1) -> NDArray[Any]:
    """Pad each block with zeros to whole vectors, which spares the kernels their slow tails."""
    padding = [(0, 0)] * array.ndim
    padding[axis] = (0, -(array.shape[axis] // blocks) % _VECTOR)
    return np.concatenate([np.pad(part, padding) for part in np.split(array, blocks, axis)], axis)


def _matmul_graph(layers: list[tuple[Floats, Floats]]) -> tuple[NDArray[np.uint8], Floats]:
    """An ONNX graph with one integer product a layer, and the scale and shift of each result."""
    nodes, inputs, outputs, constants, affines = [], [], [], [], []
    for n, (matrix, bias) in enumerate(layers):
        step = np.maximum(np.abs(matrix).max(0), 1e-9) / _MAX_WEIGHT
        rounded = np.rint(matrix / step)
        affines.append([step / UNIT, bias - ZERO * rounded.sum(0) * step / UNIT])
        constants.append(numpy_helper.from_array(rounded.astype(np.int8), f"w{n}"))
        nodes.append(helper.make_node("MatMulInteger", [f"x{n}", f"w{n}"], [f"y{n}"]))
        inputs.append(helper.make_tensor_value_info(f"x{n}", TensorProto.UINT8, [None, len(matrix)]))
        outputs.append(helper.make_tensor_value_info(f"y{n}", TensorProto.INT32, [None, len(bias)]))
    graph = helper.make_graph(nodes, "products", inputs, outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return np.frombuffer(model.SerializeToString(), np.uint8), np.array(affines, np.float32)
