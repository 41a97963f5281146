"""A bundle's networks on stock ONNX Runtime: its fused LSTM, with posts grouped by length.

`python -m benchmarks.stock BUNDLE FOLDER` writes the graphs that `Stock` runs.
"""

import os
import sys
from pathlib import Path

import numpy as np

from monitor.models.bundle import KERAS, Bundle
from monitor.text.vocabulary import FIRST_PIECE, IS_DRUG

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


class Stock:
    """Takes what an engine takes, and gives the log-odds."""

    def __init__(self, folder, network, vocabulary, precision="int8", rows=128):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(Path(folder, f"{network}.{precision}.onnx"), options)
        self._words = dict(np.load(Path(folder, f"{network}.npz")))
        self._vocabulary, self._rows = vocabulary, rows

    def __call__(self, tokens, lengths):
        """Log-odds by post."""
        from scipy.sparse import csr_array

        ids, words = self._vocabulary.ids(tokens), self._words
        table = words["known"]
        if self._vocabulary.buckets:
            unknown = np.flatnonzero(ids == 0)
            features = self._vocabulary.describe([tokens[at] for at in unknown])
            pieces = features[:, FIRST_PIECE:]
            counts = (pieces > 0).sum(1)
            shares = np.repeat(1 / counts, counts).astype(np.float32)
            means = csr_array(
                (shares, pieces[pieces > 0], np.r_[0, counts.cumsum()]), (len(unknown), len(words["pieces"]))
            )
            spare = len(table) - len(unknown)
            table[spare:] = table[0] + features[:, IS_DRUG, None] * words["drug"] + means @ words["pieces"]
            ids[unknown] = np.arange(spare, len(table))
        starts, logits = np.cumsum(lengths) - lengths, {}
        for length in np.unique(lengths):
            same = np.flatnonzero(lengths == length)
            for rows in np.array_split(same, -(-len(same) // self._rows)):
                vectors = table[ids[starts[rows] + np.arange(length)[:, None]]]
                logits[rows[0]] = rows, self._session.run(None, {"x": vectors})[0]
        rows, values = zip(*logits.values(), strict=True)
        return np.vstack(values)[np.argsort(np.concatenate(rows))]


def convert(bundle, folder):
    """Write each network in float32, and in ONNX Runtime's dynamic int8."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    from monitor.models.network import load

    for network, tasks in bundle.manifest.networks.items():
        model, vocabulary = load(bundle.folder / (network + KERAS)), bundle.vocabulary(network)
        words = model.get_layer("words")
        spare = np.zeros((20_000 * bool(vocabulary.buckets), words.whole.shape[1]), np.float32)
        known = np.vstack(
            [np.array(words.whole)[:1], words.vectors(vocabulary.describe(vocabulary.words)), spare]
        )
        np.savez(
            folder / f"{network}.npz", known=known, drug=np.array(words.drug), pieces=np.array(words.pieces)
        )
        onnx.save(_graph(model, tasks), folder / f"{network}.float32.onnx")
        quantize_dynamic(folder / f"{network}.float32.onnx", folder / f"{network}.int8.onnx")


def _graph(model, tasks):
    from onnx import TensorProto, helper, numpy_helper

    nodes, constants = [], []

    def node(kind, *inputs, **attributes):
        names = []
        for value in inputs:
            if not isinstance(value, str):
                constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(constants)}"))
            names.append(value if isinstance(value, str) else constants[-1].name)
        nodes.append(helper.make_node(kind, names, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def gates(array):  # Keras orders them i, f, c, o and ONNX i, o, f, c.
        return np.concatenate([np.split(array.T, 4)[gate] for gate in (0, 3, 1, 2)])

    states = "x"
    for layer in ("lower", "upper"):
        weights = model.get_layer(layer).get_weights()
        kernel, recurrent, bias = (np.stack([gates(weights[n]), gates(weights[n + 3])]) for n in range(3))
        size = recurrent.shape[2]
        states = node(
            "LSTM",
            states,
            kernel,
            recurrent,
            np.hstack([bias, 0 * bias]),
            direction="bidirectional",
            hidden_size=size,
        )
        states = node("Reshape", node("Transpose", states, perm=[0, 2, 1, 3]), [0, 0, -1])
    logits = []
    for task in tasks:
        kernel, bias, context = model.get_layer(f"{task}_attention").get_weights()
        energy = node("MatMul", node("Tanh", node("Add", node("MatMul", states, kernel), bias)), context)
        kernel, bias = model.get_layer(task).get_weights()
        votes = node("Mul", node("MatMul", states, kernel), node("Softmax", energy, axis=0))
        logits.append(node("Add", node("ReduceSum", votes, [0], keepdims=0), bias))
    result = helper.make_tensor_value_info(node("Concat", *logits, axis=1), TensorProto.FLOAT, None)
    given = helper.make_tensor_value_info(
        "x", TensorProto.FLOAT, ["steps", "posts", model.get_layer("words").whole.shape[1]]
    )
    graph = helper.make_graph(nodes, "stock", [given], [result], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(exist_ok=True)
    convert(Bundle.open(sys.argv[1]), Path(sys.argv[2]))
